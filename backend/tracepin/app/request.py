"""What a run is asked to do."""

from pathlib import Path

from pydantic import Field

from tracepin.domain.analysis import Budget, Selection
from tracepin.domain.model import Model
from tracepin.domain.source import SourceMode


class SourceRequest(Model):
    """Which source a run may look at, and what may be done with its text."""

    folders: list[Path] = Field(default_factory=list)
    codebase_ids: list[str] = Field(default_factory=list)
    code_aware_mode: SourceMode | None = None
    # The grant for `folders`.
    send_to_provider: bool = False
    # The tag or commit that was built. None is the work tree, or what a report's frames fit.
    revision: str | None = None


class RunRequest(Model):
    trace: Path
    # What to call it, where its file has another name.
    trace_name: str | None = None
    # Of a file with several traces or dumps, the number or name of the one to read.
    part: str | None = None
    question: str | None = None
    source: SourceRequest = Field(default_factory=SourceRequest)
    knowledge_source_ids: list[str] = Field(default_factory=list)
    process: str | None = None
    mapping: Path | None = None
    mode: Budget = "auto"
    scenes: list[str] = Field(default_factory=list)
    selection: Selection = Field(default_factory=Selection)
    # A range as a user types it; see `time_range.py`. It replaces the selection's.
    time_range: str | None = None
    skill_folders: list[Path] = Field(default_factory=list)
    use_cache: bool = True
    # None is the built-in analyst alone. A run never falls back on `Settings.model` by itself, so
    # that a comparison or a batch cannot reach a provider unasked.
    model: str | None = None
    with_context_pack: bool = True
    # The analysis to follow up. `follow_up.trace_of` gives its trace.
    parent_id: str | None = None
    # What the source says, for a run that is given none of it: its app ids and its thresholds.
    app_ids: list[str] = Field(default_factory=list)
    thresholds: dict[str, dict[str, float]] = Field(default_factory=dict)
