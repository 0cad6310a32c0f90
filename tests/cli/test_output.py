"""`--output` costs the user no file."""

import os
import shutil

import pytest
from click.testing import CliRunner

from scripts.snapshot import commands
from tracepin.bundled import bundled
from tracepin.cli import tracepin
from tracepin.cli.output import Output
from tracepin.domain.errors import BadInput, Failed

REFUSED = [
    "run a.pftrace --output a.pftrace",
    "run a.pftrace --output link.md",
    "run a.pftrace --output unnamed",
    "run a.pftrace --output cut.pftrace",
    "run a.pftrace --mapping mapping.txt --output mapping.txt",
    "run a.pftrace --source . --output found/mapping.txt",
    "run a.pftrace --source src --output src/A.kt",
    "run a.pftrace --source src --output src/tracepin.toml",
    "batch --output a.pftrace b.pftrace",
    "compare --baseline a.pftrace --candidate . --output b.pftrace",
    "batch --output anr.txt a.pftrace",
    "demo --output a.pftrace",
    "show an_1 --output a.pftrace",
    "ask an_1 why --trace a.pftrace --output b.pftrace",
    "probe an_1 --source src --output src/A.kt",
]


@pytest.fixture
def folder(tree, monkeypatch):
    root = tree({"src/A.kt": "fun a() {}", "src/tracepin.toml": "", "report.md": "earlier"})
    (root / "mapping.txt").write_text("com.example.Cart -> a.b:\n")
    (root / "found").mkdir()
    shutil.copy(root / "mapping.txt", root / "found")
    for name in ("a.pftrace", "b.pftrace", "unnamed"):
        shutil.copy(bundled("traces") / "demo-startup.pftrace", root / name)
    (root / "cut.pftrace").write_bytes(b"\x00\x01 damaged, but the only copy")
    (root / "link.md").symlink_to(root / "a.pftrace")
    (root / "anr.txt").write_text(
        '"main" prio=5 tid=1 Sleeping\n  at java.lang.Thread.sleep(Native method)\n'
        "  at com.example.Sync.run(Sync.java:6)\n  at com.example.App.go(App.java:9)\n"
    )
    monkeypatch.chdir(root)
    return root


@pytest.mark.parametrize("command", REFUSED)
def test_an_input_a_recording_or_source_is_refused_before_the_run(app, folder, command):
    before = {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    with pytest.raises(BadInput, match="would write over"):
        CliRunner().invoke(tracepin, command.split(), catch_exceptions=False)
    assert all(file.read_bytes() == content for file, content in before.items())
    assert not app.analyses.history()


def test_no_command_with_an_output_is_left_out_above():
    writers = {path for path, each in commands() if "output" in [p.name for p in each.params]}
    # `record` writes over nothing at all.
    assert writers == {f"tracepin {each.split()[0]}" for each in [*REFUSED, "record"]}


def test_a_selected_document_and_the_database_are_refused(app, folder, home):
    documents = app.library.documents.add(folder).knowledge_source_id
    for output in ("report.md", home / "tracepin.db"):
        command = ["run", "a.pftrace", "--knowledge-source-id", documents, "--output", str(output)]
        with pytest.raises(BadInput, match="would write over"):
            CliRunner().invoke(tracepin, command, catch_exceptions=False)


@pytest.mark.parametrize(
    "how",
    [
        *(f"run --format {each}" for each in ("text", "json", "markdown", "html", "sarif")),
        *(f"batch --workers 0 --format {each}" for each in ("text", "json", "csv")),
    ],
)
def test_an_earlier_report_is_replaced(folder, how):
    command = f"{how} anr.txt --output report.md".split()
    for _ in range(2):
        assert CliRunner().invoke(tracepin, command, catch_exceptions=False).exit_code == 0
    assert "Sync" in (folder / "report.md").read_text()


def test_a_write_that_fails_leaves_the_earlier_report_whole(folder, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    before = set(folder.iterdir())
    with pytest.raises(Failed, match="is as it was"):
        Output(folder / "report.md").write("later")
    assert (folder / "report.md").read_text() == "earlier" and set(folder.iterdir()) == before
