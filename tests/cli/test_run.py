import gzip

import pytest

import generate
from tracepin.bundled import bundled

DEMO = bundled("traces") / "demo-startup.pftrace"
SHOP = bundled("codebases") / "demo-shop"


def test_a_run_is_stored_and_can_be_shown_and_deleted(cli):
    done = cli("run", DEMO, "--source", SHOP, "--format", "json")
    result = done.json
    assert (done.status, result["schemaVersion"], result["status"]) == (0, 1, "completed")
    assert isinstance(result["claims"][0]["anchors"][0]["ts"], str)
    assert str(SHOP) not in done.out + done.err
    assert result["id"] in cli("history").out
    assert cli("show", result["id"], "--format", "json").json == result
    assert cli("delete", result["id"]).status == 0
    assert cli("show", result["id"]).status == 2


def test_the_demos_traces_are_what_their_generator_writes(tmp_path):
    for name, build in generate.DEMOS.items():
        assert (
            build().write(tmp_path / name).read_bytes() == (bundled("traces") / name).read_bytes()
        )


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["missing.pftrace"], "missing.pftrace"),
        (["."], "folder"),
        (["empty.pftrace"], "empty"),
        ([DEMO, "--process", "org.absent"], "no process `org.absent`"),
        ([DEMO, "--source", "."], "no "),
        ([DEMO, "--output", "absent/out.txt"], "Cannot write"),
        ([DEMO, SHOP], "Put --source before it"),
        ([DEMO, "--range", "500ms..200ms"], "ends before it starts"),
        ([DEMO, "--mode", "quick"], "run --help"),
    ],
)
def test_bad_input_exits_2_with_its_cause(cli, tree, arguments, named):
    done = cli("run", *arguments, "--format", "json", cwd=tree({"empty.pftrace": ""}))
    assert done.status == 2
    assert named in done.json["error"]["message"]


def test_a_trace_cut_short_never_gets_a_clean_bill(analyse, tmp_path):
    cut = tmp_path / "cut.pftrace"
    cut.write_bytes(DEMO.read_bytes()[:-20])
    analysis = analyse(cut)
    assert analysis.trace.data_loss
    assert "Nothing found." not in analysis.summary


def test_a_file_that_unpacks_past_the_limit_is_refused(cli, tmp_path, monkeypatch):
    bomb = tmp_path / "bomb.gz"
    bomb.write_bytes(gzip.compress(DEMO.read_bytes() * 300) * 100)
    monkeypatch.setenv("TRACEPIN_MAX_TRACE_MIB", "2")
    done = cli("run", bomb)
    assert done.status == 2
    assert "TRACEPIN_MAX_TRACE_MIB" in done.err


def test_a_wrong_setting_is_named(cli, home):
    home.mkdir()
    (home / "config.toml").write_bytes(b"\xef\xbb\xbfquery_timeout_s = -1\r\n")
    done = cli("history")
    assert done.status == 2
    assert "query_timeout_s" in done.err


def test_a_query_prints_names_as_text(cli):
    done = cli("query", DEMO, "SELECT char(27) || '[2J' AS name, count(*) AS n FROM app_sections")
    assert "\\x1b[2J" in done.out
    assert cli("query", DEMO, "SELECT nothing").status == 2
