"""The files that a report must never replace."""

import re
from collections.abc import Sequence
from pathlib import Path

from tracepin.app.context import App
from tracepin.codebases.project import PROJECT_FILE
from tracepin.domain.errors import BadInput
from tracepin.domain.languages import language_of
from tracepin.inputs.formats import TRACE_SUFFIXES
from tracepin.inputs.trace_file import open_trace

_HEAD_BYTES = 4 << 20
_MAPPING = re.compile(rb"(?:\xef\xbb\xbf)?(?:#.*\n|\r?\n)*\S+ -> \S+:\s")
# Our own reports quote stacks, and so can pass for one that was pasted.
_OURS = re.compile(
    rb"\ban_[0-9a-f]{12}\b|\"(?:traceCount|recordCommand)\""
    rb"|\A(?:\xef\xbb\xbfrank,|[\d,]+ causes? in |diff --git |--- a/)"
)


def why_kept(
    app: App, file: Path, inputs: Sequence[Path], document_ids: Sequence[str]
) -> str | None:
    """What the file is, if it is one of them. It exists."""
    real = file.resolve()
    if any(each.is_file() and each.samefile(file) for each in inputs):
        return "an input of this command"
    if language_of(real.name) or real.suffix == ".sql":
        return "source"
    if real.name == PROJECT_FILE:
        return "the app's settings"
    if app.store.holds(real):
        return "part of the data folder"
    try:
        with real.open("rb") as opened:
            head = opened.read(_HEAD_BYTES)
    except OSError:
        return "unreadable, and so may be a recording"
    is_ours = bool(_OURS.search(head)) and b"\0" not in head
    if _MAPPING.match(head):
        return "an R8 mapping"
    if not is_ours and app.library.documents.take_in(document_ids, real):
        return "a selected document"
    return "a recording" if head.strip() and _is_recording(app, real, is_ours) else None


def _is_recording(app: App, file: Path, is_ours: bool) -> bool:
    """One that is damaged, or too large to open, may still be the only copy."""
    try:
        trace = open_trace(file, app.settings)
    except BadInput as error:
        is_named_so = not TRACE_SUFFIXES.isdisjoint(file.suffixes)
        # PowerShell's `>` saves an earlier report as UTF-16, too.
        return not is_ours and (is_named_so or error.code not in ("NOT_A_TRACE", "TRACE_MANGLED"))
    return not (is_ours and (trace.is_report or trace.format == "systrace-html"))
