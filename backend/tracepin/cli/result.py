"""Shows a run's progress while it works, and its result when it ends."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tracepin.domain.errors import BadInput, Failed
from tracepin.domain.terminal import printable

if TYPE_CHECKING:
    from tracepin.domain.analysis import Analysis
    from tracepin.domain.events import Emit, Event

_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def progress_line() -> Iterator["Emit"]:
    """On a terminal, one line that is rewritten and then erased. In a log, a line for each step."""
    is_terminal, last = sys.stderr.isatty(), ""

    def show(event: "Event") -> None:
        nonlocal last
        if event.type != "progress":
            return
        message, fraction = printable(event.data["message"]), event.data["fraction"]
        if is_terminal:
            click.echo(
                f"{_CLEAR_LINE}{message}{f' {fraction:.0%}' if fraction else ''}…",
                nl=False,
                err=True,
            )
        elif message != last and fraction is not None and fraction < 1:
            click.echo(f"tracepin: {message}", err=True)
            last = message

    try:
        yield show
    finally:
        if is_terminal:
            click.echo(_CLEAR_LINE, nl=False, err=True)


def check_output(output: Path | None) -> None:
    """Before the work, so that none is wasted on a mistyped path."""
    if output and (output.is_dir() or not os.access(output.absolute().parent, os.W_OK)):
        raise BadInput(f"Cannot write to {output}. Give --output a file in a folder that exists.")


def deliver(
    analysis: "Analysis", output_format: str, output: Path | None, *, in_full: bool = False
) -> int:
    """Returns the exit status."""
    from tracepin.report import formats, text

    if output_format == "text":
        rendered = text.render(analysis, in_full=in_full or bool(output), colour=not output)
    else:
        rendered = formats.render(analysis, output_format)
    if output:
        output.write_text(f"{rendered}\n", encoding="utf-8")
    else:
        # A terminal has its own encoding; the other formats are UTF-8 wherever they go.
        click.echo(rendered if output_format == "text" else rendered.encode())
    return 0 if analysis.status == "completed" else Failed.exit_status
