"""Dart. Its grammar has no node for a call or a function: both are runs of siblings."""

from collections.abc import Iterable
from typing import ClassVar

from tree_sitter import Node

from tracepin.syntax.outline import Expression, Operation
from tracepin.syntax.readers.reader import Reader, field, part, parts, text

_SIGNATURES = ("function_signature", "getter_signature", "constructor_signature")
_MEMBER = ("unconditional_assignable_selector", "conditional_assignable_selector")


class Dart(Reader):
    GRAMMAR = ("tree_sitter_dart", "language")
    ALIASES: ClassVar = {
        "identifier": "this super identifier_dollar_escaped",
        "number": "decimal_integer_literal decimal_floating_point_literal",
        "binary_expression": "additive_expression multiplicative_expression",
        "parenthesized_expression": "argument await_expression",
        "while_statement": "for_statement do_statement",
        "case": "switch_statement_case switch_statement_default",
        "class_definition": "mixin_declaration extension_declaration enum_declaration",
        "initialized_identifier": "static_final_declaration initialized_variable_definition",
        "ignored": "method_signature function_signature getter_signature",
    }

    def read(self, node: Node | None) -> Expression:
        if node and node.type not in self._methods:
            self.read_all(node.named_children)
            return None
        return super().read(node)

    def read_all(self, nodes: Iterable[Node]) -> list[Expression]:
        values: list[Expression] = []
        for node in nodes:
            if values and node.type in ("selector", *_MEMBER):
                values[-1] = self._select(values[-1], node)
            else:
                values.append(self.read(node))
        return values

    def _select(self, target: Expression, node: Node) -> Expression:
        if given := part(part(node, "argument_part"), "arguments"):
            arguments = [
                (text(part(each, "label")).rstrip(":"), self.on_parenthesized_expression(each))
                for each in parts(given)
            ]
            return self.call(node, target, arguments)
        name = part(part(node, *_MEMBER) or node, "identifier")
        return self.name(name, target or Operation("|", [])) if name else target

    def on_if_statement(self, node: Node) -> Expression:
        arms = [arm for arm in (field(node, "consequence"), field(node, "alternative")) if arm]
        self.read_all(each for each in parts(node) if each not in arms)
        return Operation("|", [self.branch(node, arm) for arm in arms])

    def on_class_definition(self, node: Node) -> None:
        with self.declare("class", node, part(node, "identifier")) as declared:
            clauses = parts(node, "superclass", "interfaces")
            declared.supertypes = [text(t) for c in clauses for t in parts(c, "type_identifier")]
            self.read_all(parts(node)[-1:])

    def on_function_body(self, node: Node) -> None:
        header = node.prev_named_sibling or node
        signature = part(header, *_SIGNATURES) or header
        with self.declare("function", header, field(signature, "name"), node) as declared:
            if signature.type == "constructor_signature":
                declared.kind = "constructor"
            self._function(signature, node)

    def on_function_expression(self, node: Node) -> Expression:
        with self.declare("lambda", node) as declared:
            self._function(node, field(node, "body"))
        return declared

    def _function(self, signature: Node, body: Node | None) -> None:
        given = part(signature, "formal_parameter_list")
        for each in parts(given) + parts(part(given, "optional_formal_parameters")):
            if each.type == "formal_parameter" and (name := part(each, "identifier")):
                self.current.parameters.append(self.variable(name, part(each, "type_identifier")))
        self.current.returns += [v for v in self.read_all(parts(body)) if v is not None]

    def on_initialized_identifier(self, node: Node) -> None:
        if name := part(node, "identifier"):
            words = "final" * (node.type == "static_final_declaration")
            variable = self.variable(name, part(node, "type_identifier"), None, words)
            variable.values = self.read_all(n for n in parts(node) if n.start_byte > name.end_byte)
            self.current.variables.append(variable)

    def on_string_literal(self, node: Node) -> Expression:
        return self.template(node, "template_substitution")
