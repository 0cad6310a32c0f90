"""The labels that `tracepin probe` writes. Each names one statement, and holds none of its text."""

import hashlib
import re
from dataclasses import dataclass
from typing import Literal

from tracepin.codebases.scope import SourceFile
from tracepin.domain.probe import without_probes
from tracepin.domain.source import LineRange, Location

_LABEL = re.compile(
    r"tp:(?P<file>[^:]+):(?P<first>[1-9]\d{0,6})(?:-(?P<last>[1-9]\d{0,6}))?:(?P<digest>[0-9a-f]{6})"
)
# The platform cuts a label to 127 characters, and a string literal must be able to hold it.
_MAX_NAME_CHARS = 96
_UNFIT_IN_A_LABEL = re.compile(r"[^\w.-]", re.ASCII)


@dataclass(frozen=True)
class ProbePoint:
    """A statement that is worth a section of its own."""

    location: Location  # all its lines
    # `call` is a statement that calls the app's own code, on the way to a suspect or a rival.
    role: Literal["suspect", "rival", "call", "other"]
    depth: int  # calls between the site and it
    via: Location | None  # the statement through which its function was first reached
    # Each name that is called on its lines, and whether the source or a table says what it is.
    calls: dict[str, bool]


def label_of(source: SourceFile, lines: LineRange) -> str:
    """Such as `tp:Cache.kt:31:a1b2c3`, or `tp:Cache.kt:31-35:a1b2c3`."""
    span = f"{lines.start}-{lines.end}" if lines.end > lines.start else lines.start
    return f"tp:{_file_name(source.file_path)}:{span}:{_digest(source, lines)}"


def is_probe_label(name: str) -> bool:
    return bool(_LABEL.fullmatch(name))


def _file_name(file_path: str) -> str:
    return _UNFIT_IN_A_LABEL.sub("_", file_path.rpartition("/")[2])[-_MAX_NAME_CHARS:]


def _digest(source: SourceFile, lines: LineRange) -> str:
    """Of redacted text, so that a label cannot confirm a guess at a secret."""
    text = "".join(without_probes("\n".join(source.lines[lines.start - 1 : lines.end])).split())
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]
