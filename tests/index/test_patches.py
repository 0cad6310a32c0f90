"""From a model's edits to what `git apply` takes."""

import subprocess
import sys

import pytest

from tracepin.domain.analysis import Analysis, TraceInfo
from tracepin.domain.source import LineRange
from tracepin.index.patches import Edit, propose
from tracepin.report.formats import FORMATS, render

SLOW = "class A {\n  void f() {\n    sleep(300);\n  }\n}\n"
FAST = SLOW.replace("sleep(300);", "one();\n    two();")


@pytest.fixture
def analysis():
    return Analysis(trace=TraceInfo(name="my boot.pftrace", sha256="0"))


@pytest.fixture
def patch(register, lookups, analysis):
    """Proposes edits, as (first line, last line, text), to a chunk of a codebase's one file."""

    def run(content, *edits, path="A.java", chunk=(1, 5), mode="provider_send", before=None):
        run = lookups(register({path: content}, send_to_provider=True), mode)
        source = run.access.scope().load(path)
        chunk_id, _ = run.issue(source.location(LineRange(start=chunk[0], end=chunk[1])))
        if before:
            before()
        given = [Edit(chunk_id=chunk_id, start_line=a, end_line=b, new_text=t) for a, b, t in edits]
        return propose(run, analysis, "Do not <b>sleep</b>", given, None)

    return run


SAVED_AS = {
    "plain": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "no final newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.parametrize("path", ["A.java", "my 源码/A b.java"])
def test_git_applies_a_verified_patch(patch, tree, tmp_path, saved, path):
    edits = (1, 1, "class A {"), (3, 3, "    one();\n    two();\n"), (5, 5, "}")
    found = patch(saved(SLOW), *edits, path=path)
    assert found.state == "verified"
    assert (tree({}) / path).read_bytes() == saved(SLOW)
    # The codebase is a folder inside the repository.
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    subprocess.run(["git", "apply"], input=found.diff.encode(), cwd=tree({}), check=True)
    assert (tree({}) / path).read_bytes() == saved(FAST)


@pytest.mark.parametrize(
    ("content", "edits", "reason"),
    [
        (SLOW, [(3, 3, "    sleep(;")], "syntax error"),
        (SLOW, [(4, 4, "")], "syntax error"),
        (SLOW + "class B { int }\n", [(3, 3, "    sleep(;")], "syntax error"),
        (SLOW, [(3, 9, "")], "must lie in lines 1-5"),
        (SLOW, [(3, 2, "")], "must lie in"),
        (SLOW, [(2, 3, "x"), (3, 3, "y")], "overlap"),
        (SLOW, [(3, 3, "    sleep(300);")], "change nothing"),
        (SLOW, [(3, 3, "    // \x1b[2K")], "control characters"),
        (SLOW.replace("f() {", 'f() { password = "hunter2";'), [(3, 3, "")], "redacted"),
        (SLOW.replace("f() {", "f() { // caf\xe9").encode("latin-1"), [(3, 3, "")], "not UTF-8"),
    ],
)
def test_a_failed_check_gives_the_reason_and_no_diff(patch, content, edits, reason):
    found = patch(content, *edits)
    assert (found.state, found.diff, found.compare_command) == ("unverified", None, None)
    assert reason in found.reason


def test_an_error_that_was_there_before_does_not_count(patch):
    assert patch(SLOW + "class B { int }\n", (3, 3, "")).state == "verified"


def test_a_secret_near_the_chunk_stays_out_of_the_diff(patch):
    content = 'class A {\n  String password = "hunter2";\n  void f() {\n    sleep(300);\n  }\n}\n'
    found = patch(content, (4, 4, ""), chunk=(3, 5))
    assert found.state == "verified"
    assert "hunter2" not in found.diff
    assert "redacted line" in patch(content, (3, 3, "  void g() {"), chunk=(3, 5)).reason


def test_the_verdict_does_not_confirm_a_guess_at_a_secret(patch):
    content = 'val password = "hunter2"\n\n\n\n\n\nfun f() {\n  sleep(300)\n}\n'
    for guess in ("hunter1", "hunter2"):
        edit = (8, 8, f'val password = "{guess}"')
        assert patch(content, edit, path="A.kt", chunk=(7, 9)).state == "verified"


def test_a_secret_far_above_stays_out_of_the_hunks_header(patch):
    content = 'val password = "hunter2"\n\n\n\nfun f() {\n  sleep(300)\n}\n'
    found = patch(content, (6, 6, ""), path="A.kt", chunk=(5, 7))
    assert "@@ -3,5 +3,4 @@\n" in found.diff
    assert "hunter2" not in found.diff


def test_xml_is_checked_and_a_language_without_a_grammar_is_not_vouched_for(patch):
    assert patch("<a>\n<b/>\n</a>", (2, 2, "<c/>"), path="a.xml", chunk=(1, 3)).diff
    assert not patch("<a>\n<b/>\n</a>", (2, 2, "<c>"), path="a.xml", chunk=(1, 3)).diff
    assert "cannot be checked" in patch("a\n", (1, 1, "b"), path="a.gradle", chunk=(1, 1)).reason


def test_a_file_that_changed_since_the_lookup(patch, tree):
    found = patch(SLOW, (3, 3, ""), before=lambda: tree({"A.java": "\n" + SLOW}))
    assert (found.state, found.reason) == (
        "unverified",
        "A.java has changed since it was looked up.",
    )


def test_without_edits_or_without_the_text_it_is_a_sketch(patch):
    for found in (patch(SLOW), patch(SLOW, (3, 3, ""), mode="metadata_only")):
        assert (found.state, found.diff) == ("sketch", None)


def test_every_format_mentions_it_and_none_shares_it_unasked(patch, analysis):
    patch(SLOW, (3, 3, "sleep(;"))
    patch(SLOW, (3, 3, ""))
    assert [each.state for each in analysis.patches] == ["verified"]
    for name in ("text", "markdown", "html"):
        shown = " ".join(render(analysis, name).split())
        assert f"tracepin patch {analysis.id}-p1" in shown
        assert "not compiled or measured" in shown
        assert "tracepin compare --baseline" in shown
        assert name == "text" or "<b>sleep" not in shown
    for name in FORMATS:
        shared = render(analysis.without_source(), name)
        assert "sleep(300)" not in shared
        assert "Do not" not in shared


def test_the_command_prints_the_bytes_of_a_verified_patch_only(app, cli, patch, analysis):
    found = patch(SLOW.replace("\n", "\r\n"), (3, 3, ""))
    analysis.patches.append(
        found.withdrawn("It broke.").model_copy(update={"id": f"{analysis.id}-p2"})
    )
    app.analyses.save(analysis)
    command = [sys.executable, "-m", "tracepin", "patch", analysis.id]
    done = subprocess.run(command, capture_output=True, check=True)
    assert done.stdout == found.diff.encode()
    assert b"-    sleep(300);\r\n" in done.stdout
    assert b"--baseline 'my boot.pftrace'" in done.stderr
    refused = cli("patch", f"{analysis.id}-p2")
    assert (refused.status, refused.out) == (2, "")
    assert "It broke." in refused.err


JAVA = """import a.Pool;
class A extends Base {
  int size;
  void f(int given) {
    sleep(300);
  }
  void g() { int elsewhere = 1; log(TAG); }
}
"""
KOTLIN = """import a.Pool
class A : Base() {
  val size = 1
  fun f(given: Int) {
    sleep(3)
  }
}
"""


@pytest.mark.parametrize(
    ("path", "text", "unresolved"),
    [
        ("A.java", "executor.execute(() -> sleep(elsewhere));", ["executor", "elsewhere"]),
        ("A.java", "new Handler().post(this::g); // not handler", ["Handler"]),
        ("A.java", 'int n = size + given; new Thread(() -> log(TAG + "x y" + n)).start();', []),
        ("A.java", "try { Pool.get(x -> x); } catch (Exception e) { e.toString(); }", []),
        ("A.java", "for (String s : java.util.List.of(1L)) g();", []),
        ("A.kt", 'scope.launch(Work.IO) { println("$gone") }', ["scope", "Work", "gone"]),
        ("A.kt", "val (a, b) = Pool.get(wait = given); listOf(a).map { c -> b + c + size }", []),
        ("A.kt", "for (i in 0..size) run { return@run i }", []),
    ],
)  # fmt: skip
def test_new_names_that_resolve_to_nothing_are_flagged(patch, path, text, unresolved):
    found = patch(JAVA if path == "A.java" else KOTLIN, (5, 5, text), path=path)
    assert (found.state, found.unresolved_names) == ("verified", unresolved)
    assert ("resolve to nothing" in found.heading) == bool(unresolved)
    assert "verified" not in found.heading
