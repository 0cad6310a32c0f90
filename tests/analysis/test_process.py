import pytest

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
    assert "config" in process.reason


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
