"""The files that a report must never replace."""

from collections.abc import Sequence
from pathlib import Path

from tracepin.app.context import App
from tracepin.domain.errors import BadInput
from tracepin.domain.languages import language_of
from tracepin.inputs.trace_file import open_trace


def why_kept(app: App, file: Path, inputs: Sequence[Path]) -> str | None:
    """What the file is, if it is one of them. It exists."""
    if any(each.is_file() and each.samefile(file) for each in inputs):
        return "an input of this command"
    if language_of(file.resolve().name):
        return "source"
    try:
        open_trace(file, app.settings)
    except BadInput:
        return None
    return "a recording"
