"""The tables that a model's SQL can use: the trace's, the app's own, and Perfetto's library."""

import json
import re
from dataclasses import dataclass
from functools import cache

from tracepin.agent.desk import Desk, Json
from tracepin.domain.errors import NotFound
from tracepin.engine import embedded
from tracepin.skills import library

_MAX_TABLES = 12
_MAX_MORE = 60

_TABLES = """SELECT name FROM sqlite_master WHERE type IN ('table', 'view')
             UNION SELECT name FROM perfetto_tables"""


@dataclass(frozen=True)
class _LibraryTable:
    module: str
    columns: str


def lookup_schema(desk: Desk, name: str) -> Json:
    """The columns of the tables whose name or module holds this word. `app_` finds the app's."""
    recording, theirs, word = desk.investigation.recording, _perfettos_library(), name.lower()
    present = {str(row[0]) for row in recording.rows(_TABLES).rows} | library.table_names()
    fitting = {each for each in present if re.fullmatch(r"[a-z]\w*", each) and word in each}
    fitting |= {each for each, table in theirs.items() if word in each or word in table.module}
    found = sorted(fitting, key=lambda each: (word not in each, len(each), each))
    if not found:
        raise NotFound("No table's name holds that. Try `slice`, `thread`, `counter` or `app_`.")

    def columns_of(table: str) -> str:
        if table in theirs:
            return theirs[table].columns
        # Selecting from it would fail if it is a function.
        listed = recording.rows(f"SELECT name FROM pragma_table_info('{table}')")
        return " ".join(str(row[0]) for row in listed.rows)

    shown = found[:_MAX_TABLES]
    return {
        "tables": {table: columns_of(table) for table in shown},
        "beginWith": {
            table: f"INCLUDE PERFETTO MODULE {theirs[table].module};"
            for table in shown
            if table in theirs
        },
        "more": found[_MAX_TABLES:][:_MAX_MORE],
        "count": len(found),
    }


@cache
def _perfettos_library() -> dict[str, _LibraryTable]:
    """From the documentation beside the embedded engine, which is the one that runs such SQL."""
    documentation = embedded.wasm_file(wide=False).with_name("stdlib_docs.json")
    return {
        table["name"]: _LibraryTable(module["module_name"], _columns(table))
        for package in json.loads(documentation.read_bytes())
        if package["name"] != "prelude"
        for module in package["modules"]
        for table in (*module["data_objects"], *module["table_functions"])
    }


def _columns(table: Json) -> str:
    """After its arguments, if it is a function."""
    takes = ", ".join(each["name"] for each in table.get("args", []))
    return f"({takes}) " * ("args" in table) + " ".join(each["name"] for each in table["cols"])
