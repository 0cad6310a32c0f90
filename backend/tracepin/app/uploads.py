"""Traces that were handed to the server, each kept once. They are copies: the oldest make room."""

import re
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from tracepin.app.settings import Settings
from tracepin.domain.errors import Conflict, NotFound
from tracepin.domain.limits import MIB
from tracepin.domain.model import Model, now
from tracepin.domain.terminal import printable
from tracepin.inputs.trace_file import open_trace
from tracepin.store.database import Store

_ABANDONED_AFTER_S = 3600


class Upload(Model):
    id: str
    sha256: str
    name: str
    format: str
    size_bytes: int
    used_at: datetime


def upload_id(sha256: str) -> str:
    return f"tr_{sha256[:24]}"


class Uploads:
    def __init__(
        self, store: Store, settings: Settings, hashes_in_use: Callable[[], Collection[str]]
    ) -> None:
        self._store = store
        self._settings = settings
        self._hashes_in_use = hashes_in_use
        self._folder = settings.home / "uploads"

    @contextmanager
    def arrivals(self) -> Iterator[Path]:
        """A folder to receive a file in, on the disk where `add` will keep it."""
        self._store.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(
            prefix="arriving-", dir=self._folder, ignore_cleanup_errors=True
        ) as folder:
            yield Path(folder)

    def add(self, arrived: Path, name: str) -> Upload:
        """Moves in a file from `arrivals`. Raises BadInput if it is plainly no trace."""
        name = printable(re.split(r"[/\\]", name)[-1])[:200] or "trace"
        # Errors speak of a trace by its file's name, so keep as much of it as any disk allows.
        on_disk = re.sub(r"[^\w .+-]", "_", name)[-60:].strip(" .") or "trace"
        trace = open_trace(arrived.replace(arrived.with_name(on_disk)), self._settings)
        row = (upload_id(trace.sha256), trace.sha256, name, trace.format, trace.size_bytes)
        with self._store.write() as db:
            if not self._file(row[0]):
                (self._folder / row[0]).mkdir(exist_ok=True)
                trace.path.replace(self._folder / row[0] / on_disk)
            db.execute("REPLACE INTO uploads VALUES (?, ?, ?, ?, ?, ?)", (*row, now().isoformat()))
        self.trim(self._settings.max_uploads_mib * MIB, keep=trace.sha256)
        return self.get(row[0])

    def copy(self, path: Path) -> Upload:
        open_trace(path, self._settings)
        with self.arrivals() as folder:
            return self.add(shutil.copyfile(path, folder / "copy"), path.name)

    def all(self) -> list[Upload]:
        """The most recently used first."""
        rows = self._store.read("SELECT * FROM uploads ORDER BY used_at DESC")
        return [Upload.model_validate(dict(row)) for row in rows]

    def get(self, trace_id: str) -> Upload:
        for row in self._store.read("SELECT * FROM uploads WHERE id = ?", printable(trace_id)):
            return Upload.model_validate(dict(row))
        raise _missing(trace_id)

    def path(self, trace_id: str) -> Path:
        """Counts as a use."""
        file = self._file(self.get(trace_id).id)
        if not file:
            raise _missing(trace_id)
        with self._store.write() as db:
            db.execute("UPDATE uploads SET used_at = ? WHERE id = ?", (now().isoformat(), trace_id))
        return file

    def delete(self, trace_id: str) -> None:
        upload = self.get(trace_id)
        if upload.sha256 in self._hashes_in_use():
            raise Conflict(f"{upload.name} is being analysed. Wait for that run, or cancel it.")
        self._remove(upload)

    def trim(self, max_bytes: int, keep: str | None = None) -> list[Upload]:
        """Removes and returns the least recently used past `max_bytes`, but none in use."""
        spared, kept_bytes, removed = {keep, *self._hashes_in_use()}, 0, []
        for upload in self.all():
            kept_bytes += upload.size_bytes
            if kept_bytes > max_bytes and upload.sha256 not in spared:
                self._remove(upload)
                removed.append(upload)
        # What a server that was killed had received of an upload.
        for folder in self._folder.glob("arriving-*"):
            with suppress(OSError):
                touched = max(each.stat().st_mtime for each in (folder, *folder.iterdir()))
                if now().timestamp() - touched > _ABANDONED_AFTER_S:
                    shutil.rmtree(folder)
        return removed

    def _file(self, trace_id: str) -> Path | None:
        return next((self._folder / trace_id).glob("[!.]*"), None)  # not macOS's .DS_Store

    def _remove(self, upload: Upload) -> None:
        with self._store.write() as db:
            # The file first: on a full disk, deleting the row needs the room.
            shutil.rmtree(self._folder / upload.id, ignore_errors=True)
            db.execute("DELETE FROM uploads WHERE id = ?", (upload.id,))


def _missing(trace_id: str) -> NotFound:
    return NotFound(
        f"There is no uploaded trace {printable(trace_id)}. Upload it, and use the reply's id.",
        code="TRACE_NOT_FOUND",
    )
