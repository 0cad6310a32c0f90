"""The sentences at the top of a result: what was slow, and how much of it the claims explain."""

from collections import Counter
from collections.abc import Sequence

from tracepin.analysis.pasted import summary_of_report
from tracepin.analysis.scenes import bears_on
from tracepin.analysis.wording import DOING, quoted
from tracepin.domain.analysis import Analysis, Startup
from tracepin.domain.breakdown import Node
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
    if any(node.kind == "function" for root in result.breakdown for node in root.walk()):
        measured.add("cpu")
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
    felt = (anrs, _launches(result), jank or _calm(result))
    seen = (*felt, found, f"Checked: {checked}.", _busiest(result))
    return _joined(*seen, None if is_whole else holds)


def _with_findings(result: Analysis, claims: Sequence[Claim]) -> str:
    """The story that the worst claim belongs to comes first."""
    if of_report := summary_of_report(result, claims):
        return of_report
    worst = claims[0]
    root = _root_of(worst, result.breakdown)
    if worst.startup_ms > worst.cost_ms / 2 or (root and root.kind == "startup"):
        return _joined(_anrs(result), _explained_launches(result, claims))
    story = _story(result, root) if root and root.explained_ms else _worst(claims)
    return _joined(_anrs(result), story, _explained_launches(result, claims))


def _root_of(claim: Claim, roots: Sequence[Node]) -> Node | None:
    """Of the waits that hold a fair part of its time, the first that was felt."""
    times = [
        (root, sum(node.total_ms for node in root.walk() if node.claim_id == claim.id))
        for root in roots
        if root.kind != "frame"
    ]
    if claim.scene == "frames":
        times = [(root, 1) for root in roots if root.kind == "frames"]
    most = max((time for _, time in times), default=0)
    return next((root for root, time in times if time and 3 * time >= most), None)


def _story(result: Analysis, root: Node) -> str:
    took, times = f"{'about ' * root.is_estimate}{ms(root.total_ms)}", root.count
    explained = f"The findings explain {_share(root.explained_ms or 0, root.total_ms)} of"
    if root.kind == "frames" and (frames := _frames(result)):
        return f"{frames}. {explained} the {took} that the janky frames took."
    who = "The main thread" if root.name.startswith("Main thread") else quoted(root.name)
    said = {
        "freeze": f"The main thread froze {f'{times} times, ' * (times > 1)}for {took}",
        "tasks": f"The main thread was held for {took} by {counted(times, 'long task')}",
        "thread": f"{who} was busy for {took}{f', summed over {times} threads' * (times > 1)}",
    }
    return f"{said.get(root.kind) or f'{root.name} took {took}'}. {explained} that."


def _explained_launches(result: Analysis, claims: Sequence[Claim]) -> str | None:
    roots = [root for root in result.breakdown if root.kind == "startup"]
    said, explained_ms = _launches(result), sum(root.explained_ms or 0 for root in roots)
    if not (said and explained_ms):
        return said
    said += f" The findings explain {_share(explained_ms, sum(r.total_ms for r in roots))} of that."
    if device_ms := sum(claim.startup_ms for claim in claims if claim.cost_kind == "device"):
        said += f" The device, not the app, caused {ms(device_ms)} of it."
    return said


def _worst(claims: Sequence[Claim]) -> str:
    worst, anchor = claims[0], claims[0].anchors[0]
    if not worst.harm and anchor.stack_unit == "threads":
        who = "the main thread" if anchor.on_main_thread else quoted(anchor.thread)
        doing = "busy" if anchor.activity == "unknown" else DOING[anchor.activity]
        return f"The dump shows {who} {doing}. It is one instant, so it does not tell for how long."
    which = f"The worst of {len(claims)} findings" if claims[1:] else "The one finding"
    name = anchor.label if anchor.other_names else anchor.name
    is_unnamed = anchor.type == "interval" and anchor.on_main_thread
    about = "outside any section" if is_unnamed else f"about {quoted(name)}"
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


def _calm(result: Analysis) -> str | None:
    """What was measured, where no frame was late."""
    for row in _rows(result, "frame_times", "times"):
        if not row["janky_count"]:
            return f"Of {counted(row['frame_count'], 'frame')}, none was janky."
    for root in result.breakdown:
        if root.name == "Main thread":
            whole = ms(result.trace.duration_ms)
            return f"The main thread was busy for {ms(root.total_ms)} of the trace's {whole}."
    return None


def _anrs(result: Analysis) -> str | None:
    anrs = _rows(result, "anrs", "anrs")
    return f"The system reported an ANR: {quoted(anrs[0]['reason'])}." if anrs else None


def _rows(result: Analysis, skill: str, table: str) -> list[Record]:
    return next((e.records() for e in result.evidence if (e.skill, e.table) == (skill, table)), [])


def _joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))


def _launches(result: Analysis) -> str | None:
    if not result.startups:
        return None
    each = [
        f"{s.type or 'the'} start took {'at least ' * s.is_inferred}{s.duration_ms:,.1f} ms"
        + (f" ({full:,.1f} ms to full display)" if (full := _later_display(s)) else "")
        for s in result.startups[:3]
    ]
    more = f", and there were {len(result.startups) - 3} more" if result.startups[3:] else ""
    return f"{', '.join(each)}{more}.".capitalize()


def _later_display(startup: Startup) -> float | None:
    full_ms = startup.full_display_ms or 0
    return full_ms if full_ms > 1.05 * startup.duration_ms else None


def _share(part_ms: float, whole_ms: float) -> str:
    return f"{ms(part_ms)} ({min(1, part_ms / whole_ms):.0%})"
