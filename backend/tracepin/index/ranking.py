"""Orders the chunks that answer a query: exact names first, then words, or meaning."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Literal

from tracepin.index.chunks import Chunk
from tracepin.index.code import name_order, names_in, readings
from tracepin.index.embedder import Vector

if TYPE_CHECKING:
    from tracepin.index.table import Table

Method = Literal["full_text", "vectors", "both"]
MatchedBy = Literal["name", "full_text", "vectors", "both"]

_CANDIDATES = 100
# The constant of reciprocal rank fusion: the larger, the less one list's first place decides.
_FUSION_DAMPING = 10


def exact(table: "Table", query: str) -> list[Chunk]:
    return [chunk for name in names_in(query) for chunk in _named(table, name)]


def related(
    table: "Table",
    query: str,
    method: Method,
    vector: Vector | None,
    may_read: Callable[[str], bool],
) -> list[Chunk]:
    """A hit in a body would tell of its text, so it counts only where that may be read."""

    def readable(hits: list[tuple[Chunk, float]]) -> list[tuple[Chunk, float]]:
        return [hit for hit in hits if may_read(hit[0].file_path)]

    lists = []
    if method != "vectors":
        in_bodies = readable(table.matching("body", query, _CANDIDATES))
        lists.append(_by_score([*table.matching("title", query, _CANDIDATES), *in_bodies]))
    if vector:
        lists.append(_by_score(readable(table.near(vector, _CANDIDATES))))
    ranks = ((c, 1 / (_FUSION_DAMPING + at)) for each in lists for at, c in enumerate(each))
    return _by_score(ranks) if lists[1:] else lists[0]


def key_of(chunk: Chunk) -> tuple[str, int, int, str]:
    return chunk.file_path, chunk.start_line, chunk.end_line, chunk.symbol or ""


def _named(table: "Table", asked: str) -> list[Chunk]:
    def order(reading: str, chunk: Chunk) -> tuple[object, ...]:
        return name_order(asked, reading, chunk.symbol, chunk.file_path, chunk.weight), key_of(
            chunk
        )

    for reading in readings(asked):
        if found := table.named(reading):
            return sorted(found, key=partial(order, reading))
    return []


def _by_score(hits: Iterable[tuple[Chunk, float]]) -> list[Chunk]:
    chunks, scores = {}, defaultdict[object, float](float)
    for chunk, score in hits:
        chunks[key_of(chunk)] = chunk
        scores[key_of(chunk)] += score * chunk.weight
    return [chunks[key] for key in sorted(chunks, key=lambda key: (-scores[key], key))]
