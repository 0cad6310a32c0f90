"""What a model gets from the index's tools. No text leaves without both consents."""

import json
from contextlib import ExitStack

import pytest

from tracepin.agent.tools import offered
from tracepin.app.request import RunRequest, SourceRequest
from tracepin.app.runs import Run

TEXTS = ("pantry", "Thread.sleep", "beginSection", "unseen label")


@pytest.fixture
def session(app, scene, tmp_path):
    """Opens a trace with a codebase. Returns the desk, and a function that calls a tool."""
    with scene.app().main.section("Cache.warm") as main:
        main.sleep(300)
    trace = scene.write(tmp_path / "scene.pftrace")

    def open_(codebase_id, mode):
        source = SourceRequest(codebase_ids=[codebase_id], code_aware_mode=mode)
        run = Run(app, RunRequest(trace=trace, source=source), with_model=True)
        desk = run.desk("test", stack.enter_context(run.open()))
        return desk, lambda tool, **arguments: offered(desk)[tool].call(desk, arguments)

    with ExitStack() as stack:
        yield open_


def edit_of(chunk_id):
    return [{"chunkId": chunk_id, "startLine": 12, "endLine": 12, "newText": ""}]


@pytest.mark.parametrize("lacking", ["the mode", "a grant for this file", "a grant by now"])
def test_no_text_leaves_without_both_consents(app, indexed, session, shop, lacking):
    shop["B.kt"] = 'fun other() { android.os.Trace.beginSection("unseen label") }'
    excluded = ["Cache.java", "B.kt"] if lacking == "a grant for this file" else []
    codebase_id = indexed(shop, send_to_provider=True, exclude_globs=excluded)
    app.codebases.select(codebase_id, exclude_globs=[])
    app.indexes.reindex(codebase_id)
    desk, call = session(codebase_id, "metadata_only" if lacking == "the mode" else "provider_send")
    if lacking == "a grant by now":
        app.codebases.revoke(codebase_id)

    found = call("lookup_code", query="Cache.warm")
    assert found["hits"][0]["at"] == "src/main/shop/Cache.java:8-15 Cache.warm"
    replies = [
        found,
        call("query_code_graph", query="warm other"),
        call("inspect_code_symbol", symbol="other"),
        call("propose_patch", idea="Drop it", edits=edit_of(found["hits"][0]["chunkId"])),
    ]
    assert replies[2]["definitions"][0]["traceLabels"] == [{"line": 1}]
    assert replies[3]["state"] == "sketch"
    everything = json.dumps(replies) + desk.investigation.conclude().model_dump_json()
    assert [text for text in TEXTS if text in everything] == []


def test_with_both_a_lookup_gives_text_and_a_patch_but_the_graph_gives_none(app, indexed, session):
    codebase_id = indexed(send_to_provider=True)
    desk, call = session(codebase_id, "provider_send")
    for graph in (
        call("inspect_code_symbol", symbol="Cache.warm"),
        call("query_code_graph", query="what fills the pantry"),
    ):
        assert (graph["success"], graph["freshness"]) == (True, "current")
        assert graph["verificationRequired"]
        assert graph["definitions"][0]["callers"] == ["src/main/shop/Main.kt:4 start"]
        assert graph["definitions"][0]["traceLabels"] == [{"line": 11, "name": "Cache.warm"}]
        assert not any(text in json.dumps(graph) for text in TEXTS)

    searched = call("search_codebase", query="sleep")["hits"][0]["referenceId"]
    for not_a_chunk in (searched, searched.replace("r", "ch")):
        assert call("propose_patch", idea="x", edits=edit_of(not_a_chunk))["state"] == "unverified"

    hit = call("lookup_code", query="Cache.warm")["hits"][0]
    assert "12|    Thread.sleep(300);" in hit["text"]
    desk.dispatch(None)
    desk.settle("answered")
    sent = [each for each in app.codebases.audit(codebase_id).events if each.action == "sent"]
    assert any(each.line_range.covers(8) for each in sent)
    assert call("propose_patch", idea="x", edits=edit_of(hit["chunkId"]))["state"] == "verified"
    assert "-    Thread.sleep(300);" in desk.investigation.conclude().patches[0].diff

    app.codebases.revoke(codebase_id)
    (withdrawn,) = desk.investigation.conclude().patches
    assert (withdrawn.state, withdrawn.diff) == ("unverified", None)


@pytest.mark.parametrize("query", ["Cache.warm", "shop.Cache#warm()", "shop/Cache.java:12"])
def test_a_name_or_a_place_gives_a_chunk_with_no_index(register, session, query):
    _, call = session(register(send_to_provider=True), "provider_send")
    [hit] = call("lookup_code", query=query)["hits"]
    assert hit["at"] == "src/main/shop/Cache.java:8-15 Cache.warm"
    assert call("propose_patch", idea="x", edits=edit_of(hit["chunkId"]))["state"] == "verified"


def test_without_an_index_words_find_nothing_and_the_tools_say_why(register, session, tree):
    _, call = session(register(), "metadata_only")
    for tool in ("lookup_code", "query_code_graph"):
        reply = call(tool, query="fills the pantry")
        assert (reply["success"], reply["unsupportedReason"]) == (False, "index_missing")
    assert call("search_codebase", query="readEntries")["hitCount"] == 3
    assert call("inspect_code_symbol", symbol="Cache")["definitionCount"] == 1

    tree({}).rename(tree({}).with_name("moved"))
    reply = call("inspect_code_symbol", symbol="Cache")
    assert not reply["success"]
    assert "root_unavailable" in reply["unsupportedReason"]
