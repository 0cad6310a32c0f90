import gzip
import struct

from tracepin.inputs.stream import CUT_SHORT


def method_trace(version=3, overflow="false"):
    lists = (
        f"*version\n{version}\ndata-file-overflow={overflow}\nclock=dual\n"
        "*threads\n1\tmain\n*methods\n0x4\ta.Shop\tload\t()V\tShop.java\n*end\n"
    )
    header = struct.pack("<4sHHQH14x", b"SLOW", version, 32, 1000, 14)
    enter_and_exit = [(4, 0), (5, 100), (4, 200), (5, 300)]
    calls = [struct.pack("<HIII", 1, method, us, us) for method, us in enter_and_exit]
    return lists.encode() + header + b"".join(calls)


def heap_dump():
    records = [(0x01, b"\0\0\0\1name"), (0x1C, bytes(100_000)), (0x2C, b"")]
    header = b"JAVA PROFILE 1.0.3\0" + struct.pack(">IQ", 4, 0)
    return header + b"".join(struct.pack(">B4xI", tag, len(body)) + body for tag, body in records)


def test_a_whole_method_trace_or_heap_dump_is_unchanged(unwrapped):
    assert unwrapped(method_trace()) == (method_trace(), [])
    assert unwrapped(heap_dump()) == (heap_dump(), [])


def test_a_cut_method_trace_loads_its_whole_calls(loaded):
    trace = loaded(method_trace()[:-5])
    assert trace.rows("SELECT dur FROM slice ORDER BY ts") == [(100_000,), (-1,)]
    assert trace.losses == [CUT_SHORT]


def test_a_full_method_buffer_is_a_loss(unwrapped):
    [loss] = unwrapped(method_trace(overflow="true"))[1]
    assert "buffer filled up" in loss


def test_a_method_trace_that_cannot_be_read_says_why(refused):
    assert "am profile start" in refused(method_trace(version=5)).message
    assert refused(method_trace()[:60]).code == "TRACE_DAMAGED"
    assert refused(method_trace().replace(b"\n", b"\r\n")).code == "TRACE_MANGLED"


def test_a_cut_heap_dump_is_refused(refused):
    assert "cut short" in refused(heap_dump()[:-5000]).message
    assert "cut short" in refused(heap_dump()[:-9]).message


def test_a_real_method_trace_gives_its_published_time(corpus, loaded):
    trace = loaded(corpus / "ff-art-trace-regular.trace.gz")
    longest = trace.one("SELECT max(dur) FROM slice WHERE name GLOB '*.installedSearchEngines*'")
    assert round(longest / 1e6, 1) == 2552.7


def test_a_real_heap_dump_keeps_every_object_across_chunks(corpus, loaded):
    trace = loaded(gzip.compress((corpus / "leakcanary-service-binder.hprof").read_bytes(), 1))
    assert trace.one("SELECT count() FROM heap_graph_object") == 44_418
