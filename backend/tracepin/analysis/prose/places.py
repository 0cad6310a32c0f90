"""The files and lines that a text names, and those that stand behind a claim."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tracepin.domain.analysis import Analysis
from tracepin.domain.anchor import Anchor
from tracepin.domain.claim import Claim
from tracepin.domain.languages import LANGUAGES
from tracepin.domain.source import LineRange

Span = tuple[int, int]

_ENDINGS = "|".join(re.escape(each) for endings in LANGUAGES.values() for each in endings)
_RANGE = r"(?P<first>\d{1,9})(?: ?[-–] ?L?(?P<last>\d{1,9}))?"
_FILE = re.compile(
    rf"(?<![\w./\\$+-])(?P<path>[\w./\\$+-]{{0,300}}\w(?:{_ENDINGS}))(?![\w(]|\.\w)"
    rf"(?:`?(?:[:：]L?|[# ]L){_RANGE})?",
    re.ASCII,
)
_LINE = re.compile(
    rf"(?:\b(?:lines?|zeile|ligne|línea|linha) ?`?|第 ?(?=[-–\d ]+行)){_RANGE}(?: ?行)?",
    re.IGNORECASE,
)
# After a class or a function, as in `Cache:31` and `Cache.warm:31`.
_LINE_OF_A_SYMBOL = re.compile(rf"\b[A-Z]\w*(?:\.\w+)?(?P<at>:{_RANGE})(?![\w%]|[.,]\d| m?s\b)")


@dataclass(frozen=True)
class Place:
    path: str
    lines: LineRange | None
    # In a binding: `site`, `call`, `cause` or `related`. A frame of the trace is `frame`.
    role: str | None = None
    symbol: str | None = None

    def is_among(self, known: Sequence["Place"]) -> bool:
        fitting = [k for k in known if not self.path or _is_same_file(k, self)]
        ends = (self.lines.start, self.lines.end) if self.lines else ()
        covered = (any(each.lines and each.lines.covers(end) for each in fitting) for end in ends)
        return bool(fitting) and all(covered)


def places_behind(claim: Claim, result: Analysis) -> list[Place]:
    """The code that it was bound to, and the frames that the trace gave for it."""
    places, binding = [], result.binding_of(claim)
    if binding and binding.mechanism_status != "unverified":
        for role in ("site", "call", "cause", "related"):
            references = result.references(getattr(binding, f"{role}_reference_ids"))
            places += [
                Place(each.file_path, each.line_range, role, each.symbol) for each in references
            ]
    return [*places, *(place for anchor in claim.anchors for place in _frames_of(anchor))]


def named_places(text: str) -> list[tuple[Span, Place]]:
    files, named = list(_FILE.finditer(text)), []
    of_symbols = [
        each
        for each in _LINE_OF_A_SYMBOL.finditer(text)
        if all(_distance(each, file) > 0 for file in files)
    ]
    for mention in [*files, *_LINE.finditer(text), *of_symbols]:
        # A bare "line 31" is in the nearest file that is named.
        file = min(files, key=lambda each: _distance(each, mention), default=None)
        path = re.split(r"\.{3}/|^\./", file["path"].replace("\\", "/"))[-1] if file else ""
        ends = sorted(max(int(each), 1) for each in (mention["first"], mention["last"]) if each)
        lines = LineRange(start=ends[0], end=ends[-1]) if ends else None
        named.append((mention.span("at" if mention in of_symbols else 0), Place(path, lines)))
    return named


def _is_same_file(known: Place, named: Place) -> bool:
    return f"/{known.path}".endswith(f"/{named.path}")


def _frames_of(anchor: Anchor) -> Iterator[Place]:
    sides = [side for lock in anchor.locks for side in (lock.blocked, lock.owner)]
    owners = [frame for lock in anchor.locks for owner in lock.owners for frame in owner.frames]
    for frame in [*sides, *owners, *(frame for stack in anchor.stacks for frame in stack.frames)]:
        if frame and frame.file:
            line = LineRange.at(frame.line) if frame.line and frame.line > 0 else None
            yield Place(frame.file, line, "frame", frame.function)


def _distance(one: re.Match[str], other: re.Match[str]) -> int:
    return max(one.start() - other.end(), other.start() - one.end())
