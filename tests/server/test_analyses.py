import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from agent.scripted import Reply
from tracepin.report.formats import FORMATS, render
from tracepin.server.context import Launch


def register(client, folder, **fields):
    return client.ok("POST", "/codebases", rootPath=str(folder), **fields)["codebaseId"]


def test_a_run_streams_resumes_and_reports(client, app, shop, home):
    run = client.start(codebaseIds=[register(client, shop)], codeAwareMode="local")
    events = list(client.listen(run))
    assert [number for number, _, _ in events] == list(range(1, len(events) + 1))
    assert events[-1][1] == "analysis_completed"
    bindings = [data["binding"] for _, kind, data in events if kind == "claim"]
    assert [each["mechanismStatus"] for each in bindings] == ["corroborated"] * 2
    assert "Thread.sleep" not in str(events)
    for after in (2, len(events)):
        assert list(client.listen(run, after)) == events[after:]

    for name in FORMATS:
        report = client.get(f"/api/analyses/{run}/report", params={"format": name})
        assert report.text == f"{render(app.analyses.get(run), name)}\n"
        assert str(shop.parent) not in report.text
    assert "Thread.sleep" in client.get(f"/api/analyses/{run}/report").text
    assert "Thread.sleep" not in client.get(f"/api/analyses/{run}/report?redactSource=true").text
    assert client.refusal("GET", f"/analyses/{run}/report?format=pdf") == (400, "BAD_INPUT")

    client.ok("DELETE", f"/analyses/{run}")
    assert client.refusal("GET", f"/analyses/{run}/events") == (404, "NOT_FOUND")
    assert b"Payments.connect" not in (home / "tracepin.db").read_bytes()


def test_bad_requests_are_refused_before_any_run(client, shop, demo):
    trace_id, ids = client.upload(), [register(client, shop)]
    cases = [
        ({"traceId": str(demo)}, "TRACE_NOT_FOUND"),
        ({"trace": str(demo)}, "BAD_INPUT"),
        ({"model": "m", "baseUrl": str(client.base_url)}, "BAD_INPUT"),
        ({"folders": [str(shop)]}, "BAD_INPUT"),
        ({"selection": {"start": 1}}, "BAD_INPUT"),
        ({"codebaseIds": ["cb_none"]}, "CODEBASE_NOT_FOUND"),
        ({"codebaseIds": ids, "codeAwareMode": "provider_send"}, "SOURCE_GRANT_MISSING"),
        ({"codebaseIds": ids, "codeAwareMode": "local", "model": "m"}, "SOURCE_MODE_CONFLICT"),
    ]
    for body, code in cases:
        assert client.refusal("POST", "/analyses", **{"traceId": trace_id, **body})[1] == code
    assert client.ok("GET", "/analyses") == {"analyses": []}


def test_a_run_that_cannot_begin_ends_as_failed_with_its_cause(client):
    *_, (_, kind, data) = client.listen(client.start(process="com.nobody"))
    assert kind == "analysis_failed"
    assert "com.nobody" in data["checks"][0]["message"]


def test_a_follow_up_inherits_no_source_and_can_restart_on_a_change_of_consent(client, shop):
    source = {"codebaseIds": [register(client, shop)], "codeAwareMode": "local"}
    first = client.finish(client.start(**source))["id"]

    def follow(**body):
        return client.ok("POST", f"/analyses/{first}/follow-up", question="Why?", **body)

    bare = client.finish(follow()["id"])
    assert (bare["parentId"], bare["sourceReferences"]) == (first, [])
    assert follow(**source, restartIfConsentChanged=True)["parentId"] == first
    client.ok("PATCH", f"/codebases/{source['codebaseIds'][0]}/consent", sendToProvider=True)
    assert follow(**source, restartIfConsentChanged=True)["parentId"] is None


def test_the_command_lines_source_is_selected_unless_turned_off(serve, shop):
    client = serve(Launch(sources=(shop,)))
    assert client.finish(client.start())["sourceReferences"]
    assert not client.finish(client.start(codeAwareMode="off"))["sourceReferences"]


def test_the_queue_is_bounded_and_a_cancelled_run_keeps_its_claims(serve, model, cli):
    client = serve(max_runs=1, max_waiting=1)
    running, waiting, trace_id = client.start(model="m"), client.start(), client.upload()
    assert model.was_asked.wait(120)
    assert client.refusal("POST", "/analyses", traceId=trace_id) == (429, "BUSY")
    listed = client.ok("GET", "/analyses")["analyses"]
    assert [each["status"] for each in listed] == ["queued", "running"]
    assert client.refusal("GET", f"/analyses/{running}/report") == (409, "ANALYSIS_UNDER_WAY")
    assert client.refusal("DELETE", f"/traces/{trace_id}") == (409, "CONFLICT")
    assert "being analysed" in cli("clean").out

    assert client.ok("POST", f"/analyses/{waiting}/cancel")["status"] == "cancelled"
    next_run = client.start()
    client.ok("POST", f"/analyses/{running}/cancel")
    assert list(client.listen(running))[-1][1] == "analysis_cancelled"
    assert len(client.finish(running)["claims"]) == 2
    assert client.finish(next_run)["status"] == "completed"


def test_a_listener_that_leaves_does_not_stop_the_run(client, model):
    run = client.start(model="m")
    listening = client.listen(run)
    last_seen, _, _ = next(listening)
    listening.close()
    model.release.set()
    rest = list(client.listen(run, last_seen))
    assert (rest[0][0], rest[-1][1]) == (last_seen + 1, "analysis_completed")
    assert "".join(data["text"] for _, kind, data in rest if kind == "text") == "Done."


def test_only_a_dead_servers_run_is_failed_and_it_keeps_what_it_had(serve, connect, model, shop):
    command = [sys.executable, "-m", "tracepin", "serve", "--port", "0", "--source", shop]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            run = connect(process.stdout.readline().strip()).start(model="m")
            assert model.was_asked.wait(120)
            second = serve()
            assert second.ok("GET", f"/analyses/{run}")["status"] == "running"
            assert second.refusal("POST", f"/analyses/{run}/cancel") == (409, "CONFLICT")
            listening = second.listen(run)
            events = [next(listening)]
        finally:
            process.kill()
    events += listening
    assert [number for number, _, _ in events] == list(range(1, len(events) + 1))
    assert events[-1][1] == "analysis_failed"
    result = second.ok("GET", f"/analyses/{run}")
    assert (result["status"], result["checks"][-1]["code"]) == ("failed", "interrupted")
    assert result["claims"][0]["anchors"][0]["name"] == "Payments.connect"
    assert result["sourceReferences"] and result["evidence"]
    assert "Payments.connect" in second.get(f"/api/analyses/{run}/report?format=html").text


@pytest.mark.parametrize("is_during_the_run", [False, True])
def test_words_that_may_quote_source_end_with_the_grant(
    client, app, model, shop, is_during_the_run
):
    codebase_id = register(client, shop, sendToProvider=True)

    def reply(_):
        if is_during_the_run:
            app.codebases.revoke(codebase_id)
        return Reply("It calls Thread.sleep(600).")

    model.script = [reply]
    run = client.start(model="m", codebaseIds=[codebase_id], codeAwareMode="provider_send")
    client.finish(run)
    before = list(client.listen(run))
    text = "".join(data["text"] for _, kind, data in before if kind == "text")
    assert ("Thread.sleep" in text) != is_during_the_run
    app.codebases.revoke(codebase_id)
    after = list(client.listen(run))
    assert [each[:2] for each in after] == [each[:2] for each in before]
    assert not any(data["text"] for _, kind, data in after if kind == "text")


def test_the_servers_model_is_the_default_and_null_declines_it(serve, model, analyse, demo):
    model.release.set()
    client = serve(model="m")
    assert "answer" not in client.finish(client.start(model=None))
    assert not model.bodies
    assert client.finish(client.start())["answer"]["model"] == "m"
    assert [kind for _, kind, _ in client.listen(analyse(demo).id)] == ["analysis_completed"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a running process")
def test_a_run_that_met_a_full_disk_ends_once_there_is_room(connect, model):
    command = [sys.executable, "-m", "tracepin", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            client, server = connect(process.stdout.readline().strip()), psutil.Process(process.pid)
            earlier, roomy = client.finish(client.start()), server.rlimit(psutil.RLIMIT_FSIZE)
            run = client.start(model="m")
            assert model.was_asked.wait(120)
            server.rlimit(psutil.RLIMIT_FSIZE, (0, roomy[1]))
            model.release.set()
            while (reply := client.get(f"/api/analyses/{run}")).is_success:
                assert reply.json()["status"] == "running"
            assert reply.json()["error"]["code"] == "DATA_FOLDER_UNUSABLE"
            assert client.finish(earlier["id"]) == earlier
            server.rlimit(psutil.RLIMIT_FSIZE, roomy)
            result = client.finish(run)
        finally:
            process.kill()
    assert (result["status"], len(result["claims"])) == ("failed", 2)
    assert result["checks"][-1]["code"] == "data_folder_unusable"


def test_the_command_line_and_the_server_write_together(client, cli, app):
    with ThreadPoolExecutor(2) as pool:
        commands = [pool.submit(cli, "demo") for _ in range(2)]
        served = []
        while not all(each.done() for each in commands):
            served.append(client.finish(client.start())["status"])
    assert [each.result().status for each in commands] == [0, 0]
    assert set(served) == {"completed"}
    assert len(app.analyses.history(10_000)) == len(served) + 2
