"""What a `tracepin.toml` excludes, or a `.gitignore` hides, never reaches a model."""

import itertools

import pygit2
import pytest

from tracepin.codebases.paths import Exclusions, seen_from_below
from tracepin.codebases.records import Registration
from tracepin.domain.errors import BadInput

CODE = dict.fromkeys(["app/src/A.kt", "app/src/vault/Key.kt", "app/src/机密/B.kt"], "fun f() {}\n")
SEND = {"mode": "provider_send", "send_to_provider": True}


def readable(run, paths):
    def text_of(path):
        try:
            return run.read(path).text
        except BadInput:
            return None

    return [path for path in paths if text_of(path)]


@pytest.mark.parametrize("entered", ["", "app", "app/src"])
@pytest.mark.parametrize(
    ("folder", "glob"),
    [("", "app/src/vault/"), ("", "**/src/*/Key.kt"), ("app/", "vault"), ("app/src/", "/vault/")],
)
def test_an_exclusion_holds_wherever_the_source_is_entered(access, tree, entered, folder, glob):
    top = tree(CODE | {f"{folder}tracepin.toml": f'exclude = ["{glob}"]'}, "top")
    run = access(folders=[top / entered], **SEND)
    paths = [path.removeprefix(entered).lstrip("/") for path in CODE]
    assert run.scope().files().files == readable(run, paths) == [paths[0], paths[2]]
    assert not run.warnings


def test_a_pattern_from_above_means_below_what_it_meant_there():
    globs = [*map("/".join, itertools.product(["a", "*", "**"], repeat=2)), "a", "a/**/b", "**/a/b"]
    paths = ["/".join(each) for n in (1, 2) for each in itertools.product("ab", repeat=n)]
    for glob, start, end, way in itertools.product(globs, ["", "/"], ["", "/"], paths):
        there = Exclusions((start + glob + end,))
        here = Exclusions(tuple(seen_from_below(start + glob + end, way.split("/"))))
        for path in paths:
            assert here.match(path) or not there.match(f"{way}/{path}"), (there, way, path)
    assert seen_from_below("lib/vault/", ["app"]) == []


@pytest.mark.parametrize("folder", ["", "app/", "app/src/"])
@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ('exclude = ["机密/"]'.encode("gbk"), "not in UTF-8"),
        ('exclude = ["vault/"]'.encode("utf-16"), "not in UTF-8"),
        ('exclude = ["{top}/app/src/vault/"]', "absolute path"),
        ('exclude = ["/Users/kim/shop/app/src/vault/"]', "absolute path"),
        ("exclude = ['C:\\shop\\app\\src\\vault']", "absolute path"),
        ('exclude = ["~/shop/app/src/vault"]', "absolute path"),
        ('exclude = ["vault/, 机密/"]', "several in one"),
        ('excludes = ["vault/"]', "may set only"),
        ('[thresholds.startup]\nexclude = ["vault/"]', "may set only"),
    ],
)
def test_one_that_is_not_understood_stops_the_run(access, tree, tmp_path, folder, toml, cause):
    toml = toml.format(top=tmp_path / "top") if isinstance(toml, str) else toml
    top = tree(CODE | {f"{folder}tracepin.toml": toml}, "top")
    with pytest.raises(BadInput, match=cause) as refused:
        access(folders=[top / "app"], **SEND)
    name = {"": "../", "app/": "", "app/src/": "src/"}[folder] + "tracepin.toml"
    assert refused.value.message.startswith(name) and str(top) not in refused.value.message


def test_one_that_matches_nothing_is_named(app, analyse, scene, tree):
    toml = 'exclude = ["valut/", "vault/", "/build/", "/later/x"]'
    root = tree(CODE | {"tracepin.toml": toml, ".gitignore": "build", "build/Made.kt": ""})
    preview = app.codebases.preview(root / "app", Registration(exclude_globs=["*.jav"]))
    assert [each.split("`")[1] for each in preview.warnings] == ["*.jav", "valut/", "/later/x"]
    with scene.app().launch() as main:
        main.run(100)
    assert "`valut/` of tracepin.toml matches nothing" in analyse(scene, root).checks[0].message


@pytest.mark.parametrize("folder", ["", "app/src/"])
def test_taking_one_away_does_not_widen_a_grant(app, register, access, tree, folder):
    top = tree(CODE | {f"{folder}tracepin.toml": 'exclude = ["vault/"]'}, "top")
    codebase_id, _ = register({}, "top/app", send_to_provider=True)
    assert app.codebases.get(codebase_id).provider_grant_scope_current
    (top / folder / "tracepin.toml").unlink()
    run = access(codebase_id, mode="provider_send")
    assert readable(run, ["src/A.kt", "src/vault/Key.kt"]) == ["src/A.kt"]
    assert not app.codebases.get(codebase_id).provider_grant_scope_current


@pytest.mark.parametrize("backend", ["ripgrep", "git", "walk"])
def test_what_the_preview_does_not_list_cannot_be_read_by_name(access, tree, only, backend):
    paths = ["A.kt", "Local.kt", "gen/Back.kt", "gen/Made.kt", "inner/Local.kt", "src/Mine.kt"]
    ignores = {".gitignore": "Local.kt\n", "app/.gitignore": "gen/\n!gen/Back.kt\n"}
    ignores["app/src/.gitignore"] = "Mine.kt\n"
    top = tree({f"app/{path}": "fun f() {}\n" for path in paths} | ignores, "top")
    pygit2.init_repository(top)
    pygit2.init_repository(top / "app/inner")
    only(backend)
    run = access(folders=[top / "app"], **SEND)
    assert run.scope().files().files == readable(run, paths) == ["A.kt", "inner/Local.kt"]
    # A folder that the user names is meant, though git hides it.
    assert access(folders=[top / "app/gen"]).scope().files().files == ["Back.kt", "Made.kt"]


def test_a_file_that_is_ignored_later_is_no_longer_sent(register, access):
    codebase_id, root = register(CODE, send_to_provider=True)
    run = access(codebase_id, mode="provider_send")
    ref = run.get(run.read("app/src/A.kt").reference_id)
    assert run.sendable_text(ref)
    (root / ".gitignore").write_text("A.kt")
    assert run.sendable_text(ref) is None and run.get(ref.id).snippet is None


def test_mappings_are_used_though_git_ignores_them(access, tree):
    found = "app/build/outputs/mapping/release/mapping.txt"
    root = tree(CODE | {".gitignore": "build/\nr8/", found: "", "r8/named.txt": ""})
    assert access(folders=[root]).scope().mapping_files() == [found]
    (root / "tracepin.toml").write_text('mapping = "r8/named.txt"')
    assert access(folders=[root]).scope().mapping_files() == ["r8/named.txt"]
