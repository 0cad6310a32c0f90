"""`tracepin query`: SQL on a trace."""

from pathlib import Path

import click

from tracepin.cli import options
from tracepin.cli.present import format_option, present, say, table
from tracepin.cli.result import progress_line


@click.command()
@options.trace_argument
@click.argument("sql")
@options.process_option
@format_option
def query(trace: Path, sql: str, process: str | None, output_format: str) -> None:
    """Run PerfettoSQL on a trace. The app_* tables describe the chosen process."""
    from tracepin.app.settings import load_settings
    from tracepin.app.traces import surveyed

    with (
        progress_line() as emit,
        surveyed(load_settings(), trace, process=process, emit=emit) as recording,
    ):
        result = recording.query(sql)
        _, losses = recording.about_the_load()
    columns = [column.name for column in result.columns]
    data = {"columns": columns, "rows": result.rows, "truncated": result.truncated}
    present(output_format, data, table(columns, result.rows))
    for loss in losses:
        say(loss)
    if result.truncated:
        say(f"Cut at {len(result.rows):,} rows. Add a LIMIT, or raise TRACEPIN_MAX_QUERY_ROWS.")
