import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from scenes import Scene
from tracepin.app.context import App
from tracepin.app.request import RunRequest, SourceRequest
from tracepin.app.runs import Run


def pytest_configure():
    # A runner that was started in the background ignores Ctrl-C, and so would its children.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has a data folder of its own, and none of the developer's settings or keys."""
    for name in list(os.environ):
        ours = name.startswith(("TRACEPIN_", "_TRACEPIN_", "OPENAI_", "ANTHROPIC_"))
        if ours and name not in ("TRACEPIN_CORPUS", "TRACEPIN_TRACE_PROCESSOR"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("TRACEPIN_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def app():
    return App()


@pytest.fixture(scope="session")
def corpus():
    """The folder of real recordings."""
    folder = os.environ.get("TRACEPIN_CORPUS")
    if not folder:
        pytest.skip("TRACEPIN_CORPUS does not name the folder of real recordings")
    return Path(folder)


@pytest.fixture
def tree(tmp_path):
    """Writes `{relative path: text or bytes}` under a new folder, and returns that folder."""

    def write(files, name="app"):
        root = tmp_path / name
        root.mkdir(exist_ok=True)
        for path, content in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(content if isinstance(content, bytes) else content.encode())
        return root

    return write


@pytest.fixture
def scene():
    return Scene()


@pytest.fixture
def analyse(app, tmp_path):
    """Analyses a scene or a trace file, with a source folder and any field of RunRequest."""

    def run(trace, source=None, **request):
        if isinstance(trace, Scene):
            trace = trace.write(tmp_path / "scene.pftrace")
        if source:
            is_request = isinstance(source, SourceRequest)
            request["source"] = source if is_request else SourceRequest(folders=[source])
        return Run(app, RunRequest(trace=trace, **request)).execute()

    return run


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli():
    """Runs the real command in a process of its own."""

    def run(*arguments, **options):
        done = subprocess.run(
            [sys.executable, "-m", "tracepin", *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            **options,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return Finished(done.returncode, done.stdout, done.stderr)

    return run
