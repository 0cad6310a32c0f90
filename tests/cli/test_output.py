"""`--output` costs the user no file."""

import os
import shutil

import click
import pytest
from click.testing import CliRunner

from tracepin.bundled import bundled
from tracepin.cli import tracepin
from tracepin.cli.output import Output
from tracepin.domain.errors import BadInput, Failed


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
    monkeypatch.chdir(root)
    return root


@pytest.mark.parametrize(
    "command",
    [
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
        "demo --output a.pftrace",
        "show an_1 --output a.pftrace",
        "ask an_1 why --output a.pftrace",
    ],
)
def test_an_input_a_recording_or_source_is_refused_before_the_run(app, folder, command):
    before = {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    with pytest.raises(BadInput, match="would write over"):
        CliRunner().invoke(tracepin, command.split(), catch_exceptions=False)
    assert all(file.read_bytes() == content for file, content in before.items())
    assert not app.analyses.history()


def test_no_command_with_an_output_is_left_out_above():
    commands = (tracepin.get_command(None, name) for name in tracepin.list_commands(None))
    every = [c for top in commands for c in (top, *getattr(top, "commands", {}).values())]
    writers = [c for c in every if any("--output" in each.opts for each in c.params)]
    assert len(writers) > 5 and isinstance(writers[0], click.Command)


@pytest.mark.parametrize("output_format", ["text", "json", "markdown", "html", "sarif"])
def test_an_earlier_report_is_replaced(folder, output_format):
    (folder / "anr.txt").write_text(
        '"main" prio=5 tid=1 Sleeping\n  at java.lang.Thread.sleep(Native method)\n'
        "  at com.example.Sync.run(Sync.java:6)\n  at com.example.App.go(App.java:9)\n"
    )
    command = f"run anr.txt --format {output_format} --output report.md".split()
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
