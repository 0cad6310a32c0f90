"""A probe: sections around single statements, so that the next trace names the slow one."""

import re
import shlex
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from tracepin.domain.analysis import Analysis
from tracepin.domain.claim import Claim
from tracepin.domain.model import Model
from tracepin.domain.source import Location

DEFAULT_SECTIONS = 40
# Android's own figure for one section, while a trace is being recorded.
SECTION_COST_MS = 0.005

_BEGIN = 'try {{ android.os.Trace.beginSection("{label}"); '
_END = "android.os.Trace.endSection();"
_FLAG = r"tracepin\d+_\d+"
# All that `enclosing` and `open_ended` write.
_INSERTED = re.compile(
    rf"(?:(?:boolean|var) {_FLAG} = true; )?"
    r'try \{ android\.os\.Trace\.beginSection\("tp:[^"]*"\); '
    rf"|;? {_FLAG} = false; {re.escape(_END)}"
    rf"| \}} finally \{{ (?:if \({_FLAG}\) )?{re.escape(_END)} \}}"
)


def enclosing(label: str) -> tuple[str, str]:
    """What goes before and after a statement. It is the same in Java and in Kotlin."""
    return _BEGIN.format(label=label), f" }} finally {{ {_END} }}"


def open_ended(label: str, language: str, line: int, column: int) -> tuple[str, str, str]:
    """What goes before a declaration, after it, and after the last statement of its block.

    The `try` takes in the rest of the block, so that what is declared stays in scope.
    """
    flag = f"tracepin{line}_{column}"
    keyword, separator = ("var", ";") if language == "kotlin" else ("boolean", "")
    return (
        f"{keyword} {flag} = true; {_BEGIN.format(label=label)}",
        f"{separator} {flag} = false; {_END}",
        f" }} finally {{ if ({flag}) {_END} }}",
    )


def without_probes(text: str) -> str:
    """Source as it was before any probe was applied. No line moves."""
    return _INSERTED.sub("", text)


class Section(Model):
    label: str
    location: Location
    # It runs once for each pass of a loop, here or in a caller.
    in_loop: bool = False


class Skipped(Model):
    location: Location
    code: str
    reason: str


class Probe(Model):
    analysis_id: str
    claim_id: str
    # For `git apply`, in the folder of the codebase. Its bytes are `diff` in `diff_encoding`,
    # which is latin-1 where a file is not UTF-8: that gives each byte a character.
    diff: str
    diff_encoding: Literal["utf-8", "latin-1"] = "utf-8"
    sections: list[Section]
    skipped: list[Skipped] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)
    # Records the probed build.
    record_command: str

    @property
    def diff_bytes(self) -> bytes:
        return self.diff.encode(self.diff_encoding)


def can_probe(analysis: Analysis, claim: Claim) -> bool:
    """Whether sections could tell more: the claim is about time, in Java or Kotlin."""
    binding = analysis.binding_of(claim)
    if binding is None or not claim.anchors or claim.cost_bytes is not None:
        return False
    places = analysis.references([*binding.site_reference_ids, *binding.cause_reference_ids])
    return any(each.file_path.endswith((".java", ".kt")) for each in places)


def next_command(analysis: Analysis, claim: Claim, folders: Sequence[str] = ()) -> str | None:
    """The command that takes a `compatible` finding further, if a probe would.

    Without `folders`, it works for a registered codebase, or else in the source's folder.
    """
    binding = analysis.binding_of(claim)
    if not binding or binding.mechanism_status != "compatible" or not can_probe(analysis, claim):
        return None
    # Labels written into other source than what ran would prove nothing.
    if any(doubt.kind == "other_app" for doubt in binding.doubts):
        return None
    sources = [word for folder in folders for word in ("--source", folder)]
    words = ["tracepin", "probe", analysis.id, "--claim", claim.id, *sources]
    return shlex.join([*words, "--output", "probe.diff"])
