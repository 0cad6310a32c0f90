"""Remarks pinned to code. Each is checked against the code whenever it is read."""

import re
import sqlite3
from collections.abc import Collection

from tracepin.codebases.registry import Registry
from tracepin.codebases.scope import Scope
from tracepin.domain.analysis import Analysis
from tracepin.domain.errors import BadInput, Conflict, NotFound
from tracepin.domain.knowledge import Note
from tracepin.domain.source import LineRange
from tracepin.domain.terminal import printable
from tracepin.knowledge.pins import Pin, as_shown, find, pin_to
from tracepin.store.database import Store, stored

_MAX_CHARS = 2000
# All that two equal notes differ in.
_OWN = {"id", "created_at"}
_AT = re.compile(r"(.+):([1-9]\d{0,8})(?:-([1-9]\d{0,8}))?")


class Notes:
    def __init__(self, store: Store, registry: Registry) -> None:
        self._store = store
        self._registry = registry

    def add(
        self,
        codebase_id: str,
        at: str,
        text: str,
        *,
        accepts: bool = False,
        approved: bool = True,
        shown_in: Analysis | None = None,
    ) -> Note:
        """`at` is PATH:LINE or PATH:FIRST-LAST: as the file is now, or as `shown_in` showed it.

        Adding the same note again returns the first.
        """
        found = _AT.fullmatch(at)
        if not found or int(found[3] or found[2]) < int(found[2]):
            raise BadInput(f"`{at}` is no place. Give PATH:LINE or PATH:FIRST-LAST.")
        if not 0 < len(text.strip()) <= _MAX_CHARS:
            raise BadInput(f"A note needs a text of at most {_MAX_CHARS:,} characters.")
        scope = self._registry.scope(codebase_id)
        source = scope.load(found[1])
        lines = LineRange(start=int(found[2]), end=int(found[3] or found[2]))
        if shown_in:
            lines = as_shown(source, lines, shown_in.source_references)
        pin = pin_to(scope, source, lines)
        note = Note(
            codebase_id=codebase_id,
            text=printable(text.strip()),
            file_path=source.file_path,
            line_range=lines,
            accepts=accepts,
            approved=approved,
        )
        with self._store.write() as db:
            for row in db.execute("SELECT * FROM notes WHERE codebase_id = ?", (codebase_id,)):
                other = stored(Note, row["note"])
                is_here = stored(Pin, row["pin"]) == pin
                if is_here and other.model_dump(exclude=_OWN) == note.model_dump(exclude=_OWN):
                    return other
            values = (note.id, codebase_id, note.model_dump_json(), pin.model_dump_json())
            db.execute("INSERT INTO notes VALUES (?, ?, ?, ?)", values)
        return note

    def all(self, codebase_ids: Collection[str] | None = None) -> list[Note]:
        rows = self._store.read("SELECT * FROM notes ORDER BY rowid")
        wanted = [row for row in rows if codebase_ids is None or row["codebase_id"] in codebase_ids]
        return [self._checked(row) for row in wanted]

    def approve(self, note_id: str) -> Note:
        return self._change(note_id, approved=True)

    def retract(self, note_id: str, reason: str) -> Note:
        if not reason.strip():
            raise BadInput("Say why the note no longer holds.")
        return self._change(note_id, state="retracted", reason=printable(reason))

    def _change(self, note_id: str, **fields: object) -> Note:
        with self._store.write() as db:
            row = db.execute(
                "SELECT note FROM notes WHERE id = ?", (printable(note_id),)
            ).fetchone()
            if not row:
                raise NotFound(f"There is no note {note_id}. `tracepin note list` names them.")
            note = stored(Note, row["note"]).model_copy(update=fields)
            db.execute("UPDATE notes SET note = ? WHERE id = ?", (note.model_dump_json(), note_id))
        return self._checked(self._store.read("SELECT * FROM notes WHERE id = ?", note_id)[0])

    def _checked(self, row: sqlite3.Row) -> Note:
        note = stored(Note, row["note"])
        if note.state == "retracted":
            return note
        try:
            place = find(self._visible(note), stored(Pin, row["pin"]))
        except BadInput as error:
            note.state, note.reason = "unchecked", error.message
            return note
        if place:
            more = note.line_range.end - note.line_range.start
            note.file_path = place.file_path
            note.line_range = LineRange(start=place.line, end=place.line + more)
        else:
            note.state, note.reason = "stale", "The code has changed or is gone."
        return note

    def _visible(self, note: Note) -> Scope:
        scope = self._registry.scope(note.codebase_id)
        if scope.consent().rules.why_out(note.file_path):
            raise Conflict("Its file is outside the codebase's selection.")
        return scope
