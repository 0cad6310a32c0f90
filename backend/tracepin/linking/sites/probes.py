"""The labels that `tracepin probe` writes. Each names one statement, and holds none of its text."""

import hashlib
import re
from dataclasses import dataclass
from typing import Literal

from tracepin.codebases.scope import SourceFile
from tracepin.domain.source import LineRange, Location

_LABEL = re.compile(r"tp:(?P<file>[^:]+):(?P<line>[1-9]\d{0,6}):(?P<digest>[0-9a-f]{6})")
# The platform cuts a label to 127 characters, and a string literal must be able to hold it.
_MAX_NAME_CHARS = 100
_UNFIT_IN_A_LABEL = re.compile(r"[^\w.-]", re.ASCII)


@dataclass(frozen=True)
class ProbePoint:
    """A statement that is worth a section of its own."""

    location: Location  # all its lines
    label: str
    # `call` is a statement that calls the app's own code, on the way to a suspect or a rival.
    role: Literal["suspect", "rival", "call", "other"]
    depth: int  # calls between the site and it
    loops: int  # around it, on the way from the site


def label_of(source: SourceFile, lines: LineRange) -> str:
    """Such as `tp:Cache.kt:31:a1b2c3`."""
    return f"tp:{_file_name(source.file_path)}:{lines.start}:{_digest(source, lines)}"


def is_probe_label(name: str) -> bool:
    return bool(_LABEL.fullmatch(name))


def _file_name(file_path: str) -> str:
    return _UNFIT_IN_A_LABEL.sub("_", file_path.rpartition("/")[2])[-_MAX_NAME_CHARS:]


def _digest(source: SourceFile, lines: LineRange) -> str:
    """Of redacted text, so that a label cannot confirm a guess at a secret."""
    text = "".join("".join(source.lines[lines.start - 1 : lines.end]).split())
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]
