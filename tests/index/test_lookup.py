"""What a lookup finds, and what it must not."""

import zlib

import pytest

from tracepin.codebases.scope import folder_scope
from tracepin.domain.errors import Failed
from tracepin.index.code import CODE
from tracepin.index.indexes import Indexes

CACHE = "src/main/shop/Cache.java"


def chunks_of(app, tree, path, content):
    source = folder_scope(tree({path: content}), app.settings).load(path)
    return [(each.symbol, each.start_line, each.end_line) for each in CODE.cut([source])]


def test_chunks_follow_declarations_and_take_the_comment_above(app, tree, shop):
    expected = [(None, 1, 4), ("Cache", 5, 7), ("Cache.warm", 8, 15), ("Cache.readEntries", 17, 17)]
    assert chunks_of(app, tree, CACHE, shop[CACHE]) == expected
    as_on_windows = "\ufeff" + shop[CACHE].replace("\n", "\r\n").rstrip()
    assert chunks_of(app, tree, CACHE, as_on_windows) == expected


def test_a_long_function_and_a_file_without_a_grammar_are_cut_by_lines(app, tree):
    assert chunks_of(app, tree, "A.kt", "fun f() {\n" + "  g()\n" * 98 + "}") == [
        (None, 1, 1),
        ("f", 1, 80),
        ("f", 81, 100),
    ]
    assert chunks_of(app, tree, "a.xml", "<a/>\n" * 90) == [(None, 1, 80), (None, 81, 90)]


def test_names_come_first_then_words(indexed, find):
    codebase_id = indexed()
    for query, first in {
        "Cache": "Cache",
        "shop.Cache#warm()": "Cache.warm",
        "warm": "Store.warm",  # before what overrides it
        "readEntries": "Cache.readEntries",  # before a test of that name
        "MAX_ENTRIES": "Cache",
        "who calls Cache.readEntries?": "Cache.readEntries",
        "read entry": "Cache.readEntries",
        "what fills the pantry": "Cache.warm",
    }.items():
        assert find(codebase_id, query)[0] == first, query
    for absent in ("Basket", "", "' OR 1=1 --", '"(', "\0\ud800", "缓存"):
        assert find(codebase_id, absent) == [], absent


def test_a_secret_is_not_stored(indexed, find, home):
    codebase_id = indexed({"Keys.kt": 'val password = "hunter2zebra"\nval note = "walrus"\n'})
    assert find(codebase_id, "walrus")
    assert not find(codebase_id, "hunter2zebra")
    stored = b"".join(each.read_bytes() for each in home.rglob("*") if each.is_file())
    assert b"walrus" in stored
    assert b"hunter2" not in stored


def test_bodies_are_searched_only_where_their_text_may_be_read(app, indexed, find):
    codebase_id = indexed(send_to_provider=True, exclude_globs=["Cache.java"])
    app.codebases.select(codebase_id, exclude_globs=[])
    app.indexes.reindex(codebase_id)
    for mode in ("metadata_only", "provider_send"):
        assert find(codebase_id, "pantry", mode=mode) == []
        assert find(codebase_id, "read entry", mode=mode)[0] == "Cache.readEntries"
    app.codebases.grant(codebase_id)
    assert find(codebase_id, "pantry", mode="provider_send") == ["Cache.warm"]
    assert find(codebase_id, "pantry", mode="metadata_only") == []


def test_hits_are_checked_against_the_selection_and_the_file(app, indexed, lookups, find, tree):
    codebase_id = indexed()
    run = lookups(codebase_id)
    assert run.find("start", 8).freshness == "current"
    tree({"src/main/shop/Main.kt": "\n\nfun start() {}"})
    found = run.find("start", 8)
    [(place, _)] = found.places
    assert (place.line_range.end, found.freshness) == (3, "stale")  # as the file is now
    app.codebases.select(codebase_id, exclude_globs=["Cache.java"])
    assert find(codebase_id, "readEntries") == ["CacheTest.readEntries"]


def test_a_missing_or_broken_index_says_why_and_is_rebuilt(app, register, lookups, find, home):
    codebase_id = register()
    assert lookups(codebase_id).find("Cache", 8).unsupported_reason == "index_missing"
    app.indexes.reindex(codebase_id)
    next(home.rglob("data/*.lance")).write_bytes(b"cut short")
    found = lookups(codebase_id).find("Cache", 8)
    assert found.unsupported_reason == "index_broken"
    assert "reindex" in found.notes[0]
    assert app.indexes.state(codebase_id).state == "broken"
    assert app.indexes.reindex(codebase_id).active.files_redone == 4
    assert find(codebase_id, "Cache")[0] == "Cache"


def test_damage_that_keeps_the_sizes_is_also_survived(app, indexed, lookups, find, home):
    codebase_id = indexed()
    for file in home.rglob("data/*.lance"):
        file.write_bytes(bytes(file.stat().st_size))
    found = lookups(codebase_id).find("Cache", 8)
    assert found.unsupported_reason == "index_broken"
    assert str(home) not in found.notes[0]
    app.indexes.reindex(codebase_id)
    assert find(codebase_id, "Cache")[0] == "Cache"


def by_words(salt=0):
    """A bag of words that knows one synonym."""

    def vector(text):
        words = text.lower().replace("larder", "pantry").split()
        slots = [(zlib.crc32(word.encode()) + salt) % 256 for word in words if len(word) > 3]
        return [slots.count(slot) + 1e-6 for slot in range(256)]

    return lambda texts: [vector(text) for text in texts]


@pytest.fixture
def with_embedder(app):
    def make(embedder, fetches=None):
        def load(*, may_fetch):
            if fetches is not None:
                fetches.append(may_fetch)
            return embedder

        return Indexes(app.store, app.codebases, CODE, load)

    return make


def test_vectors_are_fetched_only_on_request_and_then_kept(register, find, with_embedder, tree):
    codebase_id, fetches = register(), []
    indexes = with_embedder(by_words(), fetches)
    assert not indexes.reindex(codebase_id).active.vectors
    assert (find(codebase_id, "larder", indexes=indexes), fetches) == ([], [])
    indexes.reindex(codebase_id, vectors=True)
    tree({"New.kt": "fun added() {}"})
    built = indexes.reindex(codebase_id).active
    assert (built.vectors, built.files_redone) == (True, 1)
    assert find(codebase_id, "larder", indexes=indexes)[0] == "Cache.warm"
    assert find(codebase_id, "larder", indexes=indexes, mode="metadata_only") == []
    assert fetches == [True, False]


def test_an_embedder_of_constant_vectors_is_refused(app, register, with_embedder):
    codebase_id = register()
    with pytest.raises(Failed) as refusal:
        with_embedder(lambda texts: [[1.0, 2.0]] * len(texts)).reindex(codebase_id, vectors=True)
    assert refusal.value.code == "EMBEDDER_REFUSED"
    assert app.indexes.state(codebase_id).state == "none"


def test_another_embedder_is_refused_and_words_carry_on(register, lookups, with_embedder):
    codebase_id, other = register(), with_embedder(by_words(salt=7))
    with_embedder(by_words()).reindex(codebase_id, vectors=True)
    found = lookups(codebase_id, indexes=other).find("pantry", 8)
    assert [(place.symbol, how) for place, how in found.places] == [("Cache.warm", "full_text")]
    assert "another embedder" in found.notes[0]
    assert other.reindex(codebase_id).active.files_redone == 4
