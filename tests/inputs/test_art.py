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


def test_a_whole_method_trace_is_unchanged(unwrapped):
    assert unwrapped(method_trace()) == (method_trace(), [])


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


def test_a_real_method_trace_gives_its_published_time(corpus, loaded):
    trace = loaded(corpus / "ff-art-trace-regular.trace.gz")
    longest = trace.one("SELECT max(dur) FROM slice WHERE name GLOB '*.installedSearchEngines*'")
    assert round(longest / 1e6, 1) == 2552.7
