"""Data that a release stored must open whole in every later one. Never regenerate these folders.

`scripts/keep_data_folder.py` makes one. Its source folders are gone, and so unavailable.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from scripts.keep_data_folder import reply_to
from server.conftest import serve  # noqa: F401
from tracepin.app.context import App
from tracepin.report.formats import FORMATS, render

FOLDERS = sorted(Path(__file__).parent.glob("data_folder_*.zip"))


@pytest.fixture(params=FOLDERS, ids=lambda archive: archive.stem)
def kept(request, tmp_path):
    """Its `home` is the test's data folder."""
    shutil.unpack_archive(request.param, tmp_path)
    return tmp_path


def columns_of(home):
    """Every value of the database, by `table.column`."""
    with closing(sqlite3.connect(home / "tracepin.db")) as db:
        found = {}
        for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            cursor = db.execute(f"SELECT * FROM {table}")
            rows = cursor.fetchall()
            for at, (column, *_) in enumerate(cursor.description):
                found[f"{table}.{column}"] = [row[at] for row in rows]
    return {name: values for name, values in found.items() if not name.startswith("migrations.")}


def still_there(then, now):
    """What is left of `now` without the keys that were added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: still_there(value, now[key]) for key, value in then.items() if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(still_there, then, now))
    return now


def test_the_folders_have_a_value_in_every_column(tmp_path):
    filled = {}
    for archive in FOLDERS:
        shutil.unpack_archive(archive, tmp_path / archive.stem)
        for name, values in columns_of(tmp_path / archive.stem / "home").items():
            filled[name] = filled.get(name) or any(value is not None for value in values)
    assert [name for name, is_filled in filled.items() if not is_filled] == []


def test_migrating_keeps_every_value(kept, home):
    """A migration that reshapes a column says here where its values went."""
    then = columns_of(home)
    App().store.read("SELECT 1")
    assert still_there(then, columns_of(home)) == then


def test_the_api_gives_all_that_it_gave(kept, serve):  # noqa: F811
    then, client = json.loads((kept / "replies.json").read_text(encoding="utf-8")), serve()
    for note in then["notes"]["notes"]:
        del note["reason"]  # it is not stored: it says that the root is unavailable
    for path, reply in then.items():
        assert still_there(reply, reply_to(client, path)) == reply, path
    [upload] = then["traces"]["traces"]
    assert len(client.get(f"/api/traces/{upload['id']}/file").content) == upload["sizeBytes"]


def test_what_was_stored_is_still_of_use(kept):
    app = App()
    for entry in app.analyses.history():
        assert all(render(app.analyses.get(entry.id), name) for name in FORMATS)
    [codebase] = app.codebases.all()
    app.codebases.move(codebase.codebase_id, kept / "shop")
    assert [note.state for note in app.library.notes.all()] == ["current"]
