"""Swift."""

from typing import ClassVar

from tree_sitter import Node

from tracepin.syntax.outline import Expression, bare
from tracepin.syntax.readers.reader import Reader, field, part, parts, text


class Swift(Reader):
    GRAMMAR = ("tree_sitter_swift", "language")
    ALIASES: ClassVar = {
        "identifier": "simple_identifier self_expression super_expression",
        "number": "integer_literal real_literal",
        "parenthesized_expression": "try_expression await_expression",
        "binary_expression": "additive_expression multiplicative_expression",
        "case": "switch_entry if_statement",
        "while_statement": "for_statement repeat_while_statement",
        "catch_clause": "catch_block",
        "class_declaration": "protocol_declaration",
        "function_declaration": "init_declaration lambda_literal",
    }

    def on_class_declaration(self, node: Node) -> None:
        with self.declare("class", node, field(node, "name")) as declared:
            declared.supertypes = [bare(text(t)) for t in parts(node, "inheritance_specifier")]
            self.read(field(node, "body"))

    def on_function_declaration(self, node: Node) -> Expression:
        name, owner = field(node, "name"), self.current
        with self.declare("function" if name else "lambda", node, name) as declared:
            if node.type == "init_declaration":
                declared.kind, declared.name = "constructor", owner.name
            for each in parts(node, "parameter"):
                inner = parts(each, "simple_identifier") or [each]
                declared.parameters.append(self.variable(inner[-1], part(each, "user_type")))
            self.body(field(node, "body") or part(node, "statements"))
        return declared

    def on_property_declaration(self, node: Node) -> None:
        if name := field(node, "name"):
            words = "final" * (text(part(node, "value_binding_pattern")) == "let")
            type_, value = part(node, "type_annotation"), field(node, "value", "computed_value")
            self.current.variables.append(self.variable(name, type_, value, words))

    def on_call_expression(self, node: Node) -> Expression:
        callee, suffix = self.read(part(node)), part(node, "call_suffix")
        given = [field(each, "value") for each in parts(part(suffix, "value_arguments"))]
        given += parts(suffix, "lambda_literal")
        return self.call(node, callee, [("", self.read(each)) for each in given])

    def on_navigation_expression(self, node: Node) -> Expression:
        return self.member(field(node, "target"), field(field(node, "suffix"), "suffix"))

    def on_line_string_literal(self, node: Node) -> Expression:
        return self.template(node, "interpolated_expression")

    def words(self, literal: str) -> list[Expression]:
        # The brackets of `\(x)` lie outside its node.
        return super().words(literal.removesuffix("\\(").removeprefix(")"))
