import shutil

import pytest

from tracepin.codebases.records import Registration
from tracepin.codebases.selection import open_access

PROGRAMS = {name: shutil.which(name) for name in ("rg", "git")}


@pytest.fixture
def register(app, tree):
    """Registers `{path: text}`, and returns the codebase's id and its folder."""

    def run(files, folder="app", **asked):
        root = tree(files, folder)
        return app.codebases.register(root, Registration(**asked)).codebase_id, root

    return run


@pytest.fixture
def access(app):
    def run(*codebase_ids, mode="local", **flags):
        return open_access(
            app.codebases, run_id="an_1", codebase_ids=codebase_ids, mode=mode, **flags
        )

    return run


@pytest.fixture
def only(tmp_path, monkeypatch):
    """Leaves on the PATH only the program that a backend needs."""

    def keep(backend):
        folder = tmp_path / f"bin-{backend}"
        name = {"ripgrep": "rg", "git": "git"}.get(backend)
        if not folder.exists():
            folder.mkdir()
            if name:
                assert PROGRAMS[name], f"these tests need {name}"
                (folder / name).symlink_to(PROGRAMS[name])
        monkeypatch.setenv("PATH", str(folder))

    return keep
