"""Which build of an index serves, and who may write the next.

A generation is a folder that never changes once a row names it. Writing that row is the one step
that activates it, so a writer that dies at any other leaves only a folder for the next to sweep.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from tracepin.domain.errors import Busy, Conflict
from tracepin.domain.model import Model
from tracepin.store.database import Store, stored

State = Literal["active", "pending"]

# Longer than `is_being_written` holds the lock.
_LOCK_PATIENCE_S = 0.3


class Generation(Model):
    generation_id: str
    built_at: datetime
    file_count: int
    chunk_count: int
    # Files that were read for this build. The rest came from the one before.
    files_redone: int
    # Some selected files are not in it.
    truncated: bool
    vectors: bool
    indexed_revision: str | None
    # Whether the files differed from `indexed_revision`.
    indexed_dirty: bool | None
    commit_provenance: Literal["clean_git_revision", "dirty_git_worktree", "content_only"]
    # Of every selected file, also those that were left out.
    content_fingerprint: str


class Generations:
    """Those of one registered codebase."""

    def __init__(self, store: Store, codebase_id: str) -> None:
        self._store = store
        self._codebase_id = codebase_id
        self._folder = store.home / "indexes" / codebase_id
        self._lock_file = self._folder.with_suffix(".lock")

    def all(self) -> dict[State, Generation]:
        rows = self._store.read(
            "SELECT * FROM index_generations WHERE codebase_id = ?", self._codebase_id
        )
        return {row["state"]: stored(Generation, row["generation"]) for row in rows}

    def folder_of(self, generation_id: str) -> Path:
        return self._folder / generation_id

    @contextmanager
    def writing(self, patience_s: float = _LOCK_PATIENCE_S) -> Iterator[None]:
        """The lock is the operating system's, so it ends with the process that holds it."""
        lock = FileLock(self._lock_file)
        try:
            lock.acquire(patience_s)
        except Timeout:
            raise Busy(
                f"The index of {self._codebase_id} is being written. Try again when that ends.",
                code="INDEX_BUSY",
            ) from None
        try:
            yield
        finally:
            try:
                self._sweep()
            finally:
                lock.release()

    def is_being_written(self) -> bool:
        try:
            with FileLock(self._lock_file, timeout=0):
                return False
        except Timeout:
            return True

    def publish(self, generation: Generation) -> None:
        """Call it while `writing`. A part never takes the place of a whole without being asked."""
        active = self.all().get("active")
        must_wait = generation.truncated and active and not active.truncated
        self._replace("pending" if must_wait else "active", generation)

    def decide(self, generation_id: str, *, accept: bool) -> None:
        with self.writing():
            pending = self.all().get("pending")
            if pending is None or pending.generation_id != generation_id:
                raise Conflict(
                    "That is not the pending generation. "
                    f"`tracepin codebase index {self._codebase_id}` shows which one waits, if any.",
                    code="INDEX_GENERATION_NOT_PENDING",
                )
            self._replace("active", pending if accept else self.all()["active"])

    def delete(self) -> None:
        """Waits for a writer, which stops at its next file once the codebase is being deleted."""
        with self.writing(patience_s=60):
            with self._store.write() as db:
                db.execute(
                    "DELETE FROM index_generations WHERE codebase_id = ?", (self._codebase_id,)
                )
            if self._folder.exists():
                shutil.rmtree(self._folder)
        self._lock_file.unlink(missing_ok=True)

    def _replace(self, state: State, generation: Generation) -> None:
        """Whatever was pending is superseded."""
        with self._store.write() as db:
            db.execute(
                "DELETE FROM index_generations WHERE codebase_id = ? AND state IN ('pending', ?)",
                (self._codebase_id, state),
            )
            db.execute(
                "INSERT INTO index_generations VALUES (?, ?, ?)",
                (self._codebase_id, state, generation.model_dump_json()),
            )

    def _sweep(self) -> None:
        named = {each.generation_id for each in self.all().values()}
        for folder in self._folder.glob("*"):
            if folder.name not in named:
                # Windows keeps a file that a reader has open. The next writer tries again.
                shutil.rmtree(folder, ignore_errors=True)
