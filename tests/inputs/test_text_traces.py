import gzip
import json
import zlib

import pytest

from tracepin.domain.errors import BadInput
from tracepin.inputs.stream import CUT_SHORT

HEADER = "# tracer: nop\n#\n#           TASK-PID    TGID   CPU#  ||||    TIMESTAMP  FUNCTION\n"
EVENTS = """\
com.example.shop-41  (   41) [000] ...1  10.000000: tracing_mark_write: B|41|load
com.example.shop-41  (   41) [000] ...1  10.250000: tracing_mark_write: E|41
"""
TEXT = HEADER + EVENTS
TITLE = "<!DOCTYPE html>\n<title>Android System Trace</title>\n"
VIEWER = TITLE + """<script>find('<script class="trace-data">'); use(linuxPerfData)</script>\n"""
SECTION = '  <script class="trace-data" type="application/text">\n{}  </script>\n'
PROCESSES = "PROCESS DUMP\nUSER PID PPID VSZ RSS WCHAN PC S NAME COMM\nu0 41 1 9 9 0 0 S a.shop x\n"
NEW_PAGE = VIEWER + SECTION.format(PROCESSES) + SECTION.format(TEXT)
OLD_PAGE = (
    VIEWER + '  var linuxPerfData = "\\\n' + TEXT.replace("\n", "\\n\\\n")[:-2] + '";\n</html>'
)
SLICES = "SELECT name, dur FROM slice"

SAVED_AS = {
    "no header": EVENTS,
    "CRLF": TEXT.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "CRCRLF": TEXT.replace("\n", "\r\r\n"),
    "trailing spaces and blank lines": TEXT.replace("\n", "  \n \n"),
    "BOM": "\ufeff" + EVENTS,
    "no final newline": TEXT.rstrip(),
    "a blank line first": "\n" + TEXT,
    "adb's chatter": "* daemon started successfully\n" * 9
    + "capturing trace... done\nTRACE:\n"
    + TEXT,
    "atrace -z": b"capturing trace... done\nTRACE:\n" + zlib.compress(TEXT.encode()),
    "an old page": OLD_PAGE,
    "an old page with CRLF, in gzip": gzip.compress(OLD_PAGE.replace("\n", "\r\n").encode()),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_atrace_text_is_the_same_however_it_was_saved(unwrapped, how):
    assert unwrapped(SAVED_AS[how]) == unwrapped(TEXT)


def test_atrace_text_loads(loaded):
    assert loaded(EVENTS.rstrip()).rows(SLICES) == [("load", 250_000_000)]


def test_an_old_page_s_made_up_event_does_not_stretch_the_trace(loaded):
    made_up = "\\\n   dummy-0000  [000] 0.0: 0: trace_event_clock_sync: parent_ts=0.0\\n"
    trace = loaded(OLD_PAGE.replace('";', made_up + '";'))
    assert (trace.one("SELECT trace_dur()"), trace.losses) == (250_000_000, [])


@pytest.mark.parametrize("text", [TEXT, NEW_PAGE], ids=["text", "page"])
def test_an_overrun_in_the_header_is_a_loss(unwrapped, text):
    counted = text.replace("#\n", "# entries-in-buffer/entries-written: 2/{}   #P:8\n")
    assert unwrapped(counted.format(2))[1] == []
    assert "the first 1,500 events" in unwrapped(counted.format(1502))[1][0]


def test_a_systrace_page_loads_with_its_process_names(loaded):
    trace = loaded("\ufeff" + NEW_PAGE.replace("\n", "\r\n"))
    assert (trace.format, trace.losses) == ("systrace-html", [])
    assert trace.rows(SLICES) == [("load", 250_000_000)]
    assert trace.one("SELECT name FROM process WHERE pid = 41") == "a.shop"


@pytest.mark.parametrize("page", [NEW_PAGE, OLD_PAGE], ids=["new", "old"])
def test_a_cut_page_says_so(unwrapped, page):
    assert unwrapped(page[:-40])[1] == [CUT_SHORT]


@pytest.mark.parametrize("text", [HEADER, VIEWER, VIEWER + SECTION.format(HEADER)])
def test_a_systrace_without_events_is_not_a_clean_trace(refused, text):
    assert refused(text).code == "TRACE_EMPTY"


def test_a_line_without_end_is_not_held(refused):
    assert "line of more than" in refused(gzip.compress(TEXT.encode() + b"x" * 20_000_000)).message


EVENT = {"name": "load", "ph": "X", "ts": 5, "dur": 250_000, "pid": 1, "tid": 1, "args": {}}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff\n" + json.dumps({"traceEvents": [EVENT], "version": 1}, indent=2),
        f"[{json.dumps(EVENT)},\n",
    ],
    ids=["an object", "a list that was left open"],
)
def test_chrome_json_loads(loaded, text):
    trace = loaded(text)
    assert (trace.format, trace.losses) == ("chrome-json", [])
    assert trace.rows(SLICES) == [("load", 250_000_000)]


def test_cut_chrome_json_never_passes_for_whole(loaded):
    assert loaded(json.dumps([EVENT, EVENT])[:-30]).losses == [CUT_SHORT]
    with pytest.raises(BadInput, match="incomplete"):
        loaded(json.dumps({"traceEvents": [EVENT, EVENT]})[:-30])


def test_a_gecko_profile_loads(loaded):
    thread = {
        "name": "main",
        "pid": 41,
        "tid": 41,
        "stringTable": ["a.Shop.load (in /a.dex)"],
        "frameTable": {"schema": {"location": 0}, "data": [[0]]},
        "stackTable": {"schema": {"prefix": 0, "frame": 1}, "data": [[None, 0]]},
        "samples": {"schema": {"stack": 0, "time": 1}, "data": [[0, 1.5]]},
    }
    trace = loaded(json.dumps({"libs": [], "meta": {}, "threads": [thread]}, indent=2))
    assert trace.format == "gecko-json"
    assert trace.one("SELECT count() FROM cpu_profile_stack_sample") == 1


def test_real_compressed_atrace_is_its_text(corpus, unwrapped):
    assert unwrapped(corpus / "catapult-atrace-z.ctrace") == unwrapped(
        corpus / "catapult-atrace.txt"
    )


def test_real_atrace_without_a_header_loads(corpus, loaded):
    trace = loaded(corpus / "flashlight-atrace.txt")
    assert trace.one("SELECT count() FROM slice") > 1000
    assert trace.one("SELECT value FROM stats WHERE name = 'systrace_parse_failure'") == 0
