"""`tracepin history`: stored analyses."""

import click

from tracepin.cli.present import format_option, present, table


@click.command()
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True)
@format_option
def history(limit: int, output_format: str) -> None:
    """List stored analyses, newest first."""
    from tracepin.app.context import App

    entries = App().analyses.history(limit)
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
