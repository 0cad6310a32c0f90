"""The functions from which a rare kind of statement can be reached, found from its end.

In a large app a walk from the site runs out long before it has seen everything. But few statements
sleep, or call the service that the trace names. This searches for those, then for their callers, by
text alone. So it only tells a walk where to go on, and the walk checks each call as it does any.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from tracepin.linking.names import Callees, Names
from tracepin.linking.program import Path, Place, Program
from tracepin.linking.signatures import bound, fitting
from tracepin.syntax.outline import Call

_MAX_CALLERS_UP = 5
_MAX_FILES_A_CUE = 60
_MAX_FILES_A_NAME = 12
_MAX_LEADS = 300
# A shorter name is on too many lines of a tree to search for.
_RARE_NAME_CHARS = 8
_HEADER = re.compile(
    r"\b(?:class|object)\s+(?P<owner>[A-Z]\w*)|\bva[lr]\s+(\w+).*(?:\bby lazy|\bget\(\))"
    r"|\bfun\b[^(]*?(\w+)\s*\(|^\s*(?!(?:return|else|new|throw)\b)[\w@][^=(]*[\s*&:](\w+)\s*\("
)
_KEYWORDS = {"if", "for", "while", "switch", "catch", "when", "synchronized", "try"}


@dataclass(frozen=True, eq=False)
class Leads:
    """The files in which each name is a lead. A class stands for its initializers."""

    paths: dict[str, list[Path]] = field(default_factory=dict)

    def holds(self, place: Place) -> bool:
        named = next((each for each in place.declaration.outward() if each.name), None)
        return bool(named and (place.file.scope, place.file.path) in self.paths.get(named.name, ()))

    def among(self, names: Names, call: Call, place: Place, most: int) -> Callees:
        """What a call of a lead's name runs. If that is lost, or more than `most`, the leads."""
        callees = names.callees(call, place)
        if len(callees.places) <= most and not callees.is_lost:
            return callees
        owners = set(callees.receiver.classes)
        named = [
            each
            for file in names.program.open(self.paths[call.name])
            for each in file.places
            if each.declaration.name == call.name
            if not owners or owners & set(names.classes.lineage(each.outside))
        ]
        places = [bound(each, call, place) for each in fitting(named, call)]
        return replace(callees, places=places, is_certain=False)


def leads_to(program: Program, cues: Collection[str], languages: frozenset[str]) -> Leads:
    """`cues` are texts that such statements hold."""

    def work() -> Leads:
        found: dict[tuple[str, Path], None] = {}
        uses = [(cue, _few(program.search([cue], languages), _MAX_FILES_A_CUE)) for cue in cues]
        for level in range(_MAX_CALLERS_UP + 1):
            around = (e for text, paths in uses for path in paths for e in holders(path, text))
            new = [each for each in dict.fromkeys(around) if each not in found]
            found |= dict.fromkeys(new)
            if len(found) > _MAX_LEADS or level == _MAX_CALLERS_UP:
                break
            uses = [(name, _users(program, name, path, languages)) for name, path in new]
        leads = Leads()
        for name, path in found:
            leads.paths.setdefault(name, []).append(path)
        return leads

    def holders(path: Path, text: str) -> list[tuple[str, Path]]:
        return program.remember(
            ("holders", path, text),
            lambda: [(name, path) for name in _names_around(program.bytes_of(path), text)],
        )

    return program.chain(("leads", frozenset(cues), languages), work)


def _few(paths: list[Path], most: int) -> list[Path]:
    return paths if len(paths) <= most else []


def _users(program: Program, name: str, home: Path, languages: frozenset[str]) -> list[Path]:
    """Of a common name, only those that also know the class."""
    stem = home[1].rpartition("/")[2].partition(".")[0]
    if len(name) < _RARE_NAME_CHARS:
        paths = program.sift(_few(program.search([stem], languages), _MAX_FILES_A_CUE), [name])
    elif len(paths := program.search([name], languages)) > _MAX_FILES_A_NAME:
        paths = program.sift(_few(paths, _MAX_FILES_A_CUE), [stem])
    return [home, *_few(paths, _MAX_FILES_A_NAME)]


def _names_around(content: bytes, text: str) -> Iterator[str]:
    """For each use of the text, the functions that it is indented under; or else the class."""
    word = re.compile(r"(?<!\w)" * text[0].isalpha() + re.escape(text) + r"\b" * text[-1].isalnum())
    lines = content.decode(errors="replace").split("\n")
    for row, line in enumerate(lines):
        if text not in line or not word.search(line) or line.lstrip().startswith(("*", "//")):
            continue
        is_in_function = False
        for header in filter(None, map(_HEADER.search, _outward(lines, row))):
            name = header[header.lastindex or 0]
            if name not in _KEYWORDS and not (header["owner"] and is_in_function):
                is_in_function = True
                yield name


def _outward(lines: list[str], row: int) -> Iterator[str]:
    """The line, then each above it that is indented less."""
    depth = len(lines[row]) + 1
    for line in lines[row::-1]:
        code = line.lstrip()
        if code[:1] not in ")*/#{" and len(line) - len(code) < depth:
            yield line
            if not (depth := len(line) - len(code)):
                return
