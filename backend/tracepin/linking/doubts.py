"""The reasons why a link proves less. `doubts.toml` words each, and says what would settle it."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from tracepin.domain.source import Doubt, Location


def doubt(reason: str, at: Location | None = None, **words: object) -> Doubt:
    """`words` are trace values and symbol names, never source text."""
    kind, remedy, text = _reasons()[reason]
    said = text.format(at=at and str(at).rpartition("/")[2], **words)
    return Doubt(kind=kind, text=said, location=at, remedy=remedy)


@cache
def _reasons() -> dict[str, tuple[Any, Any, str]]:
    kinds = tomllib.loads(files(__package__).joinpath("doubts.toml").read_text("utf-8"))
    return {
        reason: (kind, texts.get("remedy"), text)
        for kind, texts in kinds.items()
        for reason, text in texts.items()
        if reason != "remedy"
    }
