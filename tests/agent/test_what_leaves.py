"""Which bytes reach a provider, through the real SDKs."""

import json
from contextlib import closing

import pytest

from agent.scripted import Reply, call, together
from scenes import Scene
from tracepin.app.comparisons import CompareRequest, compare
from tracepin.app.request import RunRequest, SourceRequest
from tracepin.app.runs import Run
from tracepin.codebases.records import Registration
from tracepin.domain.errors import BadInput
from tracepin.mcp.host import Host

CODE = "app/src/main/java/com/example/shop"
SECRET = "sk_live_" + "4eC39HqLyjWDarjtT1zdp7dc"


@pytest.fixture
def prying(shop):
    """Calls that try every road to text."""
    (shop / CODE / "Keys.kt").write_text(f'val apiKey = "{SECRET}" // rotated by Dana\n')
    (shop / "build.gradle").write_text(f"def keys = '{shop}/keys'\n")
    (shop / "local.properties").write_text("storePassword=hunter2hunter2\n")
    (shop.parent / "Outside.kt").write_text("val neighbour = 1\n")
    return together(
        call("read_codebase_file", filePath=f"{CODE}/Keys.kt"),
        call("read_codebase_file", filePath=f"{CODE}/PaymentsSdk.kt"),
        call("read_codebase_file", filePath=f"{CODE}/Keys.kt", startLine=99),
        call("read_codebase_file", filePath="local.properties"),
        call("read_codebase_file", filePath="../Outside.kt"),
        call("search_codebase", query="apiKey"),
        call("search_codebase", query="rotated by"),
        call("locate_anchor", anchor={"name": "Banners.prefetch"}),
        call("read_codebase_file", filePath="build.gradle"),
    )


def lines_sent(provider, shop):
    """The lines of source, long enough to tell, that are in any request."""
    sources = [*shop.rglob("*.kt"), *shop.rglob("*.java")]
    lines = {line.strip() for file in sources for line in file.read_text().splitlines()}
    sent = provider.sent.replace("\\", "")
    return {line for line in lines if len(line) > 12 and line in sent}


def assert_nothing_private(provider, shop):
    for private in (SECRET, "hunter2", "neighbour", shop.name, str(shop.parent)):
        assert private not in provider.sent


def test_with_no_source_there_are_no_source_tools(consult, provider, shop, prying, model):
    result = consult(prying, Reply("Done."), model=model, question="read the source code")
    assert "search_codebase" not in json.dumps(provider.requests[0]["tools"])
    assert provider.results[0]["error"]["code"] == "UNKNOWN_TOOL"
    assert (lines_sent(provider, shop), result.usage.source_bytes_sent) == (set(), 0)
    assert "ShopApp" not in provider.sent


@pytest.mark.parametrize("has_grant", [False, True])
def test_without_the_mode_places_leave_and_no_text(
    consult, provider, shop, prying, model, has_grant
):
    source = SourceRequest(folders=[shop], send_to_provider=has_grant)
    result = consult(prying, Reply("Done."), model=model, source=source)
    assert f"{CODE}/PaymentsSdk.kt:14" in provider.sent
    assert provider.results[6]["error"]["code"] == "SOURCE_QUERY_NEEDS_GRANT"
    assert (lines_sent(provider, shop), result.usage.source_bytes_sent) == (set(), 0)
    assert "Dana" not in provider.sent
    assert_nothing_private(provider, shop)


def test_with_both_consents_redacted_text_leaves_and_is_audited(
    app, consult, provider, shop, prying, granted, model
):
    result = consult(prying, Reply("Done."), model=model, source=granted)
    assert "Thread.sleep(600)" in lines_sent(provider, shop)
    assert provider.results[0]["text"] == '1|val apiKey = "[REDACTED]" // rotated by Dana'
    assert_nothing_private(provider, shop)
    sent = [each for each in app.codebases.audit(run_id=result.id).events if each.action == "sent"]
    files = {each.file_path.rpartition("/")[2] for each in sent}
    assert files == {"build.gradle", "Keys.kt", "PaymentsSdk.kt", "Session.kt", "ShopApp.kt"}
    assert {each.provider for each in sent} == {"anthropic" if "claude" in model else "openai"}


@pytest.mark.parametrize(
    ("mode", "code"), [("local", "SOURCE_MODE_CONFLICT"), ("provider_send", "SOURCE_GRANT_MISSING")]
)
def test_a_refused_mode_sends_nothing(consult, provider, shop, mode, code):
    with pytest.raises(BadInput) as refusal:
        consult(source=SourceRequest(folders=[shop], code_aware_mode=mode))
    assert (refusal.value.code, provider.bodies) == (code, [])


def test_no_text_leaves_while_the_audit_cannot_be_written(app, consult, provider, granted):
    with app.store.write() as db:
        db.execute("DROP TABLE codebase_audit")
    result = consult(source=granted)
    assert (result.status, provider.requests) == ("partial", [])
    assert result.checks[0].code == "data_folder_unusable"


def test_a_key_in_the_environment_sends_nothing(consult, provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-key")
    assert (consult(model=None).answer, provider.bodies) == (None, [])


def test_revoking_stops_a_run_that_is_under_way(app, consult, provider, shop, model):
    codebase_id = app.codebases.register(shop, Registration(send_to_provider=True)).codebase_id

    def revoke(provider):
        app.codebases.revoke(codebase_id)
        return call("list_skills")

    source = SourceRequest(codebase_ids=[codebase_id], code_aware_mode="provider_send")
    result = consult(revoke, source=source, model=model)
    assert (result.status, result.checks[-1].code) == ("partial", "consent_changed")
    assert len(provider.bodies) == 1


@pytest.mark.parametrize("model", ["scripted", "responses:scripted"])
def test_the_preview_is_the_first_request(app, consult, provider, trace, granted, model):
    run = Run(app, RunRequest(trace=trace, source=granted, model=model))
    preview = run.preview()
    assert provider.bodies == []
    assert "sent" not in {each.action for each in app.codebases.audit().events}
    consult(source=granted, model=model)
    assert provider.requests == [preview]


def test_a_follow_up_never_sends_the_snippets_of_a_local_run(consult, provider, shop):
    parent = consult(model=None, source=SourceRequest(folders=[shop]), question="Why so slow?")
    assert parent.source_references[0].snippet
    result = consult(parent_id=parent.id, source=SourceRequest(folders=[shop]), question="Fix?")
    assert provider.briefing["earlierTurns"][0]["question"] == "Why so slow?"
    assert (lines_sent(provider, shop), result.parent_id) == (set(), parent.id)


def test_an_earlier_answer_is_sent_only_under_the_same_consent(consult, provider, shop, granted):
    parent = consult(Reply("It says: usually up by then"), source=granted)
    consult(parent_id=parent.id, source=granted)
    assert "usually up" in provider.briefing["earlierTurns"][0]["answer"]
    for source in (SourceRequest(folders=[shop]), SourceRequest()):
        provider.bodies.clear()
        consult(parent_id=parent.id, source=source)
        assert "usually up" not in provider.sent


def test_a_follow_up_refuses_another_trace(consult, trace):
    with pytest.raises(BadInput, match="not the trace"):
        consult(parent_id=consult().id, trace=trace.with_name("demo-scroll.pftrace"))


def test_a_result_for_sharing_drops_words_that_may_quote_source(consult, granted):
    claim = {"text": "`Session.save`: quoted", "evidenceIds": ["e1"]}
    claim["anchor"] = {"name": "Session.save"}
    refused = {**claim, "text": "It is slow.", "anchor": {"name": "quoted"}}
    result = consult(
        call("execute_sql", sql="SELECT 'quoted'"),
        call("submit_claims", claims=[claim, refused], answer="quoted"),
        source=granted,
    )
    assert "quoted" not in result.without_source().model_dump_json()
    assert result.answer.text == "quoted"


def test_the_context_pack_has_small_files_whole(consult, provider, granted):
    result = consult(source=granted)
    pack = provider.briefing["source"]
    assert [each["isWholeFile"] for each in pack["files"]] == [True] * 3
    assert "leftOutForSize" not in pack
    lines = [line.partition("|")[2] for each in pack["files"] for line in each["text"].split("\n")]
    assert result.usage.source_bytes_sent == sum(len(line) + 1 for line in lines)


def test_the_context_pack_keeps_its_limit_and_says_what_it_left_out(
    consult, provider, shop, granted
):
    for file in (shop / CODE).glob("*.kt"):
        file.write_text(file.read_text().replace("\n", f" // {'é ' * 130}\n"), encoding="utf-8")
    consult(source=granted)
    pack = provider.briefing["source"]
    assert 3000 < sum(len(each["text"].encode()) for each in pack["files"]) <= 6000
    assert "Thread.sleep(600)" in pack["files"][0]["text"]
    assert set(pack["leftOutForSize"]) < set(provider.briefing["references"])


def test_reading_again_gives_a_pointer_once_unless_the_file_changed(
    consult, provider, shop, granted
):
    read = call("read_codebase_file", filePath=f"{CODE}/Session.kt")

    def edit(provider):
        (shop / CODE / "Session.kt").write_text("class Session\n")
        return read

    consult(together(read, read), edit, Reply("Done."), source=granted)
    first, second, changed = provider.results
    assert "alreadyDelivered" in first and "text" not in first
    assert "editor.commit()" in second["text"]
    assert changed["text"] == "1|class Session"


def test_a_symbol_carries_no_string_or_comment(consult, provider, shop):
    files = {
        "a.ts": 'class Plans {\n  "buy Acme in May"() {\n    sign()\n  }\n}',
        "b.cc": 'template<> struct Table<"Acme"> {\n  void get() {\n    sign();\n  }\n};',
        "c.rs": "impl Deal for [u8; 4 /* Acme */] {\n  fn close() {\n    sign();\n  }\n}",
    }
    for name, text in files.items():
        (shop / name).write_text(text)
    search = call("search_codebase", query="sign")
    result = consult(search, Reply("Done."), source=SourceRequest(folders=[shop]))
    assert [hit["at"] for hit in provider.results[0]["hits"]] == [
        "a.ts:3 Plans.…",
        "b.cc:3 Table<….get",
        "c.rs:3 [u8; 4 ….close",
    ]
    assert "Acme" not in provider.sent + result.model_dump_json()


def test_no_root_leaves_in_a_document_or_a_trace(app, consult, provider, shop, tree):
    wiki = tree({}, "wiki")
    (wiki / "a.md").write_text(f"Build in {shop}/app, and read {wiki}/b.md.")
    ids = [app.library.documents.add(wiki, send_to_provider=True).knowledge_source_id]
    # As the file of a symbolized native frame would be.
    path = " || ".join(f"char({ord(each)})" for each in f"{shop}/jni/a.cc")
    asking = together(
        call("lookup_knowledge", query="build"), call("execute_sql", sql=f"SELECT {path}")
    )
    consult(asking, Reply("Done."), source=SourceRequest(folders=[shop]), knowledge_source_ids=ids)
    known, rows = provider.results
    assert known["documents"][0]["text"] == "Build in [ROOT]/app, and read [ROOT]/b.md."
    assert rows["rows"] == [["[ROOT]/jni/a.cc"]]


def test_the_words_of_a_host_go_to_no_model_and_into_no_shared_report(
    app, consult, provider, shop, trace
):
    """It may have read the source with tools of its own."""
    source = SourceRequest(folders=[shop])
    with closing(Host(app, source=source)) as host:
        host.call("open_trace", {"path": str(trace)})
        host.call("submit_claims", {"claims": [], "answer": "It says: usually up by then"})
    consult(parent_id=host.run.id, source=source)
    assert "usually up" not in provider.sent
    assert "usually up" not in app.analyses.get(host.run.id).without_source().model_dump_json()


def test_a_follow_up_without_source_names_no_file_of_a_comparison(app, consult, provider, tree):
    root = tree({"Plans.kt": 'fun warm() = trace("Cache.warm") { Thread.sleep(300) }'})

    def launch(sleep_ms):
        scene = Scene()
        with scene.app("com.example.shop").launch("cold") as main, main.section("Cache.warm"):
            main.run(5).sleep(sleep_ms)
        return scene.write(root.parent / f"{sleep_ms}.pftrace")

    sides = {"baseline": [launch(1)], "candidate": [launch(300)]}
    parent = compare(app, CompareRequest(**sides, source=SourceRequest(folders=[root])))
    assert "Plans.kt" in parent.summary
    consult(parent_id=parent.id, trace=sides["candidate"][0])
    assert "Cache.warm" in provider.briefing["earlierTurns"][0]["summary"]
    assert "Plans.kt" not in provider.sent
