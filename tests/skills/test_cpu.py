import pytest

from scenes.profiles import CpuProfile
from skills.tables import claims, rows
from tracepin.report.findings import findings_of

LOOP = ("android.os.Handler.dispatchMessage", "android.os.Looper.loop")
PARSE, LOAD = "com.example.shop.Feed.parse", "com.example.shop.Feed.load"


def test_library_and_platform_time_goes_to_the_apps_function_that_called_it(scene, analyse):
    main, profile = scene.app().main, CpuProfile(scene)
    gson = (
        "nterp_helper@/apex/lib64/libart.so",
        "java.lang.String.charAt",
        "com.google.gson.Gson.a",
    )
    profile.run(main, 200, *gson, PARSE, LOAD, *LOOP)
    profile.run(main, 100, "org.json.JSONObject.put", PARSE, PARSE, LOAD, *LOOP)
    profile.run(main, 10, LOAD, *LOOP)
    result = analyse(scene)
    [claim] = result.claims
    assert (claim.anchors[0].name, claim.cost_ms, claim.trace_status) == (PARSE, 300, "verified")
    assert findings_of(result)[0].stack == ["com.google.gson.Gson.a", PARSE, LOAD]
    assert result.trace.not_recorded == []
    counts = {
        row["function"]: (row["self_samples"], row["total_samples"])
        for row in rows(result, "hot_functions", "functions")
    }
    assert (counts[PARSE], counts[LOAD]) == ((0, 60), (2, 62))
    assert counts["java.lang.String.charAt"] == (40, 40)


def test_samples_in_a_slow_section_are_not_claimed_twice(scene, analyse):
    main, profile = scene.app().main, CpuProfile(scene)
    with main.section("loadFeed"):
        profile.run(main, 300, PARSE, *LOOP)
    profile.run(main, 100, LOAD, *LOOP)
    assert [claim.anchors[0].name for claim in analyse(scene).claims] == ["loadFeed", LOAD]


@pytest.mark.parametrize(
    ("cpu_ms", "costs"), [(30, [("runnable", 630)]), (400, [("runnable", 600), ("cpu", 400)])]
)
def test_a_hot_functions_time_is_not_also_time_outside_any_section(scene, analyse, cpu_ms, costs):
    main = scene.app().main
    CpuProfile(scene).run(main.run(1).starve(600), cpu_ms, PARSE, *LOOP)
    found = claims(analyse(scene))
    assert [(claim.kind, round(claim.cost_ms, -1)) for claim in found] == costs


def test_running_that_no_hot_function_explains_stays_a_finding(scene, analyse):
    main, profile = scene.app().main, CpuProfile(scene)
    profile.run(main, 100, PARSE, *LOOP)
    for number in range(10):
        profile.run(main, 30, f"com.example.shop.Step{number}.run", *LOOP)
    rest, hot = claims(analyse(scene))
    assert (round(rest.cost_ms, -1), hot.cost_ms) == (300, 100)
    assert "leaves out the time that has a finding of its own" in rest.text


def test_a_workers_time_is_no_delay_and_a_bystanders_is_nothing(scene, analyse):
    app, profile = scene.app(), CpuProfile(scene)
    profile.run(app.thread("sync"), 800, PARSE)
    profile.run(scene.process("com.example.other").main, 900, "com.example.other.Game.tick")
    result = analyse(scene)
    assert [(c.anchors[0].name, c.cost_kind) for c in result.claims] == [(PARSE, "thread_time")]
    assert [row["function"] for row in rows(result, "hot_functions", "functions")] == [PARSE]


def test_samples_of_a_tracepoint_are_not_cpu_time(scene, analyse):
    CpuProfile(scene, "sched:sched_switch").run(scene.app().main, 300, PARSE)
    result = analyse(scene, question="what uses the CPU?")
    assert [claim.scene for claim in result.claims] == ["main_thread"]
    assert any("tracepin record --scene cpu" in note for note in result.trace.not_recorded)


def test_native_symbols_name_the_apps_libraries(scene, cli, tmp_path):
    stack = ("memcpy@/apex/lib64/libc.so", "blur@/data/app/lib/libshop.so", LOAD)
    CpuProfile(scene).run(scene.app().main, 50, *stack)
    listed = cli("skill", "run", "code_pinpoint", scene.write(tmp_path / "t.pftrace")).out
    assert listed.split("native_symbols")[1].split()[8:12] == [
        "blur",
        "/data/app/lib/libshop.so",
        "b11d",
        "10",
    ]


def test_a_method_trace_blames_work_and_not_a_waiting_worker(analyse, tmp_path):
    methods = ["android.os.Looper\tloop", "a.Feed\tload", "a.Feed\tparse", "java.lang.Object\twait"]
    text = "*version\n3\nclock=wall\n*threads\n1\tmain\n2\tsync\n*methods\n"
    text += "".join(f"{hex(4 * n)}\t{m}\t()V\tA.java\n" for n, m in enumerate(methods, 1))
    calls = [(1, 1, 0, 900), (1, 2, 10, 420), (1, 3, 20, 400), (2, 2, 0, 890), (2, 4, 1, 700)]
    events = sorted(
        (ms, thread, 4 * method + is_exit)
        for thread, method, *times in calls
        for is_exit, ms in enumerate(times)
    )
    data = b"SLOW" + bytes([3, 0, 32, 0]) + bytes(8) + bytes([10, 0]) + bytes(14)
    for ms, thread, method in events:
        fields = ((thread, 2), (method, 4), (1000 * ms, 4))
        data += b"".join(value.to_bytes(size, "little") for value, size in fields)
    (tmp_path / "calls.trace").write_bytes(f"{text}*end\n".encode() + data)
    result = analyse(tmp_path / "calls.trace")
    assert [(c.anchors[0].name, c.cost_ms) for c in result.claims] == [
        ("a.Feed.parse", 380),
        ("a.Feed.load", 191),
    ]
    assert findings_of(result)[0].stack == ["a.Feed.parse", "a.Feed.load"]
