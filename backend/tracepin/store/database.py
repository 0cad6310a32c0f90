"""Opens the database, brings it up to date, and turns its failures into ours."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from tracepin.domain.errors import Failed
from tracepin.domain.model import Model

# Numbered files that only ever append: a released one is never edited.
_MIGRATIONS = Path(__file__).with_name("migrations")
_BUSY_TIMEOUT_S = 30
# All that is kept beside the database lies in one of these.
_FOLDERS = ("cache", "engine", "indexes", "models", "servers", "uploads")

Stored = TypeVar("Stored", bound=Model)


class Store:
    """Safe to share between threads and processes, since each use has its own connection."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self._path = home / "tracepin.db"
        self._is_current = False

    @property
    def is_new(self) -> bool:
        """Nothing was ever stored, which can be told even where nothing can be."""
        try:
            self._path.stat()
        except OSError as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)
        return False

    def holds(self, real_path: Path) -> bool:
        """Whether a file is one of ours. Users may keep others in the data folder."""
        ours = (self._path.name, "api-key", "config.toml", *_FOLDERS)
        return any(real_path.is_relative_to((self.home / name).resolve()) for name in ours)

    def compact(self) -> None:
        """Gives the space of deleted rows back to the disk."""
        self.read("VACUUM")

    def read(self, sql: str, *values: object) -> list[sqlite3.Row]:
        with self._connect() as db:
            return db.execute(sql, values).fetchall()

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """One transaction: all of it is stored, or none."""
        with self._connect() as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            if not (self._is_current and self._path.exists()):
                self._make_private()
        except OSError as error:
            raise self._unusable(error.strerror) from error
        try:
            with closing(sqlite3.connect(self._path, _BUSY_TIMEOUT_S, isolation_level=None)) as db:
                db.row_factory = sqlite3.Row
                db.execute("PRAGMA foreign_keys = ON")
                # Deleted snippets and notes must not linger in free pages.
                db.execute("PRAGMA secure_delete = ON")
                if not self._is_current:
                    self._migrate(db)
                yield db
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            raise self._unusable(str(error)) from error

    def _make_private(self) -> None:
        """The data folder itself may be one that others share, so each thing in it is closed."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        # SQLite would make it readable by all. Its journal takes on the same permissions.
        if not self._path.exists():
            self._path.touch(mode=0o600)
        for name in _FOLDERS:
            with suppress(OSError):  # the folder may be read-only
                (self.home / name).mkdir(mode=0o700, exist_ok=True)
        for path in (self._path, *(self.home / name for name in _FOLDERS)):
            with suppress(OSError):  # some file systems keep no permissions
                if (mode := path.stat().st_mode) & 0o077:
                    path.chmod(mode & 0o700)

    def _migrate(self, db: sqlite3.Connection) -> None:
        known = {path.stem: path for path in sorted(_MIGRATIONS.glob("*.sql"))}
        applied = _applied(db)
        if applied - known.keys():
            raise Failed(
                "The data folder was written by a newer Tracepin, and was left untouched. "
                "Upgrade Tracepin, or set TRACEPIN_HOME to another folder.",
                code="DATA_FOLDER_TOO_NEW",
            )
        if known.keys() - applied:
            with db:
                db.execute("BEGIN IMMEDIATE")
                db.execute("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)")
                # Asked again under the lock: another process may have been first.
                for name in sorted(known.keys() - _applied(db)):
                    for statement in _statements(known[name].read_text(encoding="utf-8")):
                        db.execute(statement)
                    db.execute("INSERT INTO migrations VALUES (?)", (name,))
        self._is_current = True

    def _unusable(self, cause: str | None) -> Failed:
        return Failed(
            f"The data folder cannot be used: {cause}. Check the disk's free space and the folder "
            "that `tracepin doctor` names, or set TRACEPIN_HOME to another folder.",
            code="DATA_FOLDER_UNUSABLE",
        )


def stored(model: type[Stored], text: str) -> Stored:
    """SQLite keeps no checksums, so damage within a row shows only here."""
    try:
        return model.model_validate_json(text)
    except ValidationError as error:
        raise Failed(
            f"A stored {model.__name__} is damaged. Delete it, restore the data folder that "
            "`tracepin doctor` names, or set TRACEPIN_HOME to another folder.",
            code="DATA_FOLDER_UNUSABLE",
        ) from error


def _applied(db: sqlite3.Connection) -> set[str]:
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'migrations'").fetchone():
        return set()
    return {name for (name,) in db.execute("SELECT name FROM migrations")}


def _statements(script: str) -> Iterator[str]:
    """`executescript` would commit first, and so leave half a migration behind after a crash."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
