"""Holds what a claim says against the trace. It gives reasons; the verifier sets the status."""

import math
from collections.abc import Sequence

from tracepin.analysis import prose
from tracepin.analysis.numbers import Quantity, names_in, numbers_in, quantities_in
from tracepin.domain.analysis import Analysis, Figure
from tracepin.domain.claim import Claim
from tracepin.domain.evidence import Evidence


def place_problem(claim: Claim, result: Analysis) -> str | None:
    """For a model's claim, once it is bound: its words may name no code but its own."""
    strays = prose.stray_places(claim.text, prose.places_behind(result, [claim]))
    if not strays:
        return None
    return f"Its text names {claim.text[slice(*strays[0])]}, which is not on the checked path."


def mark_claim(claim: Claim, result: Analysis) -> None:
    strays = prose.stray_places(claim.text, prose.places_behind(result, [claim]))
    claim.text = prose.marked(claim.text, strays)
    claim.suggestion = prose.marked(claim.suggestion, prose.unchecked_in(claim.suggestion, result))


def mark_answer(result: Analysis) -> None:
    if answer := result.answer:
        spans = prose.unchecked_in(answer.text, result)
        answer.unchecked = list(dict.fromkeys(answer.text[start:end] for start, end in spans))
        answer.marked_text = prose.marked(answer.text, spans)


def trace_problem(
    claim: Claim, issued: Sequence[Evidence], reread: Sequence[Evidence], figures: Sequence[Figure]
) -> str | None:
    """`reread` is what our own queries gave for the claim's anchors."""
    headline_ids = {figure.evidence_id for figure in figures}
    by_id = {each.id: each for each in issued}
    if not claim.evidence_ids:
        return "It cites no evidence."
    if unknown := [each for each in claim.evidence_ids if each not in by_id]:
        return f"No evidence {unknown[0]} was issued in this run."
    if not claim.anchors:
        return claim.trace_reason or "It has no anchor that can be read again."

    cited = [by_id[each] for each in claim.evidence_ids]
    shares = [
        Quantity(100 * part / anchor.total_ms, "percent")
        for anchor in claim.anchors
        for part in anchor.states.values()
        if anchor.total_ms
    ]
    in_cited = [*quantities_in(cited), *shares]
    # A model's SQL may select any number, and any row of a skill is not about this anchor.
    ours = reread if claim.author == "model" else cited
    in_ours = [*quantities_in(ours), *shares]
    # A claim may also speak of the whole that it is part of, such as the launch.
    in_headlines = list(quantities_in([each for each in cited if each.id in headline_ids]))
    numbers = numbers_in(claim.text, names_in([*ours, *(e for e in cited if e.skill)]))
    named_at = _named_at(claim) if claim.author == "model" else 0
    if named_at < 0:
        return f"Its text does not name its anchor, `{claim.anchors[0].name}`."
    # The figure next to the name reads as the anchor's cost, so it must be the anchor's own.
    measured = [each for each in numbers if each.unit] or numbers
    chief = ([each for each in measured if each.span[0] > named_at] or measured[-1:])[:1]
    for number in numbers:
        if math.isnan(number.value):
            if claim.author == "model":
                return f"Write the figure `{number.shown}` in digits, so that it can be checked."
            continue
        if not any(map(number.is_rounded, in_cited)):
            return f"The figure {number.shown} is in none of the cited evidence."
        if not any(map(number.is_rounded, in_ours + ([] if number in chief else in_headlines))):
            return f"The figure {number.shown} is not what reading the anchor again gives."
    return None


def _named_at(claim: Claim) -> int:
    """Without this, words about one section could ride on the status of another."""
    anchor = claim.anchors[0]
    if anchor.type != "slices" or anchor.name.startswith("monitor contention"):
        return 0
    stem = anchor.label.partition("<n>")[0].strip(" #:-_")
    return max(claim.text.find(name) for name in (anchor.name, stem or anchor.label or anchor.name))


def word_problem(claim: Claim, result: Analysis) -> str | None:
    """For a model's claim: what it states that its anchors do not bear out."""
    stated = claim.stated
    if stated and stated.thread and (stated.thread == "main") != claim.anchors[0].on_main_thread:
        return f"It was not on a {stated.thread} thread."
    return None
