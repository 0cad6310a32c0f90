"""One generation's chunks in LanceDB. No other module imports it, and this one only when used."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal

from tracepin.domain.errors import Failed
from tracepin.index.chunks import Chunk
from tracepin.index.embedder import Vector

# Its log would name the data folder on stderr.
os.environ.setdefault("LANCEDB_LOG", "off")

import lancedb
import pyarrow as pa
import pyarrow.compute as pc
from lancedb.index import FTS

Rows = Any  # a pyarrow.Table

_NAME = "chunks"
_COLUMNS = [each.name for each in fields(Chunk)]
_TYPES = {
    **dict.fromkeys(_COLUMNS, pa.string()),
    **dict.fromkeys(("start_line", "end_line"), pa.int32()),
    "names": pa.list_(pa.string()),
    "weight": pa.float64(),
}
_MAX_QUERY_WORDS = 64


def rows_of(chunks: Sequence[Chunk], vectors: Sequence[Vector], dimensions: int) -> Rows:
    """Compact enough to hold a whole tree in memory. No dimensions means no vectors."""
    rows = pa.Table.from_pylist([vars(each) for each in chunks], pa.schema(_TYPES))
    if not dimensions:
        return rows
    return rows.append_column("vector", pa.array(vectors, pa.list_(pa.float32(), dimensions)))


@contextmanager
def _ours() -> Iterator[None]:
    """LanceDB's own messages hold absolute paths."""
    try:
        yield
    except (OSError, ValueError, RuntimeError, pa.ArrowException) as error:
        raise Failed(
            "The index's files could not be read or written. Check the free space in the data "
            "folder, and reindex.",
            code="INDEX_BROKEN",
        ) from error


class Table:
    @_ours()
    def __init__(self, folder: Path) -> None:
        folder.stat()  # connecting would create it
        self._table = lancedb.connect(folder).open_table(_NAME)

    @classmethod
    @_ours()
    def create(cls, folder: Path, parts: list[Rows], tokenizer: Mapping[str, object]) -> "Table":
        table = lancedb.connect(folder).create_table(_NAME, pa.concat_tables(parts))
        for column in ("title", "body"):
            table.create_index(column, config=FTS(**tokenizer))
        return cls(folder)

    @_ours()
    def replace(self, file_paths: Collection[str], parts: list[Rows]) -> None:
        """Rows that are added this way are searched by scanning, which suits a few files."""
        if file_paths:
            self._table.delete(f"file_path IN ({', '.join(map(_literal, file_paths))})")
            self._table.add(pa.concat_tables(parts))

    @_ours()
    def rows_in(self, file_paths: Collection[str]) -> Rows:
        rows = self._table.to_arrow()
        return rows.filter(pc.is_in(rows["file_path"], pa.array(list(file_paths), pa.string())))

    @_ours()
    def count(self) -> int:
        return int(self._table.count_rows())

    @_ours()
    def named(self, name: str) -> list[Chunk]:
        query = self._table.search().where(f"array_has(names, {_literal(name)})").limit(None)
        return [_chunk(row) for row in query.select(_COLUMNS).to_list()]

    @_ours()
    def matching(
        self, column: Literal["title", "body"], text: str, limit: int
    ) -> list[tuple[Chunk, float]]:
        # Words alone: quotes would ask for a phrase.
        if not (words := re.findall(r"\w+", text)[:_MAX_QUERY_WORDS]):
            return []
        query = self._table.search(" ".join(words), query_type="fts", fts_columns=column)
        rows = query.select([*_COLUMNS, "_score"]).limit(limit).to_list()
        return [(_chunk(row), row["_score"]) for row in rows]

    @_ours()
    def near(self, vector: Vector, limit: int) -> list[tuple[Chunk, float]]:
        query = self._table.search(vector).distance_type("cosine").limit(limit)
        rows = query.select([*_COLUMNS, "_distance"]).to_list()
        return [(_chunk(row), 1 - row["_distance"]) for row in rows]


def _chunk(row: dict[str, Any]) -> Chunk:
    return Chunk(**{name: row[name] for name in _COLUMNS})


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
