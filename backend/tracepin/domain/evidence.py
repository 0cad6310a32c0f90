"""The rows that a skill or a query returned in one run, with the SQL behind them."""

from typing import Literal

from pydantic import Field

from tracepin.domain.model import Model, is_none

Cell = int | float | str | None
ColumnType = Literal["text", "int", "float", "bool", "ms", "bytes", "percent", "ns"]


class Column(Model):
    name: str
    # None for a free query, which declares nothing. `ns` cells are strings: they pass 2^53.
    type: ColumnType | None = None
    description: str = ""


class Evidence(Model):
    id: str
    # None for SQL that a model or a user wrote. Such rows never vouch for a claim's cost.
    skill: str | None = None
    table: str | None = None
    # The process that it is about, where that is not the app.
    process: str | None = Field(None, exclude_if=is_none)
    parameters: dict[str, Cell] = Field(default_factory=dict)
    # It runs as it stands in `tracepin query`, which builds the `app_*` tables that it names.
    sql: str
    columns: list[Column]
    rows: list[list[Cell]]
    truncated: bool = False

    def records(self) -> list[dict[str, Cell]]:
        names = [column.name for column in self.columns]
        return [dict(zip(names, row, strict=True)) for row in self.rows]
