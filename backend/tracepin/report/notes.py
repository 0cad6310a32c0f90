"""What every format says around the findings: figures, caveats, and what the team knows."""

from tracepin.analysis.wording import quoted
from tracepin.domain.analysis import Analysis
from tracepin.domain.knowledge import Recalled
from tracepin.domain.source import SourceUseDecision
from tracepin.domain.units import amount, counted

_GAPS_NAMED = 3


def subject_of(analysis: Analysis) -> str:
    """The trace, or what stands for the traces of a comparison."""
    return "two builds" if analysis.comparison else analysis.trace.name


def headline_figures(analysis: Analysis) -> list[str]:
    """Those that the summary does not give already."""
    if analysis.comparison:
        return []
    said = ("startup.duration_ms", "main_thread.main_thread_ms")
    return [f"{f.title}: {amount(f.value, f.unit)}" for f in analysis.figures if f.name not in said]


def warnings(analysis: Analysis) -> list[tuple[str, str]]:
    """What puts the findings in doubt, and so is to be read before them; each with its heading."""
    compared = analysis.comparison.warnings if analysis.comparison else []
    failed = [("Check failed", check.message) for check in analysis.checks]
    selected = [("Selection", told)] if (told := about_the_selection(analysis)) else []
    return [*selected, *failed, *(("Warning", warning) for warning in compared)]


def about_the_selection(analysis: Analysis) -> str | None:
    selection, origin = analysis.selection, analysis.trace.start_ts
    start, end = (
        None if ts is None else f"{max(0, ts - origin) / 1e9:.3f} s"
        for ts in (selection.start_ts, selection.end_ts)
    )
    parts = [
        selection.name and f"the slice {quoted(selection.name)}",
        selection.section and f"the time inside {quoted(selection.section)}",
        f"thread {selection.tid}" if selection.tid is not None else None,
        (start or end) and f"the time from {start or 'the start'} to {end or 'the end'}",
    ]
    if not any(parts):
        return None
    return f"This covers only {', '.join(filter(None, parts))}, and not the whole trace."


def caveats(analysis: Analysis) -> list[tuple[str, str]]:
    """All else that limits the result, each with its heading."""
    trace = analysis.trace
    # The summary gives the decisive ones.
    notes = [("Condition", each.text) for each in analysis.conditions if not each.is_decisive]
    notes += [("Data lost", loss) for loss in trace.data_loss]
    notes += [("Not recorded", lack) for lack in trace.not_recorded]
    notes += remarks(analysis.knowledge.about(None))
    if populations := analysis.knowledge.populations:
        notes.append(("Knowledge", " ".join(populations)))
    if incomplete := _about_the_search(analysis.source_use_decision):
        notes.append(("Search incomplete", incomplete))
    return notes


def _about_the_search(decision: SourceUseDecision) -> str | None:
    if decision.coverage_complete and not decision.gaps:
        return None
    sentences = [gap.sentence for gap in decision.gaps[:_GAPS_NAMED]]
    if more := len(decision.gaps[_GAPS_NAMED:]):
        sentences.append(f"The JSON's `sourceUseDecision.gaps` lists {more:,} more.")
    told = {gap.reason for gap in decision.gaps}
    others = ", ".join(each for each in decision.incomplete_reasons if each not in told)
    return " ".join([*sentences, others.replace("_", " ")]).strip()


def answer_heading(analysis: Analysis) -> str | None:
    if not analysis.answer:
        return None
    marks = " No finding backs what is marked [unchecked]." if analysis.answer.unchecked else ""
    return f"Answer from {analysis.answer.model}, in its own words.{marks}"


def about_the_usage(analysis: Analysis) -> str | None:
    usage = analysis.usage
    if not usage.calls:
        return None
    tokens = (
        f", {usage.input_tokens:,} tokens in and {usage.output_tokens or 0:,} out"
        if usage.input_tokens
        else ""
    )
    sent = counted(usage.source_bytes_sent or 0, "byte")
    return f"{counted(usage.calls, 'call')} to the model{tokens}; {sent} of source sent."


def about_the_process(analysis: Analysis) -> str | None:
    process = analysis.trace.process
    is_pasted = analysis.trace.format in ("thread-dump", "logcat")
    if not process or (is_pasted and not process.runners_up):
        return None
    others = f" Runners-up: {', '.join(process.runners_up)}." if process.runners_up else ""
    return f"This process was chosen because {process.reason}.{others}"


def patch_notes(analysis: Analysis) -> list[tuple[str, str]]:
    """Each with its heading."""
    notes = []
    for patch in analysis.patches:
        idea = patch.idea and f"{patch.idea.rstrip('. ')}."
        steps = patch.diff and (
            f"Get it with `tracepin patch {patch.id}`, record again, "
            f"and see the gain with `{patch.compare_command}`."
        )
        notes.append(
            (f"Patch: {patch.heading}", " ".join(filter(None, [idea, patch.reason, steps])))
        )
    return notes


def remarks(recalled: Recalled) -> list[tuple[str, str]]:
    """What the team knows, each with its heading."""
    notes = [
        ("Note", note.text if note.state == "current" else f"({note.state}) {note.text}")
        for note in recalled.notes
    ]
    passages = [
        ("See", ": ".join(filter(None, [each.citation, _gist(each.text or "")])))
        for each in recalled.passages
    ]
    return [*notes, *(("Lesson", str(lesson)) for lesson in recalled.lessons), *passages]


def _gist(markdown: str) -> str:
    body = " ".join(line for line in markdown.split("\n") if not line.startswith("#")).strip()
    return body[:200] + "…" * (len(body) > 200)
