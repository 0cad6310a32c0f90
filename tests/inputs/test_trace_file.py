import bz2
import gzip
import hashlib
import io
import os
import random
import tarfile
import tracemalloc
import zipfile
import zlib

import pytest
import zstandard
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace

from tracepin.domain.errors import BadInput
from tracepin.domain.limits import MIB, Limits
from tracepin.inputs.stream import CUT_SHORT
from tracepin.inputs.trace_file import open_trace, open_traces

DUMP = '"main" prio=5 tid=1 Native\n  at a.B.{}(B.java:1)\n'


def proto(name="work", slices=200, config=False):
    trace = Trace()
    if config:
        trace.packet.add().trace_config.duration_ms = 1000
    for index in range(slices):
        event = {"type": "TYPE_INSTANT", "name": name}
        trace.packet.add(timestamp=1 + index * 997, trusted_packet_sequence_id=1, track_event=event)
    return trace.SerializeToString()


def compressed_packets(packets):
    return Trace(packet=[{"compressed_packets": zlib.compress(packets)}]).SerializeToString()


def zstd_packets(packets):
    def field(tag, body):
        sized = Trace(packet=[{"synchronization_marker": body}]).packet[0].SerializeToString()[2:]
        return tag + sized

    return field(b"\n", field(b"\xaa\x08", zstandard.compress(packets)))


def tarred(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_a_trace_passes_through_unchanged_and_can_be_read_again(opened):
    trace = opened(proto())
    assert (trace.format, trace.size_bytes) == ("perfetto", len(proto()))
    assert trace.fraction_read == 0
    assert b"".join(trace.chunks()) == b"".join(trace.chunks()) == proto()
    assert (trace.losses, trace.fraction_read) == ([], 1)


def test_the_hash_is_of_the_file_as_given(opened):
    packed = gzip.compress(proto())
    assert opened(packed).sha256 == hashlib.sha256(packed).hexdigest()


def test_a_path_that_is_no_file_is_named_for_what_it_is(refused, tmp_path):
    assert refused(tmp_path / "absent").code == "TRACE_MISSING"
    assert refused(tmp_path).code == "TRACE_IS_FOLDER"
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe")
        assert refused(tmp_path / "pipe").code == "TRACE_NOT_A_FILE"


NOISE = random.Random(0).randbytes(20_000)
ODD_FILES = {
    "empty": (b"", "TRACE_EMPTY", "is empty"),
    "only zeros": (bytes(5000), "TRACE_EMPTY", "is empty"),
    "empty in gzip": (gzip.compress(b""), "TRACE_EMPTY", "is empty"),
    "LFS": (b"version https://git-lfs.github.com/spec/v1\n", "TRACE_LFS_POINTER", "git lfs pull"),
    "adb shell cat": (proto().replace(b"\n", b"\r\n"), "TRACE_MANGLED", "adb shell cat"),
    "the same on Windows": (proto().replace(b"\n", b"\r\r\n"), "TRACE_MANGLED", "adb pull"),
    "the same of a gzip": (gzip.compress(NOISE).replace(b"\n", b"\r\n"), "TRACE_MANGLED", "CRLF"),
    "PowerShell 5": (proto().decode("cp437").encode("utf-16"), "TRACE_MANGLED", "PowerShell"),
    "PowerShell 7": (proto().decode(errors="replace").encode(), "TRACE_MANGLED", "PowerShell"),
    "a picture": (b"\x89PNG\r\n\x1a\n" + NOISE, "NOT_A_TRACE", "tracepin record"),
    "prose after a blank line": (b"\nIt is slow.\n", "NOT_A_TRACE", "is not a trace"),
    "another proto": (b"\n\x02\x08\x01\x12\x02\x08\x02", "NOT_A_TRACE", "is not a trace"),
    "other JSON": (b'{"name": "shop"}', "NOT_A_TRACE", "is not a trace"),
    "benchmark figures": (b'{"context": {}, "benchmarks": []}', "NOT_A_TRACE", ".perfetto-trace"),
    "a web page": (b"<!DOCTYPE html><title>Sign in</title>", "NOT_A_TRACE", "raw file"),
    "bzip2": (bz2.compress(proto()), "TRACE_NEEDS_CONVERTING", "bzip2 -d"),
    "bad zstd": (b"\x28\xb5\x2f\xfd" + NOISE, "TRACE_DAMAGED", "compressed"),
    "half a tar": (tarred({"a": proto()})[:1500], "TRACE_DAMAGED", "cut short"),
    "half a packet": (proto()[:9], "TRACE_DAMAGED", "first packet"),
    "a wrong checksum": (gzip.compress(proto())[:-8] + bytes(8), "TRACE_DAMAGED", "compressed"),
    "half a zip": (zipped({"a": proto()})[:-40], "TRACE_DAMAGED", "cut short"),
    "a zip of other things": (zipped({"a.txt": "hello"}), "NOT_A_TRACE", "among its 1 files"),
    "a zip with LZMA": (
        zipped({"a": proto()}, zipfile.ZIP_LZMA),
        "TRACE_NEEDS_CONVERTING",
        "unzip",
    ),
    "packets packed twice": (
        compressed_packets(compressed_packets(proto())),
        "TRACE_DAMAGED",
        "inside compressed",
    ),
    "zips without end": (
        zipped({"a": zipped({"b": zipped({"c": zipped({"d": proto()})})})}),
        "TRACE_NEEDS_CONVERTING",
        "nested",
    ),
}


@pytest.mark.parametrize("kind", ODD_FILES)
def test_an_odd_file_gets_its_own_message(refused, kind):
    content, code, words = ODD_FILES[kind]
    error = refused(content)
    assert error.code == code
    assert words in error.message


def test_a_refusal_reaches_the_user_as_bad_input_even_in_mid_load(cli, tmp_path):
    (tmp_path / "boot").write_bytes(gzip.compress(proto("x" * 100_000, slices=100))[:-8] + bytes(8))
    done = cli("query", tmp_path / "boot", "SELECT 1", "--format", "json")
    assert (done.status, done.json["error"]["code"]) == (2, "TRACE_DAMAGED")


def test_a_whole_trace_that_holds_windows_text_is_not_called_mangled(opened):
    assert opened(proto("line\r\n\ufffd")).format == "perfetto"


WRAPPINGS = {
    "gzip": gzip.compress,
    "gzip of two members": lambda data: gzip.compress(data[:777]) + gzip.compress(data[777:]),
    "gzip with padding": lambda data: gzip.compress(data) + bytes(100),
    "zip": lambda data: zipped({"README.txt": "hello", "__MACOSX/._t": NOISE, "t": data}),
    "gzip in zip": lambda data: zipped({"t.gz": gzip.compress(data)}),
    "zip in gzip": lambda data: gzip.compress(zipped({"t": data})),
    "zip in zip": lambda data: zipped({"t.perfetto-trace": zipped({"t": data})}),
    "compressed packets": compressed_packets,
    "zstd packets": zstd_packets,
    "zstd": zstandard.compress,
    "zstd of two frames": lambda data: b"".join(map(zstandard.compress, (data[:77], data[77:]))),
    "tar": lambda data: tarred({"./notes.txt": b"hello", "./._t": data, "./t": data}),
    "tar in gzip": lambda data: gzip.compress(tarred({"t": data})),
}


@pytest.mark.parametrize("kind", WRAPPINGS)
def test_a_wrapping_comes_off(unwrapped, kind):
    assert unwrapped(WRAPPINGS[kind](proto())) == (proto(), [])


def test_a_cut_trace_loads_its_whole_packets_and_says_so(loaded):
    trace = loaded(proto()[:-3])
    assert trace.one("SELECT count() FROM slice") == 199
    assert trace.losses == [CUT_SHORT]


def test_a_cut_gzip_loads_what_is_whole_and_says_so_once(loaded):
    trace = loaded(gzip.compress(proto())[:-200])
    assert 100 < trace.one("SELECT count() FROM slice") < 200
    assert trace.losses == [CUT_SHORT]


def test_reading_stops_at_damage(unwrapped):
    data, [loss] = unwrapped(proto() + b"\xff" + proto())
    assert data == proto()
    assert f"damaged after {len(proto()):,} bytes" in loss


def test_packets_that_span_chunks_stay_whole(unwrapped):
    data = proto("x" * 1_300_000, slices=3) + proto("y" * 130, slices=9000)
    assert unwrapped(data) == (data, [])


@pytest.mark.parametrize(
    "kind", ["gzip", "zip", "zstd", "compressed packets", "zstd packets", "atrace -z"]
)
def test_a_bomb_is_refused_without_being_held(opened, kind):
    wrap = WRAPPINGS.get(kind, lambda data: b"TRACE:\n" + zlib.compress(data))
    bomb = wrap(proto("x" * 100_000, slices=1) * 480)
    tracemalloc.start()
    with pytest.raises(BadInput, match="TRACEPIN_MAX_TRACE_MIB"):
        next(opened(bomb, max_trace_mib=40).chunks())  # so the engine gets none of it
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30 * MIB


def test_a_file_at_the_limit_is_taken_and_one_over_it_is_not(unwrapped, refused):
    assert unwrapped(proto("x" * 1_000_000, slices=1), max_trace_mib=1)[1] == []
    assert refused(proto("x" * 1_100_000, slices=1), max_trace_mib=1).code == "TRACE_TOO_LARGE"


def test_the_unpacked_size_is_estimated_even_for_the_last_member_of_a_zip(opened):
    data = proto("x" * 100_000, slices=1) * 240
    trace = opened(zipped({"a.png": NOISE * 50, "trace": data}))
    assert trace.expected_unpacked_bytes == pytest.approx(len(data), rel=0.2)


RUNS = {f"out/start_iter00{n}.perfetto-trace": proto(f"run{n}", config=True) for n in (2, 0, 1)}


def test_of_several_traces_the_first_is_read_and_all_are_listed(unwrapped):
    data, [loss] = unwrapped(zipped({"benchmarkData.json": "{}", **RUNS}))
    assert data == proto("run0", config=True)
    assert "--part: 1: out/start_iter000.perfetto-trace; 2: out/start_iter001" in loss
    assert "3: out/start_iter002" in loss


@pytest.mark.parametrize("part", ["2", "start_iter001.perfetto-trace", sorted(RUNS)[1]])
def test_one_of_several_traces_is_chosen_by_number_or_name(tmp_path, part):
    (tmp_path / "runs").write_bytes(zipped({"artifact.zip": zipped(RUNS)}))
    trace = open_trace(tmp_path / "runs", Limits(), part)
    assert (trace.part, trace.name) == (sorted(RUNS)[1], f"runs/{sorted(RUNS)[1]}")
    assert (b"".join(trace.chunks()), trace.losses) == (proto("run1", config=True), [])


@pytest.mark.parametrize(("content", "holds"), [(zipped(RUNS), "3: out/"), (proto(), "1: runs.")])
def test_a_part_that_is_not_there_is_refused_with_those_that_are(tmp_path, content, holds):
    (tmp_path / "runs").write_bytes(content)
    with pytest.raises(BadInput, match=f"no part `4`. It holds .*{holds}"):
        open_trace(tmp_path / "runs", Limits(), "4")


@pytest.mark.parametrize("pack", [zipped, lambda members: gzip.compress(tarred(members))])
def test_every_trace_of_an_archive_can_be_opened(tmp_path, pack):
    (tmp_path / "runs").write_bytes(pack({**RUNS, "notes.txt": b"hi", "lost.pftrace": b""}))
    *whole, lost = open_traces(tmp_path / "runs", Limits())
    assert {each.part: b"".join(each.chunks()) for each in whole} == RUNS
    with pytest.raises(BadInput, match=r"runs/lost\.pftrace is empty"):
        next(lost.chunks())


def test_the_parts_of_one_recording_are_joined(unwrapped):
    symbols = Trace(packet=[{"module_symbols": {"path": "/libshop.so"}}]).SerializeToString()
    system, own = proto("system", config=True), proto("in process")
    assert unwrapped(zipped({"a": own, "b": symbols, "c": system})) == (system + own + symbols, [])
    assert unwrapped(zipped({"a": symbols, "b": own})) == (own + symbols, [])
    bundle = tarred({"trace.perfetto": system, "symbols.pb": symbols})
    assert unwrapped(bundle) == (system + symbols, [])


BUGREPORT = {
    "main_entry.txt": "bugreport-pixel.txt",
    "bugreport-pixel.txt": "====\n== dumpstate: 2025-01-01\n",
    "proto/activity.proto": proto(),
    "FS/data/anr/anr_2025-01-01-10-00-00-000": DUMP.format("older"),
    "FS/data/anr/anr_2025-01-02-10-00-00-000": DUMP.format("newer"),
}


def test_a_bugreport_gives_its_newest_anr_and_not_a_dumpsys_proto(unwrapped):
    data, _ = unwrapped(zipped(BUGREPORT))
    assert b"a.B.newer" in data


def test_a_bugreport_gives_its_system_trace_if_it_has_one(unwrapped):
    attached = {"FS/data/misc/perfetto-traces/bugreport/systrace.pftrace": proto("attached")}
    assert unwrapped(zipped(BUGREPORT | attached))[0] == proto("attached")


def test_every_real_recording_is_known_and_whole(corpus, opened):
    for path in corpus.iterdir():
        if path.name != "README.md" and "mapping" not in path.name:
            trace = opened(path)
            assert sum(map(len, trace.chunks())) > 0
            assert [loss for loss in trace.losses if "sched_switch" not in loss] == [], path.name
