import pygit2
import pytest

from tracepin.codebases.git import last_change
from tracepin.codebases.records import Registration
from tracepin.codebases.scope import folder_scope
from tracepin.domain.errors import BadInput
from tracepin.domain.limits import Limits


@pytest.fixture
def commit(tree):
    repository = pygit2.init_repository(tree({}))

    def run(message, files):
        tree(files)
        repository.index.add_all()
        repository.index.write()
        author = pygit2.Signature("Test", "test@example.com")
        parents = [] if repository.head_is_unborn else [repository.head.target]
        written = repository.index.write_tree()
        return str(repository.create_commit("HEAD", author, author, message, written, parents))

    return run


def test_provenance_comes_from_the_checkout_and_not_from_the_caller(app, commit, tree):
    head = commit("Start", {"shop/A.kt": "a\n", "other/B.kt": "b\n"})
    shop = tree({"other/B.kt": "changed\n"}) / "shop"
    clean = app.codebases.register(shop, Registration(commit="v9"))
    assert (clean.commit, clean.provenance.revision, clean.provenance.dirty) == ("v9", head, False)
    app.delete_codebase(clean.codebase_id)
    (shop / "New.kt").write_text("")
    with_new_file = app.codebases.register(shop)
    assert with_new_file.provenance.dirty
    app.delete_codebase(with_new_file.codebase_id)
    (shop / "New.kt").unlink()
    (shop / "A.kt").write_text("changed\n")
    assert app.codebases.register(shop).provenance.dirty


def test_without_history_the_content_is_fingerprinted(app, commit, tree):
    def provenance(folder, text):
        return app.codebases.register(tree({"A.kt": text}, folder)).provenance

    one, same, other, unborn = map(provenance, ["x", "y", "z", "app"], "aaba")
    assert one.content_fingerprint == same.content_fingerprint != other.content_fingerprint
    assert (one.revision, unborn.git_unavailable_reason) == (None, "no_commits")
    commit("Start", {})
    assert provenance("app/untracked", "a").git_unavailable_reason == "not_tracked"


def test_the_last_change_of_a_line_follows_a_dirty_work_tree(commit, tree):
    first = commit("Start", {"shop/A.kt": "one\ntwo\nthree\nfour\n"})
    second = commit("Sleep\n\nWhy.", {"shop/A.kt": "one\ntwo\nsleep\nfour\n"})
    root = tree({"shop/A.kt": "new\r\nnewer\r\none\r\nsleep\r\nfour", "shop/B.kt": "b"})
    scope = folder_scope(root / "shop", Limits())
    changes = [last_change(scope, "A.kt", line, since=first) for line in range(1, 6)]
    assert [(each.commit and each.commit.id, each.changed_since) for each in changes] == [
        (None, True),
        (None, True),
        (first, False),
        (second, True),
        (first, False),
    ]
    assert (changes[0].state, changes[3].commit.subject) == ("uncommitted", "Sleep")
    assert last_change(scope, "A.kt", 4, since="HEAD").changed_since is False
    assert last_change(scope, "A.kt", 4).changed_since is None
    assert last_change(scope, "B.kt", 1).state == "uncommitted"
    for revision in ("nowhere", ":/Sleep", "HEAD^{/Sleep}"):
        with pytest.raises(BadInput, match="no revision"):
            last_change(scope, "A.kt", 1, since=revision)


def test_no_commit_is_blamed_for_history_that_is_missing(commit, tree):
    commit("Start", {"A.kt": "one\n"})
    root = tree({".git/shallow": commit("Unrelated", {"B.kt": ""}) + "\n"})
    assert last_change(folder_scope(root, Limits()), "A.kt", 1).reason == "shallow_clone"
    plain = folder_scope(tree({"A.kt": "one\n"}, "plain"), Limits())
    assert last_change(plain, "A.kt", 1).reason == "not_a_checkout"
