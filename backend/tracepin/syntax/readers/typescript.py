"""TypeScript and JavaScript, with JSX."""

from typing import ClassVar

from tree_sitter import Node

from tracepin.syntax.outline import Expression, bare
from tracepin.syntax.readers.reader import Reader, field, part, parts, text

_FUNCTIONS = ("arrow_function", "function_expression")


class TypeScript(Reader):
    GRAMMAR = ("tree_sitter_typescript", "language_tsx")
    ALIASES: ClassVar = {
        "identifier": "this super",
        "parenthesized_expression": "await_expression non_null_expression",
        "assignment_expression": "augmented_assignment_expression",
        "if_statement": "ternary_expression",
        "case": "switch_case switch_default",
        "while_statement": "for_statement for_in_statement do_statement",
        "class_declaration": "abstract_class_declaration",
        "function_declaration": "method_definition generator_function_declaration "
        "arrow_function function_expression",
        "variable_declarator": "public_field_definition pair",
        "call_expression": "new_expression",
    }

    def on_import_statement(self, node: Node) -> None:
        module, clause = text(field(node, "source")).strip("'\""), part(node, "import_clause")
        for each in parts(part(clause, "named_imports")):
            name = text(field(each, "name"))
            self.outline.imports[text(field(each, "alias")) or name] = f"{module}.{name}"

    def on_class_declaration(self, node: Node) -> None:
        with self.declare("class", node, field(node, "name")) as declared:
            clauses = parts(part(node, "class_heritage"))
            declared.supertypes = [bare(text(part(each))) for each in clauses]
            self.read(field(node, "body"))

    def on_function_declaration(self, node: Node, name: Node | None = None) -> Expression:
        name, owner = name or field(node, "name"), self.current
        with self.declare("function" if name else "lambda", node, name) as declared:
            if declared.name == "constructor":
                declared.kind, declared.name = "constructor", owner.name
            given = parts(field(node, "parameters")) or node.children_by_field_name("parameter")
            declared.parameters = [
                self.variable(field(p, "pattern") or p, field(p, "type"), field(p, "value"))
                for p in given
            ]
            self.body(field(node, "body"))
        return declared

    def on_variable_declarator(self, node: Node) -> None:
        name, value = field(node, "name", "key"), field(node, "value")
        if value and value.type in _FUNCTIONS:
            self.on_function_declaration(value, name)
        elif value and value.type == "object" and self.current.kind in ("file", "class"):
            with self.declare("class", node, name) as declared:
                declared.modifiers = frozenset({"object"})
                self.read(value)
        elif name and (node.type != "pair" or self.current.kind == "class"):
            is_const = node.parent is not None and node.parent.children[0].type == "const"
            variable = self.variable(name, field(node, "type"), value, "final" * is_const)
            self.current.variables.append(variable)
        else:
            self.read(value)

    def on_call_expression(self, node: Node) -> Expression:
        callee = self.read(field(node, "function", "constructor"))
        arguments = self.positional(field(node, "arguments"))
        return self.call(node, callee, arguments, is_new=node.type == "new_expression")

    def on_member_expression(self, node: Node) -> Expression:
        return self.member(field(node, "object"), field(node, "property"))

    def on_template_string(self, node: Node) -> Expression:
        return self.template(node, "template_substitution")
