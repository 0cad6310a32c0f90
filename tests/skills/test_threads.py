from pytest import approx, mark

from scenes.system import cap_clock, heat, set_clock, spawn
from skills.tables import claims, rows, run_skill


@mark.parametrize(("work_ms", "count"), [(25, 1), (10, 0)])
def test_unnamed_work_counts_if_it_outlasts_a_frame(scene, analyse, work_ms, count):
    main = scene.app().main
    for _ in range(20):
        main.run(work_ms).sleep(100)
    with main.section("Cart.open"):
        main.run(1)
    found = claims(analyse(scene))
    assert [(c.kind, round(c.cost_ms, -1)) for c in found] == [("cpu", 500)] * count


@mark.parametrize("is_chain", [True, False])
def test_a_wait_is_followed_to_the_thread_that_was_not_waiting(scene, analyse, is_chain):
    app = scene.app()
    loader, disk = app.thread("loader"), app.thread("disk")
    with disk.section("Db.open"):
        disk.disk(190)
    loader.wait(190, woken_by=disk) if is_chain else loader.run(190)
    loader.run(10)
    with app.main.section("Cart.load") as main:
        main.wait(200, woken_by=loader)
    [claim] = claims(analyse(scene))
    told = "by way of `loader`, for `disk`, which was waiting for I/O or the kernel in `Db.open`."
    assert (told in claim.text) == is_chain
    assert ("longest wait" in claim.text) == is_chain


def test_a_binder_thread_is_named_by_its_process(scene, analyse):
    main = scene.app().main.run(1)
    main.wait(200, woken_by=scene.system.thread("binder:900_1").until(main.ts).run(200)).run(1)
    [claim] = claims(analyse(scene))
    assert "was for `system_server`, which was running" in claim.text
    assert "binder:" not in claim.text


@mark.parametrize(("starved_ms", "is_told"), [(150, True), (10, False)])
def test_starvation_names_who_took_the_cpus(scene, analyse, starved_ms, is_told):
    app = scene.app()
    for number in range(4):
        app.thread(f"decoder-{number}").run(200)
    with app.main.section("Cart.draw") as main:
        main.run(40).starve(starved_ms)
    claim, decoders = claims(analyse(scene))
    assert decoders.text.startswith("`decoder-0` and its like, 4 threads, ran for 800 ms")
    assert ("`decoder` of `com.example.shop` took 100%" in claim.text) == is_told


@mark.parametrize(("priority", "is_inverted"), [(130, True), (120, False)])
def test_priority_inversion_needs_a_lower_priority(scene, analyse, priority, is_inverted):
    app = scene.app()
    sync = app.thread("sync")
    sync.priority = priority
    sync.run(5).starve(90).run(5)
    with app.main.section("Cart.add") as main:
        main.lock(100, owner=sync, at="void com.example.shop.Cart.add()(Cart.java:12)")
    [claim] = claims(analyse(scene))
    assert ("priority inversion: `sync`" in claim.text) == is_inverted


@mark.parametrize(("ends", "count"), [(True, 1), (False, 0)])
def test_churn_is_anchored_on_the_section_that_starts_the_threads(scene, analyse, ends, count):
    with scene.app().thread("dispatcher").section("Tasks.submit") as dispatcher:
        for number in range(30):
            spawn(dispatcher, f"Thread-{number}", ends=ends)
    found = claims(analyse(scene))
    assert [(c.kind, c.anchors[0].name) for c in found] == [
        ("thread_churn", "Tasks.submit")
    ] * count


def test_churn_in_a_slow_section_joins_its_claim(scene, analyse):
    with scene.app().main.section("Tasks.submit") as main:
        for number in range(100):
            spawn(main, f"Thread-{number}")
    [claim] = claims(analyse(scene))
    assert (claim.kind, claim.cost_kind) == ("thread_churn", "delay")
    assert "started 100 threads" in claim.text


@mark.parametrize(("mhz", "is_slow"), [(900, True), (2700, False)])
def test_a_slow_core_and_a_capped_clock_are_told(scene, analyse, mhz, is_slow):
    main = scene.app().main
    set_clock(scene, main.cpu, mhz, main.ts)
    set_clock(scene, 7, 2800, main.ts)
    cap_clock(scene, 7, 1400 if is_slow else 2800, main.ts + 1)
    with main.section("Cart.sort"):
        main.run(200)
    result = analyse(scene)
    [claim] = claims(result)
    assert ("900 MHz of a possible 2,800, and 100% of it on little" in claim.text) == is_slow
    assert [row["is_limiting"] for row in rows(result, "thermal_limits")] == [is_slow]


@mark.parametrize("cooling_step", [3, 0])
def test_a_cooling_device_limits_once_it_is_on_and_heat_alone_does_not(
    scene, tmp_path, cooling_step
):
    main = scene.app().main
    heat(scene, main.ts, celsius=35, cooling_step=0)
    heat(scene, main.run(10).ts, celsius=48, cooling_step=cooling_step)
    limits = run_skill(scene, "thermal_limits", tmp_path)
    assert [tuple(row.values()) for row in limits] == [
        ("cpufreq Cooling Device", 0, cooling_step, cooling_step > 0),
        ("skin Temperature", 35_000, 48_000, False),
    ]


def test_thread_load_is_the_apps_alone(scene, tmp_path):
    scene.process("com.example.other").main.run(500)
    scene.app().thread("sync").run(30).starve(20).disk(10).sleep(100)
    [sync] = run_skill(scene, "thread_load", tmp_path)
    assert [sync["cpu_ms"], sync["runnable_ms"], sync["io_ms"]] == approx([30, 20, 10], abs=0.1)


@mark.parametrize(("name", "count"), [("before", 1), ("after", 0)])
def test_every_scene_together_adds_no_claim_to_a_real_recording(corpus, analyse, name, count):
    result = analyse(corpus / f"tut-main-thread-io-{name}.pftrace", mode="full")
    assert len(claims(result)) == count


def test_churn_outside_any_section_is_anchored_on_its_time(scene, analyse):
    dispatcher = scene.app().thread("dispatcher")
    for number in range(30):
        spawn(dispatcher, f"Thread-{number}")
    [claim] = claims(analyse(scene))
    assert (claim.anchors[0].type, claim.anchors[0].thread) == ("interval", "dispatcher")
    assert claim.text.startswith("The app started 30 threads such as `Thread-0`. They ran")
