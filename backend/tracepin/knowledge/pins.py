"""Finds noted code again after its file, or the tree, has changed.

The same lines may stand in several places. If ours is then edited, one of those twins must not
pass for it. So a pin remembers every twin, and ours counts as found only where a place is left
over that fits it better than any twin that is missing.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import takewhile

from tracepin.codebases.scope import Scope, SourceFile
from tracepin.domain.errors import BadInput, Conflict
from tracepin.domain.model import Model
from tracepin.domain.source import CodeRef, LineRange
from tracepin.domain.text import decode

_NEIGHBOURS = 3


class Place(Model):
    file_path: str
    line: int
    # Hashes of the nearest lines in its block, and of those that open the blocks around it.
    setting: list[str]

    def likeness(self, other: "Place") -> tuple[int, bool, int]:
        shared = len(set(self.setting) & set(other.setting))
        return shared, self.file_path == other.file_path, -abs(self.line - other.line)


class Pin(Model):
    content_hash: str
    # A hash of each noted line, without its indentation.
    lines: list[str]
    # The longest word in them, by which files are searched. No other source text is kept.
    word: str
    place: Place
    twins: list[Place]


def pin_to(scope: Scope, source: SourceFile, lines: LineRange) -> Pin:
    if lines.end > len(source.lines):
        raise BadInput(f"{source.file_path} ends at line {len(source.lines)}.")
    noted = slice(lines.start - 1, lines.end)
    plain = [text for n, text in enumerate(source.lines, 1) if lines.covers(n)]
    raw = _lines(scope, source.file_path)
    in_file = b"\n".join(raw).decode()
    # Redaction's own marker is not in the file, and a secret is not in the redacted text.
    known = [word for word in re.findall(r"\w+", "\n".join(plain)) if word in in_file]
    if not known:
        raise BadInput(
            f"There is no code at {source.file_path}:{lines.start}. Name a line with some."
        )
    place = _place(source.file_path, raw, lines.start - 1, len(plain))
    pin = Pin(
        content_hash=source.content_hash,
        lines=list(map(_hash, raw[noted])),
        word=max(known, key=len),
        place=place,
        twins=[],
    )
    pin.twins = [each for each in _places(scope, pin) if each != place]
    return pin


def as_shown(source: SourceFile, lines: LineRange, shown: Iterable[CodeRef]) -> LineRange:
    """Where lines that an earlier analysis showed are now. Raises if that cannot be told."""
    for ref in shown:
        is_in_file = (ref.codebase_id, ref.file_path) == (source.codebase_id, source.file_path)
        if not (is_in_file and ref.line_range.covers(lines.start)):
            continue
        if ref.content_hash == source.content_hash:
            return lines
        # The lines around count too, so that an equal statement elsewhere does not pass for it.
        then = [line.strip() for line in (ref.snippet or "").split("\n")]
        now = [line.strip() for line in source.lines]
        starts = [n + 1 for n in range(len(now)) if now[n : n + len(then)] == then]
        if ref.snippet and ref.snippet_start_line and len(starts) == 1:
            moved = starts[0] - ref.snippet_start_line
            return LineRange(start=lines.start + moved, end=lines.end + moved)
        raise Conflict(
            f"The code at {ref} has changed since that analysis. "
            "Run it again, and add the note to the new finding.",
            code="CODE_CHANGED",
        )
    raise BadInput(f"That analysis does not show {source.file_path}:{lines.start}.")


def find(scope: Scope, pin: Pin) -> Place | None:
    """None if the code has changed or is gone. Raises where that cannot be told."""
    with suppress(BadInput):
        if scope.load(pin.place.file_path).content_hash == pin.content_hash:
            return pin.place
    places = list(_places(scope, pin))
    twins = [twin for twin in pin.twins if twin not in places]
    places = [place for place in places if place not in pin.twins or place == pin.place]
    # The closest pairs are settled first, and in a tie the twin wins.
    pairs = [
        (old.likeness(new), old is not pin.place, i, j)
        for i, old in enumerate([pin.place, *twins])
        for j, new in enumerate(places)
    ]
    settled_old, settled_new = set(), set()
    for _, _, i, j in sorted(pairs, reverse=True):
        if i not in settled_old and j not in settled_new:
            if i == 0:
                return places[j]
            settled_old.add(i)
            settled_new.add(j)
    return None


def _places(scope: Scope, pin: Pin) -> Iterator[Place]:
    nomination = scope.nominate([pin.word])
    if not nomination.complete:
        raise Conflict(f"Not all of '{scope.name}' could be searched. Try again.")
    for file_path in nomination.files:
        with suppress(BadInput):
            lines, length = _lines(scope, file_path), len(pin.lines)
            hashes = list(map(_hash, lines))
            for start, first in enumerate(hashes):
                if first == pin.lines[0] and hashes[start : start + length] == pin.lines:
                    yield _place(file_path, lines, start, length)


def _lines(scope: Scope, file_path: str) -> list[bytes]:
    """Before redaction, so that a changed secret is a change."""
    decoded = decode(scope.raw(file_path))
    return decoded.text.encode().splitlines() if decoded else []


def _hash(line: bytes) -> str:
    return hashlib.sha256(line.strip()).hexdigest()[:12]


def _place(file_path: str, lines: list[bytes], start: int, length: int) -> Place:
    depth = _indentation(lines[start])
    above = [line for line in reversed(lines[:start]) if line.strip()]
    below = [line for line in lines[start + length :] if line.strip()]
    # Lines outside its block do not move with it, except for those that open a block around it.
    beside = [
        (side, line)
        for side, outward in (("above", above), ("below", below))
        for line in takewhile(lambda line: _indentation(line) >= depth, outward[:_NEIGHBOURS])
    ]
    for line in above:
        if _indentation(line) < depth and re.search(rb"\w", line):
            beside.append(("within", line))
            depth = _indentation(line)
    setting = [f"{side} {_hash(line)}" for side, line in beside]
    return Place(file_path=file_path, line=start + 1, setting=setting)


def _indentation(line: bytes) -> int:
    return len(line) - len(line.lstrip())
