"""Places in source code, the links that lead to them, and what a run may do with their text."""

from datetime import datetime
from typing import Literal, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from tracepin.domain.checkout import Checkout, Today
from tracepin.domain.coverage import Gap
from tracepin.domain.languages import without_text
from tracepin.domain.model import Model, is_none

SourceMode = Literal["off", "metadata_only", "local", "provider_send"]
MechanismStatus = Literal["corroborated", "compatible", "ambiguous", "unverified"]

#   named       the trace names the statement, and the source bears that out
#   identified  the trace identifies the effect, and the section can reach one such statement
#   only_one    the trace shows the kind of wait, and nothing else in the section can wait so
Proof = Literal["named", "identified", "only_one"]

#   named  the trace names it
#   fits   it can do what the thread did
#   guess  nothing names the code, so it is only a suspect
CauseBasis = Literal["named", "fits", "guess"]

# Why a claim has no site.
#   names_no_code      the trace has no label, frame or class to look for
#   not_in_source      a complete search found nothing that writes or implements it
#   search_incomplete  nothing was found, but some files were not read
#   other_app          the source seems to be another app's
#   obfuscated         the names are R8's, and no mapping restores them
NoSource = Literal["names_no_code", "not_in_source", "search_incomplete", "other_app", "obfuscated"]

DoubtKind = Literal[
    # The source may not be what ran.
    "other_app",
    "other_revision",
    "mapping",  # the names were restored with a mapping that may be another build's, or not at all
    # The site.
    "inferred_site",  # the trace does not name it
    "inner_site",  # it is that of a section inside the slice, whose own time has no code of the app
    "open_section",  # it is async, or ends in another function
    # The trace says too little.
    "running",  # the thread was running, or the trace does not say, which fits any statement
    "few_samples",  # the stacks do not hold over half of the cost
    "one_instant",  # a dump shows where a thread was, and not for how long
    "no_line",  # the frame names a function, in which several statements fit
    "holder_unknown",  # the lock's holder is inferred, or missing
    # The statement.
    "no_fit",  # no known statement does what the thread did
    "rival",  # another statement fits too
    "unread_code",  # code that was not read may do the same
    "other_body",  # a call on the way has another implementation or flavour
    "indirect",  # it is reached only by a call that may not happen
    "conditional",  # it may not have run
    "count",  # it does not run as often as the trace shows
    "runtime",  # the time lies in the runtime's or the kernel's own work
    "usually_quick",  # it can do that, but seldom takes long
    # The search.
    "unread_file",
    "bound",  # a limit of the walk was reached
]

# What would settle a doubt.
Remedy = Literal[
    "probe", "record_stacks", "record_scheduling", "check_out", "give_mapping", "select_source"
]


class LineRange(Model):
    """Inclusive, and counted from 1 as an editor does."""

    model_config = ConfigDict(frozen=True)

    start: int = Field(ge=1)
    end: int = Field(ge=1)

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.end < self.start:
            raise ValueError("the range ends before it starts")
        return self

    @classmethod
    def at(cls, line: int) -> Self:
        return cls(start=line, end=line)

    def covers(self, line: int) -> bool:
        return self.start <= line <= self.end


class Location(Model):
    """Lines of one version of one file."""

    model_config = ConfigDict(frozen=True)

    codebase_id: str
    file_path: str  # relative to the codebase's root, with forward slashes
    line_range: LineRange
    symbol: str | None = None
    content_hash: str  # SHA-256 of the whole file's bytes
    # The commit whose version of the file this is. None is the work tree.
    revision: str | None = Field(None, exclude_if=is_none)

    @field_validator("symbol")
    @classmethod
    def _without_text(cls, symbol: str | None) -> str | None:
        return symbol and without_text(symbol)

    def __str__(self) -> str:
        return f"{self.file_path}:{self.line_range.start}"


class CodeRef(Location):
    """A location that was issued in this run. Only `snippet` ever carries source text out."""

    id: str
    # The redacted text of `line_range`, with a few lines around it, from `snippet_start_line` on.
    snippet: str | None = Field(None, exclude_if=is_none)
    snippet_start_line: int | None = Field(None, exclude_if=is_none)
    # With a `revision`: what became of its first line.
    today: Today | None = Field(None, exclude_if=is_none)


class Doubt(Model):
    """A reason why a link proves less. Code goes by `kind`; `text` is for people."""

    model_config = ConfigDict(frozen=True)

    kind: DoubtKind
    text: str
    # Where the rival, the unread call or the like stands. It is not issued as a CodeRef.
    location: Location | None = Field(None, exclude_if=is_none)
    remedy: Remedy | None = Field(None, exclude_if=is_none)

    def __str__(self) -> str:
        return self.text


class Link(Model):
    """What the linker found between an anchor and the code. The verifier judges it.

    Every default is the cautious one. Its sentences are made of trace values, symbol names and our
    own wording, never of source text.
    """

    # More than one means that they fit equally well. None means that there is no link.
    sites: list[Location] = Field(default_factory=list)
    # The calls from the site to the first cause, in order.
    calls: list[Location] = Field(default_factory=list)
    # Single statements, likeliest first, at most three.
    causes: list[Location] = Field(default_factory=list)
    # The other side of the story, such as where a lock's owner was.
    related: list[Location] = Field(default_factory=list)

    # The trace names the site (a label, a frame), as opposed to our inferring it.
    site_is_named: bool = False
    # What singles out the one cause. It holds only if there is no doubt.
    proof: Proof | None = None
    # None when there is no cause.
    cause_basis: CauseBasis | None = None
    doubts: list[Doubt] = Field(default_factory=list)
    # Set when there is no site.
    no_source: NoSource | None = None
    # Why this is the link, or why there is none.
    reason: str = ""
    # The usual fix for the first cause.
    fix: str | None = None

    def doubted(self, *doubts: Doubt) -> "Link":
        """With these doubts first."""
        return self.model_copy(update={"doubts": list(dict.fromkeys([*doubts, *self.doubts]))})


class Binding(Model):
    """A claim's CodeRefs, and the status that the verifier gave them."""

    claim_id: str
    mechanism_status: MechanismStatus
    reason: str  # the grounds, then each doubt
    # The five below are absent from a binding that was stored without them.
    grounds: str | None = Field(None, exclude_if=is_none)
    doubts: list[Doubt] = Field(default_factory=list, exclude_if=lambda doubts: not doubts)
    proof: Proof | None = Field(None, exclude_if=is_none)  # only when it is corroborated
    cause_basis: CauseBasis | None = Field(None, exclude_if=is_none)
    # Set when it is `unverified` only because no source was found: the trace side is sound.
    no_source: NoSource | None = Field(None, exclude_if=is_none)
    trace_evidence_ref_ids: list[str] = Field(default_factory=list)
    source_reference_ids: list[str] = Field(default_factory=list)
    site_reference_ids: list[str] = Field(default_factory=list)
    call_reference_ids: list[str] = Field(default_factory=list)
    cause_reference_ids: list[str] = Field(default_factory=list)
    related_reference_ids: list[str] = Field(default_factory=list)

    def reason_without(self, *kinds: DoubtKind) -> str:
        """For a report that states some doubts once, for all its findings."""
        if self.grounds is None:
            return self.reason
        kept = (doubt.text for doubt in self.doubts if doubt.kind not in kinds)
        return " ".join([self.grounds, *kept]).strip()

    def refuse(self, reason: str) -> None:
        """Makes it `unverified`, and drops all that was said for it."""
        self.mechanism_status, self.reason = "unverified", reason
        self.grounds = self.proof = self.no_source = None
        self.doubts = []


class Commit(Model):
    id: str
    author: str
    committed_at: datetime
    subject: str


class LastChange(Model):
    # `uncommitted`: the line as it stands is in no commit. `unknown`: see `reason`.
    state: Literal["committed", "uncommitted", "unknown"]
    commit: Commit | None = None
    # Whether the line changed after the revision asked about; None if that cannot be told.
    changed_since: bool | None = None
    reason: str | None = None


class SourceUseDecision(Model):
    """What really happened with source in one run."""

    code_aware_mode: SourceMode = "off"
    status: Literal[
        "not_selected",
        "not_called",
        "attempted",
        "located",
        "text_available",
        "not_found_complete",
        "search_incomplete",
    ] = "not_selected"
    reason_code: str | None = None  # a fixed code, never a model's words
    selected_codebase_ids: list[str] = Field(default_factory=list)
    queried_codebase_ids: list[str] = Field(default_factory=list)
    used_codebase_ids: list[str] = Field(default_factory=list)
    coverage_complete: bool = True
    incomplete_reasons: list[str] = Field(default_factory=list)
    gaps: list[Gap] = Field(default_factory=list)  # the files behind those reasons
    checkouts: list[Checkout] = Field(default_factory=list, exclude_if=lambda each: not each)
    # Changes with any selection, grant or mode. Context gathered under another is not reused.
    authorization_fingerprint: str | None = None
