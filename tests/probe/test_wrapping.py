"""What a section looks like, and which statements get none."""

import re
import shutil
from pathlib import Path

import pytest

from benchmarks.probes import probed
from tracepin.domain.probe import without_probes

TRICKY = Path(__file__).parent / "jvm/tricky"
CACHE = 'class Cache {\n  void warm() {\n    decode("größe"); parse();\n  }\n}'


@pytest.fixture
def wrapped(tree, git_apply):
    """The numbers of the lines on which a section begins, and why others have none."""

    def run(text, name="A.kt", **others):
        root = tree({name: text, **others})
        diff, _, fates = probed(root)
        if diff:
            git_apply(root, diff)
        after = (root / name).read_text()
        assert without_probes(after) == text
        fates.pop("wrapped", None)
        return [int(each) for each in re.findall(r'"tp:[\w.]+:(\d+)', after)], set(fates)

    return run


def test_probed_java_compiles_behaves_the_same_and_ends_every_section(tmp_path, jvm, git_apply):
    root = shutil.copytree(TRICKY, tmp_path / "app", ignore=shutil.ignore_patterns("*.kt"))
    before = jvm(root, "TrickyJava")
    diff, _, fates = probed(root)
    git_apply(root, diff)

    after = jvm(root, "TrickyJava")

    assert after.stdout == before.stdout
    for clean in TRICKY.glob("*.java"):
        assert without_probes((root / clean.name).read_text("utf-8")) == clean.read_text("utf-8")
    assert re.fullmatch(r"sections: \d{3}, open: 0\n", after.stderr)
    assert set(fates) == {"wrapped", "must_be_first", "expression", "shared_scope"}


@pytest.mark.parametrize(
    "content",
    [
        CACHE.encode(),
        CACHE.encode("utf-8-sig"),
        CACHE.replace("\n", "\r\n").encode() + b"\r\n",
        CACHE.replace("\n", "\r\n", 2).encode(),
        CACHE.encode("cp1252"),
        CACHE.replace("größe", "画像を読み込んでから、一覧に表示します").encode("shift_jis"),
        CACHE.replace("\n", "").encode("utf-8-sig"),
    ],
)
def test_only_sections_are_added_to_a_files_bytes_and_git_takes_them_out(tree, git_apply, content):
    root = tree({"my app/größe/Cache.java": content})
    file, (diff, _, _) = root / "my app/größe/Cache.java", probed(root)

    git_apply(root, diff)
    after = file.read_bytes().decode("latin-1")
    git_apply(root, diff, "-R")

    assert "); parse(); } finally" in after
    assert without_probes(after).encode("latin-1") == content == file.read_bytes()


def test_a_file_that_git_cannot_patch_by_lines_is_skipped(tree):
    assert probed(tree({"Cache.java": CACHE.encode("utf-16")}))[2] == {"encoding": 2}


def test_nothing_spans_what_may_suspend(wrapped):
    text = """import java.io.File
suspend fun fetch() = 1
fun plain() = 2
fun timed(work: () -> Unit) { }
suspend fun load(file: File, api: Api) {
    val a = fetch()
    val b = plain()
    api.unknown()
    listOf(1).forEach {
        fetch()
    }
    file.readText()
}
fun start(scope: Scope, api: Api) {
    scope.launch {
        api.unknown()
    }
    timed {
        api.unknown()
    }
}
"""
    assert wrapped(text) == ([7, 12, 15, 18, 19], {"may_suspend"})


def test_a_smart_cast_stays_inside_the_try_that_makes_it(wrapped, tmp_path):
    assert wrapped("fun f(a: A?) {\n    checkNotNull(a)\n    a.g()\n}\n") == ([2, 3], set())
    assert "finally" not in (tmp_path / "app/A.kt").read_text().splitlines()[1]


def test_composable_code_gets_no_try(wrapped, tmp_path):
    text = """import androidx.compose.runtime.Composable
@Composable
fun Feed(items: List<String>) {
    val sorted = items.sorted()
    if (items.isEmpty()) return
    Column {
        Header(sorted)
        Footer()
    }
    val id = key(items) {
        Id(items)
    }
}
"""
    assert wrapped(text) == ([4, 6, 7, 8, 10], {"composable"})
    assert "try" not in (tmp_path / "app/A.kt").read_text()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("const val BITS = 1 shl 3\n", "constant"),
        ("tailrec fun f(n: Int): Int {\n    return f(n - 1)\n}\n", "tail_call"),
        ("fun f(a: Any?) {\n    contract { returns() }\n}\n", "must_be_first"),
        (
            "fun f() {\n    do {\n        val a = g()\n        1\n    } while (a)\n}\n",
            "shared_scope",
        ),
        ("fun f() {\n    g()\n    while (g())\n        a++\n}\n", "unparsed"),
        (
            "fun f(a: A?) {\n    if (b) {\n        a!!.g()\n    } else return\n    a.h()\n}\n",
            "smart_cast",
        ),
        ("fun f(android: Int) {\n    g()\n}\n", "name_hidden"),
        ('fun enter() { Trace.beginSection("a") }\nfun f() {\n    enter()\n}\n', "own_section"),
        ('fun f() {\n    val password = "hunter2-Xk29"\n    g()\n}\n', "redacted"),
    ],
)
def test_a_statement_that_cannot_be_wrapped_is_skipped_with_the_reason(wrapped, text, reason):
    lines, reasons = wrapped(text)

    assert reasons == {reason}
    assert 3 not in lines


def test_a_module_that_is_not_built_for_android_is_skipped(wrapped):
    build = {"build.gradle": "plugins { id 'java-library' }"}

    assert wrapped("fun f() {\n    g()\n}\n", **build) == ([], {"not_android"})
