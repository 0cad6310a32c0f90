import hashlib
import os

import pytest

from tracepin.codebases.scope import folder_scope
from tracepin.domain.errors import BadInput
from tracepin.domain.languages import is_generated, is_test, language_of
from tracepin.domain.limits import MIB, Limits


@pytest.fixture
def scope(tree):
    root = tree(
        {
            "src/A.kt": "fun a() {}\n",
            "src/Blob.ts": bytes(range(256)),
            "src/Huge.kt": "x" * (MIB + 1),
            "private/B.kt": "fun b() {}\n",
            "ignored/C.kt": "fun c() {}\n",
            ".gitignore": "ignored/",
            ".git/hook.js": "",
            "local.properties": "",
            "notes.txt": "",
            "build/Made.java": "",
        }
    )
    (root / "src/Out.kt").symlink_to(tree({"Far.kt": ""}, "outside") / "Far.kt")
    (root / "src/In.kt").symlink_to(root / "private/B.kt")
    (root / "src/door").symlink_to(root / "private")
    os.mkfifo(root / "src/Pipe.kt")
    return folder_scope(root, Limits(max_source_file_mib=1), ["private/"])


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("../outside/Far.kt", "PATH_NOT_RELATIVE"),
        ("src/../private/B.kt", "PATH_NOT_RELATIVE"),
        ("src\\..\\private\\B.kt", "PATH_NOT_RELATIVE"),
        ("{tmp}/app/src/A.kt", "PATH_NOT_RELATIVE"),
        ("C:\\app\\src\\A.kt", "PATH_NOT_RELATIVE"),
        ("src/A\0.kt", "PATH_NOT_RELATIVE"),
        ("src/Out.kt", "SYMLINK"),
        ("src/In.kt", "SYMLINK"),
        ("src/door/B.kt", "SYMLINK"),
        ("private/B.kt", "EXCLUDED"),
        ("PRIVATE/B.kt", "EXCLUDED"),
        ("src/a.kt", "FILE_NOT_FOUND"),
        ("src/Pipe.kt", "NOT_A_FILE"),
        ("src/Blob.ts", "BINARY"),
        ("src/Huge.kt", "FILE_TOO_LARGE"),
        (".git/hook.js", "SENSITIVE"),
        ("Local.Properties", "SENSITIVE"),
        ("./ignored\\C.kt", "IGNORED"),
        ("notes.txt", "NOT_SOURCE"),
        ("build/Made.java", "NOISE"),
    ],
)
def test_a_path_that_is_out_is_refused_with_its_reason(scope, tmp_path, path, code):
    with pytest.raises(BadInput) as refused:
        scope.load(path.format(tmp=tmp_path))
    assert refused.value.code == f"SOURCE_{code}"
    assert str(tmp_path) not in refused.value.message


def test_an_oversized_file_spoils_only_a_nomination_that_it_matches(scope):
    assert scope.nominate(["fun a"]).complete
    assert scope.nominate(["xxx"]).reasons == ["file_too_large"]


@pytest.mark.parametrize(
    "content",
    [
        b"one\n\x0ctwo \xe2\x80\xa8\nthree\n",
        b"\xef\xbb\xbfone\r\n\x0ctwo \xe2\x80\xa8\r\nthree",
        b"one\r\x0ctwo \xe2\x80\xa8\rthree\r",
    ],
)
def test_lines_are_those_that_an_editor_shows(tree, content):
    source = folder_scope(tree({"A.kt": content}), Limits()).load("A.kt")
    assert source.lines == ["one", "\ftwo \u2028", "three"]
    assert source.content_hash == hashlib.sha256(content).hexdigest()


def test_a_folder_keeps_its_id_however_it_is_named(tree):
    root = tree({"src/A.kt": ""})
    ids = [folder_scope(p, Limits()).codebase_id for p in (root, root / "src/..", root / "src")]
    assert ids[0] == ids[1] != ids[2]


def test_mappings_are_found_in_build_output_but_never_out_of_the_root(tree):
    mapping = "app/build/outputs/mapping/release/mapping.txt"
    files = {mapping: "a -> b:", f"lib/{mapping}": "", "r8/map.txt": "c -> d:", "app.jks": ""}
    root = tree(files)
    (root / "far").symlink_to(tree({mapping: ""}, "outside"))
    scope = folder_scope(root, Limits(), ["lib/"])
    assert scope.mapping_files() == [mapping]
    with scope.open_mapping("r8/map.txt") as file:
        assert file.read() == b"c -> d:"
    for path in (f"../outside/{mapping}", f"far/{mapping}", f"lib/{mapping}", "app.jks"):
        with pytest.raises(BadInput):
            scope.open_mapping(path)


@pytest.mark.parametrize("glob", ["*.{kt,java}", "!keep.kt", "", "../x", "a[b", "#x"])
def test_an_exclusion_that_would_not_do_what_it_says_is_refused(tree, glob):
    with pytest.raises(BadInput, match="cannot be used"):
        folder_scope(tree({}), Limits(), [glob])


def test_a_path_tells_its_language_and_role():
    paths = ["a/build.gradle.kts", "x.kts", "a.b/Makefile", "View.MM"]
    assert list(map(language_of, paths)) == ["gradle", "kotlin", None, "objc"]
    assert all(map(is_test, ["app/src/androidTest/A.kt", "CartTest.java", "a/b.spec.ts"]))
    assert not any(map(is_test, ["src/main/java/test/SpeedTest.kt", "Latest.kt", "contest/A.kt"]))
    assert is_generated("lib/user.g.dart") and not is_generated("lib/generator.dart")
