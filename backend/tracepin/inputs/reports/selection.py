"""Which of a report's stacks count, and which app and thread each belongs to."""

from collections.abc import Iterator
from dataclasses import replace

from tracepin.inputs.reports import facts
from tracepin.inputs.reports.frames import JAVA_MODULE, is_native_method
from tracepin.inputs.reports.report import Dump, Process, Report, Thread
from tracepin.inputs.stream import Reading, numbered

# Fewer frames than this, with nothing around them, are a quotation from another stack.
_MIN_BARE_FRAMES = 3


def select(report: Report, reading: Reading) -> list[Dump]:
    """Raises BadInput if the report holds nothing to analyse."""
    dumps = [part for each in report.dumps if each.kind == "dump" for part in _by_moment(each)]
    waits = [each for each in report.dumps if each.kind in ("violation", "contention")]
    thrown = [each for each in report.dumps if each.kind == "exception"]
    waits = _of_the_frozen_app([each for each in waits if _frame_count(each)], report)
    is_about_speed = facts.says_only_that_it_was_slow(report)
    if waits or thrown or report.leaks or is_about_speed or not all(d.is_bare for d in dumps):
        dumps = [each for each in dumps if not _is_stray(each, beside_waits=bool(waits))]
    if not any(map(_frame_count, dumps)):
        dumps = []

    if not (dumps or waits or report.leaks):
        if is_about_speed or not thrown:
            raise facts.without_stacks(reading.name, report)
        waits = thrown
    elif "anr_in" in report.facts and not dumps:
        app = report.facts["anr_in"]
        reading.lose(f"The log reports an ANR in {app}, without its stacks. {facts.GET_THE_DUMP}")
    if report.unread_count:
        reading.lose(facts.unread_lines(report))

    dumps = _chosen(dumps, reading)
    for dump in dumps:
        dump.processes = _dumped_once(dump, reading)
        for process in dump.processes:
            _find_main(process)
    _name_processes(dumps, waits, report)
    return dumps + waits


def _frame_count(dump: Dump) -> int:
    return sum(len(thread.frames) for thread in dump.threads())


def _is_stray(dump: Dump, *, beside_waits: bool) -> bool:
    """Such as the end of a logged stack, whose start was not copied."""
    tops = (thread.frames[0] for thread in dump.threads() if thread.frames)
    has_a_top = any(each.module != JAVA_MODULE or is_native_method(each) for each in tops)
    is_partial = _frame_count(dump) < _MIN_BARE_FRAMES or (beside_waits and not has_a_top)
    return dump.is_bare and (dump.is_logged or is_partial)


def _by_moment(dump: Dump) -> Iterator[Dump]:
    """The system adds one ANR after another to its file. Each begins with the app that hung."""
    first, start = dump.processes[0], 0
    has_stacks = False
    for at, process in enumerate(dump.processes):
        is_same = process.name == first.name and any(each.art_tid for each in process.threads)
        if is_same and has_stacks and dump.is_about_first:
            yield replace(
                dump, processes=dump.processes[start:at], subject=None if start else dump.subject
            )
            start = at
        has_stacks |= is_same
    yield replace(dump, processes=dump.processes[start:], subject=None if start else dump.subject)


def _of_the_frozen_app(waits: list[Dump], report: Report) -> list[Dump]:
    """When the system is slow, every process logs waits, and none of those explains the ANR."""
    if "anr_pid" in report.facts:
        report.names_by_pid[int(report.facts["anr_pid"])] = report.facts["anr_in"]
    if not (app := report.facts.get("anr_in")):
        of_apps = [each for each in waits if _logged_name(each, report) != "system_server"]
        return of_apps if of_apps or facts.says_only_that_it_was_slow(report) else waits
    return [each for each in waits if (_logged_name(each, report) or app)[:-1] in app]


def _logged_name(dump: Dump, report: Report) -> str | None:
    if any(f.function.startswith("com.android.server.") for t in dump.threads() for f in t.frames):
        return "system_server"
    return report.names_by_pid.get(dump.processes[0].pid or 0)


def _chosen(dumps: list[Dump], reading: Reading) -> list[Dump]:
    names = [_title(each) for each in dumps]
    chosen = reading.choose(names or [reading.name])
    if not dumps[1:]:
        reading.part = None
        return dumps
    if chosen is not None:
        reading.part = str(chosen + 1)  # since two may have one title
        return [dumps[chosen]]
    anrs = [each for each in dumps if each.is_about_first]
    which = "One app's are analysed together"
    if anrs and len(anrs) < len(dumps):
        which = "Only its ANR was read"
    reading.lose(
        f"The file holds {len(dumps):,} thread dumps. {which}. "
        f"Choose one with --part: {numbered(names)}."
    )
    return anrs or dumps[:1]


def _title(dump: Dump) -> str:
    if not dump.is_about_first:
        return "every process of the device"
    first = dump.processes[0]
    if first.name:
        return f"{first.name} at {first.time}" if first.time else first.name
    frames = (frame for thread in dump.threads() for frame in thread.frames if frame.function)
    return next((frame.function[:100] for frame in frames), "no frames")


def _dumped_once(dump: Dump, reading: Reading) -> list[Process]:
    """A process whose Java dump fails is dumped again natively: the first with threads counts."""
    first = dump.processes[0]
    kept: dict[int | None, Process] = {}
    for process in dump.processes:
        if process.threads:
            kept.setdefault(process.pid, process)
    if first.pid not in kept and dump.is_about_first:
        reading.lose(f"The dump has no stacks for {first.name or first.pid}, its first process.")
        dump.is_about_first = False
    for process in kept.values():
        if len(process.threads) < process.announced_threads:
            reading.lose(
                f"The dump is cut short: it has {len(process.threads)} of the "
                f"{process.announced_threads} threads of {process.name or 'the process'}."
            )
    return sorted(kept.values(), key=lambda process: process.pid != first.pid)


def _find_main(process: Process) -> None:
    def is_named_main(thread: Thread) -> bool:
        if process.pid and thread.system_tid:
            return thread.system_tid == process.pid
        return thread.name == "main"

    threads = process.threads
    if len(threads) > 1:
        threads[:] = [
            each for each in threads if each.name or len(each.frames) >= _MIN_BARE_FRAMES
        ] or threads
    main = next(filter(is_named_main, threads), None) or next(
        (each for each in threads if each.is_main or each.art_tid == 1), None
    )
    # Someone who pastes a stack with no name and no root means the one that froze.
    assumed = None if main else next((t for t in threads if t.is_main is None and not t.name), None)
    for thread in threads:
        thread.is_main = None if thread is assumed else thread is main


def _name_processes(dumps: list[Dump], waits: list[Dump], report: Report) -> None:
    """What has no name is taken to be of the one app that the report is about."""
    for dump in waits:
        dump.processes[0].name = _logged_name(dump, report)
    named = [each.processes[0].name for each in dumps if each.is_about_first]
    app = next(filter(None, [*named, report.facts.get("app"), report.facts.get("anr_in")]), None)
    logged = {each.processes[0].name for each in waits} - {None, "system_server"}
    if not app and len(logged) == 1:
        app = logged.pop()
    for dump in dumps + waits:
        first = dump.processes[0]
        is_cut = first.name and app and dump.kind != "dump" and first.name[:-1] in app
        if dump.is_about_first and (is_cut or not first.name):
            first.name = app
