"""What is known of code outside the source. Each table describes its rows at its top."""

import re
import tomllib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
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
class Effect(_Row):
    what: str
    fix: str
    on_worker: str | None = None
    followed: Mapping[str, str] = field(default_factory=dict)
    fits: Sequence[str] = ()
    cues: Sequence[str] = ()
    slices: str | None = None
    woken_by: str | None = None
    unit: str | None = None
    at: int = 0
    syncs: bool = False
    weak: bool = False
    usual_ms: float = 10
    grows: bool = False
    spins: bool = False
    spawns: bool = False
    completes: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Callback(_Row):
    runs: str = ""
    base: str | None = None
    given: bool = False
    chained: bool = False
    unless: str | None = None
    heard_by: Sequence[str] = ()
    marked: str | None = None
    anywhere: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class Member:
    of: str
    names: str
    source: str
    may: Sequence[str] = ()
    gives: str = ""
    runs: Literal["once", "maybe", "often", "later"] | None = None
    lends: str = ""
    calls: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True, eq=False)
class Phase:
    slice: str
    inside: str | None = None
    methods: Sequence[str] = ()
    bases: Sequence[str] = ()
    manifest: str | None = None
    passed_to: Sequence[str] = ()
    calls: Sequence[str] = ()
    hosted: Sequence[str] = ()
    together: bool = False
    advice: str | None = None


Row = TypeVar("Row", bound=_Row)


# The tables hold more patterns than `re` keeps compiled.
_compiled = cache(re.compile)


@lru_cache(1 << 16)
def matches(pattern: str, name: str) -> bool:
    return _compiled(pattern).fullmatch(name) is not None


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text("utf-8"))


@cache
def _rows(name: str, key: str, kind: type) -> list[Any]:
    return [kind(**row) for row in table(name)[key]]


def phases() -> list[Phase]:
    return _rows("phases", "phase", Phase)


def all_effects() -> list[Effect]:
    return _rows("effects", "call", Effect)


@cache
def effects(name: str) -> list[Effect]:
    return [row for row in all_effects() if matches(row.names, name)]


def effect_named(name: str) -> Effect:
    """The one that holds on any receiver."""
    return next(row for row in effects(name) if row.on is None)


@cache
def tracing_calls(name: str) -> list[TracingCall]:
    return [row for row in _rows("tracing", "call", TracingCall) if matches(row.names, name)]


def all_callbacks() -> list[Callback]:
    return _rows("callbacks", "call", Callback)


@cache
def callbacks(name: str) -> list[Callback]:
    return [row for row in all_callbacks() if matches(row.names, name)]


@cache
def calling_members(method: str) -> set[str]:
    """The names of the listed members that call this method on an object."""
    rows = _rows("members", "member", Member)
    calling = (row for row in rows if method in " ".join(row.calls.values()).split())
    return {name for row in calling for name in row.names.split()}


def row_for(rows: list[Row], receiver_words: Collection[str]) -> Row | None:
    """The first that fits the receiver. The word for no receiver is the empty one."""
    for row in rows:
        if row.on is None or any(matches(row.on, word) for word in receiver_words):
            return row
    return None


@cache
def is_listed(name: str, kind: str) -> bool:
    """Whether it is in one of the lists of `names.toml`."""
    return matches(table("names")[kind], name)


@cache
def ancestry(qualified: str) -> list[str]:
    """The class, then those whose members it has."""
    parents = (k for k, below in table("members")["subtypes"].items() if qualified in below.split())
    return [qualified, *(each for parent in parents for each in ancestry(parent))]


def listed_members(owner: str, name: str) -> list[Member]:
    """Its own rows, then those that it inherits."""
    return [row for each in ancestry(owner) for row in _members().get((each, name), ())]


@cache
def known_types() -> dict[str, str]:
    """The qualified name of each class that a table has, by its short name."""
    members = table("members")
    known = [owner for owner, _ in _members()] + " ".join(members["subtypes"].values()).split()
    found = {each.rpartition(".")[2]: each for each in known if not each.islower()}
    return found | {
        name: key for key, names in members["aliases"].items() for name in names.split()
    }


@cache
def _members() -> dict[tuple[str, str], list[Member]]:
    found: dict[tuple[str, str], list[Member]] = {}
    for row in _rows("members", "member", Member):
        for key in ((owner, name) for owner in row.of.split() for name in row.names.split()):
            found.setdefault(key, []).append(row)
    return found
