import struct

import pytest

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


@pytest.mark.parametrize("is_streamed", [False, True])
def test_a_method_trace_with_one_clock_loads(loaded, is_streamed):
    method = b"0x4\ta.Shop\tload\t()V\tShop.java\n"
    lists = b"*version\n3\nclock=wall\n*threads\n1\tmain\n*methods\n%b*end\n" % method
    header = struct.pack("<4sHHQH14x", b"SLOW", 0xF3 if is_streamed else 3, 32, 1000, 10)
    calls = struct.pack("<HIIHII", 1, 4, 0, 1, 5, 100)
    named = struct.pack("<HBH", 0, 1, len(method)) + method
    summary = struct.pack("<HBI", 0, 3, len(lists)) + lists
    trace = loaded(header + named + calls + summary if is_streamed else lists + header + calls)
    assert trace.rows("SELECT dur FROM slice") == [(100_000,)]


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
