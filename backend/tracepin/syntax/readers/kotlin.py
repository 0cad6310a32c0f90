"""Kotlin."""

import re
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from typing import ClassVar

from tree_sitter import Node

from tracepin.syntax.outline import (
    Declaration,
    Expression,
    Name,
    Operation,
    Variable,
    bare,
    spelled,
)
from tracepin.syntax.readers.kotlin_repairs import DELEGATED, repaired
from tracepin.syntax.readers.reader import Reader, dotted, field, part, parts, text, unescape

_TYPES = ("user_type", "nullable_type", "function_type", "parenthesized_type")
_SHORT_TEMPLATE = re.compile(r"(?<!\\)\$([^\W\d]\w*)")
# Methods whose lambda has no `it`, so that an `it` inside is that of a lambda further out.
_WITHOUT_IT = {"apply", "run", "runCatching", "withLock", "post", "launch", "trace", "traceSection"}
_COMPOUND = {"+=": ("plusAssign", "plus"), "-=": ("minusAssign", "minus")}
_OPERATORS = {"+": "plus", "-": "minus", "*": "times", "/": "div", "==": "equals", "!=": "equals"}
_OPERATORS |= dict.fromkeys(("<", ">", "<=", ">="), "compareTo")
_WORDS: dict[str, Expression] = {"true": True, "false": False, "null": None}


class Kotlin(Reader):
    GRAMMAR = ("tree_sitter_kotlin", "language")
    HAS_PROPERTIES = True
    ALIASES: ClassVar = {
        "number": "number_literal float_literal",
        "string": "character_literal",
        "string_literal": "multiline_string_literal",
        "parenthesized_expression": "annotated_lambda annotated_expression labeled_expression "
        "spread_expression property_delegate",
        "if_statement": "if_expression",
        "binary_expression": "range_expression",
        "in_expression": "range_test",
        "while_statement": "do_while_statement",
        "catch_clause": "catch_block finally_block",
        "return_statement": "return_expression",
        "throw_statement": "throw_expression",
        "this_expression": "super_expression",
        "class_declaration": "object_declaration companion_object object_literal",
        "function_declaration": "anonymous_function secondary_constructor",
        "ignored": "user_type annotation file_annotation",
    }

    def parse(self, source: bytes) -> Node:
        root, self.lost_lines = repaired(source, super().parse)
        return root

    def on_package_header(self, node: Node) -> None:
        self.outline.package = text(part(node)).replace("`", "")

    def on_import(self, node: Node) -> None:
        path = text(part(node)).replace("`", "")
        if any(child.type == "*" for child in node.children):
            self.outline.wildcard_imports.append(path)
        elif path:
            self.outline.imports[text(parts(node)[-1]).rpartition(".")[2].strip("`")] = path

    def _modifiers(self, node: Node) -> str:
        written = [text(m) for m in parts(part(node, "modifiers")) if m.type != "annotation"]
        keywords = {child.type for child in node.children}
        written += keywords & {"interface", "object", "companion", "var"}
        written += keywords & {"fun"} if "interface" in keywords else ()
        return " ".join(written) + " final" * ("val" in keywords)

    def _header(self, node: Node) -> None:
        self.current.modifiers = frozenset(self._modifiers(node).split())
        for each in parts(part(node, "modifiers"), "annotation"):
            inner = part(each, "constructor_invocation") or each
            self.annotate(each, bare(text(part(inner, "user_type"))), self._arguments(inner))

    def _typed(self, node: Node, value: Node | None = None, modifiers: str = "") -> Variable:
        name = part(node, "identifier") or node
        return self.variable(name, part(node, *_TYPES), value, modifiers)

    def on_class_declaration(self, node: Node) -> Expression:
        with self.declare("class", node, field(node, "name")) as declared:
            self._header(node)
            if node.type == "companion_object":
                declared.name = declared.name or "Companion"
            for each in parts(part(part(node, "primary_constructor"), "class_parameters")):
                default = each.children[-1] if any(c.type == "=" for c in each.children) else None
                declared.parameters.append(self._typed(each, default, self._modifiers(each)))
            for each in parts(part(node, "delegation_specifiers")):
                inner = part(each, "constructor_invocation", "explicit_delegation") or each
                written = text(part(inner, *_TYPES))
                if written != DELEGATED:
                    declared.supertypes.append(bare(written))
                    declared.supertype_arguments += written.partition("<")[2]
                if inner.type == "constructor_invocation":
                    self.call(inner, Name("super"), self._arguments(inner))
                elif inner.type == "explicit_delegation" or written == DELEGATED:
                    declared.modifiers |= {"delegating"}
            self.read(part(node, "class_body", "enum_class_body"))
        return declared

    def on_type_alias(self, node: Node) -> None:
        with self.declare("class", node, part(node, "identifier")) as declared:
            declared.modifiers = frozenset({"typealias"})
            declared.type = text(part(node, *_TYPES))

    def on_enum_entry(self, node: Node) -> None:
        enum = self.current.name
        with self.declare("class", node, part(node, "identifier")) as declared:
            declared.modifiers, declared.supertypes = frozenset({"constant"}), [enum]
            self.call(node, Name(enum), self._arguments(node), is_new=True)
            self.read(part(node, "class_body"))

    def on_function_declaration(self, node: Node) -> Expression:
        name, owner = field(node, "name"), self.current
        with self.declare("function" if name else "lambda", node, name) as declared:
            if node.type == "secondary_constructor":
                declared.kind, declared.name = "constructor", owner.name
            self._header(node)
            given = part(node, "function_value_parameters") or node
            for each in parts(node, *_TYPES):
                if each.start_byte < given.start_byte:
                    declared.receiver_type = bare(text(each))
                else:
                    declared.type = text(each)
            words = ""
            for each in parts(given):
                if each.type == "parameter":
                    declared.parameters.append(self._typed(each, None, words))
                elif each.type != "parameter_modifiers" and declared.parameters:
                    declared.parameters[-1].values.append(self.read(each))
                words = text(each) if each.type == "parameter_modifiers" else ""
            if other := part(node, "constructor_delegation_call"):
                self.call(other, Name(other.children[0].type), self._arguments(other))
            is_locked = any(each.name == "Synchronized" for each in declared.annotations)
            with self.block("lock", node, Name("this")) if is_locked else nullcontext() as lock:
                if lock:
                    lock.line = declared.line
                self.body(part(node, "function_body", "block"))
        return declared

    def on_function_body(self, node: Node) -> Expression:
        value = self.on_parenthesized_expression(node)
        return None if part(node, "block") else value

    def on_property_declaration(self, node: Node) -> None:
        named = part(node, "variable_declaration")
        equals = next((child for child in node.children if child.type == "="), None)
        after = [each for each in parts(node) if equals and each.start_byte > equals.start_byte]
        value = after[0] if after else part(node, "property_delegate")
        if named is None:
            self.read(value)
            return
        modifiers = self._modifiers(node) + " delegated" * bool(part(node, "property_delegate"))
        self.current.variables.append(self._typed(named, value, modifiers))
        for each in parts(node, "getter", "setter"):
            if body := part(each, "function_body"):
                with self.declare("accessor", each, part(named, "identifier")) as declared:
                    declared.modifiers = frozenset({each.type})
                    declared.type = text(part(named, *_TYPES)) or None
                    declared.receiver_type = bare(text(part(node, *_TYPES))) or None
                    self.body(body)

    def on_lambda_literal(self, node: Node) -> Expression:
        with self.declare("lambda", node) as declared:
            given = part(node, "lambda_parameters")
            declared.parameters = [self._typed(each) for each in parts(given)]
            declared.returns += self.read_all(each for each in parts(node) if each != given)[-1:]
        return declared

    def on_for_statement(self, node: Node) -> None:
        named, *rest = [each for each in parts(node) if each.type not in ("label", "annotation")]
        subject = self.read(rest[0]) if rest else None
        self.imply(named, "iterator", subject)
        with self.block("loop", node, subject) as loop:
            variable = self._typed(named)
            variable.values.append(Operation("[]", [loop.subject]))
            self.current.variables.append(variable)
            self.read_all(rest[1:])

    def on_when_expression(self, node: Node) -> Expression:
        given = part(node, "when_subject")
        subject = self.on_parenthesized_expression(given) if given else True
        values = []
        for entry in parts(node, "when_entry"):
            *conditions, body = parts(entry) or [entry.children[0]]
            for each in parts(entry, "type_test"):
                self._cast(subject, part(each))
            tests = [Operation("==", [subject, each]) for each in self.read_all(conditions)]
            values.append(self.branch(node, body, Operation("||", [*tests]) if tests else None))
        return Operation("|", values)

    def _arguments(self, node: Node) -> Iterator[tuple[str, Expression]]:
        for each in parts(part(node, "value_arguments")):
            *keyword, value = parts(each) or [each]
            is_named = keyword and keyword[-1].type == "identifier"
            yield text(keyword[-1]) if is_named else "", self.read(value)

    def on_call_expression(self, node: Node) -> Expression:
        trailing, inner = part(node, "annotated_lambda"), node
        # `f(x) { }` is a call of `f(x)` to the grammar.
        first = node.named_children[0]
        if first.type == "call_expression" and not part(node, "value_arguments"):
            inner = first
        callee = self.read(inner.named_children[0])
        # The grammar binds `!a.b()` and `x + f()` as if the call came last.
        outer = callee if isinstance(callee, Operation) and callee.operands else None
        callee = outer.operands[-1] if outer else callee
        if callee in self.current.reads[-1:]:
            self.current.reads.pop()
        arguments = [*self._arguments(inner), *([("", self.read(trailing))] if trailing else [])]
        call = self.call(node, callee, arguments)
        if trailing and call.receiver and call.name not in _WITHOUT_IT:
            for given in call.arguments[-1:]:
                if isinstance(given, Declaration) and not given.parameters:
                    given.parameters.append(Variable("it", None, given.line))
        call.type_arguments = text(part(inner, "type_arguments"))
        return Operation(outer.operator, [*outer.operands[:-1], call]) if outer else call

    def on_infix_expression(self, node: Node) -> Expression:
        left, name, right, *_ = *parts(node), None, None
        return self.call(node, self.member(left, name), [("", self.read(right))])

    def on_navigation_expression(self, node: Node) -> Expression:
        sign, receiver = self._unsigned(node)
        name = self.name(node.children[-1], Operation("|", []) if receiver is None else receiver)
        if name and any(child.type == "::" for child in node.children):
            name.is_reference = True
            self.current.reads.pop()
        return Operation(sign, [name]) if sign else name

    def _unsigned(self, node: Node) -> tuple[str, Expression]:
        """The first child, without the sign that the grammar binds to it: `!a.b` is no `(!a).b`."""
        value = self.read(first := node.named_children[0])
        match value:
            case Operation("!" | "-" as sign, [operand]) if text(first).startswith(sign):
                return sign, operand
        return "", value

    def on_callable_reference(self, node: Node) -> Expression:
        receiver, _, name = text(node).rpartition("::")
        return Name(name, dotted(bare(receiver)) if receiver else None, is_reference=True)

    def on_index_expression(self, node: Node) -> Expression:
        sign, container = self._unsigned(node)
        key, *_ = *self.read_all(parts(node)[1:]), None
        is_set = node.parent and node.parent.type == "assignment" and part(node.parent) == node
        element = Operation("[]", [container])
        if spelled(key).endswith(".class.java") and not is_set:  # as `ViewModelProvider` is asked
            self.call(node, Name("get", container), [("", key)])
            element = Operation("as", [element, dotted(spelled(key).removesuffix(".class.java"))])
        else:
            self.imply(node, "set" if is_set else "get", container)
        return Operation(sign, [element]) if sign else element

    def on_assignment(self, node: Node) -> None:
        values = self.read_all(parts(node)) or [None]
        operator = next((child.type for child in node.children if not child.is_named), "")
        self.assign(values[0], values[-1] if operator == "=" else None)
        if operator != "=" and isinstance(values[0], Name):
            self.current.reads.append(replace(values[0]))  # its getter runs too
        for name in _COMPOUND.get(operator, ()):
            self.imply(node, name, values[0])

    def on_binary_expression(self, node: Node) -> Expression:
        value = super().on_binary_expression(node)
        if isinstance(value, Operation) and value.operator in _OPERATORS:
            self.imply(node, _OPERATORS[value.operator], value.operands[0])
        return self.imply_texts(node, value)

    def on_in_expression(self, node: Node) -> None:
        self.imply(node, "contains", self.read_all(parts(node))[-1])

    def on_as_expression(self, node: Node) -> Expression:
        return self._cast(self.read(field(node, "left")), field(node, "right"))

    def on_is_expression(self, node: Node) -> None:
        self.on_as_expression(node)

    def _cast(self, value: Expression, type_: Node | None) -> Operation:
        self.current.casts.append(cast := Operation("as", [value, dotted(bare(text(type_)))]))
        return cast

    def on_unary_expression(self, node: Node) -> Expression:
        if any(child.type in ("++", "--") for child in node.children):
            return self.on_update_expression(node)
        return super().on_unary_expression(node)

    def on_identifier(self, node: Node) -> Expression:
        word = text(node)
        return _WORDS[word] if word in _WORDS else self.name(node)

    def on_this_expression(self, node: Node) -> Expression:
        label = part(node, "identifier") if node.type == "this_expression" else None
        return Name(node.type.partition("_")[0], label and Name(text(label)))

    def on_string_literal(self, node: Node) -> Expression:
        return self.imply_texts(node, self.template(node, "interpolation"))

    def words(self, literal: str) -> list[Expression]:
        pieces = _SHORT_TEMPLATE.split(literal)
        return [Name(each) if i % 2 else unescape(each) for i, each in enumerate(pieces)]
