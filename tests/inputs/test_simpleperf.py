import struct

import pytest

PROCESSES = """
    SELECT DISTINCT process.name
    FROM perf_sample JOIN thread USING (utid) JOIN process USING (upid)"""
SCRIPT = """\
# ========
# cmdline : simpleperf record -g
# ========
com.example.shop\t41/41 [001] 10.000250: 250000 cpu-clock:u:
\t      7493f0 parse(char const*)+0x10 (/data/app/libshop.so)
\t      749400 libart.so[+29c3f0] (/apex/libart.so)
\t      749500 a.Shop.load (/data/app/base.apk)

Jit thread pool\t41/42 [000] 10.000500: 1 sched:sched_switch:
\t      7493f0 schedule ([kernel.kallsyms])
"""


def record(kind, body):
    return struct.pack("<IHH", kind, 0, 8 + len(body)) + body


def mapped(start, length, path):
    return record(10, struct.pack("<iiQQQ32x", 41, 41, start, length, 0) + path + b"\0")


def sample(*ips):
    return record(9, struct.pack(f"<QiiQQ{len(ips)}Q", ips[0], 41, 41, 1000, len(ips), *ips))


def dex(path, function):
    body = path + struct.pack("<xIQIQI", 3, 0, 1, 0x10, 0x1000) + function + bytes(5)
    return struct.pack("<I", len(body)) + body


def perf_data(*records):
    """Samples of cpu-clock that hold an ip, a thread, a time and a call chain."""
    attr = struct.pack("<II5Q16x", 1, 48, 0, 4000, 0x27, 0, 0x400)
    data = record(3, struct.pack("<ii", 41, 41) + b"com.example.shop\0") + b"".join(records)
    files = dex(b"/a.dex", b"a.Shop.load") + dex(b"/b.dex", b"a.Shop.save")
    sections = struct.pack("<6Q16x", 104, len(attr), 104, len(attr), 104 + len(attr), len(data))
    start = b"PERFILE2" + sections + (1 << 128).to_bytes(32, "little") + attr + data
    return start + struct.pack("<QQ", len(start) + 16, len(files)) + files


RECORDING = perf_data(
    mapped(0x1000, 0x1000, b"/a.dex"),
    mapped(0x9000, 0x1000, b"/apex/libart.so"),
    sample(0x9010, 0x1420, 0x1005),
    mapped(0x1400, 0x100, b"/b.dex"),
    sample(0x1420, 0x1600),
    record(2, struct.pack("<QQ", 0, 7)),
)


def message(*fields):
    """Protobuf, for values and lengths under 128."""
    return b"".join(
        bytes([number << 3, value])
        if isinstance(value, int)
        else bytes([number << 3 | 2, len(value)]) + value
        for number, value in fields
    )


REPORT = b"SIMPLEPERF\1\0" + b"".join(
    struct.pack("<I", len(each)) + each
    for each in [
        message((5, message((1, b"cpu-clock"), (2, b"com.example.shop")))),
        message((1, message((1, 100), (2, 41), (3, message((3, 1))), (3, message((3, 0)))))),
        message((3, message((1, 0), (2, b"/a.dex"), (3, b"a.Shop.load"), (3, b"a.Shop.parse")))),
        message((4, message((1, 41), (2, 41), (3, b"om.example.shop")))),
        b"",
    ]
)


def functions(trace):
    return [[function for function, _, _ in frames] for _, _, frames in trace.stacks()]


def test_an_address_is_named_by_what_was_mapped_there_at_the_time(loaded):
    trace = loaded(RECORDING)
    # The interpreter's frame is dropped, and an address before the first symbol has no name.
    assert functions(trace) == [["a.Shop.load", ""], ["a.Shop.save", "a.Shop.load"]]
    assert trace.rows(PROCESSES) == [("com.example.shop",)]
    assert trace.one("SELECT sum(value) FROM stats WHERE name = 'perf_cpu_lost_records'") == 7
    assert trace.losses == []


def test_a_cut_recording_keeps_its_samples_and_says_that_names_are_missing(loaded):
    trace = loaded(RECORDING[:-10])
    assert trace.one("SELECT count() FROM perf_sample") == 2
    assert "function names are missing" in trace.losses[0]


def test_a_recording_that_cannot_be_used_says_why(refused):
    assert "report-sample --protobuf" in refused(perf_data(record(81, b"zstd"))).message
    assert refused(perf_data()).code == "TRACE_EMPTY"
    assert refused(perf_data(record(9, b"half"))).code == "TRACE_DAMAGED"


def test_a_protobuf_report_loads_under_the_app_s_whole_name(loaded, unwrapped):
    trace = loaded(REPORT)
    assert (functions(trace), trace.losses) == ([["a.Shop.parse", "a.Shop.load"]], [])
    assert trace.rows(PROCESSES) == [("com.example.shop",)]
    assert "cut short" in unwrapped(REPORT[:-10])[1][0]


def test_perf_s_text_loads_with_one_event(loaded, unwrapped):
    trace = loaded(SCRIPT)
    assert functions(trace) == [["parse(char const*)", "", "a.Shop.load"]]
    assert trace.rows("SELECT ts, cpu FROM perf_sample") == [(10_000_250_000, 1)]
    assert trace.losses == [
        "Only cpu-clock:u is analysed: 1 sched:sched_switch samples are left out."
    ]
    assert unwrapped("\ufeff" + SCRIPT.replace("\n", "\r\n").rstrip()) == unwrapped(SCRIPT)


def test_our_java_frames_are_those_of_simpleperf_s_own_report(corpus, loaded):
    def java(name):
        trace = loaded(corpus / f"simpleperf-displayingbitmaps.{name}")
        assert trace.rows(PROCESSES) == [("com.example.android.displayingbitmaps",)]
        prefixes = ("com.", "android.", "androidx.", "java.")
        return [
            (thread, [each for each, _, _ in frames if each.startswith(prefixes)])
            for thread, _, frames in trace.stacks()
        ]

    ours = java("data")
    assert len(ours) == 525
    assert ours == java("perf-script")


def test_a_real_obfuscated_profile_shows_its_java_frames(corpus, loaded):
    trace = loaded(corpus / "simpleperf-r8-obfuscated.data")
    assert trace.rows(PROCESSES) == [("com.example.android.displayingbitmaps",)]
    [stack] = functions(trace)
    assert "b.a.a.b.c.b.onItemClick" in stack


@pytest.mark.parametrize(
    ("name", "process", "samples"),
    [
        ("simpleperf-offcpu.data", "com.google.samples.apps.sunflower", 208),
        ("ff-simpleperf-cpu-clock.trace.gz", "com.example.sampleapplication", 927),
    ],
)
def test_real_off_cpu_profiles_load_their_time_on_cpu(corpus, loaded, name, process, samples):
    trace = loaded(corpus / name)
    assert trace.rows(PROCESSES) == [(process,)]
    stacks = functions(trace)
    assert len(stacks) == samples
    assert any("android.os.Looper.loop" in stack for stack in stacks)
