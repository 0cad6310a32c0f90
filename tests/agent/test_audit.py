"""The audit says where source text went, and what became of the request."""

import socket

import pytest

from agent.scripted import Raw, Reply


def fates(app, result):
    events = app.codebases.audit(run_id=result.id).events
    return {(each.action, each.host, each.outcome) for each in events if each.provider}


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (Reply("Done."), "answered"),
        (Raw("{}", 401, "application/json"), "refused"),
        (Reply("It is", ending=None), "interrupted"),
        # The server reads it all, and hangs up. To the SDK that is a failed connection.
        (lambda provider: None, "interrupted"),
    ],
)
def test_text_that_left_is_sent(app, consult, provider, granted, model, reply, outcome):
    result = consult(reply, source=granted, model=model)
    assert fates(app, result) == {("sent", f"127.0.0.1:{provider.server_port}", outcome)}
    assert result.usage.source_bytes_sent > 0


def test_text_that_met_no_server_is_not_sent(app, consult, granted, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://me:hunter2@{host}/v1?key=hunter2")
        result = consult(source=granted)
    assert fates(app, result) == {("not_sent", host, None)}
    assert result.usage.source_bytes_sent == 0


def test_the_audit_has_it_before_the_server_does(app, consult, granted):
    def look(provider):
        return Reply(app.codebases.audit().events[-1].action)

    assert consult(look, source=granted).answer.text == "sending"


def test_a_redirect_is_not_followed(consult, provider, granted, model):
    moved = Raw("", 307, location=f"{provider.url}/elsewhere/completions")
    result = consult(moved, source=granted, model=model)
    assert (len(provider.bodies), "redirect" in result.checks[-1].message) == (1, True)
