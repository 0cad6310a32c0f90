import pytest

from scenes.frames import frames
from scenes.system import report_anr, touch
from tracepin.domain.errors import NotFound


def busy(process, ms=50):
    with process.main.section("work"):
        process.main.run(ms)
    return process


def manifest(package):
    return {"AndroidManifest.xml": f'<manifest package="{package}"/>', "A.java": "class A {}"}


def test_the_configs_app_beats_a_busier_bystander(scene, analyse):
    busy(scene.app("com.example.shop"))
    busy(scene.process("com.android.systemui"), 900)
    process = analyse(scene).trace.process
    assert (process.name, process.runners_up) == ("com.example.shop", ["com.android.systemui"])
    assert "made for it" in process.reason


def test_the_source_beats_the_config_and_the_flag_beats_both(scene, analyse, tree):
    busy(scene.app("com.example.shop"))
    busy(scene.process("com.example.notes.debug"))
    source = tree(manifest("com.example.notes"))
    declared = analyse(scene, source)
    assert declared.trace.process.name == "com.example.notes.debug"
    assert "was recorded for com.example.shop" in declared.checks[0].message
    assert analyse(scene, source, process="com.example.notes").checks == []

    named = analyse(scene, source, process="com.example.shop")
    assert named.trace.process.name == "com.example.shop"
    assert [check.code for check in named.checks] == ["source_mismatch"]


def test_with_no_config_the_launched_app_wins(scene, analyse):
    busy(scene.process("com.example.mail"), 900)
    with scene.process("com.example.shop").launch() as main:
        main.run(5)
    assert analyse(scene).trace.process.name == "com.example.shop"


def test_system_ui_drawing_frames_proves_nothing(scene, analyse):
    system_ui = scene.process("com.android.systemui")
    for _ in range(5):
        with system_ui.frame():
            system_ui.main.run(30)
    shop = scene.process("com.example.shop")
    with shop.frame():
        shop.main.run(5)
    assert analyse(scene).trace.process.name == "com.example.shop"


def test_a_bystander_does_not_stand_in_for_an_app_that_never_ran(scene, analyse):
    scene.configured.append("com.example.shop")
    busy(scene.process("com.example.mail"), 900)
    analysis = analyse(scene)
    assert analysis.claims == []
    assert "None of the data of com.example.shop was recorded" in analysis.summary


def test_an_unknown_process_is_refused_with_the_likely_ones(scene, analyse):
    busy(scene.app("com.example.shop"))
    with pytest.raises(NotFound, match=r"likeliest are: com\.example\.shop"):
        analyse(scene, process="com.example.shopping")


def test_a_config_may_name_the_app_by_its_pid(analyse, corpus, tree):
    other = tree(manifest("com.example.perfetto.startup"))
    analysis = analyse(corpus / "tut-native-heap-before.pftrace", other)
    assert analysis.trace.process.name == "com.example.perfetto.nativeheap"
    assert [check.code for check in analysis.checks] == ["source_mismatch"]


def test_the_config_completes_a_name_that_was_cut_to_a_threads(scene, analyse):
    scene.configured.append("com.example.shopping")
    busy(scene.process("xample.shopping"))
    analysis = analyse(scene)
    assert (analysis.trace.process.name, len(analysis.claims)) == ("com.example.shopping", 1)


def test_the_launcher_is_the_app_when_it_drew_and_another_only_ticked(scene, analyse):
    home = scene.process("com.miui.home")
    with touch(home, home.main.ts) as main:
        main.run(1)
    frames(home, 12, timeline=False)
    ticking = scene.process("com.example.news").main
    for _ in range(60):
        with ticking.sleep(16).section("Choreographer#doFrame"):
            ticking.run(0.2)
    assert analyse(scene).trace.process.name == "com.miui.home"


def test_an_app_whose_cut_name_looks_like_no_package_is_known_by_its_frames(scene, analyse):
    scene.lists_processes = False
    for name, count in (("ndroid.systemui", 2), ("pingapplication", 20)):
        frames(scene.process(name), count, timeline=False)
    assert analyse(scene).trace.process.name == "pingapplication"


def test_with_no_process_list_the_configs_app_is_the_process_with_data(scene, analyse):
    scene.lists_processes = scene.has_sched = False
    app = busy(scene.app("com.example.shop"), 200)
    analysis = analyse(scene)
    assert (analysis.trace.process.name, analysis.trace.process.pid) == (app.name, app.pid)
    assert analysis.claims


def test_an_app_that_restarts_is_read_in_all_its_lives(scene, analyse):
    first = scene.app()
    with first.main.section("Payments.connect") as main:
        main.sleep(6000)
    report_anr(first, first.main.ts)
    second = scene.process(first.name, uid=first.uid)
    second.main.until(first.main.ts + 10**9)
    with second.launch() as main:
        main.run(20)
    analysis = analyse(scene)
    process = analysis.trace.process
    assert {process.pid, *process.other_pids} == {first.pid, second.pid}
    assert analysis.claims[0].anchors[0].name == "Payments.connect"
    assert len(analysis.startups) == 1
    assert "ANR" in analysis.summary
    assert not analyse(scene, process=str(second.pid)).trace.process.other_pids


def test_namesakes_that_run_side_by_side_are_not_one_app(scene, analyse):
    first = scene.app()
    for process in (first, scene.process(first.name, uid=first.uid)):
        busy(busy(process))
    assert not analyse(scene).trace.process.other_pids


def test_a_real_trace_with_no_process_names(analyse, corpus):
    process = analyse(corpus / "nia-compose-scroll.pftrace", mode="fast").trace.process
    assert (process.pid, process.name) == (9305, "com.google.samples.apps.nowinandroid.demo")
