"""The tool by which a model hands in its work."""

from typing import Annotated

from pydantic import Field

from tracepin.agent.briefing import binding_view
from tracepin.agent.desk import Desk, Json, filled
from tracepin.analysis.proposals import Proposal, draft_of
from tracepin.domain.analysis import Answer
from tracepin.domain.claim import Claim

_REPAIR = (
    "You have one chance to repair the unverified claims: call submit_claims again with those "
    "alone, and the whole answer."
)


def submit_claims(
    desk: Desk,
    claims: Annotated[list[Proposal], Field(max_length=10)],
    answer: Annotated[str, Field(description="The whole answer for the user.")],
) -> Json:
    """Ends the work: new claims, which a verifier checks, together with your answer."""
    investigation, result = desk.investigation, desk.investigation.result
    give_answer(desk, answer)
    drafts = [draft_of(investigation, proposal) for proposal in claims]
    said = [draft.claim.stated for draft in drafts]
    for claim in result.claims:
        if (drafts and claim.id in desk.to_repair) or (claim.stated and claim.stated in said):
            investigation.withdraw(claim.id)
    investigation.admit(drafts)

    verdicts, failed = [], []
    for draft in drafts:
        claim, binding = draft.claim, result.binding_of(draft.claim)
        verdicts.append(_verdict(claim, binding_view(binding) if binding else None))
        is_unlinked = binding and binding.mechanism_status == "unverified"
        if claim.trace_reason or (is_unlinked and draft.reference_ids):
            failed.append(claim.id)
    desk.to_repair = [] if desk.to_repair else failed
    return {"claims": verdicts, "next": _REPAIR if desk.to_repair else None}


def give_answer(desk: Desk, text: str) -> None:
    desk.investigation.result.answer = Answer(
        text=text, model=desk.model, authorization_fingerprint=desk.fingerprint
    )


def _verdict(claim: Claim, code: Json | None) -> Json:
    status = {"traceStatus": claim.trace_status, "reason": claim.trace_reason}
    return filled({"id": claim.id, "text": claim.text, **status, "code": code})
