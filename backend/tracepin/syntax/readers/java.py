"""Java."""

from contextlib import nullcontext
from typing import ClassVar

from tree_sitter import Node

from tracepin.syntax.outline import NULL, Expression, Name, Operation, Written, bare
from tracepin.syntax.readers.reader import Reader, dotted, field, line, part, parts, text, written


def _modifiers(node: Node) -> str:
    modifiers = part(node, "modifiers")
    return " ".join(c.type for c in modifiers.children if not c.is_named) if modifiers else ""


class Java(Reader):
    GRAMMAR = ("tree_sitter_java", "language")
    ALIASES: ClassVar = {
        "identifier": "this super",
        "string": "string_literal character_literal",
        "number": "decimal_integer_literal hex_integer_literal decimal_floating_point_literal",
        "if_statement": "ternary_expression",
        "while_statement": "for_statement do_statement",
        "scope": "try_with_resources_statement",
        "class_declaration": "interface_declaration enum_declaration record_declaration "
        "annotation_type_declaration",
        "method_declaration": "constructor_declaration compact_constructor_declaration",
        "field_declaration": "constant_declaration local_variable_declaration",
    }

    def on_package_declaration(self, node: Node) -> None:
        self.outline.package = text(part(node, "scoped_identifier", "identifier"))

    def on_import_declaration(self, node: Node) -> None:
        path = text(part(node))
        if part(node, "asterisk"):
            self.outline.wildcard_imports.append(path)
        else:
            self.outline.imports[path.rpartition(".")[2]] = path

    def _header(self, node: Node, more_modifiers: str = "") -> None:
        self.current.modifiers = frozenset(f"{_modifiers(node)} {more_modifiers}".split())
        for each in parts(part(node, "modifiers"), "annotation", "marker_annotation"):
            arguments = [
                (text(field(a, "key")), self.read(field(a, "value") if field(a, "key") else a))
                for a in parts(field(each, "arguments"))
            ]
            self.annotate(each, text(field(each, "name")), arguments)
        for each in parts(field(node, "type_parameters")):
            self.type_parameter(part(each, "type_identifier"), parts(part(each, "type_bound")))
        for each in parts(field(node, "parameters"), "formal_parameter", "spread_parameter"):
            spread = part(each, "variable_declarator")
            if name := field(spread or each, "name"):
                type_ = spread.prev_named_sibling if spread else field(each, "type")
                self.current.parameters.append(self.variable(name, type_))
                if spread:
                    self.current.parameters[-1].modifiers = frozenset({"vararg"})

    def on_class_declaration(self, node: Node) -> None:
        with self.declare("class", node, field(node, "name")) as declared:
            self._header(node, node.type.partition("_")[0].replace("class", ""))
            declared.variables += declared.parameters
            lists = parts(node, "super_interfaces", "extends_interfaces")
            types = parts(field(node, "superclass")) + [t for x in lists for t in parts(part(x))]
            declared.written_supertypes = [written(each) for each in types]
            declared.supertypes = [bare(each) for each in declared.written_supertypes]
            self.read(field(node, "body"))

    def on_enum_constant(self, node: Node) -> None:
        enum = self.current.name
        with self.declare("class", node, field(node, "name")) as declared:
            declared.modifiers, declared.supertypes = frozenset({"constant"}), [enum]
            self.call(node, Name(enum), self.positional(field(node, "arguments")), is_new=True)
            self.read(field(node, "body"))

    def on_method_declaration(self, node: Node) -> None:
        is_method = node.type == "method_declaration"
        with self.declare("function" if is_method else "constructor", node, field(node, "name")):
            self._header(node)
            self.current.type = written(field(node, "type")) or None
            is_locked = "synchronized" in self.current.modifiers
            with self.block("lock", node, Name("this")) if is_locked else nullcontext() as lock:
                if lock:
                    lock.line = self.current.line
                self.body(field(node, "body"))

    def on_static_initializer(self, node: Node) -> None:
        with self.block("static", node):
            self.read(part(node))

    def on_field_declaration(self, node: Node) -> None:
        words = _modifiers(node) + " static final" * (node.type == "constant_declaration")
        with self.block("static", node) if "static" in words else nullcontext():
            for each in parts(node, "variable_declarator"):
                self._declare_variable(each, field(node, "type"), words)

    def on_resource(self, node: Node) -> None:
        self._declare_variable(node, field(node, "type"), "final")
        statement = node.parent and node.parent.parent
        if closed := self.name(field(node, "name") or node):
            closed.end = node.end_byte + 1  # where its name can be used
        self.imply(node, "close", closed, until=field(statement, "body"))

    def on_catch_formal_parameter(self, node: Node) -> None:
        self._declare_variable(node, part(part(node, "catch_type")), "final")

    def on_assert_statement(self, node: Node) -> None:
        for each in parts(node):
            self.branch(each, each)

    def on_null_literal(self, node: Node) -> Expression:
        return NULL

    def _declare_variable(self, node: Node, type_: Node | None, modifiers: str) -> None:
        if name := field(node, "name"):
            type_ = None if text(type_) == "var" else type_
            variable = self.variable(name, type_, field(node, "value"), modifiers)
            if variable.type and field(node, "dimensions"):
                variable.type += "[]"
            self.current.variables.append(variable)

    def on_binary_expression(self, node: Node) -> Expression:
        return self.imply_texts(node, super().on_binary_expression(node))

    def on_enhanced_for_statement(self, node: Node) -> None:
        subject = self.read(value := field(node, "value"))
        self.imply(value or node, "iterator", subject)
        with self.block("loop", node, subject) as loop:
            if name := field(node, "name"):
                type_ = None if text(field(node, "type")) == "var" else field(node, "type")
                self.current.variables.append(each := self.variable(name, type_))
                each.values.append(Operation("[]", [loop.subject]))
            self.read(field(node, "body"))

    def on_switch_expression(self, node: Node) -> None:
        subject, tests = self.read(field(node, "condition")), list[Expression]()
        for case in parts(field(node, "body")):
            for label in parts(case, "switch_label"):
                tests += [Operation("==", [subject, each]) for each in self.read_all(parts(label))]
                tests += [] if parts(label) else [None]
            body = [each for each in parts(case) if each.type != "switch_label"]
            with self.block("branch", case, Operation("||", tests)) as block:
                block.choice = node.start_byte
                self.read_all(body)
            # Otherwise it may fall through, and the next case runs for these values too.
            has_left = any(each.type in ("break_statement", "return_statement") for each in body)
            tests = [] if has_left or case.type == "switch_rule" else [*tests]

    def on_synchronized_statement(self, node: Node) -> None:
        with self.block("lock", node, self.read(part(node))):
            self.read(field(node, "body"))

    def on_lambda_expression(self, node: Node) -> Expression:
        with self.declare("lambda", node) as declared:
            self._header(node)
            given = field(node, "parameters")
            names = [given] if given and given.type == "identifier" else parts(given, "identifier")
            declared.parameters += [self.variable(name, None) for name in names]
            self.body(field(node, "body"))
        return declared

    def on_method_invocation(self, node: Node) -> Expression:
        callee = self.member(field(node, "object"), field(node, "name"))
        return self.call(node, callee, self.positional(field(node, "arguments")))

    def on_explicit_constructor_invocation(self, node: Node) -> None:
        callee = self.name(field(node, "constructor"))
        self.call(node, callee, self.positional(field(node, "arguments")))

    def on_object_creation_expression(self, node: Node) -> Expression:
        type_name = bare(text(field(node, "type")))
        arguments = self.positional(field(node, "arguments"))
        call = self.call(node, dotted(type_name), arguments, is_new=True)
        if arguments_given := written(field(node, "type")).partition("<")[2]:
            call.type_arguments = f"<{arguments_given}"
        if not (body := part(node, "class_body")):
            return call
        with self.declare("class", node) as declared:
            declared.supertypes = [type_name]
            declared.written_supertypes = [type_name + call.type_arguments]
            self.read(body)
        self.imply(node, "<init>", declared)
        return declared

    def on_cast_expression(self, node: Node) -> Expression:
        value = self.read(field(node, "value"))
        return Operation("as", [value, Written(written(field(node, "type")))])

    def on_instanceof_expression(self, node: Node) -> Expression:
        tested = self.read(field(node, "left"))
        self._declare_variable(node, field(node, "right"), "final")
        return Operation("is", [tested])

    def on_field_access(self, node: Node) -> Expression:
        name = self.member(field(node, "object"), field(node, "field"))
        if name and text(node)[0].isupper():  # it may be what initializes that class
            self.current.reads.append(name)
        return name

    def on_array_creation_expression(self, node: Node) -> Expression:
        """`new byte[n]` is what Kotlin writes as `ByteArray(n)`."""
        if not (sizes := parts(node, "dimensions_expr")):
            return self.read(field(node, "value"))
        element = text(field(node, "type"))
        name = f"{element.title() * element.islower()}Array"
        return self.call(node, Name(name), [("", self.read(part(each))) for each in sizes])

    def on_array_initializer(self, node: Node) -> Expression:
        return Operation("list", self.read_all(parts(node)))

    def on_array_access(self, node: Node) -> Expression:
        return Operation("[]", self.read_all(parts(node))[:1])

    def on_class_literal(self, node: Node) -> Expression:
        return Name("class", dotted(bare(text(part(node)))), is_reference=True)

    def on_method_reference(self, node: Node) -> Expression:
        receiver = self.read(part(node)) or dotted(bare(text(part(node))))
        name = text(node.children[-1])
        return self.used(Name(name, receiver, True, line(node), node.end_byte, self.blocks))
