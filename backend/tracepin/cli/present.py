"""How commands print: results to stdout, the rest to stderr, and users' text as text."""

import errno
import json
import os
import sys
from collections.abc import Sequence
from typing import Any

import click

from tracepin.domain.errors import Failed
from tracepin.domain.terminal import printable

format_option = click.option(
    "--format", "output_format", type=click.Choice(["text", "json"]), default="text"
)


def echo(text: str | bytes, *, nl: bool = True, err: bool = False) -> None:
    """A reader that has seen enough, such as `head`, is no failure and changes no exit status."""
    try:
        click.echo(text, nl=nl, err=err)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())
        # Windows reports a closed pipe as EINVAL.
        if not (err or error.errno in (errno.EPIPE, errno.EINVAL)):
            say(f"The result could not be written: {error.strerror}.")
            sys.exit(Failed.exit_status)


def say(message: str) -> None:
    echo(f"tracepin: {printable(message)}", err=True)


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
