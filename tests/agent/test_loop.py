"""The loop and the providers: how replies end, and what survives."""

import json
import signal
import threading

import pytest

from agent.scripted import Raw, Reply, call, chunks, together
from tracepin.app.context import App
from tracepin.app.request import RunRequest
from tracepin.app.runs import Run
from tracepin.domain.errors import BadInput


def test_a_plain_answer_takes_one_call_and_is_stored_whole(app, consult, provider, model):
    events, answer = [], "启动很慢。" * 5000
    result = consult(Reply(answer), model=model, emit=events.append)
    assert app.analyses.get(result.id).answer.text == answer
    assert "".join(each.data["text"] for each in events if each.type == "text") == answer
    assert result.usage.as_json() == {
        "calls": 1,
        "inputTokens": 100,
        "outputTokens": 7,
        "cachedTokens": 40,
        "sourceBytesSent": 0,
    }
    # Anthropic demands a cap, and gets the model's own.
    assert provider.requests[0].get("max_tokens") == (64000 if "claude" in model else None)


def test_the_users_cap_on_output_is_passed_on(consult, provider, model, monkeypatch):
    monkeypatch.setenv("OPENAI_MAX_OUTPUT_TOKENS", "500")
    consult(model=model)
    assert provider.requests[0]["max_output_tokens" if ":" in model else "max_tokens"] == 500


def test_each_request_only_adds_to_the_last(consult, provider, model):
    events = []
    consult(
        call("execute_sql", sql="SELECT 'payload'"), Reply("Done."), model=model, emit=events.append
    )
    first, second = provider.requests
    key = "input" if "input" in first else "messages"
    assert {**second, key: second[key][: len(first[key])]} == first
    assert provider.results[0]["rows"] == [["payload"]]
    assert [each.data for each in events if each.type == "tool_call"] == [
        {"tool": "execute_sql", "summary": "Querying the trace"}
    ]


def test_the_trace_tools(consult, provider):
    many = (
        "WITH RECURSIVE n(i) AS (SELECT 0 UNION SELECT i + 1 FROM n WHERE i < 69) SELECT i FROM n"
    )
    consult(
        together(
            call("execute_sql", sql=many),
            call("list_skills"),
            call("list_skills", skillId="anchor_reading"),
            call("lookup_schema", name="monitor_contention"),
            call("run_skill", skillId="anchor_reading", parameters=["group=Session.save"]),
            call("lookup_schema", name="app_thread"),
            call("lookup_schema", name="thread_state"),
            call("lookup_schema", name="slices_for_startup"),
            call("locate_anchor", anchor={"name": "Banners.prefetch", "ts": "", "utid": 0}),
        ),
        lambda p: call("read_evidence", evidenceId=p.results[0]["evidenceId"], offset=50),
        Reply("Done."),
    )
    page, skills, skill, library, reading, ours, theirs, functions, anchor, rest = provider.results
    assert (len(page["rows"]), page["nextOffset"], rest["rows"][-1]) == (50, 50, [69])
    assert "anchor_reading" in skills and len(json.dumps(skills)) < 100 * len(skills)
    assert "group" in skill["parameters"]
    assert "blocking_method" in library["tables"]["android_monitor_contention"]
    assert "android.monitor_contention;" in library["beginWith"]["android_monitor_contention"]
    assert reading["tables"][0]["rows"][0][:2] == ["anchor", "Session.save"]
    assert "is_main" in ours["tables"]["app_threads"]
    assert "blocked_function" in theirs["tables"]["thread_state"]
    assert "(startup_id" in functions["tables"]["android_binder_transaction_slices_for_startup"]
    assert "900 ms" in anchor["text"]


def test_bad_calls_come_back_as_errors(consult, provider):
    bad = {
        "UNKNOWN_TOOL": call("grant_consent"),
        "BAD_ARGUMENTS": call("execute_sql", query="SELECT 1"),
        "SQL_ERROR": call("execute_sql", sql="SELECT * FROM nowhere"),
        "NOT_FOUND": call("run_skill", skillId="nothing"),
        "BAD_INPUT": call("locate_anchor", anchor={}),
    }
    broken = Reply(calls=(("execute_sql", '{"sql": '), ("execute_sql", "[]")))
    result = consult(together(*bad.values(), broken), Reply("Done."))
    assert [each["error"]["code"] for each in provider.results] == [*bad, *["BAD_ARGUMENTS"] * 2]
    assert result.status == "completed"
    # Some servers parse the arguments of earlier calls, and refuse the request if they cannot.
    assert (
        json.loads(provider.requests[1]["messages"][2]["tool_calls"][5]["function"]["arguments"])
        == {}
    )


def test_a_blank_text_block_is_not_sent_back_to_anthropic(consult, provider):
    consult(Reply("\n\n", call("list_skills").calls), Reply("Done."), model="claude-scripted")
    assert [each["type"] for each in provider.requests[1]["messages"][1]["content"]] == ["tool_use"]


def test_what_compatible_servers_omit_or_want_back(consult, provider):
    signed = {"google": {"thought_signature": "abc"}}
    function = {"name": "execute_sql", "arguments": '{"sql": "SELECT 1"}'}
    reply = chunks(
        {"reasoning_content": "Hmm."},
        {"tool_calls": [{"function": function, "extra_content": signed}]},
        {"tool_calls": [{"function": function}]},
        ending="stop",
    )
    consult(reply, Reply("Done."))
    said = provider.requests[1]["messages"][2]
    assert (said["reasoning_content"], said["tool_calls"][0]["extra_content"]) == ("Hmm.", signed)
    assert len({each["id"] for each in said["tool_calls"]}) == len(provider.results) == 2


@pytest.mark.parametrize(
    ("reply", "code", "kept"),
    [
        (Reply("It is", ending=None), "model_stream_cut", "It is"),
        (Reply("It is", ending="length"), "model_output_limit", "It is"),
        (Reply(ending="refusal"), "model_refused", None),
        (Reply(), "model_empty_reply", None),
        (Raw("<html>Sign in</html>", 200, "text/html"), "model_stream_cut", None),
        (Raw("event: message_start\ndata: {oops\n\n"), "provider_error", None),
        (Raw("{}", 429, "application/json"), "provider_rate_limit", None),
        (Raw('{"error": "bad my-secret-key"}', 401, "application/json"), "provider_auth", None),
    ],
)
def test_a_failure_keeps_the_findings_and_names_its_cause(
    consult, monkeypatch, model, reply, code, kept
):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "my-secret-key")
    result = consult(reply, model=model)
    assert (result.status, result.checks[-1].code, len(result.claims)) == ("partial", code, 2)
    assert (result.answer and result.answer.text) == kept
    assert "my-secret-key" not in result.model_dump_json()


def test_a_passing_fault_is_retried(consult, model):
    result = consult(Raw("{}", 503, "application/json"), Reply("Done."), model=model)
    assert (result.status, result.usage.calls) == ("completed", 1)


def test_the_budget_of_calls(consult, provider, model):
    result = consult(call("list_skills"), mode="fast", model=model)
    assert (result.status, result.checks[-1].code) == ("partial", "model_budget_spent")
    assert ["last reply" in body.decode() for body in provider.bodies] == [False] * 3 + [True]


def stall(then):
    def reply(provider):
        then()
        provider.is_closing.wait()

    return reply


def test_the_deadline_ends_a_silent_stream(provider, trace, monkeypatch):
    monkeypatch.setenv("TRACEPIN_MODEL_TIMEOUT_S", "0.3")
    provider.script = [stall(lambda: None)]
    result = Run(App(), RunRequest(trace=trace, model="scripted")).execute()
    assert (result.status, result.checks[-1].code) == ("partial", "model_budget_spent")


@pytest.mark.parametrize("how", ["cancel", "ctrl-c"])
def test_stopping_a_run_that_waits_keeps_the_findings(app, provider, trace, how, model):
    run = Run(app, RunRequest(trace=trace, model=model))
    ctrl_c = threading.Timer(0, signal.raise_signal, [signal.SIGINT])
    provider.script = [stall(run.cancel if how == "cancel" else ctrl_c.start)]
    result = run.execute()
    assert (result.status, len(app.analyses.get(result.id).claims)) == ("cancelled", 2)


def test_a_model_without_a_key_or_a_server_is_refused_before_any_work(app, tmp_path, model):
    with pytest.raises(BadInput, match="_API_KEY"):
        Run(app, RunRequest(trace=tmp_path / "unread", model=model)).execute()


def test_the_commands(cli, provider, trace, shop, monkeypatch):
    monkeypatch.setenv("TRACEPIN_MODEL", "scripted")
    first = cli("run", trace, "--model", "none", "--format", "json").json
    assert cli("ask", first["id"], "Why?", "--preview-send").json["model"] == "scripted"
    assert provider.bodies == []
    provider.script = [
        call("list_skills"),
        Reply("`Payments.connect` sleeps at PaymentsSdk.kt:14."),
    ]
    done = cli("ask", first["id"], "Why?", "--source", shop)
    assert (done.status, "Listing the skills" in done.err) == (0, True)
    assert "sleeps at PaymentsSdk.kt:14.\n" in done.out
