"""Whether the start of a file is that of a pasted report."""

import re
from functools import lru_cache

from tracepin.domain.text import encoding_of
from tracepin.inputs.reports import exports, facts, frames, headers, lines
from tracepin.inputs.reports.leaks import starts_leak
from tracepin.inputs.reports.report import Report

_EXPORT_KEY = re.compile(r'"(?i:stack_?trace|event_?id|logcatMessages|threads|exceptions?)"\s*:')
_MIN_LOG_LINES = 2
_MAX_STRAY_NULS = 2


def is_report(head: bytes) -> bool:
    text = _text(head)
    if exports.START.match(text) and _EXPORT_KEY.search(text):
        return True
    report = Report()
    for line, _ in lines.unwrapped(text.splitlines()):
        if frames.read_frame(line) or starts_leak(line) or headers.read_contention(line):
            return True
        if (thread := headers.read_header(line)) and thread.state:
            return True
        facts.note_fact(report, line)
        report.unread_count += frames.looks_like_frame(line)
    return facts.says_only_that_it_was_slow(report) or report.unread_count > 1


def is_log(head: bytes) -> bool:
    """Its stacks may come long after the first bytes."""
    logged = (line for line in lines.unwrapped(_text(head).splitlines()) if line.writer.tag)
    return sum(1 for _ in logged) >= _MIN_LOG_LINES


@lru_cache(maxsize=1)  # A file is identified again for each pass over it.
def _text(head: bytes) -> str:
    text = head.decode(encoding_of(head) or "ascii", "replace").removeprefix("\ufeff")
    return "" if text.count("\0", 0, 512) > _MAX_STRAY_NULS else text
