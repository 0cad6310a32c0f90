"""Insertions into one file, as a diff. It works on the file's bytes, so all else stays as it is."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from tracepin.codebases.scope import SourceFile
from tracepin.domain.probe import Wrapping, without_probes
from tracepin.domain.source import LineRange
from tracepin.syntax.statements import Point, Statement

_NO_NEWLINE = b"\n\\ No newline at end of file\n"


@dataclass(frozen=True, order=True)
class _Insertion:
    at: Point
    # At one point, what closes comes first, from the inside out; then what opens, from the outside.
    opens: bool
    other_end: tuple[int, int]
    text: str


class Patch:
    """Its insertions go into the file as it is without any probe, and replace those that it has."""

    def __init__(self, source: SourceFile, raw: bytes) -> None:
        self.source = source
        *whole, rest = raw.split(b"\n")
        self._lines = [line + b"\n" for line in whole] + [rest] * bool(rest)
        self._insertions: list[_Insertion] = []

    @property
    def is_by_lines(self) -> bool:
        """Whether git counts the file's lines as an editor does."""
        is_wide = self.source.encoding.startswith(("utf_16", "utf_32"))
        return not is_wide and len(self._lines) == len(self.source.lines)

    def lines_for(self, statement: Statement) -> set[int]:
        """Those that the diff would hold for it."""
        points = filter(None, (statement.start, statement.end, statement.scope_end))
        return {line for point in points for line in self._around(point.line)}

    def wrap(self, statement: Statement, wrapping: Wrapping) -> None:
        start, end = statement.start, statement.end
        last = (wrapping.after_block and statement.scope_end) or end
        self._insertions += [
            _Insertion(start, True, _negated(last), wrapping.before),
            _Insertion(end, False, _negated(start), wrapping.after),
            _Insertion(last, False, _negated(start), wrapping.after_block),
        ]

    def hunks(self) -> Iterator[LineRange]:
        shown = sorted({line for each in self._changed_lines() for line in self._around(each)})
        for _, run in groupby(enumerate(shown), key=lambda pair: pair[1] - pair[0]):
            lines = [line for _, line in run]
            yield LineRange(start=lines[0], end=lines[-1])

    def diff(self) -> bytes:
        """With no `diff --git` line, after which git would take paths from the repository's top."""
        changed = self._changed_lines()
        parts = [self._header("---", "a"), self._header("+++", "b")] if changed else []
        for hunk in self.hunks():
            span = f"{hunk.start},{hunk.end - hunk.start + 1}"
            parts.append(f"@@ -{span} +{span} @@\n".encode())
            for is_changed, run in groupby(range(hunk.start, hunk.end + 1), changed.__contains__):
                numbers = list(run)
                lines = [(b"-" if is_changed else b" ") + self._lines[each - 1] for each in numbers]
                lines += [b"+" + changed[each] for each in numbers if is_changed]
                parts += [line if line.endswith(b"\n") else line + _NO_NEWLINE for line in lines]
        return b"".join(parts)

    def _around(self, line: int) -> range:
        """git needs a line on each side. More would only show more source."""
        return range(max(line - 1, 1), min(line + 1, len(self._lines)) + 1)

    def _header(self, marks: str, side: str) -> bytes:
        path = f"{side}/{self.source.file_path}"
        quoted = json.dumps(path, ensure_ascii=False)
        # A tab ends a name that has spaces in it.
        name = path + "\t" * (" " in path) if quoted == f'"{path}"' else quoted
        return f"{marks} {name}\n".encode()

    def _changed_lines(self) -> dict[int, bytes]:
        by_line: dict[int, list[_Insertion]] = defaultdict(list)
        for each in sorted(self._insertions, reverse=True):
            by_line[each.at.line].append(each)
        changed = {}
        for number, old in enumerate(self._lines, 1):
            clean = line = without_probes(old.decode("latin-1")).encode("latin-1")
            for each in by_line.get(number, ()):  # from the right, so that no offset moves
                offset = self._offset(clean, each.at.column)
                line = line[:offset] + each.text.encode("ascii") + line[offset:]
            if line != old:
                changed[number] = line
        return changed

    def _offset(self, line: bytes, column: int) -> int:
        """Measured from the line's end, since a BOM may stand at its start."""
        rest = line.decode(self.source.encoding)[column:]
        return len(line) - len(rest.encode(self.source.encoding.removesuffix("_sig")))


def _negated(point: Point) -> tuple[int, int]:
    return -point.line, -point.column
