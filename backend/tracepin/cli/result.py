"""Shows a run's progress while it works, and its result when it ends."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from tracepin.cli.present import echo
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
        if event.type == "tool_call":
            line = f"tracepin: {event.data['summary']} ({event.data['tool']})"
            echo(f"{_CLEAR_LINE if is_terminal else ''}{line}", err=True)
        if event.type != "progress":
            return
        message, fraction = printable(event.data["message"]), event.data["fraction"]
        if is_terminal:
            echo(
                f"{_CLEAR_LINE}{message}{f' {fraction:.0%}' if fraction else ''}…",
                nl=False,
                err=True,
            )
        elif message != last and fraction is not None and fraction < 1:
            echo(f"tracepin: {message}", err=True)
            last = message

    try:
        yield show
    finally:
        if is_terminal:
            echo(_CLEAR_LINE, nl=False, err=True)


@dataclass
class Report:
    """The values of `report_options`."""

    output_format: str
    output: Path | None
    redact_source: bool

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> Self:
        """Call it before the work, so that none is wasted on a mistyped path."""
        report = cls(**{field.name: options.pop(field.name) for field in fields(cls)})
        path = report.output
        if path and (path.is_dir() or not os.access(path.absolute().parent, os.W_OK)):
            raise BadInput(f"Cannot write to {path}. Give --output a file in a folder that exists.")
        return report

    def deliver(self, analysis: "Analysis", *, in_full: bool = False) -> int:
        """Returns the exit status."""
        from tracepin.report import formats, text

        if self.redact_source:
            analysis = analysis.without_source()
        if self.output_format == "text":
            to_file = bool(self.output)
            rendered = text.render(analysis, in_full=in_full or to_file, colour=not to_file)
        else:
            rendered = formats.render(analysis, self.output_format)
        if self.output:
            self.output.write_text(f"{rendered}\n", encoding="utf-8", newline="\n")
        else:
            echo(rendered)
        return 0 if analysis.status == "completed" else Failed.exit_status
