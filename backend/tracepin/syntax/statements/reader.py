"""The walk that finds statements. Like all use of a grammar, it runs in the parser's child."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import ClassVar

from tree_sitter import Node

from tracepin.syntax.readers.reader import parts, text
from tracepin.syntax.statements import (
    Called,
    Function,
    Loop,
    Obstacle,
    Point,
    Statement,
    Statements,
)

_IMPORT = re.compile(rb"^[ \t]*import\s+(?:static\s+)?([\w.*]+)", re.MULTILINE)
_ANDROID = re.compile(rb"\bandroid\b(?!\s*\.)")
_BOUND = re.compile(r"(?:<=?|\buntil|\.\.|\brepeat\s*\()\s*(\d[\d_]*)L?\s*[;)]")


@dataclass(frozen=True)
class Context:
    """What surrounds a node, up to its function."""

    function: Node
    loops: tuple[Loop, ...] = ()
    lambdas: tuple[str, ...] = ()


class StatementReader(ABC):
    """A subclass says which of its grammar's nodes are what."""

    FUNCTIONS: ClassVar[set[str]]  # and whatever else begins a body of its own
    CLASS_BODIES: ClassVar[set[str]]
    LOOPS: ClassVar[set[str]]
    LAMBDA: ClassVar[str]
    LOCKS: ClassVar[set[str]] = set()
    MAY_RUN_CODE: ClassVar[set[str]]

    def __init__(self, source: bytes, root: Node) -> None:
        self._source, self._root = source, root
        self._lines = source.split(b"\n")
        row, column = root.start_point
        # What the grammar was given, which may have been rewritten within its lines.
        self._parsed = (b"\n" * row + b" " * column + (root.text or b"")).split(b"\n")

    @abstractmethod
    def statements_in(self, node: Node) -> list[Node]:
        """The children that run as a whole."""

    @abstractmethod
    def called_by(self, node: Node) -> Called | None: ...

    @abstractmethod
    def declares(self, statement: Node) -> bool:
        """Whether later statements of its block can depend on standing in its scope."""

    @abstractmethod
    def obstacle(self, statement: Node, context: Context) -> Obstacle | None: ...

    @abstractmethod
    def is_counted(self, loop: Node) -> bool: ...

    @abstractmethod
    def taker_of(self, function_literal: Node) -> Node | None:
        """The call that is given it."""

    @abstractmethod
    def calls_itself(self, function: Node) -> bool: ...

    def loop_of(self, taker: Node) -> Loop | None:
        """For a call that runs its lambda again and again."""
        return None

    def is_suspend(self, function: Node) -> bool:
        return False

    def is_composable(self, function: Node) -> bool:
        return False

    def falls_through(self, statement: Node) -> bool:
        return False

    def ends_lambda(self, statement: Node) -> bool:
        return False

    def may_iterate_channel(self, node: Node) -> bool:
        return False

    def read(self) -> Statements:
        names = (
            self._root.descendant_for_byte_range(at, at + len(b"android"))
            for found in _ANDROID.finditer(self._root.text or b"")
            for at in [self._root.start_byte + found.start()]
        )
        return Statements(
            all=list(self._below(self._root, Context(self._root))),
            broken_lines=list(_broken_lines(self._root)),
            imports=[each.decode() for each in _IMPORT.findall(self._source)],
            hides_android=any(
                name and name.type == "identifier" and not _is_part_of_a_path(name)
                for name in names
            ),
        )

    def running_in(self, node: Node) -> Iterator[Node]:
        """It and all inside it, but for the classes and functions that it only declares."""
        waiting = [node]
        while waiting:
            yield (each := waiting.pop())
            inside = (c for c in each.named_children if c.type not in self.FUNCTIONS)
            waiting += reversed([c for c in inside if c.type not in self.CLASS_BODIES])

    def _below(self, node: Node, context: Context) -> Iterator[Statement]:
        context = self._inside(node, context)
        statements = self.statements_in(node)
        for child in node.named_children:
            if child in statements:
                yield self._statement(child, node, context)
            yield from self._below(child, context)

    def _inside(self, node: Node, context: Context) -> Context:
        line = node.start_point[0] + 1
        if node.type in self.FUNCTIONS or (node.parent and node.parent.type in self.CLASS_BODIES):
            return Context(node, (Loop(line, True),) if self.calls_itself(node) else ())
        if node.type in self.LOOPS:
            loop = Loop(
                line, self.is_counted(node), None if "while" in node.type else passes_of(node)
            )
            return replace(context, loops=(*context.loops, loop))
        if node.type == self.LAMBDA:
            taker = self.taker_of(node)
            called = taker and self.called_by(taker)
            repeats = taker and self.loop_of(taker)
            return Context(
                context.function,
                (*context.loops, repeats) if repeats else context.loops,
                (called.name if called else "", *context.lambdas),
            )
        return context

    def _statement(self, node: Node, holder: Node, context: Context) -> Statement:
        last = parts(holder)[-1]
        keeps_scope = node != last and self.declares(node)
        nodes = list(self.running_in(node))
        start, is_start_sure = self._point(*node.start_point)
        end, is_end_sure = self._point(*node.end_point, is_end=True)
        scope_end, is_scope_sure = self._point(*last.end_point, is_end=True)
        is_placed = is_start_sure and is_end_sure and (is_scope_sure or not keeps_scope)
        is_sure = is_placed and self._is_understood(holder)
        return Statement(
            start=start,
            end=end,
            scope_end=scope_end if keeps_scope else None,
            calls=tuple(filter(None, map(self.called_by, nodes))),
            can_linger=any(each.type in self.LOOPS or each.type in self.LOCKS for each in nodes),
            may_run_code=any(each.type in self.MAY_RUN_CODE for each in nodes),
            falls_through=self.falls_through(node),
            ends_lambda=self.ends_lambda(node),
            iterates=any(map(self.may_iterate_channel, nodes)),
            loops=context.loops,
            lambdas=context.lambdas,
            function=self._function(context.function),
            obstacle=self.obstacle(node, context) if is_sure else "unparsed",
        )

    def _function(self, node: Node) -> Function:
        return Function(
            start=self._point(*node.start_point)[0],
            end_line=node.end_point[0] + 1,
            is_initializer=node.type not in self.FUNCTIONS,
            is_suspend=self.is_suspend(node),
            is_composable=self.is_composable(node),
        )

    def _is_understood(self, holder: Node) -> bool:
        """An error or a dropped line beside a statement may be a part of it."""
        rows = range(holder.start_point[0], holder.end_point[0] + 1)
        if holder.has_error or any(
            self._lines[row].strip() and not self._parsed[row] for row in rows
        ):
            return False
        around: Node | None = holder
        while around and not around.is_error and around.type not in self.FUNCTIONS:
            around = around.parent
        return not (around and around.is_error)

    def _point(self, row: int, column: int, *, is_end: bool = False) -> tuple[Point, bool]:
        """In the file itself; and False if the character beside it was rewritten."""
        parsed, line = self._parsed[row], self._lines[row]
        is_sure = True
        if parsed != line:
            kept = SequenceMatcher(None, parsed, line, autojunk=False).get_matching_blocks()
            shifts = [b - a for a, b, size in kept if a <= column - is_end < a + size]
            is_sure, column = bool(shifts), column + sum(shifts)
        return Point(row + 1, len(line[:column].decode(errors="replace"))), is_sure


def _broken_lines(node: Node) -> Iterator[int]:
    if node.is_error:
        yield node.start_point[0] + 1
    for child in node.children if node.has_error and not node.is_error else ():
        yield from _broken_lines(child)


def passes_of(loop: Node) -> int | None:
    found = _BOUND.search(text(loop).partition("\n")[0].partition("{")[0])
    return int(found[1].replace("_", "")) if found else None


def first_word(node: Node | None) -> str:
    found = re.match(r"\w+", text(node))
    return found[0] if found else ""


def _is_part_of_a_path(name: Node) -> bool:
    return bool(name.parent and name.parent.type in ("scoped_identifier", "qualified_identifier"))
