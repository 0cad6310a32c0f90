"""What the kernel and the system server record around an app."""

from contextlib import contextmanager

from scenes.thread import MS, Thread

_CLONE_THREAD, _DEAD = 0x10000, 16


def spawn(creator, name, *, run_ms=1, ends=True):
    """A thread that starts now, and runs once."""
    thread = Thread(creator.process, name, creator.run(0.1).ts)
    born = {"pid": thread.tid, "comm": name, "clone_flags": _CLONE_THREAD}
    creator.event(creator.ts, task_newtask=born)
    thread.ts += MS // 10
    thread.run(run_ms)
    if ends:
        thread.last_state = _DEAD
    creator.run(0.1)


def stuck_on_lock(thread, owner):
    """Monitor contention that outlasts the recording."""
    at = "void com.example.shop.Cart.add()(Cart.java:12)"
    thread.begin(
        f"monitor contention with owner {owner.name} ({owner.tid}) at {at} "
        f"waiters=0 blocking from {at}"
    )


def report_anr(app, ts, reason="Input dispatching timed out"):
    system = app.scene.system
    for counter in (f"ErrorId:{app.name} {app.pid}#1f", f"Subject(for ErrorId 1f):{reason}"):
        system.main.mark(f"C|{system.pid}|{counter}|1", ts)


@contextmanager
def touch(app, at_ts):
    """The main thread handles a touch that was made at that time."""
    with app.main.section(f"deliverInputEvent src=0x1002 eventTimeNano={at_ts} id=0x1") as main:
        yield main


def set_clock(scene, cpu, mhz, ts):
    scene.event(ts, 0, cpu, cpu_frequency={"cpu_id": cpu, "state": mhz * 1000})


def cap_clock(scene, cpu, mhz, ts):
    limits = {"cpu_id": cpu, "min_freq": 300_000, "max_freq": mhz * 1000}
    scene.event(ts, 0, cpu, cpu_frequency_limits=limits)


def heat(scene, ts, *, celsius, cooling_step):
    scene.event(ts, 0, thermal_temperature={"thermal_zone": "skin", "temp": celsius * 1000})
    scene.event(ts, 0, cdev_update={"type": "cpufreq", "target": cooling_step})
