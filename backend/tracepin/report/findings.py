"""A claim together with its code, in the shape that every format shows it."""

import textwrap
from dataclasses import dataclass

from tracepin.domain.analysis import Analysis
from tracepin.domain.claim import COST_NOTES, Claim
from tracepin.domain.knowledge import Recalled
from tracepin.domain.source import Binding, CodeRef
from tracepin.report.comparison import about_the_change
from tracepin.report.notes import remarks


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
    # Why it has its status.
    reason: str | None
    # In a comparison: how much worse it got, and the commit of its line.
    change: str | None
    recalled: Recalled

    @property
    def remarks(self) -> list[tuple[str, str]]:
        return remarks(self.recalled)

    @property
    def status(self) -> str | None:
        if self.claim.trace_status != "verified":
            return "unverified"
        return self.binding.mechanism_status if self.binding else None

    @property
    def byline(self) -> str | None:
        author = "proposed by the model" if self.claim.author == "model" else None
        return " · ".join(filter(None, [COST_NOTES.get(self.claim.cost_kind), author])) or None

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
    # It stands once among the warnings, and not again in each reason.
    mismatch = next((c.message for c in analysis.checks if c.code == "source_mismatch"), "")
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
        reason = binding.reason.replace(mismatch, "").strip() if binding else claim.trace_reason
        recalled = analysis.knowledge.about(claim.id)
        findings.append(Finding(claim, binding, places, reason, change, recalled))
    return findings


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
