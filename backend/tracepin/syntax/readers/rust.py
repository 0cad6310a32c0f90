"""Rust. An `impl` block reads as a class, and a macro's use as a call."""

import re
from typing import ClassVar

from tree_sitter import Node

from tracepin.syntax.outline import Expression, bare
from tracepin.syntax.readers.reader import Reader, dotted, field, part, parts, text


class Rust(Reader):
    GRAMMAR = ("tree_sitter_rust", "language")
    ALIASES: ClassVar = {
        "identifier": "self",
        "string": "string_literal",
        "number": "integer_literal float_literal",
        "true": "boolean_literal",
        "parenthesized_expression": "reference_expression try_expression await_expression",
        "if_statement": "if_expression",
        "case": "match_arm",
        "while_statement": "while_expression loop_expression for_expression",
        "return_statement": "return_expression",
        "scope": "block",
        "impl_item": "struct_item trait_item",
        "let_declaration": "const_item static_item field_declaration",
        "function_item": "closure_expression",
        "scoped_identifier": "generic_function",
        "ignored": "attribute_item",
    }

    def on_use_declaration(self, node: Node) -> None:
        path = text(field(node, "argument")).replace("::", ".")
        prefix, _, names = path.rpartition(".{") if "{" in path else path.rpartition(".")
        self.outline.imports |= {name: f"{prefix}.{name}" for name in re.findall(r"\w+", names)}

    def on_impl_item(self, node: Node) -> None:
        with self.declare("class", node, field(node, "name", "type")) as declared:
            declared.name = bare(declared.name)
            declared.supertypes = [bare(text(t)) for t in node.children_by_field_name("trait")]
            self.read(field(node, "body"))

    def on_function_item(self, node: Node) -> Expression:
        name = field(node, "name")
        with self.declare("function" if name else "lambda", node, name) as declared:
            declared.type = text(field(node, "return_type")) or None
            for each in parts(field(node, "parameters"), "parameter", "identifier"):
                parameter = self.variable(field(each, "pattern") or each, field(each, "type"))
                declared.parameters.append(parameter)
            above = node.prev_named_sibling
            while above and above.type == "attribute_item":
                self.annotate(above, text(part(part(above))))
                above = above.prev_named_sibling
            self.body(field(node, "body"))
        return declared

    def on_let_declaration(self, node: Node) -> None:
        if name := field(node, "pattern", "name"):
            words = "" if part(node, "mutable_specifier") else "final"
            variable = self.variable(name, field(node, "type"), field(node, "value"), words)
            self.current.variables.append(variable)

    def on_call_expression(self, node: Node) -> Expression:
        callee = self.read(field(node, "function"))
        return self.call(node, callee, self.positional(field(node, "arguments")))

    def on_macro_invocation(self, node: Node) -> Expression:
        callee = dotted(text(field(node, "macro")))
        return self.call(node, callee, self.positional(part(node, "token_tree")))

    def on_field_expression(self, node: Node) -> Expression:
        return self.member(field(node, "value"), field(node, "field"))

    def on_scoped_identifier(self, node: Node) -> Expression:
        return dotted(re.sub(r"(::)?<.*>", "", text(node)))
