"""Finds the names in a patch's new Java or Kotlin that nothing in sight declares."""

import re
import tomllib
from collections.abc import Callable, Collection, Iterator
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from tracepin.domain.source import Location
from tracepin.syntax.outline import Declaration, Outline

_TOKEN = re.compile(
    r'''(?P<text>"""[\s\S]*?"""|"(?:\\.|[^"\\\n])*")'''
    r"|//[^\n]*|/\*[\s\S]*?\*/|'(?:\\.|[^'\\\n])*'|`[^`\n]*`|^[ \t]*(?:import|package)\b[^\n]*"
    # A member, a label, a named argument, a number, and the start of a qualified name.
    r"|(?:(?<!\.)\.|::)\s*\w+|\w*@[a-z]\w*|\w+@|(?<=[(,])\s*\w+\s*=(?!=)|\d\w*"
    r"|(?:android|androidx|com|io|java|javax|kotlin|kotlinx|org)(?=\.)"
    r"|(?P<name>\w+)(?P<call>(?=\s*[({<]))?",
    re.MULTILINE,
)
_IN_A_TEMPLATE = re.compile(r"(?<!\\)\$\{?([^\W\d]\w*)")
# Names that an outline leaves out: what is caught, and the parts of a destructured value.
_BINDING = re.compile(r"\bcatch\s*\([^)]*\)|\([\w\s,:]+\)\s*(?:->|=(?!=)|in\b)")


class Parsed(NamedTuple):
    text: str
    outline: Outline


def unresolved_names(
    before: Parsed,
    after: Parsed,
    new_lines: Collection[int],
    declarations: Callable[[str], list[Location]],
) -> list[str]:
    """`before` and `after` are of one file; `declarations` asks the others."""
    text, outline = after
    if outline.language not in _built_in():
        return []
    # What the file used without declaring it came from outside, and still does.
    outside = {name for name, _, _ in _uses(*before)} - set(before.outline.imports)
    outside -= {name for each in before.outline.root.inward() for name in _declared_by(each)}
    known = {*outside, *outline.imports, *_built_in()[outline.language]}
    known.update(re.findall(r"\w+", " ".join(_BINDING.findall(text))))
    supertypes = {t.rpartition(".")[2] for each in outline.root.inward() for t in each.supertypes}

    def is_in_sight(name: str, line: int, is_call: bool) -> bool:
        around = [d for d in outline.declarations if d.start_line <= line <= d.end_line]
        holders = [outline.root, *around, *(c for each in around for c in each.companions)]
        if name in known or any(name in _declared_by(each) for each in holders):
            return True
        if outline.wildcard_imports and (is_call or name[0].isupper()):
            return True
        owners = {(each.symbol or "").rpartition(".")[0] for each in declarations(name)}
        return not owners.isdisjoint({"", *supertypes})

    uses = (use for use in _uses(text, outline) if use[1] in new_lines)
    return list(dict.fromkeys(use[0] for use in uses if not is_in_sight(*use)))


def _uses(text: str, outline: Outline) -> Iterator[tuple[str, int, bool]]:
    """Each name that stands by itself: with its line, and whether it is called."""
    line, at = 1, 0
    for token in _TOKEN.finditer(text):
        line, at = line + text.count("\n", at, token.start()), token.start()
        if token["name"]:
            yield token["name"], line, token["call"] is not None
        elif token["text"] and outline.language == "kotlin":
            yield from ((name, line, False) for name in _IN_A_TEMPLATE.findall(token["text"]))


def _declared_by(declaration: Declaration) -> set[str]:
    held = (*declaration.parameters, *declaration.variables)
    return {each.name for each in held} | {each.name for each in declaration.members}


@cache
def _built_in() -> dict[str, frozenset[str]]:
    table = tomllib.loads((files(__package__) / "built_in_names.toml").read_text(encoding="utf-8"))
    shared = table.pop("jvm").split()
    return {language: frozenset([*shared, *names.split()]) for language, names in table.items()}
