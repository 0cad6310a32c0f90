"""What a Kotlin statement may do that nothing in its text shows: suspend, or compose.

A section that spans a suspension would end on another thread. So where suspending is allowed, or
may be, every call must be known not to.
"""

import re
import tomllib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tracepin.syntax.statements import Called, Statement, Statements

_SUSPEND_FUN = re.compile(r"\bsuspend\s+(?:\w+\s+)*fun\b[^(\n]*?(\w+)`?\s*\(")
_SUSPEND_VALUE = re.compile(r"(\w+)\s*(?::\s*\(?|=\s*)suspend\b")
_SETS_LISTENER = re.compile(r"(set|add)\w+Listener")
# Written in Java, and so without suspending functions.
_JAVA_PACKAGES = ("java.", "javax.", "android.", "org.json.")
_JAVA_LANG = {"Thread", "Math", "System", "Runtime", "Class"}


def suspending_names(texts: Iterable[str]) -> set[str]:
    """Of the functions, parameters and properties that these files declare as `suspend`."""
    return {
        name
        for text in texts
        for pattern in (_SUSPEND_FUN, _SUSPEND_VALUE)
        for name in pattern.findall(text)
    }


@dataclass(frozen=True)
class Resolved:
    """What the source tells of the names that a statement, and those around it, call."""

    declared: Collection[str]
    # Their parameters spell out a function type, and none that suspends.
    take_plain_lambdas: Collection[str]


def takes_plain_lambda(declaration: str) -> bool:
    header = declaration.partition("{")[0]
    return "->" in header and "suspend" not in header


class KotlinRules:
    """For one file. `declared` is what `suspending_names` gives for its whole codebase."""

    def __init__(self, file: Statements, declared: Collection[str]) -> None:
        self._suspending = {*declared, *_table()["suspending"]}
        ours = [each for each in file.imports if each.startswith(_JAVA_PACKAGES)]
        self._java_classes = _JAVA_LANG | {each.rpartition(".")[2] for each in ours}
        foreign = [
            each for each in file.imports if not each.startswith((*_JAVA_PACKAGES, "kotlin."))
        ]
        self._imported = {each.rpartition(".")[2] for each in foreign} - {"trace"}
        self._imports_streams = any(each.endswith((".flow.*", ".paging.*")) for each in foreign)
        self._imports_compose = any(".compos" in each.lower() for each in foreign)

    def may_suspend(self, statement: Statement, resolved: Resolved) -> bool:
        if not self._is_allowed(statement, resolved):
            return False
        is_plain = (self._is_plain(call, resolved) for call in statement.calls)
        return statement.iterates or not all(is_plain)

    def may_compose(self, statement: Statement) -> bool:
        """Whether it may call a composable, around which Compose's compiler allows no `try`."""
        for taker in statement.lambdas:
            if not self._is_standard(taker, "inline"):
                is_plain = _takes_plain(taker) or taker in _table()["takes_suspending"]
                return not is_plain and (self._imports_compose or "setContent" in statement.lambdas)
        return statement.function.is_composable

    def falls_through(self, statement: Statement) -> bool:
        """Whether code can follow it: nothing jumps out of it, or uses its value."""
        takers = _table()["content"] - _table()["content_with_value"]
        return statement.falls_through or (statement.ends_lambda and statement.lambdas[0] in takers)

    def _is_allowed(self, statement: Statement, resolved: Resolved) -> bool:
        for taker in statement.lambdas:
            is_as_outside = taker in resolved.take_plain_lambdas or taker in _table()["as_outside"]
            if not (is_as_outside or self._is_standard(taker, "inline")):
                return not (_takes_plain(taker) or self._takes_content(taker))
        return statement.function.is_suspend

    def _takes_content(self, taker: str) -> bool:
        return taker == "setContent" or (self._imports_compose and taker in _table()["content"])

    def _is_plain(self, call: Called, resolved: Resolved) -> bool:
        if call.name in self._suspending:
            return False
        return (
            call.name in resolved.declared
            or call.name[:1].isupper()
            or call.receiver in self._java_classes
            or call.name in _table()["takes_suspending"]
            or self._is_standard(call.name, "inline")
            or self._is_standard(call.name, "plain")
        )

    def _is_standard(self, name: str, kind: str) -> bool:
        # Flow has its own `map`, `first` and `toList`, but no `let`.
        may_be_another = self._imports_streams and name in _table()["also_of_streams"]
        return name in _table()[kind] and name not in self._imported and not may_be_another


def _takes_plain(taker: str) -> bool:
    return taker in _table()["takes_plain"] or sets_listener(taker)


def sets_listener(name: str) -> bool:
    return bool(_SETS_LISTENER.fullmatch(name))


@cache
def _table() -> dict[str, set[str]]:
    rows = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {kind: set(names.split()) for kind, names in rows.items()}
