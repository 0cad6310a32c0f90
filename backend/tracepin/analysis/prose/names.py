"""Which subjects a name in a sentence stands for."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tracepin.analysis.prose import cues
from tracepin.analysis.prose.places import Span
from tracepin.analysis.prose.subjects import Subject

_QUOTED = re.compile(r"`[^`\n]+`")
# Unquoted, a name shows by a separator or a capital within it.
_CODE = re.compile(
    r"(?<![\w.#$])(?:[A-Za-z_]\w+(?:(?:[.#$]|::?)(?:[A-Za-z_]\w+|<\w+>))+|[A-Za-z]*[a-z][A-Z]\w*)"
    r"(?:\(\))?",
    re.ASCII,
)
_SEPARATOR = re.compile(r"[.#$/]|::?")
_WORD = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])")


@dataclass
class Mention:
    span: Span
    shown: str
    # Empty for a name that the result does not know. They may differ in thread, or in root.
    subjects: list[Subject]
    # It names only a function that holds the subjects' lines, whose time is not theirs.
    is_by_code: bool = False

    @property
    def names(self) -> set[str]:
        return {each.name for each in self.subjects}

    @property
    def is_finding(self) -> bool:
        return any(each.is_finding for each in self.subjects)


class Names:
    def __init__(self, subjects: Iterable[Subject]) -> None:
        self._by_name: dict[str, list[Subject]] = defaultdict(list)
        # A whole name comes before a name's end, its class, and a function of its code.
        self._tiers: list[dict[str, set[str]]] = [defaultdict(set) for _ in range(4)]
        phrases = set()
        for subject in subjects:
            self._by_name[subject.name].append(subject)
            for tier, spelling in _spellings(subject):
                self._tiers[tier][_key(spelling)].add(subject.name)
                if subject.is_finding and tier in (0, 2) and not _is_a_cue(spelling):
                    phrases.add(spelling)
        loose = (_loosely(each) for each in sorted(phrases, key=len, reverse=True))
        self._phrases = re.compile(
            rf"(?<![\w.#$])(?:{'|'.join(loose) or '(?!)'})(?![\w#$]|\.\w)", re.I | re.A
        )

    def known(self) -> list[str]:
        return list(self._by_name)

    def mentions(self, text: str, taken: Iterable[Span]) -> list[Mention]:
        """`taken` are the places and figures, which are no names even in backticks."""
        found: list[Mention] = []
        spans = list(taken)
        for pattern in (_QUOTED, self._phrases, _CODE):
            for each in pattern.finditer(text):
                if not any(start < each.end() and each.start() < end for start, end in spans):
                    spans.append(each.span())
                    found.append(self._mention(each))
        # "RenderThread" is a cue, unless a finding bears that name.
        kept = (m for m in found if m.is_finding or m.shown.lower() != "renderthread")
        return sorted(kept, key=lambda mention: mention.span)

    def _mention(self, found: re.Match[str]) -> Mention:
        shown = found[0].strip("`")
        for tier, by_key in enumerate(self._tiers):
            names = by_key.get(_key(shown), set())
            subjects = [each for name in sorted(names) for each in self._by_name[name]]
            if findings := {each.name for each in subjects if each.is_finding}:
                subjects = [each for each in subjects if each.name in findings]
            if subjects:
                return Mention(found.span(), shown, subjects, is_by_code=tier == 3)
        return Mention(found.span(), shown, [])


def is_same_name(one: str, other: str) -> bool:
    """Either may lack its package."""
    first, second = f".{_key(one)}", f".{_key(other)}"
    return first.endswith(second) or second.endswith(first)


def _spellings(subject: Subject) -> Iterator[tuple[int, str]]:
    yield 0, subject.name
    if "<n>" in subject.name and (stem := subject.name.partition("<n>")[0].strip(" #:-_")):
        yield 0, stem
    bare = subject.name.partition("(")[0].strip()
    if bare.startswith("Java_"):  # a native method
        yield from (
            (1, s) for end in _ends(bare.replace("_", ".")) for s in (end, end.replace(".", "_"))
        )
    if " " not in bare:
        yield from ((1, end) for end in _ends(bare))
        if subject.is_finding and (owner := re.search(r"([A-Z]\w+)[.#]\w+$", bare)):
            yield 2, owner[1]
    for place in subject.places:
        if place.symbol and place.role != "frame":
            yield from ((3, end) for end in _ends(place.symbol))


def _ends(name: str) -> list[str]:
    return [
        name,
        *(name[at.end() :] for at in _SEPARATOR.finditer(name) if name[at.end() :][:1].isalpha()),
    ]


def _key(name: str) -> str:
    bare = name.replace("`", "'").removesuffix("()")
    return _SEPARATOR.sub(".", bare).replace(" ", "").lower()


def _loosely(name: str) -> str:
    """`CrashReporter` is also "the crash reporter"."""
    return " ?".join(_WORD.findall(name)) if name.isalpha() and name.isascii() else re.escape(name)


def _is_a_cue(name: str) -> bool:
    """A section called `sleep` or `Startup` is meant only in backticks."""
    groups = ("states", "wholes", "statistics")
    return len(name) < 4 or any(
        p.fullmatch(name) for g in groups for p in cues.patterns(g).values()
    )
