"""Each condition, beside the near miss in which it is not told."""

import pytest
from pytest import mark

from scenes import Scene
from scenes.frames import frames
from scenes.memory import kill
from scenes.system import cap_clock, heat, set_clock
from tracepin.analysis.conditions import conditions_of
from tracepin.app.settings import load_settings
from tracepin.app.traces import surveyed

BIG_CPU = 100


@pytest.fixture
def conditions(tmp_path):
    def read(trace):
        path = trace.write(tmp_path / "scene.pftrace") if isinstance(trace, Scene) else trace
        with surveyed(load_settings(), path) as recording:
            return {each.kind: each for each in conditions_of(recording)}

    return read


def clocked(main, *, mhz, top_mhz=2800):
    """Its CPU has reached `top_mhz` once, and a big one 2,800."""
    set_clock(main.scene, main.cpu, top_mhz, main.ts)
    set_clock(main.scene, BIG_CPU, 2800, main.ts)
    set_clock(main.scene, main.cpu, mhz, main.ts + 1)
    return main.run(1)


def long_task(main, ms=200):
    with main.section("Cart.sort"):
        main.run(ms)


@mark.parametrize(
    ("mhz", "top_mhz", "kinds"),
    [(1800, 1800, ["little_cores"]), (900, 2800, ["low_clock"]), (2700, 2800, [])],
)
def test_a_slow_cpu(scene, conditions, mhz, top_mhz, kinds):
    long_task(clocked(scene.app().main, mhz=mhz, top_mhz=top_mhz))
    found = conditions(scene)
    assert [kind for kind in found if found[kind].is_decisive] == list(found) == kinds


def test_a_slow_cpu_is_not_told_where_nobody_waited(scene, conditions):
    long_task(clocked(scene.app().main, mhz=600, top_mhz=1800), ms=5)
    assert not conditions(scene)


def test_a_capped_clock_is_heat(scene, conditions):
    main = clocked(scene.app().main, mhz=1500)
    cap_clock(scene, main.cpu, 1500, main.ts)
    long_task(main)
    assert "capped at 1,500 MHz of 2,800" in conditions(scene)["heat"].text


@mark.parametrize(("step", "kinds"), [(3, ["heat"]), (0, [])])
def test_a_cooling_device_that_is_on_is_heat(scene, conditions, step, kinds):
    main = scene.app().main
    heat(scene, main.ts, celsius=48, cooling_step=step)
    long_task(main)
    assert list(conditions(scene)) == kinds


@mark.parametrize(
    ("rival", "kinds"),
    [("com.example.mail", ["busy_cpus"]), ("/system/bin/traced_perf", ["profiler"]), (None, [])],
)
def test_a_wait_for_a_cpu_names_who_had_it_unless_the_app_did(scene, conditions, rival, kinds):
    app = scene.app()
    (scene.process(rival).main if rival else app.thread("decoder")).run(300)
    with app.main.section("Cart.draw") as main:
        main.run(20).starve(200)
    found = conditions(scene)
    assert list(found) == kinds
    assert all(f"`{rival}`" in each.text and each.is_decisive for each in found.values())


def test_a_kill_is_memory_pressure(scene, conditions):
    long_task(scene.app().main)
    kill(scene.process("com.example.mail"))
    assert "made 1 kill to free some" in conditions(scene)["memory_pressure"].text


@mark.parametrize(
    ("mode", "is_debuggable", "kinds"),
    [
        ("verify", False, ["uncompiled"]),
        ("speed-profile", True, ["debuggable"]),
        ("speed-profile", False, []),
    ],
)
def test_the_build(scene, conditions, mode, is_debuggable, kinds):
    app = scene.app()
    app.is_debuggable = is_debuggable
    odex = f"/data/app/~~a/{app.name}-b/oat/arm64/base.odex"
    with app.launch() as main, main.section(f"location={odex} status=up-to-date filter={mode} x"):
        main.run(50)
    assert list(conditions(scene)) == kinds


def test_late_draws_on_little_cores_are_set_against_those_on_others(scene, conditions):
    app = scene.app()
    render = app.thread("RenderThread")
    set_clock(scene, render.cpu, 1800, render.ts)
    set_clock(scene, BIG_CPU, 2800, render.ts)
    frames(app, 6, render_ms=24)
    render.sleep(1).move_to(BIG_CPU)
    frames(app, 20, render_ms=6)
    told = conditions(scene)["little_cores"]
    assert told.is_decisive
    assert "24.0 ms for a frame on the little cores, against 6.0 ms" in told.text


@mark.parametrize(
    ("name", "kinds"),
    [
        ("ms-cpu-sampling.pftrace", ["profiler", "emulator"]),
        ("ff-art-trace-regular.trace.gz", ["profiler"]),
        ("api32-startup-warm.pftrace", []),
    ],
)
def test_real_recordings(corpus, conditions, name, kinds):
    assert list(conditions(corpus / name)) == kinds
