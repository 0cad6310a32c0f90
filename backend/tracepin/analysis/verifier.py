"""The only code that sets a status. An analyst proposes; this decides."""

import math
from collections.abc import Sequence

from tracepin.analysis import prose
from tracepin.analysis.numbers import Quantity, names_in, numbers_in, quantities_in
from tracepin.codebases.access import SourceAccess
from tracepin.domain.analysis import Analysis, Figure
from tracepin.domain.claim import Claim
from tracepin.domain.errors import BadInput
from tracepin.domain.evidence import Evidence
from tracepin.domain.source import Binding, Doubt, Link, Location, MechanismStatus


def verify_trace(
    claim: Claim, issued: Sequence[Evidence], reread: Sequence[Evidence], figures: Sequence[Figure]
) -> None:
    """`reread` is what our own queries gave for the claim's anchors."""
    headline_ids = {figure.evidence_id for figure in figures}
    claim.trace_reason = _trace_problem(claim, issued, reread, headline_ids)
    claim.trace_status = "unverified" if claim.trace_reason else "verified"


def refuse(claim: Claim, reason: str) -> None:
    claim.trace_status, claim.trace_reason = "unverified", claim.trace_reason or reason


def bind(claim: Claim, link: Link, access: SourceAccess) -> Binding:
    """Issues the link's locations as CodeRefs, and gives the claim its mechanism status."""
    binding = unverified(claim, link.reason or "Nothing links the source to this anchor.")
    if claim.trace_status != "verified":
        return unverified(claim, f"The trace side failed. {claim.trace_reason}")
    if not link.sites:
        _explain(binding, binding.reason, link)
        binding.no_source = link.no_source or "names_no_code"
        return binding

    def issue(locations: list[Location]) -> list[str]:
        return [access.issue(location).id for location in locations]

    try:
        roles = [issue(each) for each in (link.sites, link.calls, link.causes[:3], link.related)]
    except BadInput as error:
        return unverified(claim, error.message)
    (
        binding.site_reference_ids,
        binding.call_reference_ids,
        binding.cause_reference_ids,
        binding.related_reference_ids,
    ) = roles
    binding.source_reference_ids = list(dict.fromkeys(each for role in roles for each in role))
    binding.cause_basis = link.cause_basis if link.causes else None
    if problem := reference_problem(binding.source_reference_ids, access):
        binding.refuse(problem)
        return binding
    binding.mechanism_status, grounds = status_of(link), link.reason
    if binding.mechanism_status == "corroborated":
        if all(map(access.delivers_text, [*link.sites, *link.calls, *link.causes])):
            binding.proof = link.proof
        else:
            binding.mechanism_status = "compatible"
            grounds += " The text was not delivered, so it stays compatible."
    _explain(binding, grounds, link)
    return binding


def status_of(link: Link) -> MechanismStatus:
    """What a link earns if the trace side is verified and its text was delivered."""
    if not link.sites:
        return "unverified"
    if len(link.sites) > 1:
        return "ambiguous"
    is_proven = link.site_is_named and link.proof and len(link.causes) == 1 and not link.doubts
    return "corroborated" if is_proven else "compatible"


def verify_prose(claim: Claim, result: Analysis) -> None:
    """For a model's claim, once it is bound: its text may name no code but its own."""
    strays = prose.stray_places(claim.text, prose.places_behind(result, [claim]))
    binding = result.binding_of(claim)
    if strays and binding and binding.mechanism_status != "unverified":
        binding.refuse(
            f"Its text names {claim.text[slice(*strays[0])]}, which is not on the checked path."
        )
    claim.text = prose.marked(claim.text, strays)
    claim.suggestion = prose.marked(claim.suggestion, prose.unchecked_in(claim.suggestion, result))


def verify_answer(result: Analysis) -> None:
    if answer := result.answer:
        spans = prose.unchecked_in(answer.text, result)
        answer.unchecked = list(dict.fromkeys(answer.text[start:end] for start, end in spans))
        answer.marked_text = prose.marked(answer.text, spans)


def unverified(claim: Claim, reason: str) -> Binding:
    return Binding(
        claim_id=claim.id,
        mechanism_status="unverified",
        reason=reason,
        trace_evidence_ref_ids=claim.evidence_ids,
    )


def reference_problem(reference_ids: Sequence[str], access: SourceAccess) -> str | None:
    return next(filter(None, map(access.problem_with, reference_ids)), None)


def _explain(binding: Binding, grounds: str, link: Link) -> None:
    doubts = (Doubt(kind="other_app", text=d) if isinstance(d, str) else d for d in link.doubts)
    binding.grounds, binding.doubts = grounds, list({d.text: d for d in doubts}.values())
    binding.reason = binding.reason_without()


def _trace_problem(
    claim: Claim, issued: Sequence[Evidence], reread: Sequence[Evidence], headline_ids: set[str]
) -> str | None:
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
