"""Java's statements."""

import re
from typing import ClassVar

from tree_sitter import Node

from tracepin.syntax.readers.reader import field, parts, text
from tracepin.syntax.statements import Called, Loop, Obstacle
from tracepin.syntax.statements.reader import Context, StatementReader, first_word

_LISTS = {"block", "constructor_body", "switch_block_statement_group"}
_TYPES = ("class", "interface", "enum", "record")
_NOT_RUN = {"switch_label", *(f"{each}_declaration" for each in _TYPES)}
_BODY_FIELDS = ("consequence", "alternative", "body")
# Their lambda runs once for each element.
_FOR_EACH = {"forEach", "map", "flatMap", "filter", "removeIf", "sort", "sorted", "anyMatch"}


class JavaStatements(StatementReader):
    FUNCTIONS: ClassVar = {"method_declaration", "constructor_declaration"}
    CLASS_BODIES: ClassVar = {"class_body", "enum_body_declarations", "interface_body"}
    LOOPS: ClassVar = {"for_statement", "enhanced_for_statement", "while_statement", "do_statement"}
    LAMBDA = "lambda_expression"
    LOCKS: ClassVar = {"synchronized_statement"}
    MAY_RUN_CODE: ClassVar = {"array_creation_expression"}

    def statements_in(self, node: Node) -> list[Node]:
        if node.type in _LISTS:
            return [each for each in parts(node) if each.type not in _NOT_RUN]
        if node.type == "if_statement" or node.type in self.LOOPS or node.type == self.LAMBDA:
            bodies = filter(None, map(node.child_by_field_name, _BODY_FIELDS))
            return [each for each in bodies if each.is_named and each.type != "block"]
        if node.type == "switch_rule":
            return parts(node, "expression_statement", "throw_statement")
        if node.type in ("field_declaration", "constant_declaration"):
            return parts(node, "variable_declarator")
        return []

    def called_by(self, node: Node) -> Called | None:
        match node.type:
            case "method_invocation":
                return Called(text(field(node, "name")), first_word(field(node, "object")))
            case "object_creation_expression":
                return Called(text(field(node, "type")).partition("<")[0].rpartition(".")[2])
            case "explicit_constructor_invocation":
                return Called(text(field(node, "constructor")))
        return None

    def declares(self, statement: Node) -> bool:
        if statement.parent is None or statement.parent.type not in _LISTS:
            return False
        # After `if (!(a instanceof B b)) return;`, `b` is in scope.
        return statement.type == "local_variable_declaration" or any(
            each.type == "instanceof_expression" and (field(each, "name", "pattern"))
            for each in self.running_in(statement)
        )

    def obstacle(self, statement: Node, context: Context) -> Obstacle | None:
        holder = statement.parent
        assert holder
        if statement.type == "explicit_constructor_invocation":
            return "must_be_first"
        if holder.type in (self.LAMBDA, "switch_rule") or statement.type == "variable_declarator":
            return "expression"
        if holder.type == "switch_block_statement_group" and self.declares(statement):
            return "shared_scope" if _declares_for_later_cases(statement, holder) else None
        return None

    def is_counted(self, loop: Node) -> bool:
        return loop.type != "enhanced_for_statement"

    def taker_of(self, function_literal: Node) -> Node | None:
        arguments = function_literal.parent
        return arguments.parent if arguments and arguments.type == "argument_list" else None

    def loop_of(self, taker: Node) -> Loop | None:
        repeats = text(field(taker, "name")) in _FOR_EACH
        return Loop(taker.start_point[0] + 1, is_counted=False) if repeats else None

    def calls_itself(self, function: Node) -> bool:
        name, count = text(field(function, "name")), len(parts(field(function, "parameters")))
        return function.type == "method_declaration" and any(
            each.type == "method_invocation"
            and self.called_by(each) in (Called(name), Called(name, "this"))
            and len(parts(field(each, "arguments"))) == count
            for each in self.running_in(function)
        )


def _declares_for_later_cases(statement: Node, group: Node) -> bool:
    """Its `try` would take in the rest of the group, and hide all that is declared there."""
    names = [
        re.escape(text(field(declarator, "name")))
        for each in parts(group, "local_variable_declaration")
        if each.start_byte >= statement.start_byte
        for declarator in parts(each, "variable_declarator")
    ]
    later = [each for each in parts(group.parent) if each.start_byte > group.start_byte]
    return any(re.search(rf"\b{name}\b", text(each)) for name in names for each in later)
