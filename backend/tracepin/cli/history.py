"""Stored analyses: `history`, `show` and `delete`."""

from typing import Any

import click

from tracepin.cli import options
from tracepin.cli.present import format_option, present, table
from tracepin.cli.result import Report
from tracepin.cli.wiring import open_app


@click.command()
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True)
@format_option
def history(limit: int, output_format: str) -> None:
    """List stored analyses, newest first."""
    entries = open_app().analyses.history(limit)
    rows = [
        (
            e.id,
            f"{e.created_at.astimezone():%Y-%m-%d %H:%M}",
            e.status,
            e.trace_name,
            e.summary[:60],
        )
        for e in entries
    ]
    text = table(["ID", "WHEN", "STATUS", "TRACE", "SUMMARY"], rows)
    present(output_format, {"analyses": entries}, text if rows else "No analyses are stored yet.")


@click.command()
@click.argument("analysis_id", metavar="ID")
@options.report_options
def show(analysis_id: str, **report: Any) -> None:
    """Show a stored analysis in full, in any format."""
    Report.taken_from(report).deliver(open_app().analyses.get(analysis_id), in_full=True)


@click.command()
@click.argument("analysis_id", metavar="ID")
@format_option
def delete(analysis_id: str, output_format: str) -> None:
    """Delete a stored analysis, with the source snippets in it."""
    open_app().analyses.delete(analysis_id)
    present(output_format, {"deleted": analysis_id}, f"Deleted {analysis_id}.")
