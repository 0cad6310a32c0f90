"""The state of one run. Analysts read from it, and add to it only through the verifier."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from tracepin.analysis import verifier
from tracepin.analysis.revisions import link_across_revisions
from tracepin.analysis.scenes import bears_on
from tracepin.analysis.summary import summarize
from tracepin.codebases.access import SourceAccess
from tracepin.domain.analysis import Analysis, Check
from tracepin.domain.anchor import Anchor, Frame, Stack
from tracepin.domain.breakdown import Node
from tracepin.domain.claim import Claim
from tracepin.domain.errors import Cancelled, TracepinError
from tracepin.domain.events import Emit, Event, ignore
from tracepin.domain.evidence import Evidence
from tracepin.domain.patch import Patch
from tracepin.domain.source import Binding, Doubt, Link
from tracepin.linking.linker import Linker
from tracepin.linking.stacks.retrace import retrace
from tracepin.skills.recording import Recording


@dataclass
class Draft:
    """A claim that the verifier has not seen yet."""

    claim: Claim
    # What our own queries gave for its anchors.
    reread: list[Evidence]
    # The code that a model cites for it. None leaves the search to the linker.
    reference_ids: list[str] | None = None
    # The nodes of the breakdown that it is about.
    nodes: list[Node] = field(default_factory=list)
    # Its row in `app_main_totals`, if it has one.
    section: str | None = None


@dataclass
class Investigation:
    result: Analysis
    recording: Recording
    access: SourceAccess
    # None when there is neither source nor a mapping.
    linker: Linker | None = None
    emit: Emit = ignore
    cancelled: threading.Event = field(default_factory=threading.Event)
    # The scenes that the user asked about. Their claims come first.
    asked: list[str] = field(default_factory=list)
    # Those of its skills that ran. A scene with none could not be measured.
    skills_run: list[str] = field(default_factory=list)
    # Some finding is more than a phase that every app has. If none is, a large delay that the
    # device caused is the answer.
    names_app_code: bool = True
    # Withdrawn claims count too: a listener has already been told of them by id.
    _claims_admitted: int = field(default=0, init=False)

    @property
    def source_mismatch(self) -> str | None:
        """A sentence, if the source seems to be another app's than the trace."""
        process = self.result.trace.process
        if process and process.instead_of:
            return (
                "The source does not seem to match: the trace was recorded for "
                f"{process.instead_of}, and {process.name} only ran beside it. "
                "If you mean that one, name it with --process."
            )
        return self.linker.mismatch(process.name) if self.linker and process else None

    @property
    def summary(self) -> str:
        """Of the claims so far."""
        return summarize(self.result, self.skills_run, self.asked)

    def stop_if_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled("The run was cancelled.")

    def fail_check(self, code: str, message: str) -> None:
        if (check := Check(code=code, message=message)) not in self.result.checks:
            self.result.checks.append(check)

    @contextmanager
    def carrying_on(self, step: str) -> Iterator[None]:
        """A step that fails, as when its query is too slow, costs only its own findings."""
        try:
            yield
        except Cancelled:
            raise
        except TracepinError as error:
            self.result.status = "partial"
            self.fail_check("skill_failed", f"{step} failed. {error.message}")

    def readable_names(self, functions: Sequence[str]) -> list[str]:
        stacks = [Stack(frames=[Frame(function=name)], weight=1) for name in functions]
        anchor = self.readable(Anchor(type="stack", name="", stacks=stacks))
        return [stack.frames[0].function for stack in anchor.stacks]

    def readable(self, anchor: Anchor) -> Anchor:
        """With R8's names turned back, where there is a mapping, and C++ names demangled."""
        return self.linker.retrace(anchor) if self.linker else retrace(anchor, None)

    def admit(self, drafts: Sequence[Draft]) -> None:
        """Has the verifier judge each draft, and adds it to the result whatever its status."""
        for draft in drafts:
            self._claims_admitted += 1
            draft.claim.id = f"c{self._claims_admitted}"
            for node in draft.nodes:
                node.claim_id = draft.claim.id
            evidence, figures = self.recording.evidence, self.result.figures
            verifier.verify_trace(draft.claim, evidence, draft.reread, figures)
            if draft.reference_ids and not self.access.scopes:
                verifier.refuse(draft.claim, "It cites code, but this run has no source.")
            # What was read again goes with the claim, whatever a model cited.
            ids = [*draft.claim.evidence_ids, *(each.id for each in draft.reread)]
            draft.claim.evidence_ids = list(dict.fromkeys(ids))
            self.result.claims.append(draft.claim)
        links = self._links([d.claim for d in drafts if d.reference_ids is None])
        for draft in drafts:
            binding = self._bind(draft, links.get(draft.claim.id))
            if binding:
                self.result.source_claim_bindings.append(binding)
            if draft.claim.author == "model":
                self._gather()
                verifier.verify_prose(draft.claim, self.result)
            data = {"claim": draft.claim.as_json(), "binding": binding and binding.as_json()}
            self.emit(Event(type="claim", data=data))

    def link(self, claim: Claim) -> Binding | None:
        """What the linker finds for a claim that is not to join the result."""
        return self._bind(Draft(claim, []), self._links([claim]).get(claim.id))

    def withdraw(self, claim_id: str) -> None:
        """For a model that repairs a claim of its own."""
        result = self.result
        result.claims = [c for c in result.claims if c.id != claim_id or c.author == "built_in"]
        kept = {claim.id for claim in result.claims}
        result.source_claim_bindings = [
            b for b in result.source_claim_bindings if b.claim_id in kept
        ]
        for patch in result.patches:
            patch.claim_id = patch.claim_id if patch.claim_id in kept else None

    def conclude(self) -> Analysis:
        """The result so far. Source may have changed since it was bound, so it is checked again."""
        result = self.result
        for binding in result.source_claim_bindings:
            if problem := verifier.reference_problem(binding.source_reference_ids, self.access):
                binding.refuse(problem)
                self.fail_check("source_changed", problem)
        result.patches = [self._still_sound(patch) for patch in result.patches]
        self._gather()
        # A comparison has an order and a summary of its own.
        if not result.comparison:
            result.claims.sort(key=self.order)
            result.summary = self.summary
        result.source_use_decision = self.access.decision()
        verifier.verify_answer(result)
        return result

    def _gather(self) -> None:
        result = self.result
        cited = {each for claim in result.claims for each in claim.evidence_ids}
        result.evidence = [
            each for each in self.recording.evidence if each.rows or each.id in cited
        ]
        result.source_references = self.access.references

    def order(self, claim: Claim) -> tuple[bool, bool, float]:
        """What the verifier refused comes last, whatever it is said to cost."""
        binding = self.result.binding_of(claim) if claim.author == "model" else None
        cites_wrongly = (
            binding and binding.mechanism_status == "unverified" and not binding.no_source
        )
        is_refused = claim.trace_reason is not None or bool(cites_wrongly)
        leads = claim.cost_kind == "device" and not self.names_app_code
        harm = claim.cost_ms / 2 if leads else claim.harm
        return (is_refused, not bears_on(claim, self.asked), -harm)

    def _still_sound(self, patch: Patch) -> Patch:
        edited = patch.source_reference_ids if patch.diff else []
        if problem := verifier.reference_problem(edited, self.access):
            return patch.withdrawn(problem)
        if not all(map(self.access.delivers_text, filter(None, map(self.access.get, edited)))):
            return patch.withdrawn("The grant no longer covers the code that it edits.")
        return patch

    def _links(self, claims: Sequence[Claim]) -> dict[str, Link]:
        if not (self.linker and self.access.scopes):
            return {}
        anchored = [claim for claim in claims if claim.anchors and claim.anchors[0].type != "fact"]
        anchors = [anchor for claim in anchored for anchor in claim.anchors]
        found = iter(link_across_revisions(self.linker, self.access, anchors))
        links = {}
        for claim in anchored:
            link, *others = (next(found) for _ in claim.anchors)
            # The other side of a wait: what the awaited thread was at.
            theirs = [place for other in others for place in (other.causes or other.sites)[:1]]
            related = list(dict.fromkeys([*link.related, *theirs]))
            links[claim.id] = link.model_copy(update={"related": related})
        return links

    def _bind(self, draft: Draft, link: Link | None) -> Binding | None:
        claim, cited = draft.claim, draft.reference_ids
        if not (self.linker and self.access.scopes):
            return None
        if cited is not None and claim.trace_status == "verified":
            if problem := verifier.reference_problem(cited, self.access):
                return verifier.unverified(claim, problem)
            if not cited:
                return verifier.unverified(claim, "It cites no code.")
            if claim.anchors[0].type == "fact":
                return verifier.unverified(claim, "The trace names no code for this.")
            references = list(filter(None, map(self.access.get, cited)))
            link = self.linker.check_path(claim.anchors[0], references)
            if not link.sites:
                return verifier.unverified(claim, link.reason)
        link = link or Link(reason="The trace names no code for this.")
        if mismatch := self.source_mismatch:
            link = link.doubted(Doubt(kind="other_app", text=mismatch))
        if link.fix and claim.author == "built_in":
            claim.suggestion = link.fix
        return verifier.bind(claim, link, self.access)
