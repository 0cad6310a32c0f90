"""The machine lets a run down. Nothing stored is lost, and the message names the cause."""

import os
import resource
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tracepin.app.settings import load_settings
from tracepin.app.traces import surveyed
from tracepin.bundled import bundled
from tracepin.domain.errors import Conflict

DEMO = bundled("traces") / "demo-startup.pftrace"
SHOP = bundled("codebases") / "demo-shop"
TRACEPIN = [sys.executable, "-m", "tracepin"]


def fill_the_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


@pytest.mark.parametrize(
    ("arguments", "status", "stored"),
    [(["demo"], 0, 1), (["run", "absent"], 2, 0), (["run", "absent", "--format=json"], 2, 0)],
)
def test_a_closed_pipe_changes_neither_status_nor_result(app, arguments, status, stored):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*TRACEPIN, *arguments], stdout=writer, stderr=writer)
    os.close(writer)
    assert (done.returncode, len(app.analyses.history())) == (status, stored)


def test_a_full_disk_costs_neither_the_answer_nor_what_was_stored(cli, app, analyse):
    earlier = analyse(DEMO)
    done = cli("run", DEMO, "--source", SHOP, "--format", "json", preexec_fn=fill_the_disk)
    assert done.json["sourceClaimBindings"][0]["mechanismStatus"] == "corroborated"
    assert "not_stored" in [check["code"] for check in done.json["checks"]]
    assert app.analyses.get(earlier.id) == earlier


def test_output_that_the_disk_does_not_take_is_a_failure(tmp_path):
    with (tmp_path / "out").open("wb") as out:
        command = [*TRACEPIN, "skill", "list", "--format", "json"]
        done = subprocess.run(command, stdout=out, stderr=subprocess.PIPE, preexec_fn=fill_the_disk)
    assert done.returncode == 3
    assert done.stderr.startswith(b"tracepin: The result could not be written")


def test_a_profile_with_no_room_to_be_converted_fails_in_one_line(cli, tmp_path):
    (tmp_path / "perf.data").write_bytes(b"PERFILE2" + bytes(200))
    done = cli("run", tmp_path / "perf.data", preexec_fn=fill_the_disk)
    assert (done.status, len(done.err.splitlines())) == (3, 1)


def test_an_unusable_data_folder_is_named_and_the_answer_still_comes(cli, home):
    home.write_text("a file where the folder should be")
    done = cli("run", DEMO, "--source", SHOP)
    assert "PaymentsSdk.kt:14" in done.out
    assert "was not stored" in done.out
    assert cli("doctor").status == 3
    assert "data folder cannot be used" in cli("serve", "--port", 0).err


def test_source_is_not_read_while_the_exclusions_over_it_cannot_be(cli, home):
    home.mkdir()
    (home / "tracepin.db").write_bytes(b"not a database" * 100)
    done = cli("run", DEMO, "--source", SHOP)
    assert (done.status, done.out) == (3, "")
    assert "not a database" in done.err


def test_a_damaged_analysis_is_named_and_can_be_deleted(cli, app, analyse):
    analysis = analyse(DEMO)
    with app.store.write() as db:
        db.execute("UPDATE analyses SET result = substr(result, 1, 99)")
    assert "stored Analysis is damaged" in cli("show", analysis.id).err
    assert cli("delete", analysis.id).status == 0


def test_two_first_runs_at_once_both_succeed(cli, app, home, tmp_path, monkeypatch):
    monkeypatch.delenv("TRACEPIN_TRACE_PROCESSOR", raising=False)
    monkeypatch.setenv("TRACEPIN_COMPILE_CACHE", str(tmp_path / "compiled"))
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda _: cli("demo"), range(2)))
    assert [done.status for done in runs] == [0, 0]
    assert len(app.analyses.history()) == 2
    assert len(list((tmp_path / "compiled").iterdir())) == 1


def test_a_trace_recorded_over_is_not_taken_for_the_cached_one(app, home, tmp_path):
    trace = shutil.copyfile(DEMO, tmp_path / "latest.pftrace")
    with surveyed(app.settings, trace):
        pass
    assert home.stat().st_mode & 0o077 == 0  # although the cache was first to make the folder
    with surveyed(app.settings, trace) as recording:
        shutil.copyfile(DEMO.with_name("demo-scroll.pftrace"), trace)
        with pytest.raises(Conflict, match="changed while"):
            recording.query("SELECT count(*) FROM slice")


def test_a_path_in_the_settings_may_begin_with_a_tilde(home, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    home.mkdir()
    (home / "config.toml").write_text('compile_cache = "~/compiled"')
    assert load_settings().compile_cache == tmp_path / "compiled"
