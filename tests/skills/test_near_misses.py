"""A skill that only gives evidence must be as quiet about a bystander as one that claims."""

import pytest

from scenes import Scene
from scenes.memory import poll
from scenes.profiles import CpuProfile
from scenes.system import report_anr, touch
from scenes.thread import MS
from skills.tables import run_skill
from tracepin.domain.errors import NotRecorded


def compiling(process):
    opening = "location=/data/a.odex status=up-to-date filter=verify reason=install"
    with process.launch() as main, main.section(opening):
        main.run(5)


def touching(process):
    with touch(process, process.main.run(200).ts - 100 * MS) as main:
        main.run(2)


def janking(process):
    for _ in range(3):
        with process.frame():
            process.main.run(60)


def freezing(process):
    with process.main.section("Report.export") as main:
        main.run(900)


def polling(process):
    poll(process, anon_mib=100)


def profiling(process):
    CpuProfile(process.scene).run(process.main, 100, "com.example.Feed.parse")


def calling(process):
    with process.main.section("Apps.list") as main:
        main.binder(30).disk(30)


def stalling(process):
    report_anr(process, process.main.sleep(6000).ts)


@pytest.mark.parametrize(
    ("skill", "act"),
    [
        ("anrs", stalling),
        ("binder_calls", calling),
        ("code_pinpoint", freezing),
        ("compilation", compiling),
        ("disk_waits", calling),
        ("frame_causes", janking),
        ("frame_times", janking),
        ("freezes", freezing),
        ("hot_functions", profiling),
        ("input_latency", touching),
        ("janky_frames", janking),
        ("resident_memory", polling),
        ("section_times", freezing),
        ("startup_phases", compiling),
        ("startups", compiling),
    ],
)
def test_it_has_rows_for_the_app_and_none_for_a_bystander(tmp_path, skill, act):
    def rows(is_ours):
        scene = Scene()
        app = scene.app()
        app.main.run(1)
        act(app if is_ours else scene.process("com.example.other"))
        try:
            return run_skill(scene, skill, tmp_path, str(app.pid))
        except NotRecorded:
            return []

    assert rows(is_ours=True)
    assert rows(is_ours=False) == []
