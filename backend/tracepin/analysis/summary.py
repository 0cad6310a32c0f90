"""The sentences at the top of a result: what was slow, and how much of it the claims explain."""

from collections.abc import Sequence

from tracepin.domain.analysis import Analysis
from tracepin.domain.claim import Claim
from tracepin.domain.units import counted, ms
from tracepin.skills.catalog import Catalog, scenes


def summarize(result: Analysis, skills_run: Sequence[str]) -> str:
    claims = [c for c in result.claims if c.author == "built_in" and c.trace_status == "verified"]
    if claims:
        return _with_findings(result, claims)
    if result.status != "completed":
        return "The run did not finish, so it cannot say whether anything was slow."
    skills = Catalog().skills
    measured = {skills[each].scene for each in skills_run if each in skills}
    process = result.trace.process.name if result.trace.process else "any app"
    if not measured:
        return f"None of the data of {process} was recorded, so nothing can be said about it."
    checked = ", ".join(scenes()[scene].title for scene in result.scenes if scene in measured)
    is_whole = not (result.trace.not_recorded or result.trace.data_loss)
    found = (
        "Nothing found." if is_whole else "Nothing found in what was recorded, but data is missing."
    )
    return " ".join(filter(None, [_launches(result), found, f"Checked: {checked}."]))


def _with_findings(result: Analysis, claims: Sequence[Claim]) -> str:
    figures = {figure.name: figure.value for figure in result.figures}
    in_startup_ms = sum(claim.startup_ms for claim in claims)
    if result.startups and in_startup_ms:
        share = _share(in_startup_ms, sum(startup.duration_ms for startup in result.startups))
        return f"{_launches(result)} The findings explain {share} of that."
    in_sections_ms = sum(c.cost_ms for c in claims if c.scene == "main_thread" and c.on_main_thread)
    if in_sections_ms and (whole_ms := figures.get("main_thread.main_thread_ms")):
        explained = (
            f"The main thread spent {ms(whole_ms)} in sections. "
            f"The findings explain {_share(in_sections_ms, whole_ms)} of that."
        )
    else:
        explained = f"{counted(len(claims), 'finding')}; the worst costs {claims[0].cost}."
    return " ".join(filter(None, [_launches(result), explained]))


def _launches(result: Analysis) -> str | None:
    if not result.startups:
        return None
    each = [f"{s.type or 'the'} start took {s.duration_ms:,.1f} ms" for s in result.startups[:3]]
    more = f", and there were {len(result.startups) - 3} more" if result.startups[3:] else ""
    return f"{', '.join(each)}{more}.".capitalize()


def _share(part_ms: float, whole_ms: float) -> str:
    return f"{ms(part_ms)} ({min(1, part_ms / whole_ms):.0%})"
