"""What is particular to OpenAI's Responses API. The rest is tested with every protocol."""

import json

import pytest

from agent.scripted import Raw, Reply, call, named_events
from tracepin.agent.providers import provider_for

MODEL = "responses:scripted"


@pytest.mark.parametrize(
    ("model", "base_url", "protocol"),
    [
        ("gpt-x", "", "Responses"),
        ("gpt-x", "https://api.openai.com/v1/", "Responses"),
        ("gpt-x", "https://eu.api.openai.com/v1", "Responses"),
        ("openai:gpt-x", "", "ChatCompletions"),
        ("gpt-x", "https://api.openai.com.example.invalid/v1", "ChatCompletions"),
        ("llama:8b", "http://localhost:11434/v1", "ChatCompletions"),
        ("responses:gpt-x", "http://localhost:11434/v1", "Responses"),
    ],
)
def test_the_name_and_the_address_choose_the_protocol(monkeypatch, model, base_url, protocol):
    monkeypatch.setenv("OPENAI_BASE_URL", base_url)
    assert type(provider_for(model)).__name__ == protocol


def test_nothing_is_stored_there_and_reasoning_goes_back(consult, provider):
    asking = call("list_skills")
    consult(asking, Reply("Done."), model=MODEL)
    assert [each["store"] for each in provider.requests] == [False, False]
    assert provider.requests[0]["include"] == ["reasoning.encrypted_content"]
    assert {tool["strict"] for tool in provider.requests[0]["tools"]} == {False}
    _, reasoning, asked, result = provider.turns
    assert (reasoning["id"], reasoning["encrypted_content"]) == ("rs_1", "sealed")
    assert asked["call_id"] == result["call_id"] != asked["id"]


def test_a_model_that_does_not_reason_is_asked_again_without_that(consult, provider):
    refusal = {"error": {"message": "Encrypted content is not supported.", "param": "include"}}
    result = consult(Raw(json.dumps(refusal), 400, "application/json"), Reply("Done."), model=MODEL)
    assert (result.status, result.answer.text) == ("completed", "Done.")
    assert ["include" in each for each in provider.requests] == [True, False]


def test_a_gateway_that_streams_only_the_end(consult):
    message = {"type": "message", "content": [{"type": "output_text", "text": "Done."}]}
    end = {"type": "response.completed", "response": {"output": [message]}}
    assert consult(named_events(end), model=MODEL).answer.text == "Done."


@pytest.mark.parametrize(
    ("event", "code"),
    [
        ({"type": "error", "code": "rate_limit_exceeded", "message": "Oh."}, "provider_rate_limit"),
        ({"type": "response.failed", "response": {"error": {"message": "Oh."}}}, "provider_error"),
    ],
)
def test_an_error_within_the_stream_is_named_and_no_call_runs(consult, event, code):
    item = {"type": "function_call", "call_id": "t", "name": "list_skills", "arguments": "{}"}
    done, events = {"type": "response.output_item.done", "item": item}, []
    result = consult(named_events(done, event), model=MODEL, emit=events.append)
    assert (result.status, result.checks[-1].code) == ("partial", code)
    assert "Oh." in result.checks[-1].message
    assert "tool_call" not in {each.type for each in events}
