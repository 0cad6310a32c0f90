"""The table `cues.toml`, as patterns."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from tracepin.domain.anchor import Activity

NAME, FIGURE = "§", "#"


@cache
def table() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "cues.toml").read_text(encoding="utf-8"))


def states() -> dict[str, list[Activity]]:
    return {tag: row["activities"] for tag, row in table()["states"].items()}


@cache
def patterns(group: str) -> dict[str, re.Pattern[str]]:
    rows = table()[group].items()
    return {tag: as_words(row if isinstance(row, str) else row["words"]) for tag, row in rows}


@cache
def as_words(pattern: str, then: str = "(?![a-z])") -> re.Pattern[str]:
    lines = pattern.replace("\n", "")
    return re.compile(rf"(?:(?<![a-z])|(?![a-z]))(?:{lines}){then}", re.IGNORECASE)


def stands_before(tag: str, text: str, at: int) -> bool:
    pattern = as_words(table()["before"][tag], r" ?\Z")
    return bool(pattern.search(text, max(at - 80, 0), at))
