"""Remembers what queries returned, so that the same trace again needs no engine at all.

There is a file for each trace and engine. Within it an answer is keyed by its whole SQL, setup
included, so a changed skill misses by itself. No source ever enters it.
"""

import contextlib
import hashlib
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any


class QueryCache:
    """With no file, it lasts for this run only."""

    def __init__(self, file: Path | None = None, max_folder_bytes: int = 0) -> None:
        self._file = file
        self._max_folder_bytes = max_folder_bytes
        self._answers: dict[str, Any] = {}
        self._is_changed = False
        if file:
            with contextlib.suppress(OSError, ValueError):
                checksum, _, text = file.read_text(encoding="utf-8").partition("\n")
                if checksum == digest(text):
                    self._answers = json.loads(text)
                    file.touch()

    @property
    def is_empty(self) -> bool:
        return not self._answers

    def get(self, question: object, compute: Callable[[], Any]) -> Any:
        key = digest(json.dumps(question))
        if key not in self._answers:
            self._answers[key] = compute()
            self._is_changed = True
        return self._answers[key]

    def save(self) -> None:
        """A cache that cannot be written costs only time."""
        if not (self._file and self._is_changed):
            return
        folder, text = self._file.parent, json.dumps(dict(self._answers))
        with contextlib.suppress(OSError):
            for each in (folder.parent, folder):  # the mode is only that of the last folder made
                each.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder) as drafts:
                draft = Path(drafts) / "draft"
                draft.write_text(f"{digest(text)}\n{text}", encoding="utf-8")
                draft.replace(self._file)
            _evict(folder, self._max_folder_bytes)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def _evict(folder: Path, max_bytes: int) -> None:
    """Keeps the most recently used."""
    files = [each for each in os.scandir(folder) if each.is_file()]
    kept_bytes = 0
    for each in sorted(files, key=lambda each: -each.stat().st_mtime):
        kept_bytes += each.stat().st_size
        if kept_bytes > max_bytes:
            Path(each.path).unlink()
