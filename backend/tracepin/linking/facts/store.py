"""Keeps the facts of a codebase's files between runs, by content hash, in one SQLite file.

It is only a cache: when it is locked, full or damaged, files are parsed again.
"""

import hashlib
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import astuple
from functools import cache
from importlib.metadata import version
from pathlib import Path

from tracepin.domain.limits import MIB
from tracepin.syntax.record import Record

_MAX_FILE_BYTES = 256 * MIB
_MAX_FOLDER_BYTES = 1024 * MIB
_PATIENCE_S = 2
_TABLE = """CREATE TABLE IF NOT EXISTS facts
    (key TEXT PRIMARY KEY, declared, extended, used, has_error, outline)"""
# All that decides what a file's bytes become.
_MAKERS = ("syntax/outline.py", "syntax/readers/*.py", "codebases/redaction.py")
_MAKERS_TOO = ("domain/text.py", "domain/probe.py", "syntax/record.py")


def key_of(content_hash: str, language: str) -> str:
    return f"{_version()}:{language}:{content_hash}"


def load(file: Path | None, keys: Sequence[str]) -> dict[str, Record]:
    found = {}
    if file and keys and file.exists():
        with _opened(file) as db:
            for key in keys:
                for row in db.execute("SELECT * FROM facts WHERE key = ?", (key,)):
                    with suppress(zlib.error, TypeError):
                        zlib.decompress(row[-1])  # Its checksum finds what SQLite would not.
                        found[key] = Record(*row[1:])
    return found


def save(file: Path | None, records: Mapping[str, Record]) -> None:
    if not file or not records:
        return
    with _opened(file) as db, db:
        rows = [(key, *astuple(record)) for key, record in records.items()]
        if file.stat().st_size > _MAX_FILE_BYTES:
            # The oldest go, as many as come. SQLite uses their pages again.
            oldest = "SELECT rowid FROM facts ORDER BY rowid LIMIT ?"
            db.execute(f"DELETE FROM facts WHERE rowid IN ({oldest})", (2 * len(rows),))
        db.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?, ?, ?, ?, ?)", rows)


def tidy(file: Path | None) -> None:
    """Drops the facts of other versions, and those of the codebases that were used longest ago."""
    if not file or not file.exists():
        return
    with _opened(file) as db, db:
        file.touch()
        db.execute("DELETE FROM facts WHERE key < ?1 OR key > ?1 || ';'", (_version(),))
        total = 0
        for each in sorted(file.parent.glob(f"*{file.suffix}"), key=lambda f: -f.stat().st_mtime):
            if (total := total + each.stat().st_size) > _MAX_FOLDER_BYTES:
                each.unlink()


@contextmanager
def _opened(file: Path) -> Iterator[sqlite3.Connection]:
    db = sqlite3.connect(":memory:")
    with suppress(OSError, sqlite3.Error):
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        file.touch(0o600) if not file.exists() else None
        db = sqlite3.connect(file, timeout=_PATIENCE_S)
    with closing(db), suppress(OSError):
        try:
            with suppress(sqlite3.Error):  # The statements that follow will fail in the same way.
                db.executescript(f"PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; {_TABLE}")
            yield db
        except sqlite3.OperationalError:
            pass
        except sqlite3.DatabaseError:
            file.unlink(missing_ok=True)


@cache
def _version() -> str:
    package = Path(__file__).parents[2]
    files = [file for each in _MAKERS + _MAKERS_TOO for file in sorted(package.glob(each))]
    grammars = [version(f"tree-sitter{each}") for each in ("", "-java", "-kotlin", "-cpp")]
    made_by = b"".join(file.read_bytes() for file in files) + repr(grammars).encode()
    return hashlib.sha256(made_by).hexdigest()[:12]
