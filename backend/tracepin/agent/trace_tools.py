"""The tools that read the trace."""

from typing import Annotated

from pydantic import Field

from tracepin.agent.desk import Desk, Json, as_text, filled
from tracepin.domain.errors import BadInput
from tracepin.domain.evidence import Cell, Evidence

_MAX_CELL_CHARS = 400
_MAX_PAGE_CHARS = 12_000


def list_skills(
    desk: Desk,
    skill_id: Annotated[str | None, Field(description="For one skill's parameters.")] = None,
) -> Json:
    """A short index of ready-made questions about the trace."""
    catalog = desk.investigation.recording.catalog
    if not skill_id:
        return {skill.id: skill.title for skill in catalog.skills.values()}
    skill = catalog.get(skill_id)
    return {
        "about": " ".join(skill.description.split()),
        "parameters": {name: each.description for name, each in skill.parameters.items()},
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
