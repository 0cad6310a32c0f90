"""A claim together with its code, in the shape that every format shows it."""

import textwrap
from dataclasses import dataclass, field

from tracepin.domain.analysis import Analysis
from tracepin.domain.claim import Claim
from tracepin.domain.knowledge import Recalled
from tracepin.domain.source import Binding, CodeRef
from tracepin.domain.units import amount, counted
from tracepin.report.comparison import about_the_change


@dataclass
class CodeLine:
    number: int
    text: str
    is_marked: bool


@dataclass
class Finding:
    claim: Claim
    binding: Binding | None
    # From the site to the causes, each with its role.
    places: list[tuple[str, CodeRef]]
    # In a comparison: how much worse it got, and the commit of its line.
    change: str | None = None
    recalled: Recalled = field(default_factory=Recalled)

    @property
    def remarks(self) -> list[tuple[str, str]]:
        return _remarks(self.recalled)

    @property
    def status(self) -> str | None:
        if self.claim.trace_status != "verified":
            return "unverified"
        return self.binding.mechanism_status if self.binding else None

    @property
    def byline(self) -> str | None:
        return "proposed by the model" if self.claim.author == "model" else None

    @property
    def reason(self) -> str | None:
        return self.binding.reason if self.binding else self.claim.trace_reason

    @property
    def chief(self) -> CodeRef | None:
        """The place whose code is shown: the likeliest cause, or else the site."""
        by_role = dict(reversed(self.places))
        return by_role.get("cause") or by_role.get("site")

    @property
    def stack(self) -> list[str]:
        """For a finding with no code to show: the app's frames, after the one that they called."""
        anchors = self.claim.anchors
        if self.places or not anchors:
            return []
        if not anchors[0].stacks:
            return anchors[0].held_by[::-1][:6]
        frames = [frame for frame in anchors[0].stacks[0].frames if frame.origin != "runtime"]
        if ours := [frame for frame in frames if frame.origin == "app"]:
            frames = [*frames[: frames.index(ours[0])][-1:], *ours]
        return [
            frame.function.partition(": (")[0]
            + (f" ({frame.file}:{frame.line})" if frame.file and frame.line else "")
            for frame in frames[:6]
        ]


def findings_of(analysis: Analysis) -> list[Finding]:
    findings = []
    for claim in analysis.claims:
        binding = analysis.binding_of(claim)
        roles = ("site", "call", "cause", "related") if binding else ()
        places = [
            (role, reference)
            for role in roles
            for reference in analysis.references(getattr(binding, f"{role}_reference_ids"))
        ]
        # A call on the site's own line, or an owner on the waiter's, adds nothing to read.
        chief = {str(place) for role, place in places if role in ("site", "cause")}
        places = [(r, p) for r, p in places if r in ("site", "cause") or str(p) not in chief]
        change = about_the_change(analysis.comparison, claim.id)
        findings.append(Finding(claim, binding, places, change))
        findings[-1].recalled = analysis.knowledge.about(claim.id)
    return findings


def _remarks(recalled: Recalled) -> list[tuple[str, str]]:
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


def code_lines(reference: CodeRef, around: int = 2, at_most: int = 7) -> list[CodeLine]:
    if reference.snippet is None:
        return []
    lines = reference.line_range
    numbered = [
        (number, text.expandtabs(4))
        for number, text in enumerate(
            reference.snippet.split("\n"), reference.snippet_start_line or 1
        )
        if lines.start - around <= number <= lines.end + around
    ][:at_most]
    texts = textwrap.dedent("\n".join(text for _, text in numbered)).split("\n")
    return [
        CodeLine(number, text, lines.covers(number))
        for (number, _), text in zip(numbered, texts, strict=False)
    ]


def subject_of(analysis: Analysis) -> str:
    """The trace, or what stands for the traces of a comparison."""
    return "two builds" if analysis.comparison else analysis.trace.name


def headline_figures(analysis: Analysis) -> list[str]:
    """Those that the summary does not give already."""
    if analysis.comparison:
        return []
    said = ("startup.duration_ms", "main_thread.main_thread_ms")
    return [f"{f.title}: {amount(f.value, f.unit)}" for f in analysis.figures if f.name not in said]


def caveats(analysis: Analysis) -> list[tuple[str, str]]:
    """All that limits the result, each with its heading."""
    trace, decision = analysis.trace, analysis.source_use_decision
    notes = [("Check failed", check.message) for check in analysis.checks]
    if analysis.comparison:
        notes += [("Warning", warning) for warning in analysis.comparison.warnings]
    notes += [("Data lost", loss) for loss in trace.data_loss]
    notes += [("Not recorded", missing) for missing in trace.not_recorded]
    notes += _remarks(analysis.knowledge.about(None))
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
    return f"Chosen because {process.reason}.{others}"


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
