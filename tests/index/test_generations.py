"""Whatever happens to a build, a whole generation serves."""

import os
import subprocess
import sys
import threading
import time

import pygit2
import pytest

from tracepin.app.context import App
from tracepin.domain.errors import Busy, Conflict, Failed, NotFound
from tracepin.index.generations import Generations


def folders(home):
    return sorted(each.name for each in home.glob("indexes/*/*"))


@pytest.fixture
def limited(monkeypatch):
    def make(**limits):
        for name, value in limits.items():
            monkeypatch.setenv(f"TRACEPIN_{name.upper()}", str(value))
        return App().indexes

    return make


def test_only_changed_files_are_redone(app, indexed, find, tree, home):
    codebase_id = indexed()
    root = tree({"src/main/shop/Main.kt": "\nfun launch() {}", "it's.kt": "\nfun quoted() {}"})
    assert app.indexes.state(codebase_id).freshness == "stale"
    built = app.indexes.reindex(codebase_id).active
    assert (built.file_count, built.files_redone) == (5, 2)
    assert (find(codebase_id, "launch"), find(codebase_id, "start")) == (["launch"], [])

    (root / "src/main/shop/Cache.java").unlink()
    built = app.indexes.reindex(codebase_id).active
    assert built.files_redone == 0
    assert find(codebase_id, "quoted") == ["quoted"]
    assert app.indexes.state(codebase_id).freshness == "current"
    assert folders(home) == [built.generation_id]
    assert not any(b"pantri" in f.read_bytes() for f in home.rglob("*") if f.is_file())

    app.indexes.delete(codebase_id)
    anew = app.indexes.reindex(codebase_id).active
    assert (anew.chunk_count, anew.content_fingerprint) == (
        built.chunk_count,
        built.content_fingerprint,
    )


def test_a_generation_records_its_checkout(app, register, tree, shop):
    codebase_id = register()
    assert app.indexes.reindex(codebase_id).active.commit_provenance == "content_only"
    repository, author = pygit2.init_repository(tree(shop)), pygit2.Signature("a", "a@example.com")
    repository.index.add_all()
    repository.index.write()
    commit = repository.create_commit(
        "HEAD", author, author, "x", repository.index.write_tree(), []
    )
    clean = app.indexes.reindex(codebase_id).active
    tree({"New.kt": "fun added() {}"})
    dirty = app.indexes.reindex(codebase_id).active
    assert [(g.indexed_revision, g.indexed_dirty, g.commit_provenance) for g in (clean, dirty)] == [
        (str(commit), False, "clean_git_revision"),
        (str(commit), True, "dirty_git_worktree"),
    ]
    assert clean.content_fingerprint != dirty.content_fingerprint


def test_a_truncated_build_waits_for_its_exact_id(indexed, limited, find, home):
    codebase_id, indexes = indexed(), limited(max_index_files=3)
    first = indexes.reindex(codebase_id).pending
    state = indexes.reindex(codebase_id)
    assert (state.active.truncated, state.pending.truncated) == (False, True)
    assert find(codebase_id, "CacheTest")[0] == "CacheTest"
    for wrong in (first.generation_id, state.active.generation_id, "../x"):
        with pytest.raises(Conflict):
            indexes.accept(codebase_id, wrong)

    assert indexes.reject(codebase_id, state.pending.generation_id).pending is None
    assert folders(home) == [state.active.generation_id]
    waiting = indexes.reindex(codebase_id).pending
    assert indexes.accept(codebase_id, waiting.generation_id).active == waiting
    assert "CacheTest" not in find(codebase_id, "CacheTest")  # tests are the first to be left out


def test_a_truncated_build_serves_when_there_is_nothing_better(register, limited, lookups):
    codebase_id = register()
    assert limited(max_index_files=3).reindex(codebase_id).active.truncated
    assert lookups(codebase_id).find("Cache", 8).notes == ["The index holds only 3 of the files."]


@pytest.mark.parametrize(
    ("limits", "code"),
    [
        ({"index_timeout_s": 1e-9}, "INDEX_TIMEOUT"),
        ({"search_timeout_s": 1e-9}, "INDEX_TIMEOUT"),
        ({"max_index_mib": 1}, "INDEX_CAPACITY_EXCEEDED"),
    ],
)
def test_a_build_past_a_limit_is_undone(app, indexed, limited, tree, home, limits, code):
    codebase_id = indexed()
    before = app.indexes.state(codebase_id).active
    tree({"big.xml": f"<a b='{'word ' * 15}'/>\n" * 16_000})
    with pytest.raises(Failed) as failure:
        limited(**limits).reindex(codebase_id)
    assert failure.value.code == code
    assert app.indexes.state(codebase_id).active == before
    assert folders(home) == [before.generation_id]


def test_a_file_that_goes_during_a_build_stops_it(app, register, tree):
    codebase_id, gone = register(), tree({}) / "src/main/shop/Main.kt"

    def remove(event):
        if event.data["message"].startswith("Reading"):
            gone.unlink()

    with pytest.raises(Failed, match=r"Main\.kt .* could not be read"):
        app.indexes.reindex(codebase_id, emit=remove)
    assert app.indexes.state(codebase_id).state == "none"


# Dies, with no chance to clean up, as it is about to call the named function.
DYING_WRITER = """
import os, sys
from tracepin.app.context import App

def die(frame, event, argument):
    if event == "call" and frame.f_code.co_qualname == sys.argv[2]:
        os._exit(9)

if sys.argv[2] != "Build._listing":
    import tracepin.index.table
indexes = App().indexes
sys.setprofile(die)
indexes.reindex(sys.argv[1])
"""


def test_a_writer_killed_at_any_step_leaves_a_whole_generation(app, indexed, find, tree, home):
    codebase_id = indexed()
    before = app.indexes.state(codebase_id).active
    tree({"New.kt": "fun added() {}"})
    # Before its folder exists; with half of it written; with all of it; just after activating.
    for step in ("Build._listing", "Table.count", "Generations._replace", "Generations._sweep"):
        command = [sys.executable, "-c", DYING_WRITER, codebase_id, step]
        assert subprocess.run(command, env=os.environ).returncode == 9, step
        state = app.indexes.state(codebase_id)
        assert (state.state, state.building) == ("ready", False)
        assert (state.active == before) == (step != "Generations._sweep")
        assert find(codebase_id, "Cache")[0] == "Cache"
    assert len(folders(home)) == 4
    assert folders(home) != [built := app.indexes.reindex(codebase_id).active.generation_id]
    assert folders(home) == [built]


def test_a_second_writer_is_turned_away_while_readers_carry_on(app, indexed, find):
    codebase_id, seen = indexed(), []

    def meanwhile(event):
        with pytest.raises(Busy):
            App().indexes.reindex(codebase_id)
        seen.append((app.indexes.state(codebase_id).building, find(codebase_id, "Cache")[0]))

    assert app.indexes.reindex(codebase_id, emit=meanwhile).state == "ready"
    assert set(seen) == {(True, "Cache")}


def test_a_search_survives_its_generation_being_swept(app, indexed):
    codebase_id, built = indexed(), []

    def reindex_once(path):
        built or built.append(app.indexes.reindex(codebase_id))
        return True

    assert app.indexes.search(codebase_id, "pantry warm", reindex_once).hits
    assert built


def test_deleting_a_codebase_removes_every_generation(app, indexed, limited, home):
    codebase_id = indexed()
    limited(max_index_files=1).reindex(codebase_id)
    assert len(folders(home)) == 2
    app.delete_codebase(codebase_id)
    assert list(home.glob("indexes/*")) == []
    assert Generations(app.store, codebase_id).all() == {}
    with pytest.raises(NotFound):
        app.indexes.reindex(codebase_id)


def test_deleting_a_codebase_stops_its_writer(app, register, home):
    codebase_id = register()
    deletion = threading.Thread(target=App().delete_codebase, args=[codebase_id])

    def delete(event):
        if event.data["message"].startswith("Reading"):
            deletion.start()
            while not app.codebases.get(codebase_id).deleting:
                time.sleep(0.01)

    with pytest.raises(Conflict, match="being deleted"):
        app.indexes.reindex(codebase_id, emit=delete)
    deletion.join()
    assert list(home.glob("indexes/*")) == []


def test_the_index_is_there_while_the_folder_is_away(app, indexed, tree):
    codebase_id, root = indexed(), tree({})
    root.rename(root.with_name("moved"))
    state = app.indexes.state(codebase_id)
    assert (state.state, state.freshness) == ("ready", "unknown")
    with pytest.raises(Conflict, match="moved"):
        app.indexes.reindex(codebase_id)


def test_the_commands(cli, indexed, limited):
    codebase_id = indexed()
    limited(max_index_files=3)
    done = cli("codebase", "reindex", codebase_id)
    assert "Listing files" in done.err
    reject = next(line for line in done.out.splitlines() if " reject " in line).split()[1:]
    assert cli(*reject, "--format", "json").json["pending"] is None
    assert cli(*reject).status == 2
    assert "ready, current" in cli("codebase", "index", codebase_id).out
