"""Data that a release stored must open whole in every later one. Never regenerate these folders.

Each zip holds a data folder, and `shown.json`: what that release showed of it. Its source folders
do not exist here, so their roots are unavailable.
"""

import json
import shutil
from pathlib import Path

import pytest

from tracepin.app.context import App
from tracepin.report.formats import FORMATS, render

FOLDERS = sorted(Path(__file__).parent.glob("data_folder_*.zip"))


def shown(app):
    analyses = [app.analyses.get(entry.id) for entry in app.analyses.history()]
    codebases = app.codebases.all()
    everything = {
        "analyses": analyses,
        "codebases": codebases,
        "audit": app.codebases.audit().events,
        "indexes": [app.indexes.state(each.codebase_id).active for each in codebases],
        "documents": app.library.documents.all(),
        "notes": app.library.notes.all(),
        "lessons": app.library.lessons.all(),
        "uploads": app.uploads.all(),
    }
    return {name: [each.as_json() for each in models] for name, models in everything.items()}


def kept(then, now):
    """What is left of `now` without the keys that were added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: kept(value, now[key]) for key, value in then.items() if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(kept, then, now))
    return now


@pytest.mark.parametrize("archive", FOLDERS, ids=lambda archive: archive.stem)
def test_a_released_data_folder_opens_whole(archive, home):
    shutil.unpack_archive(archive, home)
    then, app = json.loads((home / "shown.json").read_text(encoding="utf-8")), App()
    assert all(then.values())
    assert kept(then, shown(app)) == then
    assert all(app.uploads.path(each["id"]).is_file() for each in then["uploads"])
    for each in then["analyses"]:
        assert all(render(app.analyses.get(each["id"]), name) for name in FORMATS)
