"""The source of one run, searched and parsed only as far as questions about it reach.

A pass over a large tree is the dearest thing that linking does. Inside `Program.settle`, a search
that has not been made yet finds nothing and is noted; one pass then makes all that were noted, and
the work that asked is done again. So callers search as if it were free, and keep no answers.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, cast

from tracepin.codebases.scope import Scope, SourceFile
from tracepin.domain.errors import BadInput
from tracepin.domain.languages import is_test, language_of
from tracepin.domain.source import LineRange, Location
from tracepin.syntax.outline import Call, Declaration, Expression, Name, Outline, Variable
from tracepin.syntax.parser import LANGUAGES, outlines

JVM = frozenset({"java", "kotlin"})
NATIVE = frozenset({"c", "cpp", "objc"})
SCRIPT = frozenset({"typescript", "javascript"})

# Code that writes sections, or wraps the calls that do, has one of these.
TRACING_WORD = re.compile(r"(?<!tackT)rac(?:e|ing)|RACE|Section|Timeline|Span|ignpost")

_MAX_PASSES = 20
_MAX_STEPS_A_JOB = 30_000
_MAX_FILES_A_SEARCH = 300
_WINDOW_BYTES = 400

Job = TypeVar("Job")
Result = TypeVar("Result")
Path = tuple[Scope, str]


@dataclass(eq=False)
class File:
    scope: Scope
    source: SourceFile
    outline: Outline

    @property
    def path(self) -> str:
        return self.source.file_path

    @cached_property
    def family(self) -> frozenset[str]:
        """The languages whose declarations this file can name."""
        language = self.outline.language
        return next((f for f in (JVM, NATIVE, SCRIPT) if language in f), frozenset({language}))

    @cached_property
    def speaks_of_tracing(self) -> bool:
        return bool(TRACING_WORD.search(self.source.text))

    @cached_property
    def places(self) -> list["Place"]:
        """The file itself, then every declaration in it."""
        return [Place(self, each) for each in self.outline.root.inward()]

    @cached_property
    def calls_naming(self) -> dict[str, list[tuple[Call, "Place"]]]:
        """For each name, the calls of it and the calls that have it as an argument."""
        found = defaultdict(list)
        for place in self.places:
            for call in place.declaration.calls:
                for name in {e.name for e in (call, *call.arguments) if isinstance(e, Call | Name)}:
                    found[name].append((call, place))
        return dict(found)


@dataclass(slots=True, unsafe_hash=True)  # a frozen one takes three times as long to make
class Place:
    """A declaration in its file, with what is known of the arguments that it was called with."""

    file: File
    declaration: Declaration
    bindings: Mapping[Variable, "Value"] = field(default_factory=dict, compare=False)
    caller: "Place | None" = field(default=None, compare=False)

    def at(self, declaration: Declaration) -> "Place":
        return Place(self.file, declaration, self.bindings, self.caller)

    def given(self, bindings: Mapping[Variable, "Value"]) -> "Place":
        return Place(self.file, self.declaration, {**self.bindings, **bindings}, self.caller)

    @property
    def as_called(self) -> tuple[object, ...]:
        """A key that tells it from the same declaration with other arguments."""
        return self, id(self.bindings) if self.bindings or self.caller else None

    @property
    def outside(self) -> "Place":
        return self.at(self.declaration.owner or self.declaration)

    def location(self, line: int | None = None, end_line: int | None = None) -> Location:
        start = line or self.declaration.line
        lines = LineRange(start=start, end=max(end_line or start, start))
        return self.file.source.location(lines, self.declaration.symbol or None)


# An expression, and the place whose names it uses.
Value = tuple[Expression, Place]


class Program:
    def __init__(self, scopes: Sequence[Scope], *, with_tests: bool = False) -> None:
        self.scopes = scopes
        self._with_tests = with_tests
        # Why the present job's answers may be incomplete, each as a sentence.
        self.gaps: set[str] = set()
        self._files: dict[Path, File | None] = {}
        self._minified: set[Path] = set()
        self._bytes: dict[Path, bytes] = {}
        # For each text, the lines that its pass found, which are also those of other texts.
        self._lines: dict[str, dict[Path, bytes]] = {}
        self._answers: dict[Any, tuple[Any, set[str]]] = {}
        self._search_gaps: set[str] = set()
        self._noted: set[str] | None = None
        self._provisional: dict[Any, tuple[Any, set[str]]] = {}
        self._chains: dict[Any, Callable[[], object]] = {}
        # Searches put off; answers given without one, or without the steps that they needed.
        self._misses = self._unsure = self._steps = 0

    @cached_property
    def paths(self) -> list[Path]:
        found = []
        for scope in self.scopes:
            listing = scope.files(any_size=True)
            self._note_gaps(listing.reasons)
            found += [(scope, path) for path in listing.files]
        return found

    @cached_property
    def languages(self) -> set[str | None]:
        endings = {path.rpartition(".")[2] for _, path in self.paths}
        return {language_of(f".{ending}") for ending in endings}

    def named(self, stem: str) -> list[Path]:
        """The files of this name, whatever their folder and ending."""
        return self._kept(self._by_name[0].get(stem, []))

    def in_folder(self, ending: str) -> list[Path]:
        """The files that lie directly in a folder whose path ends so."""
        return self.remember(("folder", ending), lambda: self._in_folder(ending))

    def _in_folder(self, ending: str) -> list[Path]:
        found = self._by_name[1].get(ending.rpartition("/")[2], [])
        return self._kept(p for p in found if f"/{p[1]}".rpartition("/")[0].endswith(f"/{ending}"))

    def holding(
        self, texts: Collection[str], near: str = "", languages: Collection[str] = LANGUAGES
    ) -> list[File]:
        """The files that hold one of the texts, with the pattern `near` on or below its line."""
        return self.remember(
            ("holding", frozenset(texts), near, frozenset(languages)),
            lambda: self.open(self.sift(self.search(texts), texts, near, languages)),
        )

    def search(self, texts: Collection[str], languages: Collection[str] = LANGUAGES) -> list[Path]:
        """The files of code that hold one of the texts. None of them is read for this."""
        if new := set(texts) - self._lines.keys():
            if self._noted is None:
                self._make_pass(new)
            else:
                self._noted |= new
                self._misses += 1
                self._unsure += 1
                return []
        key = "search", frozenset(texts), frozenset(languages)
        return self.remember(key, lambda: self._hits(texts, languages))

    def _hits(self, texts: Collection[str], languages: Collection[str]) -> list[Path]:
        wanted = re.compile(b"|".join(re.escape(text.encode(errors="replace")) for text in texts))
        passes = {id(lines): lines for lines in map(self._lines.__getitem__, texts)}
        found = {path for lines in passes.values() for path in lines if wanted.search(lines[path])}
        kept = (path for path in found if language_of(path[1]) in languages)
        return sorted(kept, key=lambda path: (self.scopes.index(path[0]), path[1]))

    def sift(
        self,
        paths: Iterable[Path],
        texts: Collection[str],
        near: str = "",
        languages: Collection[str] = LANGUAGES,
    ) -> list[Path]:
        """As `holding`, among these paths, and without parsing."""
        paths = [path for path in paths if language_of(path[1]) in languages]
        if not paths:
            return []  # Compiling the pattern would be most of the work.
        needles = [text.encode(errors="replace") for text in texts]
        pattern = re.compile(near.encode(errors="replace"), re.MULTILINE)
        return [
            path
            for path, content in zip(paths, self.contents(paths), strict=True)
            if any(map(pattern.search, _windows(content, needles)))
        ]

    def bytes_of(self, path: Path) -> bytes:
        """Unredacted, so only to choose which files to open."""
        return self.contents([path])[0]

    def contents(self, paths: Sequence[Path]) -> list[bytes]:
        """As `bytes_of`. Reading many at once is several times faster."""
        new = [path for path in paths if path not in self._bytes]
        for scope in {scope for scope, _ in new}:
            own = [path for path in new if path[0] is scope]
            self._bytes |= zip(own, scope.raw_of_each([name for _, name in own]), strict=True)
        return [self._bytes[path] for path in paths]

    def open(self, paths: Sequence[Path]) -> list[File]:
        if len(paths) > _MAX_FILES_A_SEARCH:
            self.gaps.add(
                f"A search hit more than {_MAX_FILES_A_SEARCH} files; the rest were left."
            )
            paths = paths[:_MAX_FILES_A_SEARCH]
        sources = {}
        for path in paths:
            if path not in self._files:
                self._files[path] = None
                with suppress(BadInput):
                    sources[path] = path[0].load(path[1])
        parsed = outlines([source.to_parse for source in sources.values()])
        for (path, source), outline in zip(sources.items(), parsed, strict=True):
            self._files[path] = File(path[0], source, outline) if outline else None
        self._minified.update(path for path, source in sources.items() if source.is_minified)
        lost = (path for path in paths if not self._files[path] and path not in self._minified)
        self.gaps.update(f"{name} could not be read or parsed." for _, name in lost)
        return [file for path in paths if (file := self._files[path])]

    def remember(self, key: Any, work: Callable[[], Result]) -> Result:
        """Keeps an answer and its gaps: for good, or for this job if it rests on a missing one."""
        if key in self._provisional:
            self._unsure += 1
        kept = self._answers.get(key) or self._provisional.get(key)
        if kept is None:
            unsure, outer, self.gaps = self._unsure, self.gaps, set()
            kept = work(), self.gaps
            self.gaps = outer
            (self._answers if self._unsure == unsure else self._provisional)[key] = kept
        self.gaps |= kept[1]
        return cast(Result, kept[0])

    def chain(self, key: Any, work: Callable[[], Result]) -> Result:
        """As `remember`, for work whose every search leads to the next, as down a class hierarchy.

        `settle` takes it to its end between two rounds, where a pass is cheaper than a round.
        """
        misses, answer = self._misses, self.remember(key, work)
        if self._misses > misses:
            self._chains[key] = work
        return answer

    @property
    def is_waiting(self) -> bool:
        """Whether the present job lacks a search, and so will be done again."""
        return self._misses > 0

    def can_afford(self) -> bool:
        """Counts one step of a job. No tangle of code can make a job take more than so many."""
        self._steps += 1
        if self._noted is None or self._steps <= _MAX_STEPS_A_JOB:
            return True
        self._unsure += 1
        self.gaps.add("There was too much code to resolve every name in it.")
        return False

    def settle(
        self, jobs: Sequence[Job], work: Callable[[Job], Result]
    ) -> list[tuple[Result, list[str]]]:
        """Does each job, with their searches in shared passes. Gives each result and its gaps."""
        done: dict[int, tuple[Result, set[str]]] = {}
        waiting = list(range(len(jobs)))
        try:
            for passes_left in reversed(range(_MAX_PASSES + 1)):
                self._noted, steps = set(), 0
                for index in list(waiting):
                    self._misses, self._steps, self.gaps, self._provisional = 0, 0, set(), {}
                    done[index] = work(jobs[index]), self.gaps
                    steps += self._steps
                    if not self._misses:
                        waiting.remove(index)
                if not waiting or not passes_left:
                    break
                # A step of a job takes about as long as one file of a pass.
                self._search_noted(with_chains=steps > len(self.paths))
        finally:
            self._noted, self._provisional, self._chains = None, {}, {}
        for index in waiting:
            done[index][1].add(f"Names were still unresolved after {_MAX_PASSES} searches.")
        return [(result, sorted(gaps | self._search_gaps)) for result, gaps in done.values()]

    def _search_noted(self, *, with_chains: bool) -> None:
        while self._noted:
            self._make_pass(self._noted)
            chains, self._chains, self._noted = self._chains, {}, set()
            for key, work in chains.items() if with_chains else ():
                self._steps, self.gaps, self._provisional = 0, set(), {}
                self.chain(key, work)

    def _make_pass(self, texts: set[str]) -> None:
        lines: dict[Path, bytes] = {}
        for scope in self.scopes:
            found, reasons = scope.raw_lines(sorted(texts))
            self._note_gaps(reasons)
            lines |= {path: found[path[1]] for path in self._kept((scope, each) for each in found)}
        self._lines |= dict.fromkeys(texts, lines)

    def _note_gaps(self, reasons: list[str]) -> None:
        self._search_gaps.update(f"The search was incomplete ({each})." for each in reasons)

    def _kept(self, paths: Iterable[Path]) -> list[Path]:
        return [path for path in paths if self._with_tests or not is_test(path[1])]

    @cached_property
    def _by_name(self) -> tuple[dict[str, list[Path]], dict[str, list[Path]]]:
        by_stem, by_folder = defaultdict(list), defaultdict(list)
        for path in self.paths:
            folder, _, name = path[1].rpartition("/")
            by_stem[name.partition(".")[0]].append(path)
            by_folder[folder.rpartition("/")[2]].append(path)
        return by_stem, by_folder


def _windows(content: bytes, needles: list[bytes]) -> Iterator[bytes]:
    for needle in needles:
        at = content.find(needle)
        while at >= 0:
            start = max(content.rfind(b"\n", 0, at) + 1, at - _WINDOW_BYTES)
            yield content[start : at + _WINDOW_BYTES]
            at = content.find(needle, at + 1)


def nearest(places: list[Place], file: File) -> list[Place]:
    """Of equal names in several modules, those whose folder shares most with this file's."""

    def shared(place: Place) -> int:
        if place.file.scope is not file.scope:
            return -1
        # Source sets of one module, such as two flavours, are equally near.
        ours, theirs = (f"/{f.path}".partition("/src/")[0].split("/") for f in (file, place.file))
        pairs = [*zip(ours, theirs, strict=False)]
        return next((i for i, (a, b) in enumerate(pairs) if a != b), len(pairs))

    best = max(map(shared, places), default=0)
    return [place for place in places if shared(place) == best]
