"""Traces that were handed to the server, each kept once. They are copies: the oldest make room."""

import re
import shutil
import sqlite3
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
# In a trace's folder. It holds the one R8 mapping, under its own name.
_MAPPING_FOLDER = ".mapping"


class Upload(Model):
    id: str
    sha256: str
    name: str
    format: str
    size_bytes: int
    used_at: datetime
    mapping_name: str | None = None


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
        trace = open_trace(_renamed(arrived, name), self._settings)
        row = (upload_id(trace.sha256), trace.sha256, name, trace.format, trace.size_bytes)
        with self._store.write() as db:
            if not self._file(row[0]):
                (self._folder / row[0]).mkdir(exist_ok=True)
                trace.path.replace(self._folder / row[0] / trace.path.name)
            db.execute("REPLACE INTO uploads VALUES (?, ?, ?, ?, ?, ?)", (*row, now().isoformat()))
        self.trim(self._settings.max_uploads_mib * MIB, keep=trace.sha256)
        return self.get(row[0])

    def add_mapping(self, trace_id: str, arrived: Path, name: str) -> Upload:
        """Moves in a file from `arrivals`, in place of any other. Raises if it is no mapping."""
        from tracepin.linking.stacks.mapping import given_mapping

        file = _renamed(arrived, name)
        given_mapping(file)
        folder = self.path(trace_id).with_name(_MAPPING_FOLDER)
        sha256 = self.remove_mapping(trace_id).sha256
        folder.mkdir(0o700, exist_ok=True)
        file.replace(folder / file.name)
        self.trim(self._settings.max_uploads_mib * MIB, keep=sha256)
        return self.get(trace_id)

    def mapping(self, trace_id: str) -> Path | None:
        return next((self._folder / trace_id / _MAPPING_FOLDER).glob("[!.]*"), None)

    def remove_mapping(self, trace_id: str) -> Upload:
        upload = self.get(trace_id)
        if mapping := self.mapping(upload.id):
            self._require_idle(upload)
            mapping.unlink(missing_ok=True)
        return self.get(trace_id)

    def copy(self, path: Path) -> Upload:
        open_trace(path, self._settings)
        with self.arrivals() as folder:
            return self.add(shutil.copyfile(path, folder / "copy"), path.name)

    def all(self) -> list[Upload]:
        """The most recently used first."""
        rows = self._store.read("SELECT * FROM uploads ORDER BY used_at DESC")
        return list(map(self._described, rows))

    def get(self, trace_id: str) -> Upload:
        for row in self._store.read("SELECT * FROM uploads WHERE id = ?", printable(trace_id)):
            return self._described(row)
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
        self._require_idle(upload)
        self._remove(upload)

    def trim(self, max_bytes: int, keep: str | None = None) -> list[Upload]:
        """Removes and returns the least recently used past `max_bytes`, but none in use."""
        spared, kept_bytes, removed = {keep, *self._hashes_in_use()}, 0, []
        for upload in self.all():
            mapping = self.mapping(upload.id)
            kept_bytes += upload.size_bytes + (mapping.stat().st_size if mapping else 0)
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

    def _described(self, row: sqlite3.Row) -> Upload:
        mapping = self.mapping(row["id"])
        return Upload.model_validate({**row, "mapping_name": mapping and mapping.name})

    def _require_idle(self, upload: Upload) -> None:
        if upload.sha256 in self._hashes_in_use():
            raise Conflict(f"{upload.name} is being analysed. Wait for that run, or cancel it.")

    def _file(self, trace_id: str) -> Path | None:
        return next((self._folder / trace_id).glob("[!.]*"), None)  # not macOS's .DS_Store

    def _remove(self, upload: Upload) -> None:
        with self._store.write() as db:
            # The file first: on a full disk, deleting the row needs the room.
            shutil.rmtree(self._folder / upload.id, ignore_errors=True)
            db.execute("DELETE FROM uploads WHERE id = ?", (upload.id,))


def _renamed(arrived: Path, name: str) -> Path:
    """Errors speak of a file by its name, so keep as much of that as any disk allows."""
    on_disk = re.sub(r"[^\w .+-]", "_", name)[-60:].strip(" .") or "file"
    return arrived.replace(arrived.with_name(on_disk))


def _missing(trace_id: str) -> NotFound:
    return NotFound(
        f"There is no uploaded trace {printable(trace_id)}. Upload it, and use the reply's id.",
        code="TRACE_NOT_FOUND",
    )
