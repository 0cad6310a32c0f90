"""The sentences at the top of a result: what was slow, and how much of it the claims explain."""

from collections import Counter
from collections.abc import Sequence

from tracepin.analysis.pasted import summary_of_report
from tracepin.analysis.scenes import bears_on
from tracepin.analysis.wording import DOING, quoted
from tracepin.domain.analysis import Analysis
from tracepin.domain.claim import COST_NOTES, Claim
from tracepin.domain.units import counted, ms
from tracepin.skills.catalog import Catalog, scenes
from tracepin.skills.recording import Record


def summarize(result: Analysis, skills_run: Sequence[str], asked: Sequence[str] = ()) -> str:
    claims = [c for c in result.claims if c.author == "built_in" and c.trace_status == "verified"]
    if any(bears_on(claim, asked) for claim in claims):
        return _with_findings(result, claims)
    if claims:
        about = " or ".join(scenes()[scene].title for scene in asked)
        why = ", but data is missing" if result.trace.not_recorded else ""
        return f"Nothing found about {about}{why}. {_with_findings(result, claims)}"
    if result.status != "completed":
        return "The run did not finish, so it cannot say whether anything was slow."
    skills = Catalog().skills
    # Scheduling data covers every process, even one whose own data was not recorded.
    ran = [skills[each] for each in skills_run if each in skills]
    measured = {skill.scene for skill in ran if skill.needs != ["sched"]}
    process = result.trace.process.name if result.trace.process else "any app"
    holds = f"The trace holds {', '.join(result.trace.recorded) or 'only names of processes'}."
    if not measured:
        nothing = f"None of the data of {process} was recorded, so nothing can be said about it."
        return _joined(nothing, holds)
    checked = ", ".join(scenes()[scene].title for scene in result.scenes if scene in measured)
    is_whole = not (result.trace.not_recorded or result.trace.data_loss)
    anrs, jank = _anrs(result), _unclaimed_jank(result)
    found = "No one cause is large enough to be a finding" if anrs or jank else "Nothing found"
    found += "." if is_whole else " in what was recorded, but data is missing."
    seen = (anrs, _launches(result), jank, found, f"Checked: {checked}.", _busiest(result))
    return _joined(*seen, None if is_whole else holds)


def _with_findings(result: Analysis, claims: Sequence[Claim]) -> str:
    """The story that the worst claim belongs to comes first."""
    if of_report := summary_of_report(result, claims):
        return of_report
    worst, launches = claims[0], _launches(result)
    in_startup_ms = sum(claim.startup_ms for claim in claims)
    if launches and in_startup_ms:
        share = _share(in_startup_ms, sum(startup.duration_ms for startup in result.startups))
        launches += f" The findings explain {share} of that."
        if device_ms := sum(claim.startup_ms for claim in claims if claim.cost_kind == "device"):
            launches += f" The device, not the app, caused {ms(device_ms)} of it."
        if worst.startup_ms > worst.cost_ms / 2:
            return _joined(_anrs(result), launches)
    is_felt = worst.cost_kind in ("delay", "device")
    story = (
        (is_felt and (_freeze(result, claims) or _jank(result, claims)))
        or _sections(result, claims)
        or _samples(result, claims)
        or _worst(claims)
    )
    return _joined(_anrs(result), story, launches)


def _worst(claims: Sequence[Claim]) -> str:
    worst, anchor = claims[0], claims[0].anchors[0]
    if not worst.harm and anchor.stack_unit == "threads":
        who = "the main thread" if anchor.on_main_thread else quoted(anchor.thread)
        doing = "busy" if anchor.activity == "unknown" else DOING[anchor.activity]
        return f"The dump shows {who} {doing}. It is one instant, so it does not tell for how long."
    which = f"The worst of {len(claims)} findings" if claims[1:] else "The one finding"
    name = anchor.label if anchor.other_names else anchor.name
    about = "outside any section" if anchor.type == "interval" else f"about {quoted(name)}"
    cost = ", ".join(filter(None, [worst.cost, COST_NOTES.get(worst.cost_kind)]))
    return f"{which} is {about}: {cost}."


def _busiest(result: Analysis) -> str | None:
    labels = [r for r in _rows(result, "main_thread_sections", "sections") if r["is_app_label"]]
    if not labels:
        return None
    row = max(labels, key=lambda each: each["total_ms"])
    mean = ms(row["total_ms"] / row["count"])
    runs = f"{row['count']:,} runs of {mean} on average" if row["count"] > 1 else mean
    return f"The app's busiest section on the main thread is {quoted(row['section'])} ({runs})."


def _freeze(result: Analysis, claims: Sequence[Claim]) -> str | None:
    parts = _rows(result, "freezes", "longest")
    explained_ms = sum(part["part_ms"] for part in parts if _is_claimed(part["cause"], claims))
    if not explained_ms:
        return None
    return (
        f"The main thread froze for {ms(parts[0]['freeze_ms'])}. "
        f"The findings explain {_share(explained_ms, parts[0]['freeze_ms'])} of that."
    )


def _jank(result: Analysis, claims: Sequence[Claim]) -> str | None:
    causes = _rows(result, "frame_causes", "causes")
    if not (_frames(result) and any(_is_claimed(row["cause"], claims[:1]) for row in causes)):
        return None
    explained = sum(row["frames"] for row in causes if _is_claimed(row["cause"], claims))
    is_all = explained == sum(row["frames"] for row in causes)
    return f"{_frames(result)}. The findings explain {'all' if is_all else explained} of them."


def _sections(result: Analysis, claims: Sequence[Claim]) -> str | None:
    whole_ms = {f.name: f.value for f in result.figures}.get("main_thread.main_thread_ms")
    ours = [
        claim
        for claim in claims
        if claim.scene == "main_thread"
        and claim.on_main_thread
        and claim.anchors[0].type == "slices"
    ]
    if not (whole_ms and claims[0] in ours):
        return None
    return (
        f"The main thread spent {ms(whole_ms)} in sections. "
        f"The findings explain {_share(sum(claim.cost_ms for claim in ours), whole_ms)} of that."
    )


def _samples(result: Analysis, claims: Sequence[Claim]) -> str | None:
    whole_ms = {f.name: f.value for f in result.figures}.get("cpu.cpu_ms")
    if not (whole_ms and claims[0].scene == "cpu"):
        return None
    ours_ms = sum(claim.cost_ms for claim in claims if claim.scene == "cpu")
    return (
        f"The app ran for about {ms(whole_ms)}. "
        f"The findings explain {_share(ours_ms, whole_ms)} of that."
    )


def _frames(result: Analysis) -> str | None:
    for row in _rows(result, "frame_times", "times"):
        if janky := row["janky_count"]:
            frames = counted(row["frame_count"], "frame")
            return f"{janky:,} of {frames} {'was' if janky == 1 else 'were'} janky"
    return None


def _unclaimed_jank(result: Analysis) -> str | None:
    faults: Counter[str] = Counter()
    for row in _rows(result, "frame_causes", "causes"):
        faults[row["at_fault"]] += row["frames"]
    frames = faults and _frames(result)
    return f"{frames} (mostly at fault: {faults.most_common()[0][0]})." if frames else None


def _anrs(result: Analysis) -> str | None:
    anrs = _rows(result, "anrs", "anrs")
    return f"The system reported an ANR: {quoted(anrs[0]['reason'])}." if anrs else None


def _is_claimed(cause: str | None, claims: Sequence[Claim]) -> bool:
    """A cause is a section, or the kind of a claim about a later stage of a frame."""
    return any(cause in (c.kind, c.anchors[0].name, c.anchors[0].label) for c in claims)


def _rows(result: Analysis, skill: str, table: str) -> list[Record]:
    return next((e.records() for e in result.evidence if (e.skill, e.table) == (skill, table)), [])


def _joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))


def _launches(result: Analysis) -> str | None:
    if not result.startups:
        return None
    each = [
        f"{s.type or 'the'} start took {'at least ' * s.is_inferred}{s.duration_ms:,.1f} ms"
        for s in result.startups[:3]
    ]
    more = f", and there were {len(result.startups) - 3} more" if result.startups[3:] else ""
    return f"{', '.join(each)}{more}.".capitalize()


def _share(part_ms: float, whole_ms: float) -> str:
    return f"{ms(part_ms)} ({min(1, part_ms / whole_ms):.0%})"
