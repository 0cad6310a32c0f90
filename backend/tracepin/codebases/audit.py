"""The record of consent and its use. An event has no field for source, a query or a root."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from pydantic import Field

from tracepin.codebases.consent import Grant, Selection
from tracepin.domain.model import Model, is_none, now
from tracepin.domain.source import LineRange, SourceMode

Action = Literal["registered", "selected", "granted", "revoked", "located", "read", "sent"]


class AuditEvent(Model):
    at: datetime = Field(default_factory=now)
    codebase_id: str
    action: Action

    # For a change of consent: the state after it.
    revision: int | None = Field(None, exclude_if=is_none)
    selection: Selection | None = Field(None, exclude_if=is_none)
    grant: Grant | None = Field(None, exclude_if=is_none)

    # For a use. `located` gave out a place, `read` its text, and `sent` that text to a provider.
    run_id: str | None = Field(None, exclude_if=is_none)
    code_aware_mode: SourceMode | None = Field(None, exclude_if=is_none)
    file_path: str | None = Field(None, exclude_if=is_none)
    line_range: LineRange | None = Field(None, exclude_if=is_none)
    provider: str | None = Field(None, exclude_if=is_none)


class Audit(Model):
    events: list[AuditEvent]  # oldest first
    total: int  # of which `events` holds the latest


def append(db: sqlite3.Connection, events: Iterable[AuditEvent]) -> None:
    db.executemany(
        "INSERT INTO codebase_audit (codebase_id, run_id, event) VALUES (?, ?, ?)",
        [(event.codebase_id, event.run_id, event.model_dump_json()) for event in events],
    )
