"""`tracepin query`: SQL on a trace."""

from pathlib import Path

import click

from tracepin.cli.present import format_option, present, say, table


@click.command()
@click.argument("trace", type=click.Path(path_type=Path))
@click.argument("sql")
@format_option
def query(trace: Path, sql: str, output_format: str) -> None:
    """Run PerfettoSQL on a trace."""
    from tracepin.app.context import App
    from tracepin.engine.client import Engine
    from tracepin.engine.program import Program
    from tracepin.inputs.trace_file import open_trace

    s = App().settings
    with Engine(open_trace(trace, s), Program(s.compile_cache, s.trace_processor), s) as engine:
        result = engine.query(sql)
    present(output_format, vars(result), table(result.columns, result.rows))
    if result.truncated:
        say("Cut.")
