"""A probe: sections around single statements, so that the next trace names the slow one."""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from pydantic import Field

from tracepin.domain.analysis import Analysis
from tracepin.domain.claim import Claim
from tracepin.domain.model import Model
from tracepin.domain.source import Location

DEFAULT_SECTIONS = 100
# Android's own figure for one section, while a trace is being recorded.
SECTION_COST_MS = 0.005

# Why a statement got no section. `probe/reasons.py` words each.
SkipCode = Literal[
    "unparsed",
    "expression",
    "must_be_first",
    "tail_call",
    "shared_scope",
    "smart_cast",
    "constant",
    "composable",
    "may_suspend",
    "own_section",
    "tight_loop",
    "not_android",
    "name_hidden",
    "language",
    "other_codebase",
    "outside_grant",
    "redacted",
    "edited_probe",
    "encoding",
]

_END = "android.os.Trace.endSection();"
_FLAG = r"tracepin\d+_\d+"
# All that the three forms below write.
_OPENING = (
    rf"(?:(?:boolean|var) {_FLAG} = true; )?(?:try \{{ |/\*tp\*/ )"
    r'android\.os\.Trace\.beginSection\("(?P<label>tp:[^"]*)"\); '
)
_INSERTED = re.compile(
    rf"{_OPENING}"
    rf"|(?:; /\*tp\*/)? {_FLAG} = false; {re.escape(_END)}"
    rf"| \}} finally \{{ /\*tp\*/ (?:if \({_FLAG}\) )?{re.escape(_END)} \}}"
    rf"|; /\*tp\*/ {re.escape(_END)}"
)


class Wrapping(NamedTuple):
    before: str
    after: str
    after_block: str = ""  # goes after the last statement of the block


def enclosing(label: str) -> Wrapping:
    """It is the same in Java and in Kotlin. The comment tells it from the app's own sections."""
    return Wrapping(f"try {{ {_begin(label)}", f" }} finally {{ /*tp*/ {_END} }}")


def open_ended(label: str, language: str, line: int, column: int) -> Wrapping:
    """The `try` takes in the rest of the block, so that what is declared stays in scope."""
    flag = f"tracepin{line}_{column}"
    # The comment tells our semicolon from that of a Java statement.
    keyword, separator = ("var", "; /*tp*/") if language == "kotlin" else ("boolean", "")
    return Wrapping(
        f"{keyword} {flag} = true; try {{ {_begin(label)}",
        f"{separator} {flag} = false; {_END}",
        f" }} finally {{ /*tp*/ if ({flag}) {_END} }}",
    )


def bare(label: str) -> Wrapping:
    """For composable code, where no `try` is allowed."""
    return Wrapping(f"/*tp*/ {_begin(label)}", f"; /*tp*/ {_END}")


def _begin(label: str) -> str:
    return f'android.os.Trace.beginSection("{label}"); '


def without_probes(text: str) -> str:
    """Source as it was before any probe was applied. No line moves."""
    return _INSERTED.sub("", text) if "/*tp*/" in text or "tracepin" in text else text


def probes_on(line: str) -> Iterator[tuple[int, str]]:
    """Each label that begins on it, and at which column of the line `without_probes`."""
    removed = 0
    for found in _INSERTED.finditer(line):
        if found["label"]:
            yield found.start() - removed, found["label"]
        removed += len(found[0])


class Section(Model):
    label: str
    location: Location
    # It runs once for each pass of a loop, here or in a caller.
    in_loop: bool = False


class Skipped(Model):
    location: Location
    code: SkipCode
    reason: str


class Probe(Model):
    analysis_id: str
    claim_id: str
    # For `git apply`, in the folder of the codebase. Its bytes are `diff` in `diff_encoding`,
    # which is latin-1 where a file is not UTF-8: that gives each byte a character.
    diff: str
    diff_encoding: Literal["utf-8", "latin-1"] = "utf-8"
    # The lines of source that the diff holds, with those around each change.
    shown: list[Location]
    sections: list[Section]
    skipped: list[Skipped] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)
    # Records the probed build.
    record_command: str

    @property
    def diff_bytes(self) -> bytes:
        return self.diff.encode(self.diff_encoding)


def is_about_time(claim: Claim) -> bool:
    return claim.cost_bytes is None and any(
        anchor.type not in ("fact", "heap_class") for anchor in claim.anchors[:1]
    )


def can_probe(analysis: Analysis, claim: Claim) -> bool:
    """Whether sections could tell more: the claim is about time, in Java or Kotlin."""
    binding = analysis.binding_of(claim)
    if binding is None or not is_about_time(claim):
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
    # Labels written into other code than what ran would prove nothing.
    if any(doubt.kind in ("other_app", "inner_site") for doubt in binding.doubts):
        return None
    sources = [word for folder in folders for word in ("--source", folder)]
    words = ["tracepin", "probe", analysis.id, "--claim", claim.id, *sources]
    return shlex.join([*words, "--output", "probe.diff"])
