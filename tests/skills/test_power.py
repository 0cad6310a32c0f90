import pytest

from scenes.power import (
    job,
    old_wakelock,
    read_battery,
    read_rail,
    reported_wakelock,
    send,
    wake_device,
    wakelock,
)
from skills.tables import rows

SYNC = """package com.example.shop;
class Sync extends JobService {
    public boolean onStartJob(JobParameters parameters) {
        power.newWakeLock(PowerManager.PARTIAL_WAKE_LOCK, "shop:upload").acquire();
        return true;
    }
}"""


def found(result):
    assert not result.checks
    assert all(claim.trace_status == "verified" for claim in result.claims)
    return [(claim.kind, claim.anchors[0].name) for claim in result.claims]


def site_of(result):
    [binding] = result.source_claim_bindings
    [site] = result.references(binding.site_reference_ids)
    return site.line_range.start, binding.mechanism_status


def test_a_wakelock_that_is_never_released_is_found_by_its_tag(scene, analyse, tree):
    app = scene.app()
    with wakelock(app, "shop:ping"):
        app.main.sleep(300)
    with wakelock(app, "shop:upload", released=False):
        app.main.sleep(8000)
    result = analyse(scene, tree({"com/example/shop/Sync.java": SYNC}))
    assert found(result) == [("wakelock", "shop:upload")]
    assert "still held" in result.claims[0].text
    assert site_of(result) == (4, "compatible")


def test_a_bystanders_wakelock_is_not_the_apps(scene, analyse):
    for process in (scene.app(), scene.process("com.example.other")):
        reported_wakelock(process, process.name, acquired=True)
        reported_wakelock(process.main.sleep(70_000).process, process.name, acquired=False)
    result = analyse(scene)
    assert found(result) == [("wakelock", "com.example.shop")]
    assert "still held" not in result.claims[0].text


def test_a_wakelock_that_only_the_battery_statistics_saw(scene, analyse):
    app, system = scene.app(), scene.system
    for sign in "+-":
        mark = f'N|{system.pid}|battery_stats.longwake|{sign}longwake={app.uid}:"shop:upload"'
        system.main.mark(mark, app.main.sleep(90_000).ts)
    result = analyse(scene)
    assert found(result) == [("wakelock", "shop:upload")]
    assert round(result.claims[0].cost_ms) == 90_000


def test_a_long_job_leads_to_its_service(scene, analyse, tree):
    app = scene.app()
    with job(app, ".Sync"):
        app.main.sleep(30_000)
    with job(app, ".Ping"):
        app.main.sleep(500)
    result = analyse(scene, tree({"com/example/shop/Sync.java": SYNC}))
    assert found(result) == [("job", "job:com.example.shop.Sync")]
    assert site_of(result)[0] == 3


def test_a_thread_that_polls_is_found_and_one_that_ticks_each_frame_is_not(scene, analyse):
    app = scene.app()
    for name, ms in (("poller", 4), ("ticker", 16)):
        for _ in range(2400 // ms):
            app.thread(name).sleep(ms)
    app.main.wait(10, woken_by=app.thread("ticker"))
    [claim] = analyse(scene, question="battery drain").claims
    assert (claim.kind, claim.anchors[0].thread) == ("polling", "poller")


@pytest.mark.parametrize(("interface", "claims"), [("rmnet0", 1), ("wlan0", 0)])
def test_bursts_keep_only_a_mobile_radio_on(scene, analyse, interface, claims):
    app = scene.app()
    for _ in range(6):
        send(app, 500, interface)
        app.main.sleep(8000)
    result = analyse(scene)
    assert found(result) == [("network", interface)] * claims
    assert {f.name: f.value for f in result.figures}["power.network_bytes"] == 3000


def test_rails_are_figures_and_blame_nobody(scene, analyse):
    app = scene.app()
    read_rail(app, "DISPLAY", 1_000_000)
    read_rail(app.main.sleep(2000).process, "DISPLAY", 2_000_000)
    result = analyse(scene)
    assert found(result) == []
    assert {f.name: f.value for f in result.figures}["power.device_mw"] == 500


def test_an_older_androids_wakelock_has_its_tag_in_brackets(scene, analyse):
    app = scene.app()
    for tag, ms in (("shop:ping", 300), ("shop:upload (large)", 70_000)):
        with old_wakelock(app, tag):
            app.main.sleep(ms)
    assert found(analyse(scene)) == [("wakelock", "shop:upload (large)")]


@pytest.mark.parametrize(
    ("batteries", "change_uah", "drained_mah"),
    [([None], -1500, 3), (["lid", "base"], -1500, 6), ([None], 1500, None)],
)
def test_a_battery_that_drains_is_a_figure_and_one_that_charges_is_not(
    scene, analyse, batteries, change_uah, drained_mah
):
    app = scene.app()
    for second in range(3):
        for number, name in enumerate(batteries, 1):
            read_battery(app, number * 1_000_000 + second * change_uah, name)
        app.main.sleep(1000)
    result = analyse(scene)
    assert found(result) == []
    assert {f.name: f.value for f in result.figures}.get("power.drained_mah") == drained_mah


def test_what_woke_the_device_is_counted_and_blames_nobody(scene, analyse):
    app = scene.app()
    for reason in ("170 rtc_alarm", "Abort: wlan_rx", "170 rtc_alarm"):
        wake_device(app.main.sleep(5000).process, reason)
    scene.system.main.mark(f"N|{scene.system.pid}|wakeup_attribution|1 Alarm", app.main.ts)
    result = analyse(scene, scenes=["power"])
    assert found(result) == []
    assert rows(result, "wakeups", "device") == [
        {"reason": "170 rtc_alarm", "wakeups": 2},
        {"reason": "Abort: wlan_rx", "wakeups": 1},
    ]


@pytest.mark.parametrize(("categories", "advised"), [([], "power"), (["gfx"], "frames")])
def test_a_recording_that_missed_the_app_is_advised_by_its_config(
    scene, analyse, categories, advised
):
    scene.ftrace_config |= {
        "ftrace_events": ["power/wakeup_source_activate"],
        "atrace_categories": categories,
    }
    scene.app().main.run(5)
    notes = analyse(scene).trace.not_recorded
    assert {note.split("--scene ")[1].split()[0] for note in notes} == {advised}
