"""A claim together with its code, in the shape that every format shows it."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from tracepin.domain.analysis import Analysis
from tracepin.domain.anchor import Stack
from tracepin.domain.claim import COST_NOTES, Claim
from tracepin.domain.knowledge import Recalled
from tracepin.domain.probe import next_command, without_probes
from tracepin.domain.source import Binding, CodeRef
from tracepin.report.comparison import about_the_change
from tracepin.report.notes import remarks

# Shown in place of `unverified`, where the trace side is sound and only the code is missing.
NO_SOURCE = "no source found"
_CAUSES = ("cause", "suspect")


@dataclass
class CodeLine:
    number: int
    text: str
    is_marked: bool


@dataclass
class Finding:
    claim: Claim
    binding: Binding | None
    # From the site to the causes, each with its role. A cause that is a guess is a `suspect`.
    places: list[tuple[str, CodeRef]]
    # Why it has its status.
    reason: str | None
    # In a comparison: how much worse it got, and the commit of its line.
    change: str | None
    recalled: Recalled
    # The command that would settle a `compatible` finding.
    next_command: str | None = None

    @property
    def remarks(self) -> list[tuple[str, str]]:
        return remarks(self.recalled)

    @property
    def status(self) -> str | None:
        if self.claim.trace_status != "verified":
            return "unverified"
        if self.binding and self.binding.no_source:
            return NO_SOURCE
        return self.binding.mechanism_status if self.binding else None

    @property
    def fix(self) -> str | None:
        """A suspect may be innocent, so the step to take is the one that finds out."""
        is_guess = self.binding and self.binding.cause_basis == "guess"
        return None if is_guess and self.next_command else self.claim.suggestion

    @property
    def byline(self) -> str | None:
        author = "proposed by the model" if self.claim.author == "model" else None
        return " · ".join(filter(None, [COST_NOTES.get(self.claim.cost_kind), author])) or None

    @property
    def chief(self) -> CodeRef | None:
        """The place whose code is shown: the likeliest cause, or else the site."""
        by_role = dict(reversed(self.places))
        return by_role.get("cause") or by_role.get("suspect") or by_role.get("site")

    @property
    def stack(self) -> list[str]:
        """For a finding with no code to show: the app's frames, after the one that they called."""
        anchors = self.claim.anchors
        if self.places or not anchors:
            return []
        if not anchors[0].stacks:
            return anchors[0].held_by[::-1][:6]
        anchor, weights = anchors[0], defaultdict[tuple[str, ...], float](float)
        # CPU samples say nothing of a wait.
        if anchor.stack_unit == "samples" and anchor.activity not in ("cpu", "unknown"):
            return []
        for stack in anchor.stacks:
            weights[_in_short(stack)] += stack.weight
        frames = max(weights, key=weights.__getitem__)
        # One of many unlike stacks would pass for the cause.
        return [*frames] if 5 * weights[frames] >= sum(weights.values()) else []


def _in_short(stack: Stack) -> tuple[str, ...]:
    frames = [frame for frame in stack.frames if frame.origin != "runtime"]
    if ours := [frame for frame in frames if frame.origin == "app"]:
        frames = [*frames[: frames.index(ours[0])][-1:], *ours]
    return tuple(
        frame.function.partition(": (")[0]
        + (f" ({frame.file}:{frame.line})" if frame.file and frame.line else "")
        for frame in frames[:6]
    )


def findings_of(analysis: Analysis, folders: Sequence[str] = ()) -> list[Finding]:
    """`folders` are the run's --source folders, which a result does not keep."""
    findings = []
    # It stands once among the warnings, and not again in each reason.
    is_told = any(check.code == "source_mismatch" for check in analysis.checks)
    for claim in analysis.claims:
        binding = analysis.binding_of(claim)
        reason = claim.trace_reason
        if binding:
            reason = binding.reason_without("other_app") if is_told else binding.reason
        finding = Finding(
            claim,
            binding,
            _places(analysis, binding) if binding else [],
            reason,
            about_the_change(analysis.comparison, claim.id),
            analysis.knowledge.about(claim.id),
            next_command(analysis, claim, folders),
        )
        findings.append(finding)
    return findings


def _places(analysis: Analysis, binding: Binding) -> list[tuple[str, CodeRef]]:
    ids_by_role = {
        "site": binding.site_reference_ids,
        "call": binding.call_reference_ids,
        "suspect" if binding.cause_basis == "guess" else "cause": binding.cause_reference_ids,
        "related": binding.related_reference_ids,
    }
    places = [
        (role, each) for role, ids in ids_by_role.items() for each in analysis.references(ids)
    ]
    # A call on the site's own line, or an owner on the waiter's, adds nothing to read.
    chief = {str(place) for role, place in places if role in ("site", *_CAUSES)}
    return [(r, p) for r, p in places if r in ("site", *_CAUSES) or str(p) not in chief]


def address(place: CodeRef) -> str:
    """The file and line, and the revision if they are not the work tree's."""
    if not place.revision:
        return str(place)
    return f"{place} at {place.today.since if place.today else place.revision[:12]}"


def code_lines(reference: CodeRef, around: int = 2, at_most: int = 7) -> list[CodeLine]:
    if reference.snippet is None:
        return []
    lines = reference.line_range
    numbered = [
        # A probe's words would fill the line.
        (number, without_probes(text).expandtabs(4))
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
