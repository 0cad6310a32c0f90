"""The command, and the consent that a diff needs."""

import pytest

from tracepin.app.probes import probe
from tracepin.codebases.selection import open_access
from tracepin.domain.errors import TracepinError

SHOP = {
    "ui/Shop.java": """package ui;
import android.os.Trace;
import data.Vault;
class Shop {
  void start() {
    Trace.beginSection("load");
    Lib.decode("größe");
    Vault.open();
    Trace.endSection();
  }
}
""".encode("cp1252"),
    "data/Vault.java": """package data;
public class Vault {
  public static void open() {
    Lib.unlock();

    String password = "hunter2-Xk29";
    Lib.login(password);
  }
}
""",
}


def test_the_diff_goes_to_stdout_or_a_file_and_the_rest_to_stderr(
    tree, slow, cli, tmp_path, git_apply
):
    root = tree(SHOP)
    analysis = slow(root)

    done = cli("probe", analysis.id, "--output", tmp_path / "probe.diff", cwd=root)
    as_json = cli("probe", analysis.id, "--source", root, "--format", "json").json
    elsewhere = cli("probe", analysis.id, cwd=tmp_path)

    diff = (tmp_path / "probe.diff").read_bytes()
    git_apply(root, diff)
    assert as_json["diff"].encode(as_json["diffEncoding"]) == diff
    assert "3 sections in 2 files" in done.err and "Skipped Vault.java:7" in done.err
    assert (elsewhere.status, "Add --source" in elsewhere.err) == (2, True)


def test_a_diff_needs_the_mode_and_a_grant_is_audited_and_holds_no_secret(app, tree, slow):
    root = tree(SHOP)
    analysis, codebase_id = slow(root), app.codebases.register(root).codebase_id

    def ask(mode):
        access = open_access(app.codebases, run_id="probe_1", codebase_ids=[codebase_id], mode=mode)
        return probe(app, analysis, access)

    for mode, code in (
        ("metadata_only", "PROBE_NEEDS_TEXT"),
        ("provider_send", "SOURCE_GRANT_MISSING"),
    ):
        with pytest.raises(TracepinError) as refused:
            ask(mode)
        assert refused.value.code == code
    app.codebases.grant(codebase_id)
    found = ask("provider_send")

    assert "hunter2" not in found.model_dump_json()
    assert [(str(each.location), each.code) for each in found.skipped] == [
        ("data/Vault.java:7", "redacted")
    ]
    read = [each for each in app.codebases.audit(codebase_id).events if each.action == "read"]
    assert [(each.file_path, each.line_range.start, each.line_range.end) for each in read] == [
        ("data/Vault.java", 3, 5),
        ("ui/Shop.java", 6, 9),
    ]


def test_an_unknown_claim_is_refused_with_those_that_there_are(tree, slow, probe_of):
    root = tree(SHOP)

    with pytest.raises(TracepinError, match="Choose from c1"):
        probe_of(slow(root), root, "c99")
