"""What is stored of a server's runs: their numbered events, and their results so far."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from tracepin.domain.analysis import Analysis, Check, Status
from tracepin.domain.errors import NotFound
from tracepin.domain.events import Event, EventType
from tracepin.domain.model import new_id
from tracepin.store.analyses import Analyses
from tracepin.store.database import Store, stored

LAST_EVENTS: dict[Status, EventType] = {
    "completed": "analysis_completed",
    "partial": "analysis_completed",
    "failed": "analysis_failed",
    "cancelled": "analysis_cancelled",
}
_INTERRUPTED = Check(
    code="interrupted",
    message="The server stopped during this run. This is what it had found; run it again for more.",
)


@dataclass
class StoredEvent:
    number: int
    type: str
    data: str  # JSON


@dataclass
class LoggedRun:
    # None once it has ended.
    so_far: Analysis | None
    has_started: bool


class RunLog:
    def __init__(self, store: Store, analyses: Analyses) -> None:
        self._store = store
        self._analyses = analyses

    @contextmanager
    def owning(self) -> Iterator[str]:
        """A name to begin runs under. The system frees its lock however the process ends."""
        owner = new_id("server")
        with self._lock_of(owner) as lock:
            yield owner
        Path(lock.lock_file).unlink(missing_ok=True)

    def recover(self) -> None:
        """Ends, as failed, the runs whose server is gone."""
        for (owner,) in self._store.read(
            "SELECT DISTINCT owner FROM runs WHERE so_far IS NOT NULL"
        ):
            try:
                with self._lock_of(owner):
                    for (run_id,) in self._store.read(
                        "SELECT id FROM runs WHERE owner = ? AND so_far IS NOT NULL", owner
                    ):
                        self.abandon(run_id, "failed", _INTERRUPTED)
            except Timeout:
                continue

    def begin(self, so_far: Analysis, owner: str, codebase_ids: Sequence[str]) -> None:
        row = (so_far.id, owner, so_far.trace.sha256, json.dumps(codebase_ids))
        with self._store.write() as db:
            db.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?)", (*row, so_far.model_dump_json()))

    def append(
        self,
        run_id: str,
        event: Event,
        without_prose: Event | None = None,
        so_far: Analysis | None = None,
    ) -> None:
        """`without_prose` takes the event's place when a codebase's consent changes."""
        with self._store.write() as db:
            _insert(db, run_id, event, without_prose)
            if so_far:
                values = (so_far.model_dump_json(), run_id)
                db.execute("UPDATE runs SET so_far = ? WHERE id = ?", values)

    def withhold_prose(self, run_id: str) -> None:
        with self._store.write() as db:
            db.execute(
                """UPDATE run_events SET data = without_prose, without_prose = NULL
                   WHERE run_id = ? AND without_prose IS NOT NULL""",
                (run_id,),
            )

    def end(self, result: Analysis) -> None:
        self._analyses.save(result)
        with self._store.write() as db:
            _insert(db, result.id, last_event(result))
            db.execute("UPDATE runs SET so_far = NULL WHERE id = ?", (result.id,))

    def abandon(self, run_id: str, status: Status, check: Check) -> None:
        """Ends a run with what it had, unless it got as far as storing its result."""
        run = self.get(run_id)
        if not (run and run.so_far):
            return
        try:
            result = self._analyses.get(run_id)
        except NotFound:
            result = run.so_far
            result.status, result.summary = status, check.message
            result.checks.append(check)
        self.end(result)

    def get(self, run_id: str) -> LoggedRun | None:
        return next(iter(self._runs("id = ?", run_id)), None)

    def under_way(self) -> list[LoggedRun]:
        return self._runs("so_far IS NOT NULL")

    def hashes_in_use(self) -> set[str]:
        self.recover()
        rows = self._store.read("SELECT trace_sha256 FROM runs WHERE so_far IS NOT NULL")
        return {sha256 for (sha256,) in rows}

    def events(self, run_id: str, after: int) -> tuple[list[StoredEvent], bool]:
        """Those numbered past `after`, and whether more will come. One query, so the two agree."""
        rows = self._store.read(
            """SELECT number, type, data, so_far IS NOT NULL
               FROM runs LEFT JOIN run_events ON run_id = id AND number > ?
               WHERE id = ? ORDER BY number""",
            after,
            run_id,
        )
        return [StoredEvent(*row[:3]) for row in rows if row[0]], bool(rows and rows[0][3])

    def _runs(self, condition: str, *values: object) -> list[LoggedRun]:
        rows = self._store.read(
            f"""SELECT so_far, EXISTS (SELECT 1 FROM run_events WHERE run_id = id)
                FROM runs WHERE {condition} ORDER BY rowid DESC""",
            *values,
        )
        return [
            LoggedRun(so_far and stored(Analysis, so_far), bool(started))
            for so_far, started in rows
        ]

    def _lock_of(self, owner: str) -> FileLock:
        return FileLock(self._store.home / "servers" / owner, timeout=0, thread_local=False)


def last_event(result: Analysis) -> Event:
    data = result.model_dump(mode="json", include={"id", "status", "summary", "checks"})
    return Event(type=LAST_EVENTS[result.status], data=data)


def _insert(
    db: sqlite3.Connection, run_id: str, event: Event, without_prose: Event | None = None
) -> None:
    db.execute(
        """INSERT INTO run_events SELECT ?1, coalesce(max(number), 0) + 1, ?2, ?3, ?4
           FROM run_events WHERE run_id = ?1""",
        (
            run_id,
            event.type,
            json.dumps(event.data),
            without_prose and json.dumps(without_prose.data),
        ),
    )
