"""What every format says around the findings: figures, caveats, and what the team knows."""

from collections import defaultdict

from tracepin.domain.analysis import Analysis
from tracepin.domain.knowledge import Recalled
from tracepin.domain.units import amount, counted

_RECORD_WITH = " Record with: "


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
    return [*failed, *(("Warning", warning) for warning in compared)]


def caveats(analysis: Analysis) -> list[tuple[str, str]]:
    """All else that limits the result, each with its heading."""
    trace, decision = analysis.trace, analysis.source_use_decision
    notes = [("Data lost", loss) for loss in trace.data_loss]
    lacks_by_command = defaultdict(list)
    for sentence in trace.not_recorded:
        lack, lead, command = sentence.partition(_RECORD_WITH)
        lacks_by_command[lead + command].append(lack)
    notes += [("Not recorded", " ".join(lacks) + how) for how, lacks in lacks_by_command.items()]
    notes += remarks(analysis.knowledge.about(None))
    if populations := analysis.knowledge.populations:
        notes.append(("Knowledge", " ".join(populations)))
    if not decision.coverage_complete:
        notes.append(
            ("Search incomplete", ", ".join(decision.incomplete_reasons).replace("_", " "))
        )
    return notes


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
    if not process:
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
        notes.append((f"Patch, {patch.state}", " ".join(filter(None, [idea, patch.reason, steps]))))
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
