"""Writes a recording of any size in each format, the same every time.

The code that they describe is harder on an analysis than a real app's: few call stacks repeat.
"""

import random
import struct
import sys
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "traces"))

from scenes import Scene
from scenes.profiles import HeapProfile

APP = "com.example.shop"
_METHODS = 20_000


def _methods(chance):
    """Each as its class and its name. A third are the app's."""

    def word():
        return "".join(chance.choices("ghijklmnopqrstuvwxyz", k=8))

    return [
        (f"{'android.view' if n % 3 else APP}.{word().title()}", word()) for n in range(_METHODS)
    ]


def _stacks(chance, deepest=60):
    """A walk over a call graph, without end. Each step enters or leaves one method."""
    stack = [0]
    while True:
        if len(stack) < 5 or chance.random() > len(stack) / deepest:
            stack.append((stack[-1] * 7 + chance.choice((1, 1, 1, 2, 3))) % _METHODS)
        else:
            stack.pop()
        yield stack


def _sampled(chance):
    """Stacks, innermost first, that are some steps apart."""
    for step, stack in enumerate(_stacks(chance)):
        if step % 10 == 0:
            yield stack[::-1]


def method_trace(out, size, chance):
    out.write(b"*version\n3\nclock=dual\nvm=art\n*threads\n1\tmain\n2\tworker\n*methods\n")
    for id, (owner, name) in enumerate(_methods(chance), 1):
        out.write(f"{4 * id:#x}\t{owner}\t{name}\t()V\tA.java\n".encode())
    out.write(b"*end\nSLOW" + struct.pack("<HHQH14x", 3, 32, 1, 14))
    record, us = struct.Struct("<HIII"), 0
    walks, entered = {tid: _stacks(chance) for tid in (1, 2)}, {1: [], 2: []}
    while out.tell() < size:
        for tid in (1, 1, 2):
            for _, stack in zip(range(2000), walks[tid], strict=False):
                us, calls = us + 2, entered[tid]
                if len(stack) - 1 > len(calls):
                    calls.append(4 * stack[-1] + 4)
                    out.write(record.pack(tid, calls[-1], us, us))
                else:
                    out.write(record.pack(tid, calls.pop() | 1, us, us))


def simpleperf(out, size, chance):
    def record(kind, body):
        return struct.pack("<IHH", kind, 0, 8 + len(body)) + body

    start, path = 0x1000_0000, b"/data/app/base.apk\0"
    data = bytearray(record(3, struct.pack("<ii", 41, 41) + APP.encode() + b"\0"))
    data += record(10, struct.pack("<iiQQQ32x", 41, 41, start, 16 * _METHODS, 0) + path)
    for n, stack in enumerate(_sampled(chance)):
        if len(data) >= size:
            break
        ips = [start + 16 * method + 4 for method in stack]
        sample = struct.pack(f"<QiiQQ{len(ips)}Q", ips[0], 41, 41, 250_000 * n, len(ips), *ips)
        data += record(9, sample)
    symbols = b"".join(
        struct.pack("<QI", 16 * n, 16) + f"{owner}.{name}\0".encode()
        for n, (owner, name) in enumerate(_methods(chance))
    )
    file = path + struct.pack("<IQI", 3, 0, _METHODS) + symbols + bytes(4)
    attr = struct.pack("<II5Q16x", 1, 48, 0, 4000, 0x27, 0, 0x400)
    sections = struct.pack("<6Q16x", 104, len(attr), 104, len(attr), 104 + len(attr), len(data))
    out.write(b"PERFILE2" + sections + (1 << 128).to_bytes(32, "little") + attr + data)
    out.write(struct.pack("<QQI", out.tell() + 16, 4 + len(file), len(file)) + file)


def heap_profile(out, size, chance):
    scene, names = Scene(), [".".join(each) for each in _methods(chance)]
    profile, stacks = HeapProfile(scene.app()), _sampled(chance)
    for _ in range(2):
        for _, stack in zip(range(size // 240), stacks, strict=False):
            profile.allocate(chance.choice((64, 4096, 65536)), *(names[each] for each in stack))
        profile.dump()
    scene.write(Path(out.name))


def heap_dump(out, size, chance):
    """A binary tree of small objects under one static field, with some links back up."""

    def ids(*values):
        return struct.pack(f">{len(values)}I", *values)

    def record(tag, body):
        out.write(struct.pack(">BII", tag, 0, len(body)) + body)

    owners = ["java.lang.Object", *(owner for owner, _ in _methods(chance)[::9])]
    out.write(b"JAVA PROFILE 1.0.3\0" + struct.pack(">IQ", 4, 1))
    for id, text in enumerate(["left", "right", "peer", "sRoot", "app", *owners], 1):
        record(1, ids(id) + text.encode())
    classes = [8 * (1000 + n) for n in range(len(owners))]
    count, first = size // 29, 1 << 20
    heap = [b"\xfe" + ids(65, 5)]
    for n, id in enumerate(classes):
        record(2, ids(n + 1, id, 0, 6 + n))
        statics = b"\0\1" + ids(4) + b"\2" + ids(first) if n == 1 else b"\0\0"
        fields = b"\0\3" + b"".join(ids(name) + b"\2" for name in (1, 2, 3)) if n else b"\0\0"
        header = ids(id, 0, classes[0] if n else 0, 0, 0, 0, 0, 0, 20)
        heap.append(b"\x20" + header + b"\0\0" + statics + fields + b"\x05" + ids(id))

    def at(n):
        return first + 8 * n if n < count else 0

    for n in range(count):
        links = at(2 * n + 1), at(2 * n + 2), at(n // 2) if chance.random() < 0.3 else 0
        heap.append(b"\x21" + ids(at(n), 0, classes[chance.randrange(1, len(classes))], 12, *links))
        if len(heap) > 100:
            record(0x1C, b"".join(heap))
            heap.clear()
    record(0x1C, b"".join(heap))
    record(0x2C, b"")


def atrace(out, size, chance):
    """A list that scrolls and is sometimes late, among other processes that keep the CPUs busy."""
    us = 1_000_000

    def event(task, tid, cpu, text, lasts_us=20):
        nonlocal us
        out.write(f"{task:>16}-{tid} ({tid // 10 * 10}) [00{cpu}] d..3 {us / 1e6:.6f}: ".encode())
        out.write(f"{text}\n".encode())
        us += lasts_us

    def switch(cpu, old, new):
        fields = "prev_comm={} prev_pid={} prev_prio=120 prev_state=S ==> next_comm={} next_pid={}"
        event(*old, cpu, f"sched_switch: {fields.format(*old, *new)} next_prio=120")

    @contextmanager
    def work(cpu, thread, names, lasts_us):
        switch(cpu, idle, thread)
        for name in names:
            event(*thread, cpu, f"tracing_mark_write: B|100|{name}", lasts_us // len(names))
        for _ in names[1:]:
            event(*thread, cpu, "tracing_mark_write: E|100")
        yield
        event(*thread, cpu, "tracing_mark_write: E|100")
        switch(cpu, thread, idle)

    idle = ("<idle>", 0)
    out.write(b"# tracer: nop\n")
    while out.tell() < size:
        late = chance.random() < 0.05
        steps = ["Choreographer#doFrame", "traversal", "layout", "RV OnBindView", "Row.bind"]
        with (
            work(0, ("om.example.shop", 100), steps, 40_000 if late else 3000),
            work(1, ("RenderThread", 101), ["DrawFrame", "flush commands"], 2000),
        ):
            us += 100
        for _ in range(60):
            cpu, other = chance.randint(2, 7), (f"task{(n := chance.randrange(200))}", 1000 + n)
            switch(cpu, idle, other)
            switch(cpu, other, idle)
        us += -us % 16_667


def thread_dump(out, size, chance):
    """The main thread waits for a lock that the last of many threads holds."""
    methods, threads = _methods(chance), size // 1800
    out.write(f"----- pid 100 at 2024-01-01 00:00:00 -----\nCmd line: {APP}\n\n".encode())
    for tid, stack in zip(range(1, threads + 1), _sampled(chance), strict=False):
        lines = [f"  at {'.'.join(methods[each])}(A.java:{each % 90 + 1})" for each in stack]
        name, state = ("main", "Blocked") if tid == 1 else (f"pool-{tid}", "Runnable")
        if tid == 1:
            lines.insert(1, f"  - waiting to lock <0x01> (a {APP}.Cache) held by thread {threads}")
        if tid == threads:
            lines.insert(1, f"  - locked <0x01> (a {APP}.Cache)")
        out.write("\n".join([f'"{name}" prio=5 tid={tid} {state}', *lines, "", ""]).encode())


# Each with its usual size, in megabytes.
FORMATS = {
    method_trace: 10,
    simpleperf: 5,
    heap_profile: 2,
    heap_dump: 10,
    atrace: 10,
    thread_dump: 0.2,
}


def write(writer, megabytes, path):
    with path.open("wb") as out:
        writer(out, round(megabytes * 1e6), random.Random(1))
    return path
