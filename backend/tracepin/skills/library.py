"""The `app_*` tables that skills share. SQL that names one has it built first, once."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache

from tracepin.bundled import bundled
from tracepin.skills.catalog import data_file
from tracepin.skills.parameters import bind, literal

_CREATES = re.compile(r"^CREATE OR REPLACE PERFETTO (?:TABLE|VIEW|FUNCTION) (\w+)", re.MULTILINE)
_COMMENT = re.compile(r"--[^\n]*")

_Scalar = bool | int | float | str | None


def setup_for(sql: str, values: Mapping[str, _Scalar]) -> dict[str, str]:
    """The scripts that must run before `sql`, each after those that it builds on."""
    return {name: _bound(name, **values) for name in _required_by(sql, None)}


@lru_cache(maxsize=256, typed=True)
def _bound(name: str, /, **values: _Scalar) -> str:
    """Most queries of a run need the same scripts, with the same values."""
    return bind(scripts()[name], values)


@cache
def scripts() -> dict[str, str]:
    files = sorted((bundled("skills") / "library").glob("*.sql"))
    found = {file.stem: file.read_text(encoding="utf-8") for file in files}
    return {**found, "platform_slices": _platform_slices()}


def table_names() -> set[str]:
    return {name for name in _makers() if f"FUNCTION {name}" not in scripts()[_makers()[name]]}


@cache
def _makers() -> dict[str, str]:
    return {table: name for name, sql in scripts().items() for table in _CREATES.findall(sql)}


def _required_by(sql: str, itself: str | None) -> list[str]:
    words = set(re.findall(r"\w+", _COMMENT.sub("", sql).lower()))
    direct = sorted({_makers()[word] for word in words & _makers().keys()} - {itself})
    return list(dict.fromkeys(each for name in direct for each in _with_its_own(name)))


@cache
def _with_its_own(name: str) -> list[str]:
    return [*_required_by(scripts()[name], name), name]


def _platform_slices() -> str:
    """Keyed by the first three letters, so that a name meets few of the patterns."""
    known = data_file("platform_slices.toml")
    rows = ", ".join(
        f"({literal('' if re.search(r'[*?[]', each[:3]) else each[:3])}, {literal(each)}, '{role}')"
        for role in ("phase", "detail")
        for each in known[f"{role}s"]
    )
    return (
        "CREATE OR REPLACE PERFETTO TABLE platform_slices AS\n"
        f"WITH known (head, pattern, role) AS (VALUES {rows}) SELECT * FROM known ORDER BY head;"
    )
