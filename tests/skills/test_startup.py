from contextlib import nullcontext

from pytest import approx, mark

from scenes import Scene
from skills.tables import claims, rows
from tracepin.app.settings import load_settings
from tracepin.app.traces import surveyed


@mark.parametrize("kind", ["cold", "warm", "hot"])
def test_a_launch_has_its_type_and_phases(scene, analyse, kind):
    with scene.app().launch(kind) as main:
        main.run(20)
    result = analyse(scene)
    [startup] = result.startups
    assert (startup.type, startup.is_inferred, startup.full_display_ms) == (kind, False, None)
    phases = rows(result, "startup_phases")
    assert ("application" in [row["phase"] for row in phases]) == (kind == "cold")
    assert sum(row["duration_ms"] for row in phases) == approx(startup.duration_ms)


@mark.parametrize(("pause_ms", "types"), [(5, ["cold"]), (3000, [])])
def test_without_the_systems_slices_a_start_counts_if_an_activity_follows(
    scene, analyse, pause_ms, types
):
    app = scene.app()
    with app.main.section("bindApplication"):
        app.main.run(200)
    with app.main.wait(pause_ms, woken_by=app.thread("binder:1_1")).section("activityStart"):
        app.main.run(10)
    with app.frame():
        app.main.run(3)
    result = analyse(scene)
    assert [startup.type for startup in result.startups] == types
    assert result.summary.startswith("Cold start took at least 219.") == bool(types)


@mark.parametrize(("waker", "kinds"), [("loader", ["wait"]), ("binder:1_1", ["system"])])
def test_a_wait_between_sections_is_the_apps_or_the_systems(scene, analyse, waker, kinds):
    app = scene.app()
    with app.launch("cold") as main:
        main.mark(f"E|{app.pid}")
        main.wait(400, woken_by=app.thread(waker))
        main.begin("activityStart")
    found = claims(analyse(scene))
    assert [claim.kind for claim in found] == kinds
    assert all(claim.startup_ms == approx(400, abs=1) for claim in found)


@mark.parametrize(("verify_ms", "is_told"), [(10, True), (0.5, False)])
def test_class_loading_is_told_where_it_explains_a_section(scene, analyse, verify_ms, is_told):
    with scene.app().launch("cold") as main:
        for name in "ABCDEFGH":
            with main.section(f"VerifyClass com.example.{name}"), main.section(f"La/{name};"):
                main.run(verify_ms)
        main.run(60)
    [claim] = claims(analyse(scene))
    assert ("Loading code took 80." in claim.text) == is_told
    assert ("Baseline Profile" in claim.suggestion) == is_told


def test_the_compilation_state_is_evidence_and_no_finding(scene, analyse):
    app = scene.app()
    jit = app.thread("Jit thread pool")
    with app.launch("cold") as main:
        for file, filter_ in [("/data/app/base.odex", "verify"), ("/system/a.odex", "speed")]:
            with main.section(f"location={file} status=up-to-date filter={filter_} reason=install"):
                main.run(5)
        for _ in range(2):
            with jit.section("JIT compiling void a.B.c()"):
                jit.run(4).sleep(500)
    result = analyse(scene)
    [dex] = rows(result, "compilation", "dex_files")
    assert (dex["filter"], dex["reason"], dex["is_compiled"]) == ("verify", "install", 0)
    assert rows(result, "compilation", "jit")[0]["methods"] == 1
    assert not claims(result)


@mark.parametrize("sdk", [28, 30, 34])
def test_launches_are_those_of_perfettos_library(tmp_path, sdk):
    scene = Scene(sdk=sdk)
    system, app = scene.system.main, scene.app()
    starts = {"cold": "bindApplication activityStart", "warm": "activityStart", "hot": ""}
    for number, (kind, steps) in enumerate(starts.items()):
        names = [f"launchingActivity#{number}", f"launching: {app.name}"]
        with system.section("MetricsLogger:launchObserverNotifyIntentStarted"):
            system.run(5)
        for name in names:
            system.run(1).mark(f"S|{scene.system.pid}|{name}|0")
        for step in [*steps.split(), "activityResume"]:
            with app.main.until(system.ts).section(step):
                app.main.run(20)
        for name in names:
            system.until(app.main.ts).run(1).mark(f"F|{scene.system.pid}|{name}|0")
        system.mark(f"I|{scene.system.pid}|{names[0]}:completed-{kind}:{app.name}")
        with system.section("MetricsLogger:launchObserverNotifyActivityLaunchFinished"):
            system.run(1)
    with surveyed(load_settings(), scene.write(tmp_path / "starts.pftrace")) as recording:
        ours = recording.query("SELECT package, type, ts, dur FROM app_startups").rows
        theirs = recording.query(
            """INCLUDE PERFETTO MODULE android.startup.startups;
               SELECT package, startup_type, ts, dur FROM android_startups ORDER BY ts"""
        ).rows
    assert [row[1] for row in ours] == list(starts)
    assert ours == theirs


def test_an_old_hot_start_runs_from_its_resume_to_its_first_frame(analyse):
    scene = Scene(sdk=28)
    app = scene.app()
    with app.main.section("activityResume"):
        app.main.run(80)
    with app.frame(render_ms=10):
        app.main.run(10)
    [start] = analyse(scene).startups
    assert (start.type, start.duration_ms) == ("hot", approx(100, abs=1))


def test_the_figures_that_androidx_publishes(corpus, analyse):
    result = analyse(corpus / "api32-startup-warm.pftrace")
    [startup] = result.startups
    assert (startup.type, startup.duration_ms) == ("warm", 156.515747)
    # AndroidX starts these two clocks 7 µs later than Perfetto does.
    assert startup.first_display_ms == approx(154.629883, abs=0.01)
    assert startup.full_display_ms == approx(659.641358, abs=0.01)
    assert [claim.anchors[0].name for claim in claims(result)] == ["the full display", "sleep"]


@mark.parametrize(
    ("name", "duration_ms", "sections"),
    [
        ("before", 3468.9, ["ImageLoader.init", "CrashReporter.init", "Analytics.init"]),
        ("after", 882.2, ["the render thread of this emulator", "inflate", "bindApplication"]),
    ],
)
def test_an_emulators_cold_start_gains_no_noise(corpus, analyse, name, duration_ms, sections):
    result = analyse(corpus / f"tut-app-startup-{name}.pftrace", mode="full")
    assert result.startups[0].duration_ms == approx(duration_ms, abs=0.06)
    assert [claim.anchors[0].name for claim in claims(result)][:3] == sections
    assert len(result.claims) == (3 if name == "before" else 5)
    assert ("The device, not the app, caused 327 ms of it." in result.summary) == (name == "after")


@mark.parametrize(("label", "advice"), [("Prefs.load", "Cache the reply"), (None, "The platform")])
def test_binder_calls_in_a_phase_may_be_the_platforms_own(scene, analyse, label, advice):
    with scene.app().launch("cold") as main, main.section(label) if label else nullcontext():
        main.binder(80)
    [claim] = claims(analyse(scene))
    assert claim.suggestion.startswith(advice)
