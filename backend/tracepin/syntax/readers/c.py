"""C, C++ and Objective-C. A macro reads as the constant or the function that it imitates."""

import re
from typing import ClassVar

from tree_sitter import Node

from tracepin.syntax.outline import Expression, Name, Operation, Variable, bare
from tracepin.syntax.readers.reader import Reader, dotted, field, line, part, parts, text

_NAMES = ("identifier", "field_identifier", "qualified_identifier", "destructor_name")
_OF_A_VALUE = {"init_declarator", "function_declarator"}
# Words between a function's type and its name, which only a preprocessor could explain.
_DECORATION = re.compile(
    rb"\b(?:JNIEXPORT|JNICALL|__init|__exit|__user|__sched|__always_inline|asmlinkage|noinline)\b"
)


def _declarators(node: Node | None) -> list[Node]:
    """From the outermost, such as `*f(x)`, to the name."""
    chain = []
    while node:
        chain.append(node)
        is_wrapper = node.type in ("reference_declarator", "parenthesized_declarator")
        node = part(node) if is_wrapper else field(node, "declarator")
    return chain


def _path(node: Node | None) -> str:
    return re.sub(r"<.*>|\s", "", text(node), flags=re.DOTALL).replace("::", ".").lstrip(".")


class C(Reader):
    GRAMMAR = ("tree_sitter_c", "language")
    ALIASES: ClassVar = {
        "identifier": "this",
        "string": "string_literal",
        "number": "number_literal",
        "parenthesized_expression": "cast_expression condition_clause pointer_expression "
        "else_clause",
        "if_statement": "conditional_expression",
        "case": "case_statement preproc_else preproc_elif",
        "while_statement": "for_statement do_statement for_range_loop",
        "scope": "compound_statement",
        "qualified_identifier": "template_function",
        "struct_specifier": "class_specifier",
        "declaration": "field_declaration",
    }

    def parse(self, source: bytes) -> Node:
        return super().parse(_DECORATION.sub(b"", source))

    def on_preproc_include(self, node: Node) -> None:
        self.outline.wildcard_imports.append(text(field(node, "path")).strip('"<>'))

    def on_preproc_if(self, node: Node) -> None:
        condition, other = field(node, "condition"), field(node, "alternative")
        for each in parts(node):
            if each == other or text(condition) != "0":
                self.read(each)

    def _expansion(self, node: Node) -> Node | None:
        """A macro's text, parsed as a function's body on the lines where it stands."""
        if not (value := field(node, "value")):
            return None
        body = re.sub(rb"\\(?=\n)|\s*##\s*", b"", value.text or b"")
        root = self.parse(b"\n" * (line(value) - 1) + b"void f() { (void) 0; " + body + b"\n;}")
        return field(part(root), "body")

    def on_preproc_def(self, node: Node) -> None:
        name, value = field(node, "name"), text(field(node, "value"))
        if name and re.match(r'[\w"(]', value) and not re.search(r"\w\s*\(", value):
            statement = (parts(self._expansion(node)) or [node])[-1]
            self.current.variables.append(self.variable(name, None, part(statement), "final"))

    def on_preproc_function_def(self, node: Node) -> None:
        with self.declare("function", node, field(node, "name")) as declared:
            declared.modifiers = frozenset({"macro"})
            declared.parameters = [self.variable(p, None) for p in parts(field(node, "parameters"))]
            self.read_all(parts(self._expansion(node)))

    def on_struct_specifier(self, node: Node) -> None:
        if body := field(node, "body"):
            with self.declare("class", node, field(node, "name")) as declared:
                bases = parts(part(node, "base_class_clause"))
                declared.supertypes = [_path(b) for b in bases if b.type != "access_specifier"]
                self.read(body)

    def _parameters(self, declarator: Node | None) -> None:
        for each in parts(field(declarator, "parameters")):
            if chain := _declarators(field(each, "declarator")):
                default = field(each, "default_value")
                self.current.parameters.append(self._typed(chain[-1], each, default))

    def _typed(self, name: Node, declaration: Node, value: Node | None = None) -> Variable:
        words = [text(q) for q in parts(declaration, "type_qualifier", "storage_class_specifier")]
        words += ["final"] * any(word.startswith("const") for word in words)
        variable = self.variable(name, None, value, " ".join(words))
        written = text(field(declaration, "type")).replace("::", ".").removeprefix("struct ")
        variable.type = None if written == "auto" else written
        return variable

    def on_function_definition(self, node: Node) -> None:
        chain = _declarators(field(node, "declarator")) or [node]
        owner = self.current
        with self.declare("function", node, chain[-1]) as declared:
            scope, _, declared.name = _path(chain[-1]).rpartition(".")
            declared.receiver_type = scope or None
            if declared.name == (scope.rpartition(".")[2] or owner.name):
                declared.kind = "constructor"
            declared.type = _path(field(node, "type")) or None
            declared.modifiers = frozenset(map(text, parts(node, "storage_class_specifier")))
            self._parameters(next((d for d in chain if d.type == "function_declarator"), None))
            self.read(part(node, "field_initializer_list"))
            self.body(field(node, "body"))
            declared.returns = [each for each in declared.returns if each is not None]

    def on_declaration(self, node: Node) -> None:
        self.read(field(node, "type") if field(field(node, "type"), "body") else None)
        in_body = self.current.kind not in ("file", "class")
        for each in node.children_by_field_name("declarator"):
            name, value = (
                _declarators(each)[-1],
                field(each, "value") or field(node, "default_value"),
            )
            # `Lock held(mutex);` is also a valid prototype, which is how the grammar reads it.
            given = field(each, "parameters")
            if name.type not in _NAMES or (given and not in_body):
                continue
            is_construction = value and value.type in ("argument_list", "initializer_list")
            variable = self._typed(name, node, None if is_construction else value)
            if variable.type and (given or is_construction):
                arguments = [("", dotted(text(a))) for a in parts(given)] or self.positional(value)
                callee = dotted(bare(variable.type))
                variable.values.append(self.call(node, callee, arguments, is_new=True))
            self.current.variables.append(variable)
            is_owned = {d.type for d in _declarators(each)[:-1]} <= _OF_A_VALUE
            if variable.type and in_body and is_owned and "static" not in variable.modifiers:
                destructor = "~" + bare(variable.type).rpartition(".")[2]
                self.imply(node, destructor, self.name(name), until=node.parent)

    def on_lambda_expression(self, node: Node) -> Expression:
        with self.declare("lambda", node) as declared:
            self._parameters(field(node, "declarator"))
            self.body(field(node, "body") or part(node, "compound_statement"))
        return declared

    def on_call_expression(self, node: Node) -> Expression:
        callee = self.read(field(node, "function"))
        return self.call(node, callee, self.positional(field(node, "arguments")))

    def on_new_expression(self, node: Node) -> Expression:
        callee = dotted(_path(field(node, "type")))
        return self.call(node, callee, self.positional(field(node, "arguments")), is_new=True)

    def on_delete_expression(self, node: Node) -> Expression:
        return self.call(node, Name("delete"), self.positional(node))

    def on_field_expression(self, node: Node) -> Expression:
        return self.member(field(node, "argument"), field(node, "field"))

    def on_qualified_identifier(self, node: Node) -> Expression:
        return dotted(_path(node))

    def on_concatenated_string(self, node: Node) -> Expression:
        return Operation("+", self.read_all(parts(node)))

    def on_user_defined_literal(self, node: Node) -> Expression:
        """`10ms` reads as Kotlin's `10.ms` would."""
        return Name(text(part(node, "literal_suffix")), self.read(part(node)))


class Cpp(C):
    GRAMMAR = ("tree_sitter_cpp", "language")


class ObjectiveC(C):
    GRAMMAR = ("tree_sitter_objc", "language")

    def on_block_literal(self, node: Node) -> Expression:
        return self.on_lambda_expression(node)

    def on_class_implementation(self, node: Node) -> None:
        with self.declare("class", node, part(node, "identifier")):
            self.read_all(parts(node, "implementation_definition"))

    def on_method_definition(self, node: Node) -> None:
        with self.declare("function", node, part(node, "identifier")) as declared:
            names = [part(each, "identifier") for each in parts(node, "method_parameter")]
            declared.parameters = [self.variable(name, None) for name in names if name]
            self.body(part(node, "compound_statement"))

    def on_message_expression(self, node: Node) -> Expression:
        receiver, words = field(node, "receiver"), node.children_by_field_name("method")
        callee = self.member(receiver, field(node, "method"))
        given = [each for each in parts(node) if each != receiver and each not in words]
        return self.call(node, callee, [("", self.read(each)) for each in given])
