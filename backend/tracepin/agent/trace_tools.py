"""The tools that read the trace."""

import re
from typing import Annotated

from pydantic import Field

from tracepin.agent.desk import Desk, Json, as_text, filled
from tracepin.domain.errors import BadInput, NotFound
from tracepin.domain.evidence import Cell, Evidence
from tracepin.skills import library

_MAX_CELL_CHARS = 400
_MAX_PAGE_CHARS = 12_000
_MAX_TABLES = 12

_TABLES = """SELECT name FROM sqlite_master WHERE type IN ('table', 'view')
             UNION SELECT name FROM perfetto_tables"""


def list_skills(desk: Desk) -> Json:
    """Ready-made questions about the trace, with their parameters."""
    return {
        skill.id: filled(
            {
                "about": " ".join(skill.description.split()),
                "parameters": {name: each.description for name, each in skill.parameters.items()},
            }
        )
        for skill in desk.investigation.recording.catalog.skills.values()
    }


def run_skill(
    desk: Desk,
    skill_id: str,
    parameters: Annotated[tuple[str, ...], Field(description="Each as name=value.")] = (),
) -> Json:
    """Runs a skill. Its rows are evidence."""
    if not all("=" in each for each in parameters):
        raise BadInput("Give each parameter as name=value.")
    given = dict(each.split("=", 1) for each in parameters)
    return {"tables": [page(desk, e) for e in desk.investigation.recording.run(skill_id, given)]}


def lookup_schema(desk: Desk, name: str) -> Json:
    """The columns of the tables whose name holds this word. `app_` finds the app's own."""
    recording = desk.investigation.recording
    names = {str(row[0]) for row in recording.rows(_TABLES).rows} | library.table_names()
    public = [each for each in names if re.fullmatch(r"[a-z]\w*", each)]
    found = sorted((each for each in public if name.lower() in each), key=lambda n: (len(n), n))
    if not found:
        raise NotFound("No table's name holds that. Try `slice`, `thread`, `counter` or `app_`.")
    return {
        "tables": {
            table: " ".join(recording.rows(f"SELECT * FROM {table} LIMIT 0").columns)
            for table in found[:_MAX_TABLES]
        },
        "more": found[_MAX_TABLES:],
    }


def execute_sql(desk: Desk, sql: str) -> Json:
    """Runs PerfettoSQL; times are in ns. Nothing it creates or includes outlives the call."""
    return page(desk, desk.investigation.recording.query(sql))


def read_evidence(desk: Desk, evidence_id: str, offset: Annotated[int, Field(ge=0)] = 0) -> Json:
    """A page of an evidence's rows."""
    return page(desk, desk.investigation.recording.evidence_by_id(evidence_id), offset)


def page(desk: Desk, evidence: Evidence, offset: int = 0) -> Json:
    rows, room = [], _MAX_PAGE_CHARS
    for row in evidence.rows[offset : offset + desk.limits.model_page_rows]:
        if room < 0:
            break
        rows.append([_short(cell) for cell in row])
        room -= len(as_text({"row": rows[-1]}))
    end = offset + len(rows)
    return filled(
        {
            "evidenceId": evidence.id,
            "table": evidence.table,
            "columns": [column.name for column in evidence.columns],
            "rows": rows,
            "totalRows": len(evidence.rows),
            "nextOffset": end if end < len(evidence.rows) else None,
            "cutAtLimit": evidence.truncated or None,
        }
    )


def _short(cell: Cell) -> Cell:
    is_long = isinstance(cell, str) and len(cell) > _MAX_CELL_CHARS
    return f"{str(cell)[:_MAX_CELL_CHARS]}…" if is_long else cell
