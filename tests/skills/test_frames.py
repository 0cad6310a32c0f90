from pytest import approx, mark

from scenes import Scene
from scenes.frames import flutter_frame, frame, frames, game_frames, request_frame
from skills.tables import claims, rows, run_skill
from tracepin.app.settings import load_settings
from tracepin.app.traces import surveyed

EMULATOR = "generic/aosp_cf_x86_64_phone/vsoc_x86_64"


def assert_explained(result, story):
    frames = result.breakdown[0]
    assert result.summary.startswith(f"{story} The findings explain")
    assert frames.explained_ms > 0.9 * frames.total_ms


def figures(result):
    return {figure.name: figure.value for figure in result.figures}


def slow_binds(app, count, **how):
    for _ in range(count):
        with frame(app, **how) as main, main.section("Row.bind"):
            main.run(40)


@mark.parametrize("timeline", [True, False])
def test_a_slow_section_is_claimed_once_and_explains_its_frames(scene, analyse, timeline):
    app = scene.app()
    frames(app, 17, timeline=timeline)
    slow_binds(app, 3, timeline=timeline)
    result = analyse(scene)
    assert [claim.anchors[0].name for claim in claims(result)] == ["Row.bind"]
    assert_explained(result, "3 of 20 frames were janky.")
    assert figures(result)["frames.janky_percent"] == 15
    assert figures(result)["frames.p50_ms"] == approx(2.6, abs=0.2)
    assert figures(result)["frames.p90_ms"] == approx(42.6, abs=0.2)
    assert [frame.at_fault for frame in result.worst_frames] == ["app"] * 3
    assert result.worst_frames[0].overrun_ms == approx(26, abs=0.3)


@mark.parametrize(("hz", "janky"), [(60, 0), (120, 2)])
def test_the_budget_follows_the_refresh_rate(scene, analyse, hz, janky):
    app = scene.app()
    frames(app, 20, hz=hz, timeline=False)
    frames(app, 2, hz=hz, timeline=False, render_ms=11)
    [times] = rows(analyse(scene), "frame_times")
    assert (times["refresh_hz"], times["janky_count"]) == (hz, janky)


def test_each_later_stage_is_blamed_for_its_own_frames(scene, analyse):
    app = scene.app()
    frames(app, 6, render_ms=40)
    frames(app, 6, gpu_ms=20)
    frames(app, 6, shown_late=True)
    result = analyse(scene)
    assert [c.kind for c in claims(result)] == ["render_thread", "gpu", "surface_flinger"]
    assert_explained(result, "18 of 18 frames were janky.")


def test_two_late_frames_are_told_but_are_no_finding(scene, analyse):
    app = scene.app()
    frames(app, 20)
    frames(app, 2, render_ms=30)
    result = analyse(scene)
    assert not claims(result)
    assert result.summary.startswith("2 of 22 frames were janky (mostly at fault: RenderThread).")
    assert "No one cause is large enough to be a finding." in result.summary


def test_an_emulators_slow_drawing_comes_after_the_apps_own_fault(analyse):
    scene = Scene(device=EMULATOR)
    app = scene.app()
    frames(app, 30, render_ms=60)
    slow_binds(app, 1)
    ours, emulators = claims(analyse(scene))
    assert ours.anchors[0].name == "Row.bind"
    assert emulators.cost_ms > 10 * ours.cost_ms
    assert "emulator" in emulators.text


def test_an_upload_is_named_even_on_an_emulator_but_its_shaders_are_not(analyse):
    scene = Scene(device=EMULATOR)
    app = scene.app()
    frames(app, 3, render_ms=60, render_in="Upload 4000x3000 Texture")
    frames(app, 3, render_ms=60, render_in="shader_compile")
    frames(app, 9, render_ms=5, render_in="alpha caused saveLayer 100x100")
    [claim] = claims(analyse(scene))
    assert "uploading bitmaps" in claim.text
    assert claim.cost_ms == approx(3 * 44, abs=3)


@mark.parametrize(("render_ms", "count"), [(50, 1), (10, 0)])
def test_a_webview_is_named_if_its_drawing_made_frames_late(scene, analyse, render_ms, count):
    frames(scene.app(), 3, render_ms=render_ms, render_in="WebViewFunctor::drawGl")
    assert ["drawing a WebView" in claim.text for claim in claims(analyse(scene))] == [True] * count


def test_unnamed_code_that_holds_a_frame_back_is_found(scene, analyse):
    app = scene.app()
    frames(app, 5)
    request_frame(app)
    app.main.sleep(300)
    frames(app, 5)
    result = analyse(scene)
    [claim] = claims(result)
    assert (claim.kind, claim.anchors[0].type) == ("sleep", "interval")
    assert_explained(result, "1 of 10 frames was janky.")


def test_an_idle_thread_or_a_late_vsync_is_not_the_apps_fault(scene, analyse):
    app = scene.app()
    frames(app, 2)
    app.main.sleep(300)
    frames(app, 2)
    request_frame(app)
    app.main.wait(300, woken_by=scene.process("surfaceflinger", uid=1000).main)
    with app.frame():
        app.main.run(1)
    result = analyse(scene)
    assert not claims(result)
    assert figures(result)["frames.janky_percent"] == 0


def test_flutters_two_threads_each_have_a_whole_period(scene, analyse):
    app = scene.app()
    for _ in range(10):
        flutter_frame(app, build_ms=12, raster_ms=12)
    for _ in range(3):
        flutter_frame(app, build_ms=45)
    result = analyse(scene)
    [claim] = claims(result)
    assert (claim.anchors[0].name, claim.cost_kind) == ("BUILD", "delay")
    assert_explained(result, "3 of 13 frames were janky.")


@mark.parametrize(("work_ms", "hitches", "janky"), [(12, 0, 0), (12, 2, 2), (32.7, 0, 39)])
def test_a_game_is_judged_by_the_rate_that_it_holds_with_time_to_spare(
    scene, tmp_path, work_ms, hitches, janky
):
    app = scene.app()
    game_frames(app, 40, fps=30, work_ms=work_ms)
    game_frames(app, hitches, fps=30, work_ms=90)
    [times] = run_skill(scene, "frame_times", tmp_path)
    assert times["janky_count"] == janky
    assert times["steady_fps"] == (30 if work_ms == 12 else None)


def test_a_jank_type_that_is_newer_than_the_engine_still_counts(scene, tmp_path):
    app = scene.app()
    frames(app, 6)
    slow_binds(app, 3, late_as=4096)
    frames(app, 1)
    assert [f["at_fault"] for f in run_skill(scene, "janky_frames", tmp_path)] == ["app"] * 3


def test_a_tick_that_draws_nothing_is_no_frame(scene, tmp_path):
    app = scene.app()
    frames(app, 4, timeline=False)
    for _ in range(20):
        with app.main.sleep(16).section("Choreographer#doFrame") as main:
            main.run(0.2)
    assert run_skill(scene, "frame_times", tmp_path)[0]["frame_count"] == 4


def test_a_launchs_few_frames_give_no_percentiles(scene, analyse):
    with scene.app().launch("cold") as main:
        main.run(5)
    assert "frames.p99_ms" not in figures(analyse(scene))


@mark.parametrize(("init_ms", "kinds"), [(5, ["render_thread"]), (3000, [])])
def test_an_emulators_first_frame_counts_if_it_is_much_of_the_launch(analyse, init_ms, kinds):
    scene = Scene(device=EMULATOR)
    app = scene.app()
    with app.launch("cold") as main:
        main.sleep(init_ms)
        frames(app, 1, render_ms=300)
    assert [claim.kind for claim in claims(analyse(scene)) if claim.cost_kind == "device"] == kinds


def test_a_pause_ends_a_scroll(scene, tmp_path):
    app = scene.app()
    for count in (10, 3, 6):
        frames(app, count)
        app.main.sleep(500)
    runs = run_skill(scene, "scrolls", tmp_path)
    assert [(run["frames"], round(run["fps"])) for run in runs] == [(10, 60), (6, 60)]


def test_toolkit_steps_are_told_from_the_apps_labels(scene, tmp_path):
    app = scene.app()
    for name, ms in [("Compose:recompose", 30), ("RV OnBindView", 2), ("WebViewChromium.init", 1)]:
        with frame(app) as main, main.section(name), main.section("Row.bind"):
            main.run(ms)
    steps = run_skill(scene, "toolkit_work", tmp_path)
    assert [(s["toolkit"], round(s["in_janky_ms"])) for s in steps] == [
        ("Compose", 30),
        ("list", 0),
        ("WebView", 0),
    ]


@mark.parametrize("name", ["tut-gc-pauses-after.pftrace", "tut-app-startup-after.pftrace"])
def test_frames_agree_with_perfettos_library(corpus, name):
    with surveyed(load_settings(), corpus / name) as recording:
        ours = recording.rows("SELECT dur FROM app_frames ORDER BY ts").rows
        theirs = recording.rows(
            """INCLUDE PERFETTO MODULE android.frames.timeline;
               SELECT dur FROM android_frames WHERE upid = $upid ORDER BY ts"""
        ).rows
    assert [dur for (dur,) in ours] == approx([dur for (dur,) in theirs], abs=1e5)


@mark.parametrize(
    ("name", "count", "janky", "kinds"),
    [
        ("tut-gc-pauses-after.pftrace", 14, 2, []),
        ("catapult-atrace.txt", 14, 2, ["render_thread"]),
        ("flashlight-atrace.txt", 77, 11, ["gpu", "render_thread"]),
    ],
)
def test_real_recordings(corpus, analyse, name, count, janky, kinds):
    result = analyse(corpus / name)
    [times] = rows(result, "frame_times")
    assert (times["frame_count"], times["janky_count"]) == (count, janky)
    assert [claim.kind for claim in claims(result)] == kinds


def test_a_real_timeline_with_many_jank_types_and_no_sections(corpus, analyse):
    result = analyse(corpus / "ms-cpu-sampling.pftrace", scenes=["frames"])
    assert result.trace.process.name == "com.android.chrome"
    assert len(rows(result, "janky_frames", "types")) == 7
    assert result.worst_frames[0].duration_ms == approx(1481.1, abs=0.1)
