"""Keeps the facts of a codebase's files between runs, by content hash, in one SQLite file.

It is only a cache: when it is locked, full or damaged, files are parsed again.
"""

import hashlib
import io
import pickle
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import astuple, dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self, cast

from tracepin.domain.limits import MIB
from tracepin.syntax import outline as shapes
from tracepin.syntax.outline import Outline

_MAX_FILE_BYTES = 256 * MIB
_MAX_FOLDER_BYTES = 1024 * MIB
_PATIENCE_S = 2
_TABLE = """CREATE TABLE IF NOT EXISTS facts
    (key TEXT PRIMARY KEY, declared, extended, used, has_error, outline)"""
# All that decides what a file's bytes become.
_MAKERS = ("syntax/outline.py", "syntax/readers/*.py", "codebases/redaction.py")
_MAKERS_TOO = ("domain/text.py", "domain/probe.py", "linking/facts/store.py")


@dataclass(slots=True)
class Record:
    """A packed outline, and its names, by which most look-ups can pass it over unopened."""

    # Each name stands between spaces.
    declared: str
    extended: str
    used: str
    has_error: bool
    packed: bytes

    @classmethod
    def of(cls, outline: Outline) -> Self:
        bodies = list(outline.root.inward())
        declared = {body.name for body in bodies}
        declared |= {each.name for body in bodies for each in (*body.parameters, *body.variables)}
        extended = {name for body in bodies for name in body.supertypes}
        extended |= {outline.imports[name] for name in extended & outline.imports.keys()}
        used = {use.name for body in bodies for use in body.uses}
        used |= {outline.imports[name].rpartition(".")[2] for name in used & outline.imports.keys()}
        names = declared, {each.rpartition(".")[2] for each in extended}, used
        packed = zlib.compress(pickle.dumps(outline), 1)
        first, second, third = (f" {' '.join(each)} " for each in names)
        return cls(first, second, third, outline.root.has_error, packed)

    def outline(self) -> Outline:
        return cast(Outline, _Shapes(io.BytesIO(zlib.decompress(self.packed))).load())


class _Shapes(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        found = range if (module, name) == ("builtins", "range") else vars(shapes).get(name)
        if found is range or (isinstance(found, type) and found.__module__ == shapes.__name__):
            return found
        raise pickle.UnpicklingError(name)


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
    package = Path(shapes.__file__).parents[1]
    files = [file for each in _MAKERS + _MAKERS_TOO for file in sorted(package.glob(each))]
    grammars = [version(f"tree-sitter{each}") for each in ("", "-java", "-kotlin", "-cpp")]
    made_by = b"".join(file.read_bytes() for file in files) + repr(grammars).encode()
    return hashlib.sha256(made_by).hexdigest()[:12]
