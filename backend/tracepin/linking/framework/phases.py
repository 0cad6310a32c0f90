"""Reads `phases.toml`, which describes its rows."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from tracepin.domain.anchor import Anchor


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


def phases_of(anchor: Anchor) -> Iterator[tuple[Phase, dict[str, str]]]:
    """Each row that fits, with what the slice's name tells."""
    for phase in _table():
        found = re.fullmatch(phase.slice, anchor.name)
        is_inside = not phase.inside or any(re.fullmatch(phase.inside, p) for p in anchor.parents)
        # `activityStart` holds `onCreate` only where there is no `performCreate:` to own it.
        inner = [c.name for c in anchor.children if not c.is_app_label and c.name != anchor.name]
        if found and is_inside and not any(re.fullmatch(phase.slice, name) for name in inner):
            yield phase, {group: text for group, text in found.groupdict().items() if text}


def is_phase(anchor: Anchor) -> bool:
    """Then the callbacks of the slice around it are not what ran."""
    parent = next(iter(anchor.parents), "")
    return any(
        not anchor.is_app_label or (phase.inside and re.fullmatch(phase.inside, parent))
        for phase in _table()
        if re.fullmatch(phase.slice, anchor.name)
    )


def advice_for(anchor: Anchor) -> str:
    return next((phase.advice for phase, _ in phases_of(anchor) if phase.advice), "")


@cache
def _table() -> list[Phase]:
    table = tomllib.loads(files(__package__).joinpath("phases.toml").read_text("utf-8"))
    return [Phase(**row) for row in table["phase"]]
