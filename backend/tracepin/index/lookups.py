"""One run's lookups of code: in the index, and by name in the files where that does not serve.

A hit in the index counts only if its file is still selected and unchanged.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from tracepin.codebases.access import SourceAccess
from tracepin.codebases.scope import Scope
from tracepin.domain.errors import BadInput, TracepinError
from tracepin.domain.source import CodeRef, LineRange, Location
from tracepin.index.chunks import Chunk
from tracepin.index.indexes import Freshness, Indexes
from tracepin.index.live import chunks_named
from tracepin.index.ranking import MatchedBy


@dataclass
class Lookup:
    places: list[tuple[Location, MatchedBy]] = field(default_factory=list)
    # The worst of the indexes that answered. None if none did.
    freshness: Freshness | None = None
    # Of the first codebase whose index could not be used.
    unsupported_reason: str | None = None
    # All that limits the answer, each as a sentence.
    notes: list[str] = field(default_factory=list)

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        try:
            yield
        except TracepinError as error:
            self.unsupported_reason = self.unsupported_reason or error.code.lower()
            self.notes = list(dict.fromkeys([*self.notes, error.message]))


class Lookups:
    def __init__(self, indexes: Indexes, access: SourceAccess) -> None:
        self.access = access
        self._indexes = indexes
        # By generation. It takes reading every file, so a run asks once.
        self._freshness: dict[str, Freshness] = {}
        self._chunks: dict[str, CodeRef] = {}

    def find(self, query: str, limit: int, codebase_id: str | None = None) -> Lookup:
        """What is wrong with an index goes into the answer, and is never raised."""
        lookup = Lookup()
        for scope in [self.access.scope(codebase_id)] if codebase_id else self.access.scopes:
            with lookup.noting_failure():
                lookup.places += islice(self._places(scope, query, lookup), limit)
            named = {place.codebase_id for place, by in lookup.places if by == "name"}
            if scope.codebase_id not in named or lookup.freshness == "stale":
                with lookup.noting_failure():
                    live = [_location(scope, c) for c in islice(chunks_named(scope, query), limit)]
                    others = [hit for hit in lookup.places if hit[0] not in live]
                    lookup.places = [*((each, "name") for each in dict.fromkeys(live)), *others]
        if lookup.freshness == "stale":
            lookup.notes.append(
                "Files that changed since they were indexed were found only by name."
            )
        lookup.places.sort(key=lambda hit: hit[1] != "name")
        del lookup.places[limit:]
        return lookup

    def issue(self, place: Location) -> tuple[str, CodeRef]:
        """Its chunk id, which alone allows an edit to it, and its reference."""
        ref = self.access.issue(place)
        chunk_id = f"ch{ref.id.removeprefix('r')}"
        self._chunks[chunk_id] = ref
        return chunk_id, ref

    def chunk(self, chunk_id: str) -> CodeRef | None:
        return self._chunks.get(chunk_id)

    def _places(
        self, scope: Scope, query: str, lookup: Lookup
    ) -> Iterator[tuple[Location, MatchedBy]]:
        scope.consent()
        scope.use.was_queried = True
        found = self._indexes.search(scope.codebase_id, query, partial(self._may_read, scope))
        built = found.generation
        if built.generation_id not in self._freshness:
            self._freshness[built.generation_id] = self._indexes.freshness(scope.codebase_id, built)
        if lookup.freshness in (None, "current"):
            lookup.freshness = self._freshness[built.generation_id]
        if found.note:
            lookup.notes.append(found.note)
        if built.truncated:
            lookup.notes.append(f"The index holds only {built.file_count:,} of the files.")
        for chunk, matched_by in found.hits:
            try:
                content = scope.raw(chunk.file_path)
            except BadInput:
                continue
            if hashlib.sha256(content).hexdigest() == chunk.content_hash:
                yield _location(scope, chunk), matched_by
            else:
                lookup.freshness = self._freshness[built.generation_id] = "stale"

    def _may_read(self, scope: Scope, file_path: str) -> bool:
        return self.access.mode == "local" or (
            self.access.mode == "provider_send" and scope.consent().may_send(file_path)
        )


def _location(scope: Scope, chunk: Chunk) -> Location:
    return Location(
        codebase_id=scope.codebase_id,
        file_path=chunk.file_path,
        line_range=LineRange(start=chunk.start_line, end=chunk.end_line),
        symbol=chunk.symbol,
        content_hash=chunk.content_hash,
    )
