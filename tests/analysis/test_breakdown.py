import random
from collections import Counter

import pytest
from pytest import approx

from scenes import Scene
from scenes.frames import frames
from scenes.profiles import CpuProfile
from skills.tables import claims
from tracepin.analysis.breakdown.nodes import MOST_LEVELS, MOST_NODES
from tracepin.app.settings import load_settings
from tracepin.app.traces import surveyed
from tracepin.domain.analysis import Selection

NAMES = ["load", "parse", "bind", "inflate", "measure", "row#7", "VerifyClass a.B"]
STATES = {"cpu": "Running", "runnable": "R", "io": "D"}


def act(chance, thread, others, profile, depth=0):
    for _ in range(chance.randint(1, 4)):
        ms, step = chance.choice([0.2, 3, 20, 70]), chance.randrange(10)
        if step < 3 and depth < 5:
            with thread.section(chance.choice(NAMES)):
                act(chance, thread, others, profile, depth + 1)
        elif step == 3 and others:
            other = chance.choice(others).until(thread.ts)
            act(chance, other, [], profile, 4)
            thread.wait(max(1, (other.ts - thread.ts) / 1e6), woken_by=other)
        elif step == 4:
            profile.run(thread, 30, *chance.sample(["a.b.C.d", "a.b.E.f", "java.util.G.h"], 2))
        else:
            chance.choice([thread.run, thread.sleep, thread.disk, thread.starve, thread.binder])(ms)


def random_scene(seed):
    chance, scene = random.Random(seed), Scene()
    app, profile = scene.app(), CpuProfile(scene)
    workers = [app.thread(name) for name in ("pool-1", "pool-2", "loader")]
    with app.launch() as main:
        act(chance, main, workers, profile)
    for _ in range(6):
        with app.frame(render_ms=chance.choice([1, 40])):
            act(chance, main, workers, profile, 3)
        act(chance, main, workers, profile)
    return scene


def assert_it_adds_up(root):
    for node in root.walk():
        assert node.self_ms >= 0
        assert node.self_ms + sum(each.total_ms for each in node.children) == approx(node.total_ms)
        assert sum(node.states.values()) == approx(node.total_ms)


@pytest.mark.parametrize("seed", range(5))
def test_any_tree_adds_up_and_agrees_with_the_scheduler(analyse, tmp_path, seed):
    trace = random_scene(seed).write(tmp_path / "random.pftrace")
    result = analyse(trace)
    assert claims(result)
    for root in result.breakdown:
        assert_it_adds_up(root)
        assert (root.explained_ms or 0) <= root.total_ms + 1e-6

    start = result.trace.start_ts + 10_000_000
    end = start + round(result.trace.duration_ms * 0.8e6)
    tid = result.trace.process.pid
    [root] = analyse(trace, selection=Selection(start_ts=start, end_ts=end, tid=tid)).breakdown
    assert_it_adds_up(root)
    assert root.total_ms == approx((end - start) / 1e6)
    with surveyed(load_settings(), trace) as recording:
        rows = recording.query(
            f"""SELECT state, max(0, min(ts + dur, {end}) - max(ts, {start})) / 1e6
                FROM thread_state JOIN thread USING (utid) WHERE tid = {tid} AND dur > 0"""
        ).rows
    scheduled = Counter()
    for state, ms in rows:
        scheduled[state] += ms
    for activity, state in STATES.items():
        assert root.states.get(activity, 0) == approx(scheduled[state])


def test_a_tree_stays_small_however_deep_and_wide_the_trace(scene, analyse):
    main = scene.app().main
    with main.section("work"):
        for number in range(400):
            with main.section(f"step {chr(0x4E00 + number)}"):
                main.run(1)
        for number in range(100):
            main.begin(f"level {chr(0x4E00 + number)}")
            main.run(2)
    root = analyse(scene).breakdown[0]
    assert_it_adds_up(root)
    assert len([node for node in root.walk() if node.kind != "folded"]) <= MOST_NODES

    def levels(node):
        return 1 + max(map(levels, node.children), default=0)

    assert levels(root) <= MOST_LEVELS


def test_a_wait_goes_on_to_what_it_waited_for_and_is_clipped(scene, analyse):
    app = scene.app()
    with app.thread("loader").section("Config.read") as loader:
        loader.disk(400)
    with app.main.sleep(100).section("awaitConfig") as main:
        main.wait(300, woken_by=loader)
    result = analyse(scene)
    path = [(node.name, round(node.total_ms), node.claim_id) for node in result.breakdown[0].walk()]
    assert path[1:4] == [
        ("awaitConfig", 300, "c1"),
        ("loader", 300, None),
        ("Config.read", 300, None),
    ]


@pytest.mark.parametrize(("step", "costs"), [("run", [440]), ("sleep", [])])
def test_a_busy_worker_counts(scene, analyse, step, costs):
    with scene.app().thread("sync").section("Index.build") as worker:
        getattr(worker, step)(440)
    assert [round(claim.cost_ms) for claim in claims(analyse(scene))] == costs


@pytest.mark.parametrize(("ms", "count"), [(12, 1), (1, 0)])
def test_smooth_frames_do_not_hide_a_worker_that_runs_all_along(scene, analyse, ms, count):
    app = scene.app()
    worker = app.thread("parser")
    for _ in range(60):
        frames(app, 1)
        with worker.until(app.main.ts).section("Feed.parse"):
            worker.run(ms)
    assert len(claims(analyse(scene))) == count


def test_a_slow_frame_callback_counts_though_it_draws_nothing(scene, analyse):
    app = scene.app()
    frames(app, 40)
    for _ in range(10):
        with app.main.sleep(100).section("Choreographer#doFrame"), app.main.section("Ticker.tick"):
            app.main.run(30)
    assert [claim.anchors[0].name for claim in claims(analyse(scene))] == ["Ticker.tick"]


def test_a_claim_says_which_runs_it_counts(scene, analyse):
    app = scene.app()
    for ms in [1] * 40 + [60] * 3:
        with app.frame(), app.main.section("measure"):
            app.main.run(ms)
        frames(app, 1)
    [claim] = claims(result := analyse(scene))
    marked = {root.kind for root in result.breakdown for node in root.walk() if node.claim_id}
    assert marked == {"frames", "frame"}
    assert claim.text.startswith(
        "`measure` ran 43 times on the main thread. The 3 runs that the user waited for took 180 ms"
    )


def test_one_library_call_from_many_callers_is_one_finding(scene, analyse):
    main, profile = scene.app().main, CpuProfile(scene)
    for screen in "ABCDEF":
        profile.run(main, 40, "com.google.gson.Gson.fromJson", f"com.example.shop.{screen}.show")
    [claim] = claims(analyse(scene))
    assert (claim.anchors[0].name, claim.cost_ms) == ("com.google.gson.Gson.fromJson", 240)
    assert "among others" in claim.text


def test_a_librarys_injected_labels_belong_to_the_apps_method(scene, analyse):
    with scene.app().main.section("com.example.shop.Home#onCreate") as main:
        library = "com.facebook.soloader"
        with main.section(f"{library}.SoLoader#init"), main.section(f"{library}.SysUtil#fsync"):
            main.run(300)
        main.run(30)
    [claim] = claims(analyse(scene))
    assert claim.text.endswith("is in `SoLoader#init`, down to `SysUtil#fsync`.")
    assert [frame.function for frame in claim.anchors[0].stacks[0].frames] == [
        "com.facebook.soloader.SoLoader.init",
        "com.example.shop.Home.onCreate",
    ]


SLOW_SKILL = """/* skill
title = "Endless"
description = "It never ends."
scene = "main_thread"
*/
/* table rows
[columns]
n = ["int", "A count."]
*/
WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up) SELECT count(*) AS n FROM up;
"""


def test_one_slow_query_costs_only_its_own_finding(scene, analyse, app, tree):
    with scene.app().main.section("Cart.open") as main:
        main.sleep(300)
    app.settings = app.settings.model_copy(update={"query_timeout_s": 4})
    result = analyse(scene, skill_folders=[tree({"endless.sql": SLOW_SKILL})])
    assert result.status == "partial"
    assert [check.message[:25] for check in result.checks] == ["The skill endless failed."]
    assert [claim.anchors[0].name for claim in result.claims] == ["Cart.open"]
