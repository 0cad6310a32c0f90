"""What a report says beside its stacks, and what to tell someone whose report has none."""

import re

from tracepin.domain.errors import BadInput
from tracepin.inputs.reports.report import Report

_PACKAGE = r"[A-Za-z]\w*+(?:\.\w++)++(?::[\w.]++)?"
_VERSION = r"v?(?P<version>\d++(?:\.\w++)++[\w.+-]*+)"
_NOT_THE_APP = (
    r"(?:(?:android|\bos|gradle|agp|studio|canary|kernel|java|kotlin|api|system|系统)"
    r"\W{0,3}(?:version|版本))"
)
# Each named group is a fact. `pid` and `name` together name a process of a log.
_FACTS = [
    re.compile(each)
    for each in (
        rf"(?:# Application|App process name|[Pp]rocess|PACKAGE_NAME) ?[:=] ?(?P<app>{_PACKAGE})$",
        rf"Process: (?P<name>{_PACKAGE}), PID: (?P<pid>\d{{1,7}})",
        rf"Start proc (?P<pid>\d{{1,7}}):(?P<name>{_PACKAGE})/",
        rf"Package: \S+ v\d+ \({_VERSION}",
        rf"In (?P<app>{_PACKAGE}):{_VERSION}:\d",
        rf"(?i:(?!.{{0,30}}{_NOT_THE_APP}).{{0,30}}?(?:version(?:[ _]?name)?|版本)\W{{1,6}})"
        + _VERSION,
        rf"(?:.{{0,60}}\W)?ANR in (?P<anr_in>{_PACKAGE})(?: \(|$|,)",
        r"-{3,} (?P<failed_dump>dumping pid): ",
        r"PID: (?P<anr_pid>\d{1,7})$",
        r"Reason: (?P<reason>.{1,300})",
        r"[\d.]+% TOTAL: .*?(?P<iowait>\d++)(?:\.\d+)?% iowait",
        rf"\W*Graphics info for pid \d+ \[(?P<graphics>{_PACKAGE})\]",
        r"Janky frames: \d+ \((?P<janky>[\d.]{1,6}%)\)",
        r"Skipped (?P<skipped>\d{1,9}) frames!",
        r"Davey! duration=(?P<davey>\d{1,9})ms",
    )
]
_ANY = re.compile("|".join(re.sub(r"\(\?P<\w+>", "(?:", each.pattern) for each in _FACTS))
_ONLY_VERSION = re.compile(_VERSION)
_BUSY_DISK_PERCENT = 30
GET_THE_DUMP = (
    "Run `adb bugreport` on that device and give the zip, or paste the ANR's stacks from "
    "Play Console or your crash service."
)


def note_fact(report: Report, text: str, line_before: str = "") -> None:
    if _ONLY_VERSION.fullmatch(text):  # A form has its answer under the question.
        text = f"{line_before} {text}"
    if not _ANY.match(text):
        return
    facts = next(filter(None, (each.match(text) for each in _FACTS))).groupdict()
    if "pid" in facts:
        report.names_by_pid[int(facts["pid"])] = facts["name"]
    elif "anr_in" in report.facts or facts.keys().isdisjoint({"anr_pid", "reason", "iowait"}):
        report.facts = facts | report.facts


def says_only_that_it_was_slow(report: Report) -> bool:
    return not report.facts.keys().isdisjoint({"anr_in", "graphics", "janky", "skipped", "davey"})


def unread_lines(report: Report) -> str:
    many = f"{report.unread_count:,} lines look like stack frames but could not be read, such as"
    one = "1 line looks like a stack frame but could not be read:"
    shown = report.first_unread[:120].replace("`", "'")
    return f"{one if report.unread_count == 1 else many} `{shown}`."


def without_stacks(name: str, report: Report) -> BadInput:
    """What the file is, and what to get next."""
    facts = report.facts
    app = facts.get("graphics") or facts.get("app") or "PACKAGE"
    record = f"Record the slow moment with `tracepin record --scene frames --package {app}`."
    if "anr_in" in facts:
        reason = f" ({facts['reason'].rstrip('.')})" if "reason" in facts else ""
        said = f"is the system's log of an ANR in {facts['anr_in']}{reason}. It holds no stack of "
        said += "that ANR, so it cannot show the line. "
        if int(facts.get("iowait", "0")[:3]) >= _BUSY_DISK_PERCENT:
            said += f"The device spent {facts['iowait']}% of that time waiting for its storage. "
        said += GET_THE_DUMP
    elif "failed_dump" in facts:
        said = "is the system's file of an ANR, but the system failed to take any stacks, so it "
        said += "cannot show the line. That happens when the whole device stalls. Look at other "
        said += "reports of this ANR, or record it with `tracepin record --scene anr`."
    elif "graphics" in facts or "janky" in facts:
        janky = f" ({facts['janky']} here)" if "janky" in facts else ""
        said = f"is the output of `dumpsys gfxinfo`. It counts janky frames{janky}, but names no "
        said += f"code. {record}"
    elif says_only_that_it_was_slow(report):
        said = f"is a log that reports slow frames, but no stack of what delayed them. {record}"
    elif report.unread_count:
        said = "has no stack that Tracepin can read. Copy the raw stack trace, in which each frame "
        said += "has its class, as in `at com.example.Cart.save(Cart.kt:42)`."
    else:
        said = "is a log or report with no stacks in it, no StrictMode violation and no leak "
        said += f"trace. For a freeze: {GET_THE_DUMP} For anything else, use `tracepin record`."
    unread = f" {unread_lines(report)}" if report.unread_count else ""
    return BadInput(f"{name} {said}{unread}", code="TRACE_EMPTY")
