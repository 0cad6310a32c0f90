"""What is asked for at registration, what is stored, and what is shown of a codebase."""

from datetime import datetime
from typing import Literal

from pydantic import ConfigDict, Field

from tracepin.codebases.consent import Consent, Grant, Selection
from tracepin.domain.model import Model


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

    def consent(self, project_exclusions: tuple[str, ...]) -> Consent:
        revisions = (self.selection_revision, self.grant_revision)
        return Consent(
            self.kind, self.selection.excluding(project_exclusions), self.grant, revisions
        )


class Codebase(Record):
    """A record, with what is true of it now."""

    root_available: bool
    send_to_provider: bool
    # False without a grant, and while part of the selection is outside it.
    provider_grant_scope_current: bool
    # Languages that a release added after the grant was given.
    ungranted_languages: list[str]
