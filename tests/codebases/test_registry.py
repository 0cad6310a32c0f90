import shutil

import pytest

from tracepin.codebases.audit import Recipient
from tracepin.codebases.birth import born_ns
from tracepin.codebases.records import Registration
from tracepin.domain.errors import BadInput
from tracepin.domain.languages import LANGUAGES

FILES = {
    "app/A.kt": "fun confidential() {}\n",
    "lib/B.kt": "fun b() {}\n",
    "app/C.rs": "fn c() {}\n",
}


def sendable(app, codebase_id):
    scope = app.codebases.scope(codebase_id)
    return [path for path in scope.files().files if scope.consent().may_send(path)]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"kind": "aosp"}, "needs --license-tag"),
        ({"kind": "kernel_source", "vendor": "v"}, "needs --path-filter"),
        ({"kind": "oem_sdk"}, "needs --vendor and --license-tag"),
        ({"kind": "other"}, "must be one of"),
        ({"path_filters": ["../x"]}, "lead down from"),
        ({"path_filters": ["APP"]}, "There is no APP"),
        ({"path_filters": [".git"]}, "never read"),
        ({"exclude_globs": ["*"]}, "3 excluded"),
    ],
)
def test_a_registration_that_lacks_something_stores_nothing(app, register, asked, message):
    with pytest.raises(BadInput, match=message):
        register(FILES, **asked)
    assert app.codebases.all() == []


def test_an_exclusion_given_as_an_absolute_path_is_refused(register, tmp_path):
    with pytest.raises(BadInput, match="absolute path"):
        register(FILES, exclude_globs=[f"{tmp_path}/app/lib/"])


def test_widening_the_selection_never_widens_the_grant(app, register):
    codebase_id, _ = register(FILES, path_filters=["app"], send_to_provider=True)
    assert app.codebases.select(codebase_id, ["app/A.kt"]).provider_grant_scope_current
    wider = app.codebases.select(codebase_id, [])
    assert (wider.selection_revision, wider.grant_revision) == (3, 1)
    assert not wider.provider_grant_scope_current
    assert sendable(app, codebase_id) == ["app/A.kt", "app/C.rs"]
    renewed = app.codebases.grant(codebase_id)
    assert (renewed.provider_grant_scope_current, renewed.grant_revision) == (True, 2)
    assert sendable(app, codebase_id) == sorted(FILES)


def test_pointing_into_build_output_is_a_widening(app, register):
    codebase_id, _ = register(FILES | {"build/Made.kt": ""}, send_to_provider=True)
    assert not app.codebases.select(codebase_id, ["build"]).provider_grant_scope_current
    assert sendable(app, codebase_id) == []


def test_an_edit_to_the_project_file_never_widens_the_grant(app, register):
    codebase_id, root = register(
        FILES | {"tracepin.toml": 'exclude = ["app"]'}, send_to_provider=True
    )
    (root / "tracepin.toml").unlink()
    assert sendable(app, codebase_id) == ["lib/B.kt"]
    assert not app.codebases.get(codebase_id).provider_grant_scope_current


def test_a_language_that_a_release_adds_is_not_granted(app, register, monkeypatch):
    with monkeypatch.context() as older_release:
        older_release.delitem(LANGUAGES, "objc")
        files = FILES | {"app/D.m": "", "lib/E.m": ""}
        codebase_id, _ = register(files, path_filters=["app"], send_to_provider=True)
    now = app.codebases.get(codebase_id)
    assert (now.provider_grant_scope_current, now.ungranted_languages) == (False, ["objc"])
    assert "app/D.m" not in sendable(app, codebase_id)
    app.codebases.select(codebase_id, [])
    app.codebases.grant_new_languages(codebase_id)
    assert sendable(app, codebase_id) == ["app/A.kt", "app/C.rs", "app/D.m"]


def test_new_languages_cannot_stand_in_for_a_grant(app, register):
    with pytest.raises(BadInput, match="no grant"):
        app.codebases.grant_new_languages(register(FILES)[0])


@pytest.mark.parametrize("in_its_place", ["nothing", "a folder", "a link"])
def test_a_root_that_is_gone_is_unavailable_until_restored(
    app, register, access, tree, in_its_place
):
    codebase_id, root = register(FILES, send_to_provider=True)
    run = access(codebase_id)
    moved = root.rename(root.with_name("moved"))
    if in_its_place == "a folder":
        tree(FILES)
    elif in_its_place == "a link":
        root.symlink_to(tree(FILES, "other"))
    for attempt in (lambda: run.search("b"), lambda: access(codebase_id)):
        with pytest.raises(BadInput) as refused:
            attempt()
        assert refused.value.code == "ANALYSIS_CONTEXT_CODEBASE_ROOT_UNAVAILABLE"
    assert not app.codebases.revoke(codebase_id).root_available
    if in_its_place != "nothing":
        root.rename(root.with_name("aside"))
    moved.rename(root)
    assert run.search("confidential").hits


def test_a_folder_made_again_with_the_same_inode_has_no_grant(app, register):
    codebase_id, root = register(FILES, send_to_provider=True)
    (root / "New.kt").write_text("class New")
    assert app.codebases.get(codebase_id).root_available
    shutil.rmtree(root)
    root.mkdir()
    with app.store.write() as db:  # Whether the inode is used again is up to the file system.
        db.execute("UPDATE codebases SET root_inode = ?", (str(root.stat().st_ino),))
    assert app.codebases.get(codebase_id).root_available == (born_ns(root) is None)


def test_an_interrupted_delete_has_revoked_and_can_be_retried(app, register, access):
    codebase_id, root = register(FILES, send_to_provider=True)
    run = access(codebase_id, mode="provider_send")
    ref = run.get(run.read("app/A.kt").reference_id)

    def interrupted(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        app.codebases.delete(codebase_id, [interrupted])
    assert run.sendable_text(ref) is None
    with pytest.raises(BadInput, match="being deleted"):
        app.codebases.grant(codebase_id)
    cleaned = []
    app.codebases.delete(codebase_id, [cleaned.append])
    assert (cleaned, app.codebases.all(), app.codebases.audit().total) == ([codebase_id], [], 0)
    assert run.problem_with(ref.id) and (root / "app/A.kt").exists()


def test_the_audit_has_ranges_and_providers_but_no_text_query_or_root(app, register, access):
    codebase_id, root = register(FILES)
    access(codebase_id, mode="metadata_only").search("confidential")
    app.codebases.grant(codebase_id)
    app.codebases.grant(codebase_id)  # changes nothing
    run = access(codebase_id, mode="provider_send")
    run.search("confidential()")
    run.record_sending(run.references, Recipient("openai", "host"))
    app.codebases.revoke(codebase_id)
    audit = app.codebases.audit(codebase_id)
    actions = ["registered", "located", "granted", "read", "sending", "revoked"]
    assert [event.action for event in audit.events] == actions
    sent = audit.events[4]
    assert (sent.run_id, sent.file_path, sent.provider) == ("an_1", "app/A.kt", "openai")
    assert "confidential" not in audit.model_dump_json()
    assert (
        str(root) not in audit.model_dump_json() + app.codebases.get(codebase_id).model_dump_json()
    )
    latest = app.codebases.audit(run_id="an_1", limit=1)
    assert (latest.total, latest.events) == (3, [sent])


def test_a_folder_used_for_one_run_is_audited_until_deleted(app, access, tree):
    folder_id = access(folders=[tree(FILES)]).read("lib/B.kt").codebase_id
    assert [event.action for event in app.codebases.audit(folder_id).events] == ["read"]
    app.codebases.delete(folder_id)
    with pytest.raises(BadInput, match="There is no codebase"):
        app.codebases.audit(folder_id)


def test_a_preview_says_what_is_left_out_and_stores_nothing(app, tree, home):
    others = ["release.jks", "node_modules/x/y.js", "README.md", "tmp/T.kt", ".git/x"]
    root = tree(FILES | dict.fromkeys(others, "") | {".gitignore": "tmp/"})
    (root / "L.kt").symlink_to("lib/B.kt")
    preview = app.codebases.preview(root, Registration(exclude_globs=["lib/"]))
    assert preview.files_by_language == {"kotlin": 1, "rust": 1}
    assert {each.reason: each.examples for each in preview.left_out} == {
        "sensitive": ["release.jks", ".git/"],
        "excluded": ["lib/B.kt"],
        "noise": ["node_modules/"],
        "ignored": ["tmp/"],
        "not_source": [".gitignore", "README.md"],
        "symlink": ["L.kt"],
    }
    assert not home.exists()


def aosp(tree, manifest):
    files = {".repo/manifest.xml": '<manifest><include name="default.xml"/></manifest>'}
    files[".repo/manifests/default.xml"] = manifest
    files[".repo/manifests/more.xml"] = '<manifest><project name="art" groups="pdk"/></manifest>'
    return tree(files | {"frameworks/base/A.java": "", "art/b.cc": "", "old/c.c": ""})


def test_an_aosp_manifest_suggests_projects_and_groups(app, tree):
    root = aosp(
        tree,
        """<manifest>
          <project path="frameworks/base" name="platform/base" groups="pdk, ui"/>
          <project path="not/synced" name="absent"/> <project path="../.." name="escape"/>
          <project name="old"/> <remove-project name="old"/>
          <include name="more.xml" groups="runtime"/>
        </manifest>""",
    )
    scopes = app.codebases.preview(root, Registration(kind="aosp")).suggested_scopes
    assert [(each.kind, each.name, each.path_filters) for each in scopes] == [
        ("project", "art", ["art"]),
        ("project", "platform/base", ["frameworks/base"]),
        ("group", "pdk", ["art", "frameworks/base"]),
        ("group", "runtime", ["art"]),
        ("group", "ui", ["frameworks/base"]),
    ]


@pytest.mark.parametrize(
    ("manifest", "reason"),
    [
        ("<manifest>", "malformed"),
        ('<!DOCTYPE m [<!ENTITY a "b">]><manifest>&a;</manifest>', "malformed"),
        ('<manifest><include name="default.xml"/></manifest>', "include_cycle"),
        ('<manifest><include name="../../art/b.cc"/></manifest>', "outside_repo_folder"),
        ('<manifest><include name="absent.xml"/></manifest>', "missing"),
        ("<manifest>" + '<include name="more.xml"/>' * 99 + "</manifest>", "too_many_includes"),
        (" " * (3 << 20), "too_large"),
    ],
    ids=lambda value: value[:20],
)
def test_the_preview_stands_when_the_manifest_does_not(app, tree, manifest, reason):
    preview = app.codebases.preview(aosp(tree, manifest))
    assert (preview.manifest_unavailable_reason, preview.file_count) == (reason, 3)


def test_a_moved_folder_is_named_and_can_be_pointed_at_without_its_grant(app, register, access):
    codebase_id, root = register(FILES, name="Shop", exclude_globs=["lib/"], send_to_provider=True)
    root = root.rename(root.with_name("moved"))
    with pytest.raises(BadInput, match=f"'Shop' was moved.*codebase move {codebase_id}"):
        access(codebase_id)
    moved = app.codebases.move(codebase_id, root)
    assert (moved.name, moved.root_available, moved.grant) == ("Shop", True, None)
    assert moved.selection.exclude_globs == ("lib/",)
    assert access(codebase_id).read("app/A.kt").text
    actions = [event.action for event in app.codebases.audit(codebase_id).events]
    assert actions[:4] == ["registered", "granted", "revoked", "moved"]


def test_one_place_is_registered_and_selected_only_once(app, register, access):
    codebase_id, root = register(FILES, path_filters=["app"])
    again = app.codebases.register(root / "app/..", Registration(path_filters=["app"]))
    assert again.codebase_id == codebase_id
    granted, _ = register({}, path_filters=["app"], send_to_provider=True)
    assert granted != codebase_id
    with pytest.raises(BadInput, match=f"registered already.*{codebase_id}"):
        app.codebases.register(root, Registration(only_once=True))
    other, _ = register({}, path_filters=["lib"])
    assert len(access(codebase_id, other).scopes) == 2
    for asked in ({"folders": [root, root / "app"]}, {"folders": [root], "ids": [codebase_id]}):
        with pytest.raises(BadInput, match="twice"):
            access(*asked.get("ids", []), folders=asked["folders"])
