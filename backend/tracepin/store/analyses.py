"""Stored analyses."""

import json
import os
import sqlite3
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import Field

from tracepin.domain.analysis import Analysis, Selection, Status
from tracepin.domain.errors import NotFound
from tracepin.domain.model import Model
from tracepin.store.database import Store, stored


class HistoryEntry(Model):
    id: str
    created_at: datetime
    status: Status
    trace_name: str
    trace_sha256: str
    summary: str
    question: str | None = None
    parent_id: str | None = None
    selection: Selection = Field(default_factory=Selection)
    is_comparison: bool = False


class Analyses:
    def __init__(self, store: Store) -> None:
        self._store = store

    def save(self, analysis: Analysis, trace_path: Path | None = None) -> None:
        with self._store.write() as db:
            db.execute(
                """INSERT INTO analyses VALUES (?, ?, ?, ?, ?, ?, ?, ?)
                   ON CONFLICT (id) DO UPDATE SET
                     status = excluded.status, summary = excluded.summary, result = excluded.result,
                     trace_path = coalesce(excluded.trace_path, trace_path)""",
                (
                    analysis.id,
                    analysis.created_at.isoformat(),
                    analysis.status,
                    analysis.trace.name,
                    analysis.trace.sha256,
                    trace_path and os.fsencode(trace_path.resolve()),
                    analysis.summary,
                    analysis.model_dump_json(),
                ),
            )

    def get(self, analysis_id: str) -> Analysis:
        return stored(Analysis, self._column("result", analysis_id))

    def trace_path(self, analysis_id: str) -> Path | None:
        path = self._column("trace_path", analysis_id)
        return Path(os.fsdecode(path)) if path else None

    def history(self, limit: int = 50) -> list[HistoryEntry]:
        """Newest first."""
        rows = self._store.read(
            """SELECT id, created_at, status, trace_name, trace_sha256, summary,
                 CASE WHEN json_valid(result) THEN json_extract(
                   result, '$.question', '$.parentId', '$.selection', '$.comparison.verdict'
                 ) END AS more
               FROM analyses ORDER BY created_at DESC LIMIT ?""",
            limit,
        )
        return list(map(_entry, rows))

    def delete(self, analysis_id: str) -> None:
        """Its follow-ups then follow what it followed."""
        self._column("id", analysis_id)
        with self._store.write() as db:
            db.execute(
                """UPDATE analyses SET result = json_patch(result, json_object('parentId', (
                     SELECT json_extract(result, '$.parentId') FROM analyses
                     WHERE id = :id AND json_valid(result)
                   )))
                   WHERE instr(result, :id) AND json_valid(result)
                     AND json_extract(result, '$.parentId') = :id""",
                {"id": analysis_id},
            )
            db.execute("DELETE FROM analyses WHERE id = ?", (analysis_id,))

    def _column(self, name: str, analysis_id: str) -> Any:
        rows = self._store.read(f"SELECT {name} FROM analyses WHERE id = ?", analysis_id)
        if not rows:
            raise NotFound(f"There is no analysis {analysis_id}. `tracepin history` lists them.")
        return rows[0][0]


def _entry(row: sqlite3.Row) -> HistoryEntry:
    """A damaged result is still listed, so that it can be deleted."""
    question, parent_id, selection, verdict = json.loads(row["more"] or "0") or [None] * 4
    more = {"question": question, "parent_id": parent_id, "selection": selection or {}}
    return HistoryEntry.model_validate({**row, **more, "is_comparison": verdict is not None})
