"""What a model may rightly say and ask, beyond what the built-in analyst found."""

import pytest

from agent.scripted import Reply, call, together
from scenes import Scene
from scenes.profiles import CpuProfile
from tracepin.app.request import SourceRequest
from tracepin.report.formats import render

SOURCE = {
    "App.java": """class App {
  java.util.List<Runnable> tasks = new java.util.ArrayList<>();
  Hub hub = new Hub();
  void start() {
    android.os.Trace.beginSection("runTasks");
    for (Runnable task : tasks) task.run();
    android.os.Trace.endSection();
    android.os.Trace.beginSection("notify");
    hub.fire();
    android.os.Trace.endSection();
  }
}
""",
    "Hub.java": """class Hub {
  Runnable listener;
  void setListener(Runnable listener) { this.listener = listener; }
  void fire() { listener.run(); }
}
""",
    "Cache.java": """class Cache {
  void warm() { android.os.SystemClock.sleep(300); }
  void sync() { android.os.SystemClock.sleep(200); }
}
""",
    "Wiring.java": """class Wiring {
  void wire(App app, Cache cache) {
    app.tasks.add(cache::warm);
    app.hub.setListener(cache::sync);
  }
}
""",
}


@pytest.fixture
def ask(consult, tree, tmp_path):
    scene = Scene()
    with scene.app().launch() as main:
        for name, ms in (("runTasks", 300.3), ("notify", 200.3)):
            with main.section(name):
                main.sleep(ms)
        with main.section("org.lib.Loader#init"), main.section("org.lib.Loader#init"):
            main.run(1)
            with main.section("unpack"):
                main.run(90)
    server = scene.process("system_server").thread("android.bg")
    with server.section("dexopt"):
        server.run(70)
    trace = scene.write(tmp_path / "start.pftrace")
    source = SourceRequest(
        folders=[tree(SOURCE)], code_aware_mode="provider_send", send_to_provider=True
    )
    return lambda *script: consult(*script, trace=trace, source=source)


@pytest.fixture
def verify(cli, tmp_path):
    def run(result):
        saved = tmp_path / "result.json"
        saved.write_text(render(result, "json"), encoding="utf-8")
        done = cli("verify", saved, "--trace", tmp_path / "start.pftrace")
        assert done.status == 0, done.out + done.err

    return run


def test_a_claim_about_a_sampled_function(consult, provider, tmp_path, verify):
    scene = Scene()
    app, samples = scene.app(), CpuProfile(scene)
    library = [f"java.util.Sorter.step{n}" for n in range(9)]
    start = "com.example.shop.App.start"
    with app.launch():
        samples.run(app.main, 400, *library, "com.example.shop.Feed.rank", start)
        samples.run(app.main, 30, "com.example.shop.Ads.load", start)
    claim = {"text": "`Ads.load` is small.", "anchor": {"name": "Ads.load"}, "thread": "main"}

    result = consult(
        call("submit_claims", claims=[claim], answer="See the findings."),
        trace=scene.write(tmp_path / "start.pftrace"),
    )

    assert provider.briefing["findings"][0]["stack"][-2:] == ["com.example.shop.Feed.rank", start]
    [theirs] = (each for each in result.claims if each.author == "model")
    assert (theirs.trace_status, round(theirs.cost_ms)) == ("verified", 30)
    verify(result)


def test_claims_through_references_and_about_another_process(ask, verify):
    def submit(provider):
        ids = {each["at"].partition(".")[0]: each["referenceId"] for each in provider.results[:4]}

        def claim(name, text, *lines, **anchor):
            cited = [f"{ids[file]}:{line}" for file, line in lines]
            return {"text": text, "anchor": {"name": name, **anchor}, "referenceIds": cited}

        claims = [
            claim(
                "runTasks",
                "`runTasks` runs a task from Wiring.java:3, which sleeps at Cache.java:2.",
                *[("App", 5), ("Wiring", 3), ("Cache", 2)],
            ),
            claim(
                "notify", "`notify` sleeps.", ("App", 8), ("Hub", 3), ("Wiring", 4), ("Cache", 3)
            ),
            claim("dexopt", "`dexopt` ran for 70 ms.", process="system_server"),
            claim("notify", "`notify` sleeps at Wiring.java:4.", ("Wiring", 4), ("Cache", 3)),
            claim("runTasks", "`runTasks` sleeps.", ("App", 5), ("Cache", 3)),
        ]
        return call("submit_claims", claims=claims, answer="See the findings.")

    reads = together(*(call("read_codebase_file", filePath=name) for name in SOURCE))
    result = ask(reads, submit, Reply("Done."))

    theirs = sorted((c for c in result.claims if c.author == "model"), key=lambda c: int(c.id[1:]))
    statuses = [result.binding_of(each).mechanism_status for each in theirs]
    assert statuses == [*["corroborated"] * 2, *["unverified"] * 3]
    assert theirs[2].trace_status == "verified"
    assert theirs[2].text.startswith("In `system_server`: `dexopt` took 70.0 ms")
    # They cost most, and their references were refused.
    assert {each.id for each in result.claims[-2:]} == {each.id for each in theirs[3:]}
    verify(result)


def test_a_model_finds_its_way_by_nodes_and_names(ask, provider):
    def look(provider):
        line = next(e for e in provider.briefing["breakdown"]["tree"] if "Loader#init" in e)
        node_id = line.lstrip(".").split()[0]
        return together(
            call("open_node", nodeId=node_id),
            call("locate_anchor", anchor={"name": "Loader#init"}),
            call("locate_anchor", anchor={"name": "dexopt"}),
            call("search_codebase", query="sleep", pathPrefix="absent/"),
        )

    ask(look, Reply("Done."))

    node, located, elsewhere, search = provider.results
    assert "`unpack` 90.0 ms" in node["tree"][-1]
    assert located["text"].startswith("`org.lib.Loader#init`") and "91.0 ms" in located["text"]
    assert "`dexopt` with `process` system_server" in elsewhere["error"]["message"]
    assert search["error"]["code"] == "SOURCE_PREFIX_NOT_FOUND"
