"""A report of an older build is linked to the revision that its frames fit."""

from pathlib import Path

import pygit2
import pytest

from tracepin.app.batches import BatchRequest, run_batch
from tracepin.app.request import SourceRequest
from tracepin.app.verification import verify
from tracepin.codebases import history
from tracepin.codebases.git import moved_line
from tracepin.domain.errors import BadInput
from tracepin.domain.source import LineRange

SYNC = "src/com/example/shop/Sync.java"
OLD = """package com.example.shop;

class Sync {
  void run() throws Exception {
    String password = "hunter2hunter2"; // as it once was
    Thread.sleep(9000);
  }

  void stop() {}
}
"""
NEW = OLD.replace("  void run", "  void start() {\n    stop();\n  }\n\n  // Blocks.\n  void run")
NEW = NEW.replace('    String password = "hunter2hunter2"; // as it once was\n', "")
NEWEST = NEW.replace("class Sync", "/**\n * Keeps the cart\n * in step.\n */\n\n\n\nclass Sync")


def dump(line, caller="handleCallback", time=""):
    return f"""----- pid 4100 at 2026-01-01 {time} -----
Cmd line: com.example.shop

"main" prio=5 tid=1 Sleeping
  at java.lang.Thread.sleep(Native method)
  at com.example.shop.Sync.run(Sync.java:{line})
  at android.os.Handler.{caller}(Handler.java:959)
  at android.os.Looper.loop(Looper.java:337)
"""


def commit(root, files, tag=None):
    repository = pygit2.init_repository(root)
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text) if text else (root / path).unlink()
    repository.index.add_all()
    repository.index.write()
    parents = [] if repository.head_is_unborn else [repository.head.target]
    at = 1_700_000_000 + sum(1 for parent in parents for _ in repository.walk(parent))
    author = pygit2.Signature("Test", "test@example.com", at)
    made = repository.create_commit(
        "HEAD", author, author, "", repository.index.write_tree(), parents
    )
    if tag:
        repository.create_tag(tag, made, pygit2.enums.ObjectType.COMMIT, author, "")
    return str(made)


@pytest.fixture
def shop(tmp_path):
    """Its folder and the ids of its commits. `Thread.sleep` is on line 6, then 10, then 17."""
    root = tmp_path / "shop"
    ids = [
        commit(root, {SYNC: OLD, "Gone.kt": "gone", "vault/Key.kt": "key"}, "v1.2.0"),
        commit(root, {SYNC: NEW, "Gone.kt": None}),
        commit(root, {SYNC: NEWEST, "tracepin.toml": 'exclude = ["vault/"]'}, "v2.0"),
    ]
    return root, ids


def cause_of(analysis):
    binding = analysis.binding_of(analysis.claims[0])
    return binding, analysis.references(binding.cause_reference_ids)[0]


@pytest.mark.parametrize(("line", "at"), [(6, 0), (10, 1)])
def test_a_tag_or_a_commit_that_fits_is_found_and_stays_a_guess(app, analyse, shop, tree, line, at):
    root, ids = shop
    report = tree({"anr.txt": dump(line)}, "reports") / "anr.txt"
    analysis = analyse(report, root)
    binding, ref = cause_of(analysis)
    assert (ref.revision, ref.line_range.start) == (ids[at], line)
    assert ref.today.model_dump(by_alias=False) == {
        "since": ["v1.2.0", ids[1][:10]][at],
        "line": 17,
        "has_changed": False,
    }
    assert binding.mechanism_status == "compatible" and "--revision" in binding.reason
    assert "Thread.sleep" in ref.snippet and "hunter2" not in analysis.model_dump_json()
    assert not pygit2.Repository(root).status()
    assert verify(app, analysis, report, SourceRequest(folders=[root])).problems == []
    references = analysis.source_references
    references[references.index(ref)] = ref.model_copy(update={"content_hash": "0" * 64})
    assert verify(app, analysis, report, SourceRequest(folders=[root])).problems


def test_a_named_revision_can_prove_the_line(app, analyse, shop, tree):
    root, ids = shop
    (root / SYNC).write_text(NEWEST.replace("Thread.sleep(9000)", "wait(1)"))
    report = tree({"anr.txt": dump(6)}, "reports") / "anr.txt"
    analysis = analyse(report, SourceRequest(folders=[root], revision="v1.2.0"))
    binding, ref = cause_of(analysis)
    assert (binding.mechanism_status, ref.revision) == ("corroborated", ids[0])
    assert ref.today.has_changed and "changed since v1.2.0" in binding.reason
    assert verify(app, analysis, report, SourceRequest(folders=[root])).problems == []
    for folder, revision in ((root, "v9"), (tree({"A.kt": ""}), "HEAD")):
        with pytest.raises(BadInput, match="revision"):
            analyse(report, SourceRequest(folders=[folder], revision=revision))


def test_a_search_that_was_cut_says_so(analyse, shop, tree, monkeypatch):
    monkeypatch.setattr(history, "MAX_VERSIONS", 1)
    analysis = analyse(tree({"anr.txt": dump(6)}, "reports") / "anr.txt", shop[0])
    assert "search stopped after 1 version" in analysis.source_claim_bindings[0].reason
    assert not any(ref.revision for ref in analysis.source_references)


def test_old_text_is_only_of_todays_selection_and_never_sent(access, shop):
    root, _ = shop
    run = access(folders=[root], mode="provider_send", send_to_provider=True, revision="v1.2.0")
    [past] = run.named.values()
    assert past.files().files == past.nominate(["once was", "gone", "key"]).files == [SYNC]
    for path in ("Gone.kt", "vault/Key.kt"):
        with pytest.raises(BadInput):
            past.load(path)
    ref = run.issue(past.load(SYNC).location(LineRange.at(6)))
    assert ref.snippet is None and run.sendable_text(ref) is None
    today = run.in_work_tree(ref)
    assert (today.revision, today.line_range.start) == (None, 17)
    assert "Thread.sleep" in run.sendable_text(today)


@pytest.mark.parametrize(
    ("version", "first"), [("1.2 (build 77)", 0), ("1.3.1", 0), ("2.0.0", 2), (None, 2)]
)
def test_a_version_in_the_report_guides_the_search(access, shop, version, first):
    run = access(folders=[shop[0]])
    found = [past.revision for past in run.history(run.scope().codebase_id).search([SYNC], version)]
    assert found[0] == shop[1][first] and sorted(found) == sorted(shop[1])


def test_the_version_that_bears_a_clue_out_is_tried_first(access, shop):
    run = access(folders=[shop[0]])
    clue = history.Clue(SYNC.rpartition("/")[2], 6, "sleep")
    first, *others = run.history(run.scope().codebase_id).search([SYNC], None, [clue])
    assert (first.revision, len(others)) == (shop[1][0], 2)


@pytest.mark.parametrize(
    ("now", "expected"),
    [("x a b c", (3, False)), ("c a x y b", (5, False)), ("a x c", (2, True)), ("", (1, True))],
)
def test_a_line_is_followed_to_today(now, expected):
    assert moved_line(["a", "  b", "c"], now.split(" "), 2) == expected


def test_a_pile_of_reports_is_ranked_by_todays_line(app, shop, tree):
    root, _ = shop
    commit(root, {"src/Cart.java": OLD.replace("Sync", "Cart")})
    reports = {
        "a-cart.txt": dump(6).replace("Sync", "Cart"),
        "old.txt": dump(6),
        "old-again.txt": dump(6),  # it has no time, so it may well be another ANR
        "new.txt": dump(17, "dispatchMessage", "10:00:00"),
        "new-saved-twice.txt": dump(17, "dispatchMessage", "10:00:00"),
    }
    source = SourceRequest(folders=[root])
    batch = run_batch(app, BatchRequest(traces=[tree(reports, "pile")], source=source, workers=0))
    assert [(cause.place, cause.trace_count) for cause in batch.causes] == [
        (f"{SYNC}:17", 3),
        ("src/Cart.java:6", 1),
    ]
    assert [Path(each.trace).name for each in batch.left_out] == ["new.txt"]
