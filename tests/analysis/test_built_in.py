import pytest

from scenes import Scene
from tracepin.domain.analysis import Selection
from tracepin.domain.errors import BadInput


def found(analysis):
    assert {claim.trace_status for claim in analysis.claims} <= {"verified"}
    return [(c.anchors[0].label, c.kind, round(c.cost_ms)) for c in analysis.claims]


def test_each_kind_of_wait_is_told_apart_and_the_worst_comes_first(scene, analyse):
    app = scene.app()
    main, worker = app.main, app.thread("worker")
    steps = {
        "naps": lambda: main.sleep(100),
        "saves": lambda: main.disk(200),
        "asks": lambda: main.binder(300, "IPackageManager::getPackageInfo"),
        "locks": lambda: main.lock(400, owner=worker, at="void a.B.c()(B.java:7)"),
        "joins": lambda: main.wait(500, woken_by=worker),
        "thinks": lambda: main.run(600),
    }
    for name, step in steps.items():
        with main.section(name):
            step()
    analysis = analyse(scene, scenes=["main_thread"])
    assert found(analysis) == [
        ("thinks", "cpu", 600),
        ("joins", "wait", 500),
        ("locks", "lock", 400),
        ("asks", "binder", 300),
        ("saves", "io", 200),
        ("naps", "sleep", 100),
    ]
    _, _, locks, asks, saves, _ = (claim.anchors[0] for claim in analysis.claims)
    assert [(lock.blocked.file, lock.blocked.line, lock.count) for lock in locks.locks] == [
        ("B.java", 7, 1)
    ]
    assert asks.binder_calls[0].method == "IPackageManager::getPackageInfo"
    assert asks.binder_calls[0].server == "system_server"
    assert saves.blocked_calls[0].function == "f2fs_sync_file"


def test_a_parent_and_its_child_never_count_the_same_time(scene, analyse):
    with scene.app().main.section("outer") as main:
        main.run(50)
        with main.section("inner"):
            main.sleep(300)
        with main.section("inflate"):
            main.run(30)
    analysis = analyse(scene)
    assert found(analysis) == [("inner", "sleep", 300), ("outer", "cpu", 80)]
    assert "(100%)" in analysis.summary


def test_repeats_are_one_claim_but_numbered_steps_are_not(scene, analyse):
    main = scene.app().main
    for number in range(1, 40):
        with main.section(f"toggle#{number}"):
            main.run(2)
    for name, cost in (("step1", 30), ("step2", 20)):
        with main.section(name):
            main.sleep(cost)
    analysis = analyse(scene)
    assert [(c.anchors[0].count, round(c.cost_ms)) for c in analysis.claims] == [
        (39, 79),
        (1, 30),
        (1, 20),
    ]
    assert "`toggle#<n>` ran 39 times" in analysis.claims[0].text
    assert "median 2.0 ms, worst 2.0 ms" in analysis.claims[0].text


def test_a_sleep_on_a_worker_is_not_blamed_for_startup(scene, analyse):
    app = scene.app()
    with app.launch() as main, app.thread("prefetch").section("prefetch") as worker:
        worker.sleep(300)
        main.run(10)
    analysis = analyse(scene)
    assert found(analysis) == []
    assert "Nothing found. Checked: main-thread sections, startup" in analysis.summary


def test_a_worker_is_named_once_the_main_thread_waits_for_it(scene, analyse):
    app = scene.app()
    with app.launch() as main, main.section("awaitConfig"):
        with app.thread("loader").section("Config.read") as loader:
            loader.disk(300)
        main.wait(300, woken_by=loader)
    [claim] = analyse(scene).claims
    assert [anchor.name for anchor in claim.anchors] == ["awaitConfig", "Config.read"]
    assert "Meanwhile `loader` was in `Config.read`, waiting for I/O" in claim.text
    assert claim.startup_ms == claim.cost_ms


def test_without_scheduling_data_it_does_not_guess_or_call_the_trace_clean(analyse):
    scene = Scene(sched=False)
    with scene.app().main.section("load") as main:
        main.sleep(200)
    assert found(analyse(scene)) == [("load", "slow_section", 200)]

    scene = Scene(sched=False)
    with scene.app().main.section("load") as main:
        main.run(1)
    analysis = analyse(scene)
    assert "but data is missing" in analysis.summary
    assert "tracepin record --scene threads" in analysis.trace.not_recorded[0]


def test_a_section_that_never_ends_is_a_finding_unless_frames_go_on_inside_it(analyse):
    frozen = Scene()
    main = frozen.app().main
    main.begin("decode")
    main.run(900)
    [claim] = analyse(frozen, scenes=["main_thread"]).claims
    assert "had not ended" in claim.text

    unclosed = Scene()
    app = unclosed.app()
    app.main.begin("forgotten")
    for _ in range(3):
        with app.frame():
            app.main.run(1)
        app.main.sleep(300)
    assert found(analyse(unclosed)) == []


@pytest.fixture
def two_naps(scene):
    main = scene.app().main
    with main.section("first"):
        main.sleep(300)
    with main.section("second"), main.section("inner"):
        main.sleep(5)
    return scene


def test_a_range_or_a_section_narrows_the_run(two_naps, analyse):
    assert found(analyse(two_naps, time_range="..0.1s")) == [("first", "sleep", 100)]
    assert found(analyse(two_naps, selection=Selection(section="second"))) == [
        ("inner", "sleep", 5)
    ]


@pytest.mark.parametrize(
    ("request_", "named"),
    [
        ({"time_range": "9s..10s"}, "outside the trace"),
        ({"time_range": "soon"}, "not a range"),
        ({"selection": Selection(section="third")}, "no section `third`"),
        ({"scenes": ["jank"]}, "Choose from"),
    ],
)
def test_a_focus_that_fits_nothing_is_refused(two_naps, analyse, request_, named):
    with pytest.raises(BadInput, match=named):
        analyse(two_naps, **request_)


@pytest.mark.parametrize(
    ("question", "scene_name"), [("why is launch slow?", "startup"), ("为什么内存泄漏", "memory")]
)
def test_a_question_chooses_the_scene(two_naps, analyse, question, scene_name):
    assert analyse(two_naps, question=question).scenes == ["main_thread", scene_name]


def test_an_apps_own_file_may_set_thresholds_but_no_model(two_naps, analyse, tree):
    code = {"A.kt": "class A\n"}
    toml = "[thresholds.main_thread_sections]\nlong_ms = 2\n"
    assert len(analyse(two_naps, tree({**code, "tracepin.toml": toml})).claims) == 2
    with pytest.raises(BadInput, match="may set only"):
        analyse(two_naps, tree({"tracepin.toml": 'model = "x"'}))


@pytest.mark.parametrize(("question", "is_answered"), [("does it leak?", False), ("卡顿", True)])
def test_the_summary_says_when_no_finding_answers(scene, analyse, question, is_answered):
    with scene.app().main.section("Cart.open") as main:
        main.sleep(300)
    summary = analyse(scene, question=question).summary
    assert summary.startswith("Nothing found about memory, but data is missing.") != is_answered
