"""The only code that sets a status. An analyst proposes; this decides."""

from collections.abc import Sequence

from tracepin.analysis import statements
from tracepin.codebases.access import SourceAccess
from tracepin.domain.analysis import Analysis, Figure
from tracepin.domain.claim import Claim
from tracepin.domain.errors import BadInput
from tracepin.domain.evidence import Evidence
from tracepin.domain.source import Binding, Link, Location, MechanismStatus


def verify_trace(
    claim: Claim, issued: Sequence[Evidence], reread: Sequence[Evidence], figures: Sequence[Figure]
) -> None:
    """`reread` is what our own queries gave for the claim's anchors."""
    claim.trace_reason = statements.trace_problem(claim, issued, reread, figures)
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
    """For a model's claim, once it is bound: its words must fit its anchors and its code."""
    binding = result.binding_of(claim)
    if claim.trace_status == "verified" and (problem := statements.word_problem(claim, result)):
        refuse(claim, problem)
        if binding:
            binding.refuse(f"The trace side failed. {problem}")
    problem = statements.place_problem(claim, result)
    if problem and binding and binding.mechanism_status != "unverified":
        binding.refuse(problem)
    statements.mark_claim(claim, result)


def verify_answer(result: Analysis) -> None:
    statements.mark_answer(result)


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
    binding.grounds, binding.doubts = grounds, list({d.text: d for d in link.doubts}.values())
    binding.reason = binding.reason_without()
