"""What is asked for at registration, what is stored, and what is shown of a codebase."""

from datetime import datetime
from typing import Literal

from pydantic import ConfigDict, Field

from tracepin.codebases.consent import Consent, Grant, Selection
from tracepin.codebases.ladder import Backend
from tracepin.codebases.project import Project
from tracepin.codebases.root import Root
from tracepin.codebases.scope import Fidelity
from tracepin.domain.model import Model, is_none


class Description(Model):
    name: str | None = None
    kind: str = "app_source"
    vendor: str | None = None
    license_tag: str | None = None
    build_id: str | None = None
    # Only what the caller said. `provenance` is what the checkout says.
    commit: str | None = None


class Registration(Description):
    model_config = ConfigDict(extra="forbid")

    path_filters: list[str] = Field(default_factory=list)
    exclude_globs: list[str] = Field(default_factory=list)
    send_to_provider: bool = False
    # Refuse a folder that is registered already, also on other terms.
    only_once: bool = False


class Provenance(Model):
    source: Literal["git", "content"]
    revision: str | None = None
    # Whether selected files differ from `revision`.
    dirty: bool | None = None
    content_fingerprint: str | None = None
    git_unavailable_reason: str | None = None


class Record(Description):
    codebase_id: str
    name: str
    registered_at: datetime
    # As it was at registration.
    provenance: Provenance
    selection: Selection
    selection_revision: int = 1
    grant: Grant | None = None
    grant_revision: int = 0
    # Revoked, and waiting to be cleaned up.
    deleting: bool = False

    @property
    def terms(self) -> tuple[object, ...]:
        """All that the user chose."""
        return *(getattr(self, n) for n in Description.model_fields), self.selection, self.grant

    def consent(self, root: Root) -> Consent:
        revisions = (self.selection_revision, self.grant_revision)
        return Consent(self.kind, self.selection, Project(root), self.grant, revisions)


class Codebase(Record):
    """A record, with what is true of it now."""

    root_available: bool
    send_to_provider: bool
    # False without a grant, and while part of the selection is outside it.
    provider_grant_scope_current: bool
    # Languages that a release added after the grant was given.
    ungranted_languages: list[str]


class Deleted(Model):
    codebase_id: str
    deleted: bool = True


class LeftOut(Model):
    reason: str
    explanation: str
    # Files, and folders that were not entered. Those end in a slash.
    count: int
    examples: list[str]


class SuggestedScope(Model):
    kind: Literal["project", "group"]
    name: str
    path_filters: list[str]


class Preview(Model):
    name: str
    kind: str
    file_count: int
    files_by_language: dict[str, int]
    left_out: list[LeftOut]
    backend: Backend
    fidelity: Fidelity
    coverage_complete: bool
    incomplete_reasons: list[str]
    # A sentence for each exclusion that matches nothing.
    warnings: list[str] = Field(default_factory=list)
    suggested_scopes: list[SuggestedScope] = Field(default_factory=list)
    manifest_unavailable_reason: str | None = Field(None, exclude_if=is_none)
