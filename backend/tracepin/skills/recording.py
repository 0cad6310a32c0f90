"""One trace as a run sees it: skills and queries go in, numbered evidence comes out."""

import copy
import threading
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

from tracepin.domain.errors import BadInput, NotFound, NotRecorded
from tracepin.domain.evidence import Cell, Column, ColumnType, Evidence
from tracepin.engine.client import Engine
from tracepin.engine.protocol import Rows
from tracepin.skills import library, parameters
from tracepin.skills.cache import QueryCache
from tracepin.skills.catalog import Catalog, needs
from tracepin.skills.parameters import Value
from tracepin.skills.skill import Skill, Table

Record = dict[str, Any]


@dataclass(frozen=True)
class Focus:
    """What a run looks at. Every skill has these as parameters."""

    upid: int | None = None
    process: str | None = None
    # The user named a pid, so the process's namesakes are left out.
    is_one_process: bool = False
    start_ts: int = 0
    end_ts: int = 2**62
    section: str | None = None
    # Only this thread; and the slice that the user selected, if it was one.
    only_tid: int | None = None
    selected: str | None = None
    # The user picked a range or a section.
    is_narrowed: bool = False


class Recording:
    def __init__(self, engine: Engine, catalog: Catalog, cache: QueryCache | None = None) -> None:
        self.engine = engine
        self.catalog = catalog
        self.cache = cache or QueryCache()
        self.focus = Focus()
        # By skill: parameters that replace its defaults.
        self.thresholds: Mapping[str, Mapping[str, object]] = {}
        self._evidence: dict[tuple[str | None, str, str | None], Evidence] = {}
        self._other_process: str | None = None
        self._numbering = threading.Lock()

    @property
    def evidence(self) -> list[Evidence]:
        return list(self._evidence.values())

    def about(self, focus: Focus) -> Self:
        """The same trace and the same list of evidence, for another process than the app."""
        other = copy.copy(self)
        other.focus, other._other_process = focus, focus.process
        return other

    def evidence_by_id(self, evidence_id: str) -> Evidence:
        for each in self.evidence:
            if each.id == evidence_id:
                return each
        raise NotFound(f"No evidence `{evidence_id}` was issued in this run.")

    def about_the_load(self) -> tuple[str, list[str]]:
        """The engine's version, and what was lost in reading the file."""

        def load() -> list[object]:
            self.engine.load()
            return [self.engine.version, self.engine.trace.losses]

        version, losses = self.cache.get(["load", self.engine.trace.name], load)
        return version, losses

    def has(self, need: str) -> bool:
        return self.finds(needs()[need].exists)

    def finds(self, our_sql: str) -> bool:
        return bool(self.rows(f"SELECT EXISTS ({our_sql})").rows[0][0])

    def run(self, skill_id: str, given: Mapping[str, object] | None = None) -> list[Evidence]:
        """One piece of evidence for each of the skill's tables."""
        skill = self.catalog.get(skill_id)
        values = parameters.values_for(
            skill, {**self.thresholds.get(skill_id, {}), **(given or {})}
        )
        for need in skill.needs:
            if not self.has(need):
                raise NotRecorded(not_recorded(need, self.focus.process))
        return [self._issue(self._run_table(skill, table, values)) for table in skill.tables]

    def look_up(
        self, skill_id: str, given: Mapping[str, object] | None = None
    ) -> list[list[Record]]:
        """As `run`, for our own bookkeeping: no evidence is issued."""
        skill = self.catalog.get(skill_id)
        values = parameters.values_for(skill, given or {})
        return [self._run_table(skill, table, values).records() for table in skill.tables]

    def query(self, sql: str) -> Evidence:
        """SQL from outside. It runs in a throwaway engine, and its rows vouch for nothing."""
        result = self.engine.query_throwaway(sql, library.setup_for(sql, asdict(self.focus)))
        columns = [Column(name=name) for name in result.columns]
        rows = [[_exact(cell) for cell in row] for row in result.rows]
        return self._issue(
            Evidence(id="", sql=sql, columns=columns, rows=rows, truncated=result.truncated)
        )

    def rows(self, our_sql: str, values: Mapping[str, Value] | None = None) -> Rows:
        """Only for SQL that we or a skill wrote: it runs in the engine that the verifier trusts."""
        focus = asdict(self.focus)
        sql = parameters.bind(our_sql, {**focus, **(values or {})})
        setup = library.setup_for(our_sql, focus)
        return Rows(**self.cache.get([sql, setup], lambda: vars(self.engine.query(sql, setup))))

    def _run_table(self, skill: Skill, table: Table, values: Mapping[str, Value]) -> Evidence:
        result = self.rows(table.sql, values)
        if result.columns != list(table.columns):
            raise BadInput(
                f"{skill.id}.{table.name} returns ({', '.join(result.columns)}), "
                f"but declares ({', '.join(table.columns)}). Make them agree.",
                code="BAD_SKILL",
            )
        columns = [
            Column(name=name, type=kind, description=description)
            for name, (kind, description) in table.columns.items()
        ]
        try:
            rows = [
                [_typed(cell, column.type) for cell, column in zip(row, columns, strict=True)]
                for row in result.rows
            ]
        except ValueError as error:
            raise BadInput(
                f"{skill.id}.{table.name} returns text in a column that is declared as a number.",
                code="BAD_SKILL",
            ) from error
        return Evidence(
            id="",
            skill=skill.id,
            table=table.name,
            parameters={
                name: _as_cell(value) for name, value in values.items() if value is not None
            },
            sql=parameters.bind(table.sql, {**asdict(self.focus), **values}),
            columns=columns,
            rows=rows,
            truncated=result.truncated,
        )

    def _issue(self, evidence: Evidence) -> Evidence:
        with self._numbering:
            evidence.id = f"e{len(self._evidence) + 1}"
            evidence.process = self._other_process
            key = (evidence.skill, evidence.sql, evidence.process)
            return self._evidence.setdefault(key, evidence)


def not_recorded(need: str, process: str | None) -> str:
    about = needs()[need]
    package = process.partition(":")[0] if process and "." in process else "PACKAGE"
    return (
        f"The trace lacks {about.what}, so {about.limit}. "
        f"Record with: tracepin record --scene {about.record} --package {package}"
    )


def _typed(cell: Cell, kind: ColumnType | None) -> Cell:
    if cell is None:
        return None
    match kind:
        case "text":
            return str(cell)
        case "ns":
            return str(int(cell))
        case "int" | "bytes" | "bool":
            return _exact(int(cell))
    return cell if cell in ("inf", "-inf") else round(float(cell), 6)


def _exact(cell: Cell) -> Cell:
    """JavaScript rounds whole numbers past 2^53."""
    return str(cell) if isinstance(cell, int) and abs(cell) > 2**53 else cell


def _as_cell(value: Value) -> Cell:
    if isinstance(value, list):
        return ",".join(map(str, value))
    return int(value) if isinstance(value, bool) else _exact(value)
