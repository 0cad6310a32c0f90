"""The record of consent and its use. An event has no field for source, a query or a root."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import Field

from tracepin.codebases.consent import Grant, Selection
from tracepin.domain.model import Model, is_none, now
from tracepin.domain.source import LineRange, SourceMode

Action = Literal[
    "registered", "selected", "granted", "revoked", "moved",
    "located", "read", "sending", "sent", "not_sent",
]  # fmt: skip
# What became of a request that left:
#   answered     the reply came whole
#   refused      the server replied with an HTTP error
#   interrupted  the connection broke, or the run stopped, before the reply's end
#   handed_over  it went to an MCP host, which passes it on as it sees fit
Outcome = Literal["answered", "refused", "interrupted", "handed_over"]


@dataclass(frozen=True)
class Recipient:
    # The protocol's owner, or `mcp`.
    provider: str
    # The server's name and port, or what an MCP host calls itself.
    host: str | None


class AuditEvent(Model):
    at: datetime = Field(default_factory=now)
    codebase_id: str
    action: Action

    # For a change of consent: the state after it.
    revision: int | None = Field(None, exclude_if=is_none)
    selection: Selection | None = Field(None, exclude_if=is_none)
    grant: Grant | None = Field(None, exclude_if=is_none)

    # For a use. `located` gave out a place, and `read` its text. `sending` is written before that
    # text leaves, and becomes `sent` or `not_sent`; it stays only if the process was killed.
    run_id: str | None = Field(None, exclude_if=is_none)
    code_aware_mode: SourceMode | None = Field(None, exclude_if=is_none)
    file_path: str | None = Field(None, exclude_if=is_none)
    line_range: LineRange | None = Field(None, exclude_if=is_none)
    provider: str | None = Field(None, exclude_if=is_none)
    host: str | None = Field(None, exclude_if=is_none)
    outcome: Outcome | None = Field(None, exclude_if=is_none)

    @property
    def destination(self) -> str:
        """The end of a sentence about the lines, if they were to go anywhere."""
        to = f" to {self.host or self.provider}" if self.provider else ""
        return f"{to}: {self.outcome.replace('_', ' ')}" if self.outcome else to


class Audit(Model):
    events: list[AuditEvent]  # oldest first
    total: int  # of which `events` holds the latest


def append(db: sqlite3.Connection, events: Iterable[AuditEvent]) -> None:
    db.executemany(
        "INSERT INTO codebase_audit (codebase_id, run_id, event) VALUES (?, ?, ?)",
        [(event.codebase_id, event.run_id, event.model_dump_json()) for event in events],
    )


def settle(db: sqlite3.Connection, run_id: str, outcome: Outcome | None) -> None:
    """Ends the run's request under way. It has no outcome if none of it left this machine."""
    db.execute(
        """UPDATE codebase_audit SET event = json_patch(event, ?)
           WHERE run_id = ? AND json_extract(event, '$.action') = 'sending'""",
        (json.dumps({"action": "sent" if outcome else "not_sent", "outcome": outcome}), run_id),
    )
