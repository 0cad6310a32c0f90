"""`tracepin ask`: a follow-up on a stored analysis."""

from pathlib import Path
from typing import Any

import click

from tracepin.cli import options
from tracepin.cli.run import carry_out
from tracepin.cli.wiring import open_app


@click.command()
@click.argument("parent_id", metavar="ID")
@click.argument("question")
@options.source_options
@options.knowledge_option
@options.mapping_option
@options.model_option
@options.preview_option
@options.mode_option
@click.option("--trace", type=options.PATH, metavar="FILE", help="The same trace, if it has moved.")
@options.skills_option
@options.report_options
def ask(parent_id: str, trace: Path | None, **rest: Any) -> int:
    """Ask more about a stored analysis. Its source flags are not inherited: give them again."""
    from tracepin.app.follow_up import trace_of

    return carry_out(parent_id=parent_id, trace=trace or trace_of(open_app(), parent_id), **rest)
