"""One run's stored result. Every output is a rendering of it."""

from datetime import datetime
from typing import Literal, Self

from pydantic import Field

from tracepin.domain.breakdown import Node
from tracepin.domain.claim import Claim
from tracepin.domain.comparison import Comparison
from tracepin.domain.evidence import Evidence
from tracepin.domain.knowledge import Knowledge
from tracepin.domain.model import Model, Nanos, is_none, new_id, now
from tracepin.domain.patch import Patch
from tracepin.domain.source import Binding, CodeRef, SourceUseDecision

Budget = Literal["fast", "auto", "full"]
Status = Literal["completed", "partial", "failed", "cancelled"]


class Process(Model):
    name: str
    pid: int | None = None
    # The trace processor's own id, which tells reused pids apart.
    upid: int | None = None
    reason: str = ""  # why this one was chosen
    # The user asked for it.
    is_named: bool = False
    runners_up: list[str] = Field(default_factory=list)
    # The app that the recording was made for, when the source led to another.
    instead_of: str | None = Field(None, exclude_if=is_none)
    # Where the app restarted: the pids of its other lives, which were read too.
    other_pids: list[int] = Field(default_factory=list, exclude_if=lambda pids: not pids)


class Candidate(Model):
    """A process that a run could be about."""

    name: str
    pid: int | None = None


class TraceInfo(Model):
    name: str
    sha256: str
    engine: str = ""
    format: str = ""
    # Of a file with several traces or dumps, the one that was chosen.
    part: str | None = Field(None, exclude_if=is_none)
    start_ts: Nanos = 0
    duration_ms: float = 0
    device: str | None = None
    process: Process | None = None
    # The processes that did any work, likeliest first.
    processes: list[Candidate] = Field(default_factory=list)
    # Each kind of data that it holds, with a count: `684 samples with a stack`.
    recorded: list[str] = Field(default_factory=list)
    # Sentences: what is missing, how that limits the result, and how to record it.
    not_recorded: list[str] = Field(default_factory=list)
    data_loss: list[str] = Field(default_factory=list)


class Selection(Model):
    """The part of the trace that was looked at; by default, all of it."""

    start_ts: Nanos | None = None
    end_ts: Nanos | None = None
    # A section's name: only the time inside it.
    section: str | None = None
    # Only this thread's time, whether or not it is the main thread.
    tid: int | None = Field(None, exclude_if=is_none)
    # The slice that was selected, if it was one. With no `tid`, it is an async slice.
    name: str | None = Field(None, exclude_if=is_none)


class Startup(Model):
    package: str
    type: str | None = None
    ts: Nanos = 0
    duration_ms: float
    first_display_ms: float | None = None
    full_display_ms: float | None = None
    # The system's side was not recorded: it runs from the process's start to its first frame.
    is_inferred: bool = False


class JankyFrame(Model):
    # When it should have started, and from then until it was drawn.
    ts: Nanos
    dur: Nanos
    duration_ms: float
    overrun_ms: float | None = None
    jank_type: str
    at_fault: str | None = None
    # How long the main thread was too busy to start it; then each thread's work on it.
    delay_ms: float | None = None
    ui_ms: float | None = None
    render_ms: float | None = None


ConditionKind = Literal[
    "emulator", "debuggable", "uncompiled", "profiler",
    "little_cores", "low_clock", "heat", "memory_pressure", "busy_cpus",
]  # fmt: skip


class Condition(Model):
    """Something about the device or the build, and not the code, that made the app slower."""

    kind: ConditionKind
    text: str
    # It accounts for so much of what was felt that the summary gives it.
    is_decisive: bool = False
    evidence_id: str


class Figure(Model):
    """A scene's headline number. `name` is stable, so that runs can be compared by it."""

    name: str
    scene: str
    title: str
    value: float
    unit: Literal["ms", "bytes", "percent", "count"]
    evidence_id: str


class Check(Model):
    """A reliability check that failed."""

    code: str
    message: str


class Usage(Model):
    """Calls and tokens as the provider reported them. All None without a model."""

    calls: int | None = Field(None, exclude_if=is_none)
    input_tokens: int | None = Field(None, exclude_if=is_none)
    output_tokens: int | None = Field(None, exclude_if=is_none)
    cached_tokens: int | None = Field(None, exclude_if=is_none)
    source_bytes_sent: int | None = Field(None, exclude_if=is_none)
    document_bytes_sent: int | None = Field(None, exclude_if=is_none)


# What stands for the model, and for its provider, when the analyst is an MCP host.
MCP_HOST = "mcp"
_REFUSED = "The reason may quote the model, so it is left out."


class Answer(Model):
    """A model's own words. Only its claims pass the verifier."""

    model: str
    # Markdown, whole, as the model wrote it.
    text: str
    # The files, lines and figures in it that no checked claim backs.
    unchecked: list[str] = Field(default_factory=list)
    # What every format shows: `text` with ` [unchecked]` after each of those.
    marked_text: str = ""
    # Of the consent under which it was written. Under any other, it goes to no model.
    authorization_fingerprint: str | None = None

    @property
    def is_by_host(self) -> bool:
        """A host may have read any file with tools of its own, so no consent bounds its words."""
        return self.model == MCP_HOST


class Analysis(Model):
    schema_version: Literal[1] = 1
    id: str = Field(default_factory=lambda: new_id("an"))
    created_at: datetime = Field(default_factory=now)
    status: Status = "completed"
    question: str | None = None
    mode: Budget = "auto"
    summary: str = ""
    answer: Answer | None = Field(None, exclude_if=is_none)
    # The analysis that this one follows up.
    parent_id: str | None = Field(None, exclude_if=is_none)
    trace: TraceInfo
    selection: Selection = Field(default_factory=Selection)
    # The scenes that were examined.
    scenes: list[str] = Field(default_factory=list)
    startups: list[Startup] = Field(default_factory=list)
    figures: list[Figure] = Field(default_factory=list)
    worst_frames: list[JankyFrame] = Field(default_factory=list)
    conditions: list[Condition] = Field(default_factory=list)
    # Where the time went, under each wait that was felt; the worst first.
    breakdown: list[Node] = Field(default_factory=list)
    claims: list[Claim] = Field(default_factory=list)
    evidence: list[Evidence] = Field(default_factory=list)
    source_references: list[CodeRef] = Field(default_factory=list)
    source_claim_bindings: list[Binding] = Field(default_factory=list)
    source_use_decision: SourceUseDecision = Field(default_factory=SourceUseDecision)
    patches: list[Patch] = Field(default_factory=list, exclude_if=lambda patches: not patches)
    knowledge: Knowledge = Field(default_factory=Knowledge)
    checks: list[Check] = Field(default_factory=list)
    usage: Usage = Field(default_factory=Usage)
    # With one, `trace` is the most typical candidate run, and the claims are what got worse.
    comparison: Comparison | None = Field(None, exclude_if=is_none)

    def without_source(self) -> Self:
        """For sharing: paths, lines and symbols stay, and no source text does."""
        bare = {"snippet": None, "snippet_start_line": None}
        references = [each.model_copy(update=bare) for each in self.source_references]
        # A diff is source text, and the idea beside it may quote some.
        patches = [each.model_copy(update={"diff": None, "idea": ""}) for each in self.patches]
        changes = {"source_references": references, "patches": patches}
        result = self.model_copy(update=changes, deep=True)
        for recalled in result.knowledge.recalled:
            recalled.notes = [
                note.model_copy(update={"text": "Left out."}) for note in recalled.notes
            ]
            recalled.passages = [
                each.model_copy(update={"text": None}) for each in recalled.passages
            ]
        # A model that saw source or documents may have quoted them, in its words or in its SQL.
        was_sent = self.source_use_decision.code_aware_mode == "provider_send"
        is_by_host = self.answer and self.answer.is_by_host
        if was_sent or is_by_host or self.knowledge.knowledge_source_ids:
            result.answer, result.evidence = None, [each for each in result.evidence if each.skill]
            kept = {each.id for each in result.evidence}
            for claim in (each for each in result.claims if each.author == "model"):
                about = f" about `{claim.anchors[0].name}`" if claim.anchors else ""
                claim.text, claim.suggestion = f"A model's words{about} are left out.", ""
                claim.stated = None
                claim.evidence_ids = [each for each in claim.evidence_ids if each in kept]
                # A refusal repeats what it refuses.
                claim.trace_reason = claim.trace_reason and _REFUSED
                binding = result.binding_of(claim)
                if binding and binding.mechanism_status == "unverified":
                    binding.refuse(_REFUSED)
        return result

    def binding_of(self, claim: Claim) -> Binding | None:
        return next((b for b in self.source_claim_bindings if b.claim_id == claim.id), None)

    def references(self, ids: list[str]) -> list[CodeRef]:
        by_id = {reference.id: reference for reference in self.source_references}
        return [by_id[each] for each in ids if each in by_id]
