"""How commands print: results to stdout, the rest to stderr, and users' text as text."""

import json
import os
import sys
from collections.abc import Sequence
from typing import Any

import click

from tracepin.domain.terminal import printable

format_option = click.option(
    "--format", "output_format", type=click.Choice(["text", "json"]), default="text"
)


def echo(text: str) -> None:
    """A reader that has seen enough, such as `head`, is no failure and changes no exit status."""
    try:
        click.echo(text)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def say(message: str) -> None:
    click.echo(f"tracepin: {printable(message)}", err=True)


def present(output_format: str, data: Any, text: str) -> None:
    """Print `data`, which may hold models at any depth, as JSON; or else `text`."""
    if output_format == "json":
        echo(json.dumps(data, indent=2, default=lambda model: model.as_json()))
    else:
        echo(printable(text))


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [header, *(["" if cell is None else cell for cell in row] for row in rows)]
    cells = [[printable(str(cell)).replace("\n", "\\n") for cell in line] for line in lines]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in cells)
