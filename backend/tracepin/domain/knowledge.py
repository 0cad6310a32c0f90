"""What a team knows beyond the trace and the code. None of it is evidence or raises a status."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from tracepin.domain.model import Model, is_none, new_id, now
from tracepin.domain.source import LineRange
from tracepin.domain.units import amount


class Passage(Model):
    """The text under one heading of a document."""

    knowledge_source_id: str
    file_path: str
    heading: str
    line_range: LineRange
    content_hash: str
    text: str | None = Field(None, exclude_if=is_none)

    @property
    def citation(self) -> str:
        return " › ".join(filter(None, [self.file_path, self.heading]))


#   current    the code is the same, even if it moved
#   stale      the code changed or is gone
#   unchecked  the code cannot be looked at now
#   retracted  its author took it back
NoteState = Literal["current", "stale", "unchecked", "retracted"]


class Note(Model):
    id: str = Field(default_factory=lambda: new_id("note"))
    created_at: datetime = Field(default_factory=now)
    codebase_id: str
    text: str
    # Where the code is now; unless the note is current, where it was.
    file_path: str
    line_range: LineRange
    # A finding at this code is known and accepted.
    accepts: bool = False
    # False for a model's suggestion, until the user approves it.
    approved: bool = True
    state: NoteState = "current"
    # Why it is not current.
    reason: str | None = None


class Signals(Model):
    """What identifies a problem in any app. It names no code."""

    kind: str
    on_main_thread: bool
    in_startup: bool

    def __str__(self) -> str:
        thread = "on the main thread" if self.on_main_thread else "off the main thread"
        return f"{self.kind} {thread}{' during startup' * self.in_startup}"


class Lesson(Model):
    id: str = Field(default_factory=lambda: new_id("lesson"))
    created_at: datetime = Field(default_factory=now)
    signals: Signals
    # The change, in the user's words.
    fix: str
    # What was measured before and after it.
    measure: Literal["start time", "the finding's cost"]
    unit: Literal["ms", "bytes"]
    before: float
    after: float
    # If not, it is a thing to avoid.
    helped: bool
    approved: bool = False
    author: Literal["user", "model"] = "user"

    def __str__(self) -> str:
        change = f"{amount(self.before, self.unit)} to {amount(self.after, self.unit)}"
        verdict = "This helped" if self.helped else "Avoid this; it did not help"
        return f"{verdict} ({self.measure} went from {change}): {self.fix}"


class Recalled(Model):
    """What bears on one claim or, with no `claim_id`, on the question."""

    claim_id: str | None = None
    notes: list[Note] = Field(default_factory=list)
    lessons: list[Lesson] = Field(default_factory=list)
    passages: list[Passage] = Field(default_factory=list)

    @property
    def is_accepted(self) -> bool:
        return any(note.accepts and note.state == "current" for note in self.notes)


class Knowledge(Model):
    knowledge_source_ids: list[str] = Field(default_factory=list)
    recalled: list[Recalled] = Field(default_factory=list)
    # Such as "0 of 12 notes apply."
    populations: list[str] = Field(default_factory=list)

    def about(self, claim_id: str | None) -> Recalled:
        return next((each for each in self.recalled if each.claim_id == claim_id), Recalled())
