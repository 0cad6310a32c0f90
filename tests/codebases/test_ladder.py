import os

import pygit2
import pytest

from tracepin.codebases import ladder
from tracepin.codebases.scope import folder_scope
from tracepin.domain.limits import Limits

BACKENDS = ["ripgrep", "git", "walk"]
IN = [
    "-dash.java",
    ".hidden/Tool.kt",
    "app/build.gradle.kts",
    "app/src/main/java/com/shop/build/Builder.java",
    "app/src/main/java/com/shop/购物 车.kt",
    "app/src/main/kept.gen.kt",
    "feature/target/src/main/Aim.kt",
    "nested/Inner.rs",
    "ui/LOUD.TS",
]
OUT = [
    ".env.js",
    ".repo/tool.c",
    "README.md",
    "app/build/generated/Made.java",
    "app/private/Hidden.kt",
    "app/src/main/dropped.gen.kt",
    "app/src/main/res/values/secrets.xml",
    "ios/Pods/Dep/dep.m",
    "node_modules/dep/index.js",
    "out/Made.java",
]


@pytest.fixture
def checkout(tree):
    ignores = {".gitignore": "\ufeff*.gen.kt\r\n/app/build/\r\n", ".ignore": "*.kt\n"}
    ignores["app/.gitignore"] = "private/\n!kept.gen.kt"
    root = tree(dict.fromkeys(IN + OUT, "// x\nneedle();\n") | ignores)
    index = pygit2.init_repository(root).index
    index.add("app/private/Hidden.kt")  # tracked, although ignored
    index.write()
    pygit2.init_repository(root / "nested")
    (root / "Link.kt").symlink_to(tree({"Far.kt": "needle"}, "outside") / "Far.kt")
    (root / "linked").symlink_to(root.with_name("outside"))
    os.mkfifo(root / "Pipe.kt")
    return root


@pytest.mark.parametrize("backend", BACKENDS)
def test_every_backend_gives_the_same_files_and_hits(backend, only, checkout, access):
    only(backend)
    run = access(folders=[checkout])
    listing, found = run.scope().files(), run.search("needle")
    assert listing.files == IN
    assert [(hit.file_path, hit.line) for hit in sorted(found.hits, key=lambda h: h.file_path)] == [
        (path, 2) for path in IN
    ]
    assert (listing.backend, found.backend, found.files_searched) == (backend, backend, len(IN))
    assert found.fidelity == ("degraded" if backend == "walk" else "exact")
    assert listing.complete and found.coverage_complete


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_path_filter_opens_only_the_noise_it_points_into(backend, only, checkout, register, app):
    only(backend)
    filters = ["app/src", "app/build/generated", "node_modules/dep", "-dash.java"]
    codebase_id, _ = register({}, path_filters=filters, exclude_globs=["*车.kt"])
    assert app.codebases.scope(codebase_id).nominate(["needle"]).files == [
        "-dash.java",
        "app/build/generated/Made.java",
        "app/src/main/java/com/shop/build/Builder.java",
        "app/src/main/kept.gen.kt",
        "node_modules/dep/index.js",
    ]


@pytest.mark.parametrize("backend", BACKENDS)
def test_many_texts_are_nominated_at_once(backend, only, tree):
    only(backend)
    root = tree({"A.kt": "warm()", "B.java": "prewarm()", "C.xml": "warm", "D.kt": "--pre=x.*"})
    pygit2.init_repository(root)
    nominate = folder_scope(root, Limits()).nominate
    assert nominate(["warm", "--pre=x.*"]).files == ["A.kt", "B.java", "C.xml", "D.kt"]
    assert nominate(["w.rm", "", "\n"]).files == nominate([]).files == []


@pytest.mark.parametrize("backend", BACKENDS)
def test_only_matching_lines_of_admitted_files_are_given(backend, only, tree):
    only(backend)
    root = tree({"B.kt": "cold", "secret/C.kt": "warm", "secrets.xml": "warm"})
    (root / "A.kt").write_bytes(b"warm ./B.kt\r\ncold\nlast warm")
    pygit2.init_repository(root)
    scope = folder_scope(root, Limits(), ["secret/"])
    assert scope.raw_lines(["warm"]) == ({"A.kt": b"warm ./B.kt\r\nlast warm"}, [])
    assert scope.raw_lines([]) == ({}, [])


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_timeout_is_not_a_complete_search(backend, only, checkout):
    only(backend)
    found = folder_scope(checkout, Limits(search_timeout_s=1e-9)).nominate(["needle"])
    assert (found.complete, found.reasons) == (False, ["timeout"])


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_folder_that_cannot_be_read_is_not_a_complete_search(backend, only, tree):
    root = tree({"A.kt": "x"})
    pygit2.init_repository(root)
    # Too deep to be named, which stops the superuser too, as permissions would not.
    folder = os.open(root, os.O_RDONLY)
    for _ in range(18):
        os.mkdir("d" * 250, dir_fd=folder)
        folder, above = os.open("d" * 250, os.O_RDONLY, dir_fd=folder), folder
        os.close(above)
    os.close(folder)
    only(backend)
    listing = folder_scope(root, Limits()).files()
    assert (listing.backend, listing.files, listing.reasons) == (backend, ["A.kt"], ["unreadable"])
    assert folder_scope(root, Limits(), ["ddd*/"]).files().complete


def test_the_walk_is_bounded(only, checkout, monkeypatch):
    only("walk")
    monkeypatch.setattr(ladder, "MAX_WALK_ENTRIES", 20)
    assert folder_scope(checkout, Limits()).files().reasons == ["file_limit"]


def test_a_broken_ripgrep_gives_way_to_the_next_rung(only, tree, tmp_path):
    only("walk")
    (tmp_path / "bin-walk/rg").write_text("#!/bin/sh\nexit 2\n")
    (tmp_path / "bin-walk/rg").chmod(0o755)
    found = folder_scope(tree({"A.kt": "needle"}), Limits()).nominate(["needle"])
    assert (found.backend, found.files, found.complete) == ("walk", ["A.kt"], True)
