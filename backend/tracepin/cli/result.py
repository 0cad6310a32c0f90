"""Shows a run's progress while it works, and its result when it ends."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from tracepin.cli.output import Output
from tracepin.cli.present import echo
from tracepin.domain.errors import Failed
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
    output: Output
    redact_source: bool
    # The --source folders, for a next command that can be copied.
    folders: Sequence[Path] = ()

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> Self:
        """Call it before the work, while `options` still holds the command's inputs."""
        output = Output.checked(options.pop("output"), options)
        folders = options.get("folders", ())
        return cls(options.pop("output_format"), output, options.pop("redact_source"), folders)

    def deliver(self, analysis: "Analysis", *, in_full: bool = False) -> int:
        """Returns the exit status."""
        from tracepin.report import formats, text

        if self.redact_source:
            analysis = analysis.without_source()
        if self.output_format != "text":
            self.output.write(f"{formats.render(analysis, self.output_format)}\n")
        elif self.output.path:
            self.output.write(f"{text.render(analysis, in_full=True, colour=False)}\n")
        else:
            echo(text.render(analysis, in_full=in_full, colour=True, folders=self._shown_folders()))
        return 0 if analysis.status == "completed" else Failed.exit_status

    def _shown_folders(self) -> list[str]:
        """An absolute root goes only to the user's own terminal, and never to a log."""
        here = Path.cwd()
        folders = [f.relative_to(here) if f.is_relative_to(here) else f for f in self.folders]
        return [
            "APP_DIR" if each.is_absolute() and not sys.stdout.isatty() else str(each)
            for each in folders
        ]
