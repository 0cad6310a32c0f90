"""The only code that sets a status. An analyst proposes; this decides."""

from collections.abc import Sequence

from tracepin.analysis.numbers import Quantity, names_in, numbers_in, quantities_in
from tracepin.codebases.access import SourceAccess
from tracepin.domain.claim import Claim
from tracepin.domain.errors import BadInput
from tracepin.domain.evidence import Evidence
from tracepin.domain.source import Binding, Link, Location, MechanismStatus


def verify_trace(claim: Claim, issued: Sequence[Evidence], reread: Sequence[Evidence]) -> None:
    """`reread` is what our own queries gave for the claim's anchors."""
    claim.trace_reason = _trace_problem(claim, issued, reread)
    claim.trace_status = "unverified" if claim.trace_reason else "verified"


def bind(claim: Claim, link: Link, access: SourceAccess) -> Binding:
    """Issues the link's locations as CodeRefs, and gives the claim its mechanism status."""
    binding = unverified(claim, link.reason or "Nothing links the source to this anchor.")
    if claim.trace_status != "verified":
        return unverified(claim, f"The trace side failed. {claim.trace_reason}")
    if not link.sites:
        binding.reason = " ".join([binding.reason, *link.doubts])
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
    binding.mechanism_status, binding.reason = _status(link, binding, access)
    return binding


def unverified(claim: Claim, reason: str) -> Binding:
    return Binding(
        claim_id=claim.id,
        mechanism_status="unverified",
        reason=reason,
        trace_evidence_ref_ids=claim.evidence_ids,
    )


def reference_problem(reference_ids: Sequence[str], access: SourceAccess) -> str | None:
    return next(filter(None, map(access.problem_with, reference_ids)), None)


def _status(link: Link, binding: Binding, access: SourceAccess) -> tuple[MechanismStatus, str]:
    """The first that holds wins."""
    if problem := reference_problem(binding.source_reference_ids, access):
        return "unverified", problem
    reason = " ".join(dict.fromkeys([link.reason, *link.doubts])).strip()
    if len(link.sites) > 1:
        return "ambiguous", reason
    is_singled_out = link.cause_is_singled_out and len(link.causes) == 1
    if link.doubts or not (link.site_is_named and is_singled_out):
        return "compatible", reason
    if not all(map(access.delivers_text, [*link.sites, *link.calls, *link.causes])):
        return "compatible", f"{reason} The text was not delivered, so it stays compatible."
    return "corroborated", reason


def _trace_problem(
    claim: Claim, issued: Sequence[Evidence], reread: Sequence[Evidence]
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
    context = list(quantities_in([each for each in cited if each.skill and _is_headline(each)]))
    names = names_in([*ours, *(each for each in cited if each.skill)])
    for number in numbers_in(claim.text, [*names, *(anchor.name for anchor in claim.anchors)]):
        if not any(map(number.is_rounded, in_cited)):
            return f"The figure {number.shown} is in none of the cited evidence."
        if not any(map(number.is_rounded, [*in_ours, *context])):
            return f"The figure {number.shown} is not what reading the anchor again gives."
    return None


def _is_headline(evidence: Evidence) -> bool:
    """A table of one row, such as a launch, describes the whole and not some other anchor."""
    return len(evidence.rows) == 1 and evidence.skill != "anchor_reading"
