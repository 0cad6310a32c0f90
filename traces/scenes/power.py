"""Adds what costs power to a scene: wakelocks, jobs, packets and rails."""

from contextlib import contextmanager

from scenes.wire import message

_EGRESS = 2


@contextmanager
def _on_track(writer, clock, track, name, *, ends=True):
    pid, cookie = writer.process.pid, next(writer.scene.ids)
    writer.mark(f"G|{pid}|{track}|{name}|{cookie}", clock.ts)
    yield
    if ends:
        writer.mark(f"H|{pid}|{track}|{cookie}", clock.ts)


def wakelock(process, tag, *, released=True):
    """As PowerManager writes it in the app's own process."""
    return _on_track(process.main, process.main, "WakeLocks", tag, ends=released)


@contextmanager
def old_wakelock(process, tag):
    """As PowerManager wrote it before it had a track for them."""
    process.main.mark(f"S|{process.pid}|WakeLock ({tag})|0")
    yield
    process.main.mark(f"F|{process.pid}|WakeLock ({tag})|0")


def reported_wakelock(process, tag, *, acquired):
    """As the `android.app_wakelocks` data source writes it."""
    info = message((1, 1), (2, tag), (3, 1), (4, process.pid), (5, process.uid))
    sequence = {"trusted_packet_sequence_id": 100 + next(process.scene.ids), "sequence_flags": 1}
    packet = process.scene.packet(timestamp=process.main.ts, **sequence)
    packet.interned_data.MergeFromString(message((42, info)))
    packet.MergeFromString(message((116, message((1, [1]), (2, [int(acquired)])))))


def job(process, service):
    name = f"*job*<{process.uid}>{process.name}/{service}#1"
    return _on_track(process.scene.system.main, process.main, "JobScheduler", name)


def send(process, size, interface):
    event = message((1, _EGRESS), (2, interface), (3, size), (4, process.uid))
    process.scene.packet(timestamp=process.main.ts).MergeFromString(message((88, event)))


def read_rail(process, name, microjoules):
    """The energy since boot."""
    ts = process.main.ts
    rails = {
        "rail_descriptor": [{"index": 0, "rail_name": name}],
        "energy_data": [{"index": 0, "timestamp_ms": ts // 1_000_000, "energy": microjoules}],
    }
    process.scene.packet(timestamp=ts, power_rails=rails)


def read_battery(process, microamp_hours, name=None):
    battery = {"name": name, "charge_counter_uah": microamp_hours}
    process.scene.packet(timestamp=process.main.ts, battery=battery)


def wake_device(process, reason):
    """The end of a suspend, as the system server tells it."""
    system, ts = process.scene.system, process.main.ts
    system.main.mark(f"N|{system.pid}|wakeup_reason|{ts // 1_000_000} {reason}", ts)
