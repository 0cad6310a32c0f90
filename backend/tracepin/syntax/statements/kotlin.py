"""Kotlin's statements. `try` is an expression, so it can also stand for a body or a value."""

import re
from itertools import pairwise
from typing import ClassVar

from tree_sitter import Node

from tracepin.syntax.readers.reader import part, parts, text
from tracepin.syntax.statements import Called, Loop, Obstacle
from tracepin.syntax.statements.reader import Context, StatementReader, first_word, passes_of
from tracepin.syntax.statements.smart_casts import assigned_in, depends_on, tested_in

_LISTS = {"block", "lambda_literal"}
_NOT_RUN = {"lambda_parameters", "function_declaration", "class_declaration", "object_declaration"}
# Inside a `try`, a lambda's type may no longer be inferred, nor an object's members be seen.
_LITERALS = {"block", "lambda_literal", "anonymous_function", "object_literal"}
# What a body without braces follows.
_BEFORE_BODY = {")", "else", "do", "->"}
_RUN_IN_PLACE = {"run", "with", "let", "apply", "also", "use", "synchronized"}
_JUMP = re.compile(r"\b(return|throw|break|continue)\b")
_COUNTING = re.compile(r"\b(until|downTo|indices)\b|\.\.")
# Their lambda runs once for each element.
_FOR_EACH = re.compile(
    r"(fast)?(forEach|onEach|map|flatMap|filter|sorted|sort|sum|fold|associate|group)([A-Z]\w*)?"
    r"|any|all|none|count|find|first|firstOrNull",
    re.IGNORECASE,
)


class KotlinStatements(StatementReader):
    FUNCTIONS: ClassVar = {"function_declaration", "anonymous_function", "getter", "setter"}
    CLASS_BODIES: ClassVar = {"class_body", "enum_class_body", "source_file"}
    LOOPS: ClassVar = {"for_statement", "while_statement", "do_while_statement"}
    LAMBDA = "lambda_literal"
    MAY_RUN_CODE: ClassVar = {"navigation_expression", "index_expression", "in_expression"}

    def statements_in(self, node: Node) -> list[Node]:
        if node.type in _LISTS:
            return [each for each in parts(node) if each.type not in _NOT_RUN]
        if node.type in ("if_expression", "when_entry") or node.type in self.LOOPS:
            return _following(node, _BEFORE_BODY)
        is_member = node.parent and node.parent.type in self.CLASS_BODIES
        if node.type == "function_body" or (node.type == "property_declaration" and is_member):
            return _following(node, {"="})
        return []

    def called_by(self, node: Node) -> Called | None:
        if node.type == "infix_expression":
            return Called(text(parts(node)[1]))
        if node.type != "call_expression":
            return None
        callee = _callee(node)
        if callee.type == "navigation_expression":
            return Called(text(parts(callee)[-1]), first_word(callee))
        # The grammar binds `!` and `-` before the call. Other values are called by their `invoke`.
        name = text(callee).lstrip("!-")
        return Called(name if name.isidentifier() else "invoke")

    def declares(self, statement: Node) -> bool:
        if statement.type == "property_declaration":
            return True
        block = statement.parent
        if block is None or block.type not in _LISTS:
            return False
        code = text(statement)
        narrowed = tested_in(code) | assigned_in(code, text(self._function_around(statement)))
        return depends_on(_after(statement, block), narrowed)

    def obstacle(self, statement: Node, context: Context) -> Obstacle | None:
        if _ends_in_a_loops_header(statement):
            return "unparsed"
        if "contract" in context.lambdas or self.called_by(statement) == Called("contract"):
            return "must_be_first"
        if _has_modifier(context.function, "const"):
            return "constant"
        if self.declares(statement) and _declares_for_condition(statement):
            return "shared_scope"
        if _has_modifier(context.function, "tailrec"):
            name = text(part(context.function, "identifier"))
            reach = statement.parent if self.declares(statement) else statement
            if re.search(rf"\b{re.escape(name)}\b", text(reach)):
                return "tail_call"
        return "smart_cast" if self._narrows_beyond_its_block(statement, context) else None

    def _narrows_beyond_its_block(self, statement: Node, context: Context) -> bool:
        """As does the assignment in `if (a == null) { a = load() }`, for what follows the `if`."""
        holder = statement.parent
        owner = holder.parent if holder and holder.type == "block" else holder
        if not (holder and owner) or owner.type in self.LOOPS or owner.type == "function_body":
            return False
        code = text(statement) + _after(statement, holder) * self.declares(statement)
        narrowed = assigned_in(code, text(context.function), only_wide=True)
        # A test in one branch tells nothing after it, unless there is another branch.
        if owner.type != "if_expression" or any(each.type == "else" for each in owner.children):
            is_in_place = owner.type != self.LAMBDA or context.lambdas[0] in _RUN_IN_PLACE
            narrowed |= tested_in(code) if is_in_place else set()
        return depends_on(_after(owner, context.function), narrowed)

    def _function_around(self, node: Node) -> Node:
        while node.parent and node.type not in self.FUNCTIONS:
            node = node.parent
        return node

    def is_counted(self, loop: Node) -> bool:
        return loop.type != "for_statement" or bool(_COUNTING.search(text(_iterated(loop))))

    def may_iterate_channel(self, node: Node) -> bool:
        return node.type == "for_statement" and not self.is_counted(node)

    def taker_of(self, function_literal: Node) -> Node | None:
        holder = function_literal.parent
        while holder and holder.type in ("annotated_lambda", "value_argument", "value_arguments"):
            holder = holder.parent
        return holder if holder and holder.type == "call_expression" else None

    def loop_of(self, taker: Node) -> Loop | None:
        called, line = self.called_by(taker), _callee(taker).end_point[0] + 1
        if called == Called("repeat"):
            return Loop(line, is_counted=True, passes=passes_of(taker))
        if called and _FOR_EACH.fullmatch(called.name):
            return Loop(line, is_counted=bool(_COUNTING.search(text(_callee(taker)))))
        return None

    def is_suspend(self, function: Node) -> bool:
        return _has_modifier(function, "suspend")

    def is_composable(self, function: Node) -> bool:
        return "Composable" in text(part(function, "modifiers"))

    def falls_through(self, statement: Node) -> bool:
        is_listed = statement.parent is not None and statement.parent.type in _LISTS
        return is_listed and not self._is_value(statement) and not _JUMP.search(text(statement))

    def ends_lambda(self, statement: Node) -> bool:
        holder = statement.parent
        is_trailing = holder and holder.parent and holder.parent.type == "annotated_lambda"
        is_last = bool(is_trailing) and statement == parts(holder)[-1]
        return is_last and not _JUMP.search(text(statement))

    def _is_value(self, node: Node) -> bool:
        """Whether something may use what it evaluates to."""
        holder = node.parent
        if holder is None or holder.type in self.LOOPS or node.type == "property_declaration":
            return False
        if holder.type in _LISTS and node != parts(holder)[-1]:
            return False
        if holder.type in ("block", "if_expression", "when_entry", "when_expression"):
            return self._is_value(holder)
        return not (holder.type == "function_body" and node.type == "block")

    def calls_itself(self, function: Node) -> bool:
        name = text(part(function, "identifier"))
        count = len(parts(part(function, "function_value_parameters"), "parameter"))
        return function.type == "function_declaration" and any(
            self.called_by(each) in (Called(name), Called(name, "this"))
            and len(parts(part(each, "value_arguments"))) == count
            for each in self.running_in(function)
        )


def _following(node: Node, tokens: set[str]) -> list[Node]:
    children = [each for each in node.children if "comment" not in each.type]
    return [
        child
        for before, child in pairwise(children)
        if before.type in tokens and child.is_named and child.type not in _LITERALS
    ]


def _after(node: Node, around: Node) -> str:
    return (around.text or b"")[node.end_byte - around.start_byte :].decode(errors="replace")


def _ends_in_a_loops_header(node: Node) -> bool:
    """The grammar takes a body without braces, on the next line, for a statement of its own."""
    while node.children:
        if node.type in ("while_statement", "for_statement") and node.children[-1].type == ")":
            return True
        node = node.children[-1]
    return False


def _declares_for_condition(statement: Node) -> bool:
    """The condition of a `do` loop sees its body's variables, but not those inside a `try`."""
    body = statement.parent
    if not (body and body.parent and body.parent.type == "do_while_statement"):
        return False
    declared = (text(each).partition("=")[0] for each in parts(body, "property_declaration"))
    used = set(re.findall(r"\w+", text(parts(body.parent)[-1])))
    return not used.isdisjoint(re.findall(r"\w+", " ".join(declared)))


def _callee(call: Node) -> Node:
    """`f(a) { }` is a call whose first part is the call `f(a)`."""
    callee, *rest = parts(call)
    takes_only_a_lambda = [each.type for each in rest] == ["annotated_lambda"]
    return _callee(callee) if callee.type == "call_expression" and takes_only_a_lambda else callee


def _iterated(loop: Node) -> Node | None:
    return next(iter(_following(loop, {"in"})), None)


def _has_modifier(function: Node, word: str) -> bool:
    return word in map(text, parts(part(function, "modifiers")))
