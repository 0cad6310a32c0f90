"""Finds lines in redacted text. The ladder only nominates the files."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from pydantic import Field

from tracepin.codebases.ladder import Backend
from tracepin.codebases.scope import Fidelity, Nomination, Scope, SourceFile
from tracepin.domain.coverage import Gap
from tracepin.domain.errors import BadInput, Forbidden, NotFound
from tracepin.domain.languages import is_generated, is_test
from tracepin.domain.model import Model, is_none
from tracepin.syntax.parser import outlines, warm

_MAX_QUERY_CHARS = 500
_MAX_HIT_CHARS = 240


class Hit(Model):
    reference_id: str
    codebase_id: str
    file_path: str
    line: int
    symbol: str | None = None
    text: str | None = Field(None, exclude_if=is_none)


class SearchResult(Model):
    hits: list[Hit]
    files_searched: int
    # Of several codebases, the lowest rung that ran.
    backend: Backend
    fidelity: Fidelity
    # Only when true does "no hits" mean "not in the source".
    coverage_complete: bool
    incomplete_reasons: list[str]
    # The files that may hold the text unseen.
    gaps: list[Gap] = Field(default_factory=list, exclude_if=lambda gaps: not gaps)


@dataclass
class Search:
    """One query over some scopes."""

    text: str
    # Whether a file's text is delivered, so that any query may be matched against it.
    is_open: Callable[[Scope, str], bool]
    is_in_trace: bool
    nominations: list[Nomination] = field(default_factory=list)
    reasons: set[str] = field(default_factory=set)
    gaps: set[Gap] = field(default_factory=set)

    def __post_init__(self) -> None:
        is_one_line = set(self.text).isdisjoint("\r\n\0")
        if not self.text.strip() or len(self.text) > _MAX_QUERY_CHARS or not is_one_line:
            raise BadInput(
                f"Search for one line of 1 to {_MAX_QUERY_CHARS} characters.", code="BAD_QUERY"
            )

    @property
    def is_harmless(self) -> bool:
        """Whether its hits may be told without a grant: any other query could spell out a line."""
        return self.is_in_trace or self.text.replace("$", "_").isidentifier()

    def matches(
        self, scopes: Sequence[Scope], path_prefix: str
    ) -> Iterator[tuple[SourceFile, int]]:
        """Production code first, then tests, then generated code."""
        deadline = time.monotonic() + scopes[0].limits.search_timeout_s
        warm()  # the parser starts while the files are searched
        nominated = []
        for scope in scopes:
            nomination = scope.nominate([self.text])
            self.nominations.append(nomination)
            self.reasons.update(nomination.reasons)
            # Which oversized files are named would tell which of them hold the text.
            told = (
                g
                for g in nomination.gaps
                if g.reason != "file_too_large" or self.is_open(scope, g.file_path)
            )
            self.gaps.update(told)
            nominated += [(scope, p) for p in nomination.files if f"{p}/".startswith(path_prefix)]
        nominated.sort(key=lambda each: (is_generated(each[1]), is_test(each[1])))
        # What a pass found before its time ran out is still worth a moment.
        deadline = max(deadline, time.monotonic() + 1)
        for scope, path in nominated:
            if time.monotonic() > deadline:
                self.reasons.add("timeout")
                return
            yield from self._matches_in(scope, path)

    def result(self, hits: list[Hit]) -> SearchResult:
        rungs = ["walk", "git", "ripgrep"]
        lowest = min(self.nominations, key=lambda each: rungs.index(each.backend))
        return SearchResult(
            hits=hits,
            files_searched=sum(each.files_searched for each in self.nominations),
            backend=lowest.backend,
            fidelity=lowest.fidelity,
            coverage_complete=not self.reasons,
            incomplete_reasons=sorted(self.reasons),
            gaps=sorted(self.gaps, key=str),
        )

    def shown(self, line: str) -> str:
        """A long line is cut to the part around the match."""
        line = line.strip()
        if len(line) <= _MAX_HIT_CHARS:
            return line
        start = max(line.find(self.text) - _MAX_HIT_CHARS // 3, 0)
        end = start + _MAX_HIT_CHARS
        return "…" * (start > 0) + line[start:end] + "…" * (end < len(line))

    def _matches_in(self, scope: Scope, path: str) -> Iterator[tuple[SourceFile, int]]:
        pattern = re.escape(self.text)
        if not self.is_in_trace and not self.is_open(scope, path):
            pattern = rf"(?<![\w$]){pattern}(?![\w$])" if self.is_harmless else "(?!)"
        try:
            source = scope.load(path)
        except (Forbidden, NotFound) as error:
            if error.code in ("SOURCE_UNREADABLE", "SOURCE_BINARY"):
                self._lack(scope.gaps("unreadable", [path]))
            return
        numbers = [
            number
            for number, line in enumerate(source.lines, start=1)
            if self.text in line and re.search(pattern, line)
        ]
        # As for one that lacks the text: otherwise its absence would tell of a hidden match.
        if source.is_encoding_guessed and not (numbers or self.text.isascii()):
            self._lack(scope.gaps("encoding_guessed", [path], source.encoding))
        yield from ((source, number) for number in numbers)

    def _lack(self, gaps: list[Gap]) -> None:
        self.gaps.update(gaps)
        self.reasons.update(gap.reason for gap in gaps)


def symbols_at(places: Sequence[tuple[SourceFile, int]]) -> list[str | None]:
    """The declaration around each line."""
    files = {id(source): source for source, _ in places}
    lines = [[line for source, line in places if source is file] for file in files.values()]
    parsed = outlines([source.to_parse for source in files.values()], keep=False, only_at=lines)
    outline_of = dict(zip(files, parsed, strict=True))
    return [
        outline.symbol_at(line) if (outline := outline_of[id(source)]) else None
        for source, line in places
    ]
