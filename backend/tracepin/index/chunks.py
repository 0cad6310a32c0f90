"""The pieces that an index is made of, and the rules by which one kind of text is cut into them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from tracepin.codebases.scope import SourceFile


@dataclass(frozen=True, kw_only=True)
class Chunk:
    """Lines of one version of one file. Only `body` holds its text."""

    file_path: str
    content_hash: str
    start_line: int
    end_line: int
    symbol: str | None
    kind: str
    # Every spelling under which it is an exact hit.
    names: list[str]
    # What full-text search reads. The title is made of metadata, so it can be searched in any mode.
    title: str
    body: str
    # Multiplies its score, and orders exact hits.
    weight: float = 1.0


@dataclass(frozen=True)
class Chunking:
    # An index that was built under another name is not reused: change it with the rules.
    name: str
    cut: Callable[[Sequence[SourceFile]], Iterable[Chunk]]
    # The arguments of LanceDB's `FTS`.
    tokenizer: Mapping[str, object]
