"""The walk from a syntax tree to an outline, and the parts of it that languages share.

A node is read by the method `on_<its type>`, or by the one that `ALIASES` names. That records what
the node declares or calls, and returns its value. Other nodes only have their children read.
"""

import importlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import ClassVar

from tree_sitter import Language, Node, Parser

from tracepin.domain.languages import without_text
from tracepin.syntax.outline import (
    ANY,
    NULL,
    Block,
    BlockKind,
    Call,
    Declaration,
    DeclarationKind,
    Expression,
    Name,
    Operation,
    Outline,
    Variable,
    Written,
    spelled,
)

_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ASIDE = re.compile(r"/\*.*?\*/|//[^\n]*|@[\w.:]+(?:\([^()]*\))?\s*", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r"}
# Longer than any label. Outlines are stored, and need no more of a query or a document.
_MAX_LITERAL_CHARS = 200
_SCOPES = {"block", "lambda_literal", "for_statement", "enhanced_for_statement", "catch_block"}
_NUMBER = re.compile(r"0[xX][0-9a-fA-F]+|\d*\.?\d+(?:[eE][-+]?\d+)?")


def text(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def line(node: Node) -> int:
    return node.start_point[0] + 1


def parts(node: Node | None, *types: str) -> list[Node]:
    """The named children of these types, or else all but comments."""
    children = node.named_children if node else []
    return [c for c in children if (c.type in types if types else "comment" not in c.type)]


def part(node: Node | None, *types: str) -> Node | None:
    return next(iter(parts(node, *types)), None)


def field(node: Node | None, *names: str) -> Node | None:
    return next(filter(None, map(node.child_by_field_name, names)), None) if node else None


def unescape(literal: str) -> str:
    return _ESCAPE.sub(
        lambda m: chr(int(m[1][1:], 16)) if m[1][1:] else _ESCAPED.get(m[1], m[1]), literal
    )


def _cut(piece: Expression) -> Expression:
    is_long = isinstance(piece, str) and len(piece) > _MAX_LITERAL_CHARS
    return f"{piece}"[:_MAX_LITERAL_CHARS] + ANY if is_long else piece


def written(node: Node | None) -> str:
    """A type, without the comments and annotations that may stand in it."""
    return _ASIDE.sub("", text(node)).lstrip(": ")


def dotted(path: str) -> Name:
    """`a.b.C` or `a::b::C` as names."""
    first, *rest = re.split(r"\.|::", path.lstrip(":"))
    name = Name(first)
    for each in rest:
        name = Name(each, name)
    return name


@cache
def _parser(module: str, function: str) -> Parser:
    return Parser(Language(getattr(importlib.import_module(module), function)()))


class Reader:
    GRAMMAR: ClassVar[tuple[str, str]]
    ALIASES: ClassVar[dict[str, str]] = {}  # method: the node types that it also reads
    HAS_PROPERTIES: ClassVar[bool] = False
    _methods: ClassVar[dict[str, Callable[["Reader", Node], Expression]]]

    def __init_subclass__(cls) -> None:
        cls._methods = {name[3:]: getattr(cls, name) for name in dir(cls) if name[:3] == "on_"}
        for method, types in cls.ALIASES.items():
            cls._methods |= dict.fromkeys(types.split(), cls._methods[method])

    def __init__(self, language: str, only_at: Collection[int] = ()) -> None:
        self._only_at = only_at  # if there are any, the lines whose bodies are read
        self.current = Declaration("file", "", None, 1, 1, 1)
        self.outline = Outline(language, self.current)
        self.blocks: tuple[Block, ...] = ()
        self.lost_lines: list[int] = []  # that `parse` left out
        self._callees: set[Name] = set()
        self._assignments: list[tuple[Declaration, Name, Expression]] = []

    def parse(self, source: bytes) -> Node:
        return _parser(*self.GRAMMAR).parse(source).root_node

    def read_file(self, source: bytes) -> Outline:
        root = self.parse(source)
        self.current.end_line, self.current.has_error = source.count(b"\n"), root.has_error
        self.outline.error_count = _error_count(root)
        self.read_all(root.named_children)
        for lost in self.lost_lines:
            for holder in self.outline.declaration_at(lost).outward():
                holder.has_error = True
        for body in self.outline.root.inward():
            body.uses = [each for each in body.uses if each not in self._callees]
        # Last, since a field may be declared below the method that sets it.
        for holder, target, value in self._assignments:
            is_own = target.receiver is None or spelled(target.receiver) in ("this", "self")
            holders = holder.outward() if is_own else self.outline.root.inward()
            variables = [
                variable
                for each in holders
                if each.kind == "class" or target.receiver is None
                for variable in (*reversed(each.variables), *each.parameters)
                if variable.name == target.name and variable.start < target.end <= variable.end
            ]
            for variable in variables[: 1 if is_own else None]:
                variable.homes[len(variable.values)] = holder
                variable.values.append(value)
        return self.outline

    def read(self, node: Node | None) -> Expression:
        if node is None:
            return None
        if method := self._methods.get(node.type):
            return method(self, node)
        for child in node.named_children:
            self.read(child)
        return None

    def read_all(self, nodes: Iterable[Node]) -> list[Expression]:
        return [self.read(node) for node in nodes]

    @contextmanager
    def declare(
        self, kind: DeclarationKind, node: Node, name: Node | None = None, last: Node | None = None
    ) -> Iterator[Declaration]:
        owner, around, last = self.current, self.blocks, last or node
        lines = line(name or node), line(node), last.end_point[0] + 1
        self.current = Declaration(kind, text(name).strip("`"), owner, *lines, node.start_byte)
        self.current.around, self.current.has_error = around, last.has_error
        owner.members.append(self.current)
        self.blocks = ()
        yield self.current
        self.current, self.blocks = owner, around

    @contextmanager
    def block(self, kind: BlockKind, node: Node, subject: Expression = None) -> Iterator[Block]:
        lines = line(node), node.end_point[0] + 1
        block = Block(kind, *lines, node.start_byte, node.end_byte, self.blocks, subject)
        self.current.blocks.append(block)
        self.blocks += (block,)
        yield block
        self.blocks = block.blocks

    def branch(self, choice: Node, node: Node, condition: Expression = None) -> Expression:
        with self.block("branch", node, condition) as block:
            block.choice = choice.start_byte
            return self.read(node)

    def call(
        self,
        node: Node,
        callee: Expression,
        arguments: Iterable[tuple[str, Expression]] = (),
        *,
        is_new: bool = False,
    ) -> Call:
        """`arguments` are (keyword or "", value)."""
        named = callee if isinstance(callee, Name) else Name("invoke", callee)
        if named in self.current.reads[-1:]:
            self.current.reads.pop()
        lines = named.line or line(node), node.end_point[0] + 1
        call = Call(
            without_text(named.name), named.receiver, [], *lines, node.start_byte, node.end_byte
        )
        call.blocks, call.is_new = self.blocks, is_new
        for keyword, value in arguments:
            if keyword:
                call.keywords[keyword] = len(call.arguments)
            if isinstance(value, Declaration):
                value.passed_to = call
            call.arguments.append(value)
        self.current.calls.append(call)
        self.current.uses.append(call)
        self._callees.add(named)
        return call

    def imply(
        self,
        node: Node,
        name: str,
        receiver: Expression,
        *arguments: Expression,
        until: Node | None = None,
    ) -> Call:
        """A call that is not written: at this node, or at the end of `until`."""
        lines, offsets = (line(node),) * 2, (node.end_byte, (until or node).end_byte - 1)
        receiver = Operation("|", []) if receiver is None else receiver
        call = Call(name, receiver, [*arguments], *lines, *offsets, self.blocks)
        if not isinstance(receiver, float | bool):
            self.current.implied.append(call)
            self.current.uses.append(call)
        return call

    def imply_texts(self, node: Node, joined: Expression) -> Expression:
        """The JVM asks each object in a concatenation for its text."""
        is_whole = not node.parent or node.parent.type != node.type
        if is_whole and isinstance(joined, Operation) and joined.operator == "+":
            is_text = any(isinstance(each, str) for each in joined.operands)
            for operand in joined.operands if is_text else ():
                is_hole = isinstance(operand, Operation) and operand.operator == "+"
                for each in getattr(operand, "operands", ()) if is_hole else [operand]:
                    if not isinstance(each, str):
                        self.imply(node, "toString", each)
        return joined

    def positional(self, arguments: Node | None) -> Iterator[tuple[str, Expression]]:
        return (("", self.read(each)) for each in parts(arguments))

    def annotate(
        self, node: Node, name: str, arguments: Iterable[tuple[str, Expression]] = ()
    ) -> None:
        self.current.annotations.append(self.call(node, dotted(name), arguments))
        self.current.calls.pop()
        self.current.uses.pop()

    def variable(
        self, name: Node, type_: Node | None, value: Node | None = None, modifiers: str = ""
    ) -> Variable:
        values = [self.read(value)] if value else []
        words = frozenset(modifiers.split())
        found = Variable(text(name).strip("`"), written(type_) or None, line(name), values, words)
        if self.current.kind not in ("class", "file"):
            scope = name.parent
            while scope and scope.type not in _SCOPES:
                scope = scope.parent
            found.start = (
                value.end_byte if value and value.end_byte > name.end_byte else name.end_byte
            )
            found.end = scope.end_byte + 1 if scope else found.end
        return found

    def type_parameter(self, name: Node | None, bounds: Iterable[Node]) -> None:
        values: list[Expression] = [Written(written(each)) for each in bounds]
        self.current.type_parameters.append(Variable(text(name), None, 0, values))

    def name(self, node: Node | None, receiver: Expression = None) -> Name | None:
        if node is None:
            return None
        name = Name(text(node).strip("`"), receiver, False, line(node), node.end_byte, self.blocks)
        if self.HAS_PROPERTIES:
            self.current.reads.append(name)
        return self.used(name)

    def used(self, name: Name) -> Name:
        self.current.uses.append(name)
        return name

    def member(self, receiver: Node | None, name: Node | None) -> Name | None:
        # A receiver that we do not follow must not read as no receiver.
        value = self.read(receiver)
        return self.name(name, Operation("|", []) if receiver and value is None else value)

    def template(self, node: Node, *holes: str) -> Expression:
        """A string literal, in which children of the types `holes` are interpolated."""
        source, pieces, at = node.text or b"", list[Expression](), 0
        for hole in parts(node, *holes) if holes else ():
            pieces += [source[at : hole.start_byte - node.start_byte].decode(errors="replace")]
            pieces += [Operation("+", [self.read(part(hole))])]
            at = hole.end_byte - node.start_byte
        pieces.append(source[at:].decode(errors="replace"))
        opening = re.match(r"""[^"'`]*("{3}|'{3}|.)""", str(pieces[0]))
        if opening:
            pieces[0] = str(pieces[0])[opening.end() :]
            pieces[-1] = str(pieces[-1]).rstrip("#").removesuffix(opening[1])
        pieces = [each for p in pieces for each in (self.words(p) if isinstance(p, str) else [p])]
        pieces = [_cut(each) for each in pieces]
        names = [piece for piece in pieces if isinstance(piece, Name)]
        for name in names:
            name.line, name.end, name.blocks = line(node), node.end_byte, self.blocks
        self.current.uses += names
        if self.HAS_PROPERTIES:
            self.current.reads += names
        return pieces[0] if len(pieces) == 1 else Operation("+", pieces)

    def words(self, literal: str) -> list[Expression]:
        return [unescape(literal)]

    def on_string(self, node: Node) -> Expression:
        return self.template(node)

    def on_number(self, node: Node) -> Expression:
        found = _NUMBER.match(re.sub("[_']", "", text(node)))
        return found and float(int(found[0], 16) if "x" in found[0].lower() else found[0])

    def on_true(self, node: Node) -> Expression:
        return text(node) == "true"

    on_false = on_true

    def on_identifier(self, node: Node) -> Expression:
        return self.name(node)

    def on_parenthesized_expression(self, node: Node) -> Expression:
        """Any node whose value is that of its last child."""
        return (self.read_all(parts(node)) or [None])[-1]

    def on_unary_expression(self, node: Node) -> Expression:
        value = self.on_parenthesized_expression(node)
        sign = node.children[0].type
        return Operation(sign, [value]) if sign in ("!", "-") else value

    def on_update_expression(self, node: Node) -> Expression:
        self.assign(self.on_parenthesized_expression(node), None)
        return None

    def on_binary_expression(self, node: Node) -> Expression:
        operator = next((child.type for child in node.children if not child.is_named), "")
        operator = "|" if operator in ("?:", "??") else "or" if operator == "|" else operator
        left, *others = parts(node) or [node.children[0]]
        first = self.read(left)
        conditions: dict[str, Expression] = {
            "&&": first,
            "||": Operation("!", [first]),
            "|": Operation("==", [first, NULL]),
        }
        if operator in conditions:
            rest = [self.branch(each, each, conditions[operator]) for each in others]
        else:
            rest = self.read_all(others)
        if isinstance(first, Operation) and first.operator == operator:
            return Operation(operator, first.operands + rest)
        return Operation(operator, [first, *rest])

    def on_assignment_expression(self, node: Node) -> Expression:
        values = self.read_all(parts(node)) or [None]
        self.assign(values[0], values[-1] if any(c.type == "=" for c in node.children) else None)
        return None

    def assign(self, target: Expression, value: Expression) -> None:
        if isinstance(target, Name):
            is_added = isinstance(value, Operation) and value.operator == "+="
            self._assignments.append((self.current, target, None if is_added else value))
        elif isinstance(target, Operation) and target.operator == "[]":
            target, value = target.operands[0], Operation("list", [value])
        if isinstance(target, Name):
            self.current.writes.append(target)
            self.current.assignments.append((target, value))

    def on_if_statement(self, node: Node) -> Expression:
        first, *arms = parts(node)
        condition = self.read(first)
        conditions = [condition, Operation("!", [condition])] if len(arms) <= 2 else []
        conditions += [None] * len(arms)
        values = [self.branch(node, *each) for each in zip(arms, conditions, strict=False)]
        return Operation("|", values, conditions=conditions[: len(values)])

    def on_case(self, node: Node) -> Expression:
        with self.block("branch", node) as block:
            block.choice = (node.parent or node).start_byte
            return self.on_parenthesized_expression(node)

    def on_while_statement(self, node: Node) -> Expression:
        with self.block("loop", node) as loop:
            for each in parts(node):
                value = self.read(each)
                if each == field(node, "condition") and not node.type.startswith("do"):
                    loop.subject = value
        return None

    def on_catch_clause(self, node: Node) -> Expression:
        with self.block("finally" if "finally" in node.type else "catch", node):
            self.read_all(parts(node))
        return None

    on_finally_clause = on_catch_clause

    def on_scope(self, node: Node) -> Expression:
        with self.block("scope", node):
            return self.on_parenthesized_expression(node)

    def on_return_statement(self, node: Node) -> Expression:
        values = self.read_all(each for each in parts(node) if each != field(node, "label"))
        self.current.returns.append(values[-1] if values else None)
        self._leave(node)
        return None

    def on_throw_statement(self, node: Node) -> Expression:
        self.read_all(parts(node))
        self._leave(node)
        return None

    def _leave(self, node: Node) -> None:
        # Kotlin's plain `return` leaves the function around the lambda too.
        is_plain = self.HAS_PROPERTIES and not field(node, "label")
        for body in self.current.outward():
            body.exits.append(node.end_byte)
            if body.kind != "lambda" or not is_plain:
                break
        for block in self.blocks[-1:]:
            block.returns = True
        if node.parent and node.parent.type in ("block", "statements", "lambda_literal"):
            self.current.dead.append(range(node.end_byte + 1, node.parent.end_byte + 1))

    def on_break_statement(self, node: Node) -> Expression:
        for block in self.blocks:
            block.has_jump = True
        return None

    on_continue_statement = on_break_statement

    def on_ignored(self, node: Node) -> Expression:
        return None

    def body(self, node: Node | None) -> None:
        self.current.has_body = node is not None
        if node and self._only_at:
            rows = range(line(node), node.end_point[0] + 2)
            if not any(each in rows for each in self._only_at):
                return
        if (value := self.read(node)) is not None:
            self.current.returns.append(value)


def _error_count(node: Node) -> int:
    inside = sum(_error_count(child) for child in node.children if child.has_error)
    return max(inside + node.is_error, node.has_error)
