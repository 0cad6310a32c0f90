"""However a file is damaged, it is read or refused: no other error escapes."""

import gzip
import random
from contextlib import suppress

import pytest
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace

from inputs import test_art, test_simpleperf, test_text_traces, test_thread_dump, test_trace_file
from tracepin.domain.errors import BadInput
from tracepin.domain.limits import Limits
from tracepin.inputs.trace_file import open_trace

PROTO = test_trace_file.proto(slices=20, config=True)
SEEDS = {
    "proto": PROTO + test_trace_file.compressed_packets(PROTO),
    "gzip": gzip.compress(PROTO, mtime=0),
    "zip": test_trace_file.zipped({"a": PROTO, "b": test_trace_file.proto(slices=3)}),
    "perf.data": test_simpleperf.RECORDING,
    "simpleperf's report": test_simpleperf.REPORT,
    "perf script": test_simpleperf.SCRIPT.encode(),
    "ANR": test_thread_dump.ANR.encode(),
    "Crashlytics": test_thread_dump.CRASHLYTICS.encode(),
    "new page": test_text_traces.NEW_PAGE.encode(),
    "old page": test_text_traces.OLD_PAGE.encode(),
    "atrace -z": test_text_traces.SAVED_AS["atrace -z"],
    "method trace": test_art.method_trace(),
    "heap dump": test_art.heap_dump()[:200],
}


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        at, other = chance.randrange(len(data) + 1), chance.randrange(len(data) + 1)
        byte = chance.choice([b"\0", b"\xff", b"\n", b"9", chance.randbytes(1)])
        removed, added = chance.choice(
            [
                (1, byte),
                (1, byte),
                (8, byte * 8),
                (0, byte * 20),
                (30, b""),
                (len(data), b""),
                (0, data[other : other + 80]),
            ]
        )
        data[at : at + removed] = added
    return data


@pytest.mark.parametrize("kind", SEEDS)
def test_a_damaged_file_is_read_or_refused(tmp_path, kind):
    chance, path, read = random.Random(kind), tmp_path / "file", 0
    for _ in range(300):
        path.write_bytes(damaged(SEEDS[kind], chance))
        with suppress(BadInput):
            trace = open_trace(path, Limits(max_trace_mib=1))
            assert trace.expected_unpacked_bytes >= 0
            data = b"".join(trace.chunks())
            read += 1
            if trace.format in ("thread-dump", "simpleperf", "simpleperf-report", "perf-script"):
                assert any(each.HasField("perf_sample") for each in Trace.FromString(data).packet)
    assert read < 300
