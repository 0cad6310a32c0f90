"""Reads an R8 or ProGuard mapping.

Mappings run to hundreds of megabytes, and a trace asks about a few classes. One pass notes where
each class starts; a class's members are parsed when it is first asked for.
"""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any

from tracepin.codebases.scope import Scope
from tracepin.domain.errors import BadInput

_CHUNK_BYTES = 1 << 20
_CLASS = re.compile(rb"\n([^\s#]+) -> (\S+):(?=[ \t]*(?:\r?\n|#|\Z))")
_MAP_ID = re.compile(rb"# pg_map_id: (\w+)")
_MEMBER = re.compile(
    r"\s+(?:(?P<start>\d{1,10}):(?P<end>\d{1,10}):)?\S+ (?P<name>[^\s(]+)"
    r"(?:(?P<parameters>\([^)]*\))(?::(?P<first>\d{1,10})(?::(?P<last>\d{1,10}))?)?)?"
    r" -> (?P<short>\S+)"
)
_R8 = "com.android.tools.r8."
_MALFORMED = (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError)


@dataclass(frozen=True)
class Original:
    """A method as it was written, and the line in it where that is known."""

    owner: str
    method: str
    parameters: str
    line: int | None = None

    @property
    def function(self) -> str:
        return f"{self.owner}.{self.method}"


@dataclass
class Span:
    """A range of an optimised method's lines, and the methods inlined there, innermost first."""

    lines: range | None
    # Each with its own lines, which are `None` where R8 left them as they were.
    methods: list[tuple[Original, range | None]] = field(default_factory=list)
    # Where the span calls code that R8 moved out: that code's line -> a line of this method.
    outline_positions: dict[int, int] = field(default_factory=dict)

    def at(self, line: int | None) -> list[Original]:
        return [
            Original(method.owner, method.method, method.parameters, self._line(own, line))
            for method, own in self.methods
        ]

    def _line(self, own: range | None, line: int | None) -> int | None:
        if line is None or own is None:
            return line
        one_to_one = self.lines is not None and len(own) == len(self.lines)
        return (own[line - self.lines.start] if self.lines and one_to_one else own.start) or None


@dataclass
class MappedClass:
    name: str
    source_file: str | None = None
    fields: dict[str, str] = field(default_factory=dict)
    spans: dict[str, list[Span]] = field(default_factory=dict)  # by the method's short name
    # Methods that the compiler made up, and those among them that hold moved-out code.
    synthesized: set[Original] = field(default_factory=set)
    outlines: set[Original] = field(default_factory=set)


class Mapping:
    def __init__(self, name: str, opener: Callable[[], AbstractContextManager[IO[bytes]]]) -> None:
        self.name = name
        self._open = opener
        self._parsed: dict[int, MappedClass] = {}

    @cached_property
    def map_id(self) -> str | None:
        """Newer versions of R8 also write this into each frame, in place of the file's name."""
        with self._open() as file:
            found = _MAP_ID.search(file.read(4096))
        return found[1].decode() if found else None

    def by_short_name(self, name: str) -> MappedClass | None:
        return self._class_at(self._offsets[0].get(name.encode()))

    def by_original_name(self, name: str) -> MappedClass | None:
        return self._class_at(self._offsets[1].get(name.encode()))

    @cached_property
    def _offsets(self) -> tuple[dict[bytes, int], dict[bytes, int]]:
        by_short: dict[bytes, int] = {}
        by_original: dict[bytes, int] = {}
        with self._open() as file:
            start = 0
            while chunk := file.read(_CHUNK_BYTES) + file.readline():
                for found in _CLASS.finditer(b"\n" + chunk):
                    original = found[1].removeprefix(b"\xef\xbb\xbf")
                    by_short[found[2]] = by_original[original] = start + found.start()
                start += len(chunk)
        return by_short, by_original

    def _class_at(self, offset: int | None) -> MappedClass | None:
        if offset is None:
            return None
        if offset not in self._parsed:
            with self._open() as file:
                file.seek(offset)
                lines = [file.readline()]
                while (line := file.readline()) and not _CLASS.match(b"\n" + line):
                    lines.append(line)
            self._parsed[offset] = _parse(b"".join(lines).decode("utf-8-sig", "replace"))
        return self._parsed[offset]


def given_mapping(path: Path) -> Mapping:
    try:
        with path.open("rb") as file:
            start = file.read(_CHUNK_BYTES)
    except OSError as error:
        raise BadInput(
            f"The mapping {path.name} cannot be read: {error.strerror}. Check its path.",
            code="BAD_MAPPING",
        ) from None
    if not _CLASS.search(b"\n" + start):
        raise BadInput(
            f"{path.name} is not an R8 or ProGuard mapping. Gradle writes one for each build, at "
            "build/outputs/mapping/<variant>/mapping.txt.",
            code="BAD_MAPPING",
        )
    return Mapping(path.name, lambda: path.open("rb"))


def found_mappings(scopes: Sequence[Scope]) -> list[Mapping]:
    return [
        Mapping(path, partial(scope.open_mapping, path))
        for scope in scopes
        if scope.kind == "app_source"
        for path in scope.mapping_files()
    ]


def _parse(text: str) -> MappedClass:
    header, *lines = text.split("\n")
    mapped = MappedClass(header.partition(" -> ")[0])
    span = None
    for line in lines:
        if line.lstrip().startswith("# {"):
            # A note that R8 did not write adds nothing, and costs nothing.
            with suppress(*_MALFORMED):
                _note(mapped, span, json.loads(line.lstrip()[2:]))
        elif member := _MEMBER.match(line):
            span = _add(mapped, member)
    return mapped


def _add(mapped: MappedClass, member: re.Match[str]) -> Span | None:
    owner, _, name = member["name"].rpartition(".")
    if member["parameters"] is None:
        mapped.fields[member["short"]] = name
        return None
    lines = _range(member["start"], member["end"])
    spans = mapped.spans.setdefault(member["short"], [])
    # Entries in a row for the same lines are one inlined stack. Without original lines they are
    # overloads, which ProGuard may give the same range.
    if not (spans and lines and spans[-1].lines == lines and member["first"]):
        spans.append(Span(lines))
    original = Original(owner or mapped.name, name, member["parameters"])
    spans[-1].methods.append((original, _range(member["first"], member["last"])))
    return spans[-1]


def _range(first: str | None, last: str | None) -> range | None:
    return range(int(first), int(last or first) + 1) if first else None


def _note(mapped: MappedClass, span: Span | None, note: dict[str, Any]) -> None:
    kind = note["id"].removeprefix(_R8)
    if kind == "sourceFile":
        mapped.source_file = str(note["fileName"])
    elif span and kind in ("synthesized", "synthesizedV2"):
        mapped.synthesized.add(span.methods[-1][0])
    elif span and kind == "outline":
        mapped.outlines.add(span.methods[-1][0])
    elif span and kind == "outlineCallsite":
        span.outline_positions = {int(at): int(to) for at, to in note["positions"].items()}
