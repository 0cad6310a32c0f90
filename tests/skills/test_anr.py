from pytest import approx, mark

from scenes.system import report_anr, stuck_on_lock, touch
from scenes.thread import MS
from skills.tables import claims, rows


@mark.parametrize(
    ("ms", "story"), [(900, "froze for 900 ms"), (600, "was held for 600 ms by 1 long task")]
)
def test_a_long_section_is_a_freeze(scene, analyse, ms, story):
    with scene.app().main.section("Report.export") as main:
        main.run(ms)
    result = analyse(scene)
    assert len(claims(result)) == 1
    assert (
        result.summary == f"The main thread {story}. The findings explain {ms} ms (100%) of that."
    )


@mark.parametrize("is_ours", [True, False])
def test_sleep_in_unnamed_code_counts_before_an_anr_of_this_app(scene, analyse, is_ours):
    app = scene.app()
    with app.main.section("Cart.open") as main:
        main.run(1)
    report_anr(app if is_ours else scene.process("com.example.other"), main.ts + 5500 * MS)
    main.sleep(6000).run(1)
    result = analyse(scene)
    assert [claim.kind for claim in claims(result)] == ["sleep"] * is_ours
    told = "The system reported an ANR: `Input dispatching timed out`. The main thread froze"
    assert result.summary.startswith(told) == is_ours


def test_a_slow_touch_names_what_it_waited_behind(scene, analyse):
    app = scene.app()
    main = app.main.run(1)
    with touch(app, main.ts):
        main.run(2)
    touched_ts = main.ts + 50 * MS
    with main.section("Report.export"):
        main.run(300)
    with touch(app, touched_ts):
        main.run(2)
    result = analyse(scene)
    assert rows(result, "input_latency", "latency")[0]["events"] == 2
    [slow] = rows(result, "input_latency", "slowest")
    assert (slow["waiting_ms"], slow["section"]) == (approx(250, abs=1), "Report.export")


@mark.parametrize(("is_cycle", "kind"), [(True, "deadlock"), (False, "lock")])
def test_a_deadlock_needs_a_cycle(scene, analyse, is_cycle, kind):
    app = scene.app()
    main, sync, loader = app.main, app.thread("sync"), app.thread("loader")
    main.begin("Cart.add")
    stuck_on_lock(main, owner=sync)
    stuck_on_lock(sync, owner=main if is_cycle else loader)
    loader.run(3000)
    worst = claims(analyse(scene))[0]
    assert (worst.kind, worst.anchors[0].name) == (kind, "Cart.add")
    assert ("`main → sync → main`" in worst.text) == is_cycle


def test_the_event_log_and_the_monotonic_clock_are_read(scene, analyse):
    app = scene.app()
    ts, suspended_ns = app.main.run(1).ts, 10_000 * MS
    realtime, monotonic, boot = 1, 3, 6
    clocks = {realtime: ts, monotonic: ts - suspended_ns, boot: ts}
    scene.packet(
        clock_snapshot={"clocks": [{"clock_id": n, "timestamp": at} for n, at in clocks.items()]}
    )
    about = [{"name": "Package Name", "string_value": app.name}]
    scene.packet(android_log={"events": [{"timestamp": ts, "tag": "am_anr", "args": about}]})
    app.main.run(300)
    with touch(app, ts - suspended_ns) as main:
        main.run(1)
    result = analyse(scene)
    assert result.summary.startswith("The system reported an ANR")
    assert rows(result, "input_latency", "slowest")[0]["waiting_ms"] == approx(300, abs=1)


def test_chromes_own_input_events_are_measured(corpus, analyse):
    result = analyse(corpus / "chrome-android-scroll.pftrace")
    [latency] = rows(result, "input_latency", "latency")
    assert latency["worst_input_ms"] == approx(54.08, abs=0.01)
    assert not claims(result)
