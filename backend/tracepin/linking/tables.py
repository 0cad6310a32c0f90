"""Reads what is known of library calls. Each table describes its rows."""

import re
import tomllib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal, TypeVar


@dataclass(frozen=True, kw_only=True, eq=False)
class _Row:
    names: str
    on: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class TracingCall(_Row):
    role: Literal["begin", "end", "around", "scope"]
    label: int | Literal["function"] = 0
    is_format: bool = False
    is_async: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class CostlyCall(_Row):
    what: str
    fix: str
    fits: Sequence[str] = ()
    cues: Sequence[str] = ()
    slices: str | None = None
    woken_by: str | None = None
    unit: str | None = None
    syncs: bool = False
    weak: bool = False
    usual_ms: float = 10
    spins: bool = False
    spawns: bool = False
    completes: str | None = None
    calls_back: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class Hook(_Row):
    runs: str = ""
    base: str | None = None
    given: bool = False
    chained: bool = False
    unless: str | None = None
    heard_by: Sequence[str] = ()
    anywhere: bool = False


Row = TypeVar("Row", bound=_Row)


@cache
def _table(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text("utf-8"))


@cache
def tracing_calls(name: str) -> list[TracingCall]:
    rows = _table("tracing")["call"]
    return [TracingCall(**row) for row in rows if re.fullmatch(row["names"], name)]


@cache
def costly_calls(name: str) -> list[CostlyCall]:
    rows = _table("costly")["call"]
    return [CostlyCall(**row) for row in rows if re.fullmatch(row["names"], name)]


def hooks(name: str, receiver_words: Collection[str]) -> list[Hook]:
    return [row for row in _hooks(name) if row_for([row], receiver_words)]


@cache
def _hooks(name: str) -> list[Hook]:
    return [Hook(**row) for row in _table("hooks")["call"] if re.fullmatch(row["names"], name)]


def cues_of(activity: str) -> list[str]:
    """Of the calls in which a thread mostly does this."""
    rows = (row for row in _table("costly")["call"] if activity in row.get("fits", ())[:1])
    return [cue for row in rows for cue in row.get("cues", ())]


def row_for(rows: list[Row], receiver_words: Collection[str]) -> Row | None:
    """The first that fits the receiver. The word for no receiver is the empty one."""
    for row in rows:
        if row.on is None or any(re.fullmatch(row.on, word) for word in receiver_words):
            return row
    return None


@cache
def is_listed(name: str, kind: str) -> bool:
    """Whether it is in one of the lists at the top of `costly.toml`."""
    return bool(re.fullmatch(_table("costly")[kind], name))
