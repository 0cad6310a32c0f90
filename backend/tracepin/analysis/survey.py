"""The first look at a trace: what it is, which app it is about, and what it lost."""

from collections.abc import Callable

from tracepin.analysis.process import Processes
from tracepin.analysis.wording import quoted
from tracepin.domain.analysis import Selection, TraceInfo
from tracepin.domain.errors import BadInput, NotFound
from tracepin.skills.recording import Focus, Record, Recording

# Matches no row, whereas NULL stands for threads whose process is unknown.
_NO_PROCESS = -1


def survey(
    recording: Recording,
    wanted_process: str | None = None,
    source_ids: Callable[[], list[str]] = list,
    selection: Selection | None = None,
) -> TraceInfo:
    """Also sets the recording's focus."""
    selection = selection or Selection()
    trace = recording.engine.trace
    # The engine loads in the background, so these two cost no time if they come first.
    sha256, declared = trace.sha256, source_ids()
    version, file_losses = recording.about_the_load()
    [about], losses, strays = recording.look_up("trace_info")
    if not about["has_events"]:
        cause = " ".join(file_losses) or "Check that the recording ran, and record it again."
        raise BadInput(f"{trace.name} holds no events. {cause}", code="TRACE_HAS_NO_EVENTS")
    processes = Processes(recording.look_up("processes")[0], about["config"])
    process = processes.named(wanted_process) if wanted_process else processes.likeliest(declared)

    first, last = int(about["start_ts"]), int(about["end_ts"])
    start_ts = first if selection.start_ts is None else selection.start_ts
    end_ts = last if selection.end_ts is None else selection.end_ts
    if first <= end_ts < start_ts <= last:
        raise BadInput("The range ends before it starts. Give it as START..END.")
    if start_ts > min(end_ts, last) or end_ts < first:
        raise BadInput(
            f"The range is outside the trace, which runs from {first} to {last} "
            f"({(last - first) / 1e9:.3f} s). Choose one within it."
        )
    recording.focus = Focus(
        upid=process.upid if process and processes.holds(process) else _NO_PROCESS,
        process=process.name if process else None,
        is_one_process=not (process and process.other_pids),
        start_ts=max(start_ts, first),
        end_ts=min(end_ts, last),
        section=selection.section,
        only_tid=selection.tid,
        selected=selection.name,
        is_narrowed=selection != Selection(),
    )
    if selection.section and not recording.finds("SELECT 1 FROM app_sections"):
        raise NotFound(
            f"{recording.focus.process} has no section `{selection.section}` there. "
            "`tracepin skill run code_pinpoint TRACE` lists its longest."
        )
    return TraceInfo(
        name=trace.name,
        sha256=sha256,
        engine=version,
        format=trace.format,
        part=trace.part,
        start_ts=first,
        duration_ms=(last - first) / 1e6,
        device=about["device"],
        process=process,
        processes=processes.candidates(),
        recorded=[f"{row['count']:,} {row['what']}" for row in recording.look_up("recorded")[0]],
        data_loss=[*file_losses, *_counted(losses), *map(_stray, strays), *_unended(recording)],
    )


def _counted(losses: list[Record]) -> list[str]:
    """The engine counts some losses twice, under two names."""
    largest = {row["what"]: row["count"] for row in reversed(losses)}
    return [f"{count} {what}." for what, count in largest.items()]


def _stray(row: Record) -> str:
    return (
        f"Threads whose process was not recorded ran for {row['cpu_ms']:,.0f} ms, "
        f"{quoted(row['thread'])} longest. They may be the app's, and are in no finding."
    )


def _unended(recording: Recording) -> list[str]:
    [sections] = recording.look_up("lost_ends")
    names = ", ".join(quoted(row["section"]) for row in sections)
    return [f"A section never ended, so its length is not known: {names}."] if names else []
