"""`tracepin batch`: the causes in a fleet's traces, worst first."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tracepin.cli import options
from tracepin.cli.output import Output
from tracepin.cli.present import table
from tracepin.cli.result import progress_line
from tracepin.cli.wiring import open_app
from tracepin.domain.errors import BadInput, Failed
from tracepin.domain.terminal import printable
from tracepin.domain.units import amount, counted

if TYPE_CHECKING:
    from tracepin.compare.causes import Batch, Cause

_SHOWN = 20
_NAME_CHARS = 40


@click.command()
@click.argument("traces", type=options.PATH, nargs=-1, required=True, metavar="DIR_OR_GLOB...")
@options.source_options
@options.process_option
@options.mapping_option
@options.mode_option
@click.option(
    "--rank-by",
    type=click.Choice(["cost", "traces"]),
    help="The cost summed over all traces, or the number hit, which is the default for reports.",
)
@click.option("--scheduler", metavar="ADDRESS", help="An existing Dask cluster.")
@click.option(
    "--workers",
    type=click.IntRange(0),
    help="Of the local cluster; 0 needs no Dask. Default: as many as cores and memory allow.",
)
@click.option("--resume/--no-resume", default=True, help="Reuse what earlier batches found.")
@click.option(
    "--format", "output_format", type=click.Choice(["text", "json", "csv"]), default="text"
)
@click.option("--output", type=options.PATH, metavar="FILE", help="Write there, not to stdout.")
def batch(output_format: str, **given: Any) -> int:
    """Rank the causes in many traces or pasted reports, by cost or by how many each hits."""
    from tracepin.app.batches import BatchRequest, run_batch
    from tracepin.compare.spreadsheet import as_csv

    output = Output.checked(given.pop("output"), given)
    request = BatchRequest(source=options.source_request(given), **given)
    with progress_line() as emit:
        result = run_batch(open_app(), request, emit)

    if output_format == "json":
        output.write(f"{result.model_dump_json(indent=2)}\n")
    else:
        output.write(as_csv(result) if output_format == "csv" else _as_text(result))
    if result.status == "partial":
        return Failed.exit_status
    return 0 if result.trace_count else BadInput.exit_status


def _as_text(result: "Batch") -> str:
    rows = [
        [
            f"{cause.trace_count:,} ({cause.trace_percent:.0f}%)",
            *(
                amount(cost, cause.unit) if cause.total else ""
                for cost in (cause.total, cause.p50, cause.p90, cause.p99)
            ),
            cause.kind + (" (background)" if cause.cost_kind == "thread_time" else ""),
            cause.name if len(cause.name) <= _NAME_CHARS else _shortened(cause),
            f"{cause.place.rpartition('/')[2]} ({cause.binding.mechanism_status})"
            if cause.place and cause.binding
            else "",
            Path(cause.example_trace).name,
        ]
        for cause in result.causes[:_SHOWN]
    ]
    traces, without = counted(result.trace_count, "trace"), result.traces_without_cause
    if result.start_count > result.trace_count:
        traces += f", with {counted(result.start_count, 'start')}"
    counts = [
        f"{counted(len(result.causes), 'cause')} in {traces}.",
        result.resumed_count and f"{result.resumed_count:,} had been analysed before.",
        without and f"{len(without):,} gave no finding; `tracepin run {without[0]}` says why.",
        result.left_out and f"Left out: {counted(len(result.left_out), 'file')}.",
        result.bad_traces and f"{counted(len(result.bad_traces), 'bad trace')}.",
    ]
    header = ["TRACES", "TOTAL", "P50", "P90", "P99", "KIND", "NAME", "LINE", "EXAMPLE"]
    if not any(cause.total for cause in result.causes):
        header, *rows = ([row[0], *row[5:]] for row in (header, *rows))
    others = [Path(each.trace).name for each in result.left_out if each.code == "NOT_A_TRACE"]
    uncounted = [*result.bad_traces, *(e for e in result.left_out if e.code != "NOT_A_TRACE")]
    blocks = [
        " ".join(str(each) for each in counts if each),
        table(header, rows) if rows else "",
        "\n".join(f"{each.trace}: {each.message}" for each in uncounted[:_SHOWN]),
        f"No trace or stack was found in: {', '.join(others[:_SHOWN])}." if others else "",
        "\n".join(result.warnings[:_SHOWN]),
        "--format json or csv lists them all."
        if max(len(result.causes), len(uncounted), len(others)) > _SHOWN
        else "",
    ]
    return printable("\n\n".join(filter(None, blocks))) + "\n"


def _shortened(cause: "Cause") -> str:
    """A function is known by its end, and a section by its start."""
    if cause.example.anchors[0].type == "slices":
        return f"{cause.name[: _NAME_CHARS - 1]}…"
    return f"…{cause.name[1 - _NAME_CHARS :]}"
