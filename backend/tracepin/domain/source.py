"""Places in source code, the links that lead to them, and what a run may do with their text."""

from datetime import datetime
from typing import Literal, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from tracepin.domain.languages import without_text
from tracepin.domain.model import Model, is_none

SourceMode = Literal["off", "metadata_only", "local", "provider_send"]
MechanismStatus = Literal["corroborated", "compatible", "ambiguous", "unverified"]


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
    # Exactly one reachable statement fits what the thread did, or the trace names it.
    cause_is_singled_out: bool = False
    # Anything else that speaks against the link, each as a sentence.
    doubts: list[str] = Field(default_factory=list)
    # Why this is the link; why there is none; or what to record so that the trace can choose.
    reason: str = ""
    # The usual fix for the first cause.
    fix: str | None = None


class Binding(Model):
    """A claim's CodeRefs, and the status that the verifier gave them."""

    claim_id: str
    mechanism_status: MechanismStatus
    reason: str
    trace_evidence_ref_ids: list[str] = Field(default_factory=list)
    source_reference_ids: list[str] = Field(default_factory=list)
    site_reference_ids: list[str] = Field(default_factory=list)
    call_reference_ids: list[str] = Field(default_factory=list)
    cause_reference_ids: list[str] = Field(default_factory=list)
    related_reference_ids: list[str] = Field(default_factory=list)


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
    # Changes with any selection, grant or mode. Context gathered under another is not reused.
    authorization_fingerprint: str | None = None
