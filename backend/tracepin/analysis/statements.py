"""Holds what a claim says against the trace. It gives reasons; the verifier sets the status."""

import math
from collections.abc import Iterator, Sequence

from tracepin.analysis.numbers import Quantity, names_in, numbers_in, quantities_in
from tracepin.analysis.prose.faults import Checker, Fault
from tracepin.analysis.prose.subjects import subjects_of
from tracepin.analysis.wording import DOING, quoted
from tracepin.domain.analysis import Analysis, Figure
from tracepin.domain.anchor import Anchor
from tracepin.domain.claim import Claim, Statement
from tracepin.domain.evidence import Evidence

_JOINT = " The model adds: "


def led_by(ours: str, stated: Statement) -> str:
    """The text of a model's claim."""
    return f"{ours}{_JOINT}{stated.text}" if ours and stated.text else ours or stated.text


def trace_problem(
    claim: Claim, issued: Sequence[Evidence], reread: Sequence[Evidence], figures: Sequence[Figure]
) -> str | None:
    """Of its evidence and of our own words. `reread` is what our queries gave for its anchors."""
    by_id = {each.id: each for each in issued}
    if unknown := [each for each in claim.evidence_ids if each not in by_id]:
        return f"No evidence {unknown[0]} was issued in this run."
    if not claim.anchors:
        return claim.trace_reason or "It has no anchor that can be read again."
    if not (claim.evidence_ids or reread):
        return "It cites no evidence."
    # A model's SQL may select any number, and any row of a skill is not about this anchor.
    ours = reread if claim.author == "model" else [by_id[each] for each in claim.evidence_ids]
    quantities = [*quantities_in(ours), *(q for each in claim.anchors for q in _read_of(each))]
    names = [*names_in(ours), *(name for each in claim.anchors for name in _names_of(each))]
    for number in numbers_in(_parts_of(claim)[0], names):
        if not (math.isnan(number.value) or any(map(number.is_rounded, quantities))):
            return f"The figure {number.shown} is in none of the cited evidence."
    return None


def word_problem(claim: Claim, result: Analysis) -> str | None:
    """For a model's claim: what it states or says that its anchors do not bear out."""
    if problem := next(_field_problems(claim, result), None):
        return problem
    checker, words, anchor = Checker(result, claim), _parts_of(claim)[1], claim.anchors[0]
    # Without this, words about one section could ride on the status of another.
    has_a_name = anchor.type == "slices" and not anchor.name.startswith("monitor contention")
    if words and has_a_name and not (anchor.name in words or checker.names_its_anchor(words)):
        return f"Its text does not name its anchor, {quoted(anchor.name)}."
    fault = next((each for each in checker.faults(words) if each.kind != "place"), None)
    return f"It says “{words[slice(*fault.span)]}”. {fault.reason}" if fault else None


def place_problem(claim: Claim, result: Analysis) -> str | None:
    """For a model's claim, once it is bound: its words may name no code but its own."""
    words = _parts_of(claim)[1]
    fault = next((f for f in Checker(result, claim).faults(words) if f.kind == "place"), None)
    return f"Its text names {words[slice(*fault.span)]}. {fault.reason}" if fault else None


def mark_claim(claim: Claim, result: Analysis) -> None:
    checker, (ours, words) = Checker(result, claim), _parts_of(claim)
    claim.text = led_by(ours, Statement(text=_marked(words, checker.faults(words))))
    claim.suggestion = _marked(claim.suggestion, checker.faults(claim.suggestion))


def mark_answer(result: Analysis) -> None:
    if answer := result.answer:
        faults = Checker(result).faults(answer.text)
        answer.unchecked = list(dict.fromkeys(answer.text[slice(*each.span)] for each in faults))
        answer.marked_text = _marked(answer.text, faults)


def _parts_of(claim: Claim) -> tuple[str, str]:
    """Our words and the model's. A claim that was stored without `stated` has only the model's."""
    if claim.author != "model":
        return claim.text, ""
    if not claim.stated:
        return "", claim.text
    return claim.text.partition(_JOINT)[0] if claim.anchors else "", claim.stated.text


def _field_problems(claim: Claim, result: Analysis) -> Iterator[str]:
    stated = claim.stated or Statement(text="")
    said = {
        stated.thread: "on the main thread"
        if stated.thread == "main"
        else "on a background thread",
        stated.state: f"mostly {DOING[stated.state or 'unknown']}",
        stated.phase: f"in the phase `{stated.phase}`",
    }
    for subject in subjects_of(claim, result):
        for tag, words in said.items():
            if tag and not (holds := subject.traits.get(tag)):
                shows = "does not show that" if holds is None else "shows otherwise"
                yield f"It states that {quoted(subject.name)} was {words}, and the trace {shows}."


def _read_of(anchor: Anchor) -> Iterator[Quantity]:
    times = [anchor.total_ms, anchor.whole_ms, anchor.median_ms, anchor.worst_ms, anchor.dur / 1e6]
    times += [*anchor.states.values(), *anchor.during.values()]
    times += [each.total_ms for each in anchor.children]
    for waits in (anchor.binder_calls, anchor.locks, anchor.wakers):
        times += [each.wait_ms for each in waits]
    yield from (Quantity(each, "ms") for each in times)
    counts = (anchor.count, anchor.all_count or 0, anchor.thread_count, anchor.wait_count)
    yield from (Quantity(each, "count") for each in counts)
    yield Quantity(anchor.size_bytes or 0, "bytes")
    if anchor.total_ms:
        yield from (
            Quantity(100 * ms / anchor.total_ms, "percent") for ms in anchor.states.values()
        )


def _names_of(anchor: Anchor) -> list[str]:
    return [anchor.name, anchor.label, anchor.thread or "", anchor.process or "", *anchor.parents]


def _marked(text: str, faults: Sequence[Fault]) -> str:
    for end in sorted({each.span[1] for each in faults}, reverse=True):
        text = f"{text[:end]} [unchecked]{text[end:]}"
    return text
