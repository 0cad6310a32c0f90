"""Finds noted code again after its file, or the tree, has changed.

The same lines may stand in several places. If ours is then edited, one of those twins must not
pass for it. So a pin remembers every twin, and ours counts as found only where a place is left
over that fits it better than any twin that is missing.
"""

import codecs
import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile

from tracepin.codebases.scope import Scope, SourceFile
from tracepin.domain.errors import BadInput, Conflict
from tracepin.domain.model import Model
from tracepin.domain.source import LineRange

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
    in_file = scope.raw(source.file_path).decode(errors="replace")
    # Redaction's own marker is not in the file, and a secret is not in the redacted text.
    known = [word for word in re.findall(r"\w+", "\n".join(plain)) if word in in_file]
    if not known:
        raise BadInput(
            f"There is no code at {source.file_path}:{lines.start}. Name a line with some."
        )
    raw = _lines(scope, source.file_path)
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
    return scope.raw(file_path).removeprefix(codecs.BOM_UTF8).splitlines()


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
