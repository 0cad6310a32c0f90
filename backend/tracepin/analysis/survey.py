"""The first look at a trace: what it is, which app it is about, and what it lost."""

from collections.abc import Callable

from tracepin.analysis.process import belongs_to, choose_process
from tracepin.domain.analysis import Selection, TraceInfo
from tracepin.domain.errors import BadInput, NotFound
from tracepin.skills.recording import Focus, Recording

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
    [about], losses = recording.look_up("trace_info")
    if not about["has_events"]:
        cause = " ".join(file_losses) or "Check that the recording ran, and record it again."
        raise BadInput(f"{trace.name} holds no events. {cause}", code="TRACE_HAS_NO_EVENTS")
    [processes] = recording.look_up("processes")
    process = choose_process(processes, wanted_process, declared, about["config"])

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
    is_in_trace = process and any(belongs_to(row["name"], process.name) for row in processes)
    recording.focus = Focus(
        upid=process.upid if process and is_in_trace else _NO_PROCESS,
        process=process.name if process else None,
        start_ts=max(start_ts, first),
        end_ts=min(end_ts, last),
        section=selection.section,
        is_narrowed=selection != Selection(),
    )
    if selection.section and not recording.finds("SELECT 1 FROM app_sections"):
        raise NotFound(
            f"{recording.focus.process} has no section `{selection.section}` there. "
            "`tracepin skill run code_pinpoint TRACE` lists its longest."
        )
    lost = {row["what"]: row for row in reversed(losses)}
    return TraceInfo(
        name=trace.name,
        sha256=sha256,
        engine=version,
        format=trace.format,
        start_ts=first,
        duration_ms=(last - first) / 1e6,
        device=about["device"],
        process=process,
        recorded=[f"{row['count']:,} {row['what']}" for row in recording.look_up("recorded")[0]],
        data_loss=[*file_losses, *(f"{row['count']} {what}." for what, row in lost.items())],
    )
