"""Kotlin."""

import re
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from typing import ClassVar

from tree_sitter import Node

from tracepin.syntax.outline import (
    NULL,
    Call,
    Declaration,
    Expression,
    Name,
    Operation,
    Variable,
    Written,
    bare,
    spelled,
)
from tracepin.syntax.readers.kotlin_repairs import DELEGATED, repaired
from tracepin.syntax.readers.reader import (
    Reader,
    dotted,
    field,
    line,
    part,
    parts,
    text,
    unescape,
    written,
)

_TYPES = ("user_type", "nullable_type", "function_type", "parenthesized_type")
_SHORT_TEMPLATE = re.compile(r"(?<!\\)\$([^\W\d]\w*)")
# Methods whose lambda has no `it`, so that an `it` inside is that of a lambda further out.
_WITHOUT_IT = {"apply", "run", "runCatching", "withLock", "post", "launch", "trace", "traceSection"}
_OPERATORS = {"+": "plus", "-": "minus", "*": "times", "/": "div", "==": "equals", "!=": "equals"}
_OPERATORS |= {"%": "rem", "..": "rangeTo", "..<": "rangeUntil"}
_OPERATORS |= dict.fromkeys(("<", ">", "<=", ">="), "compareTo")
_WORDS: dict[str, Expression] = {"true": True, "false": False, "null": NULL}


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
        "ignored": "user_type annotation",
    }

    def parse(self, source: bytes) -> Node:
        root, self.lost_lines = repaired(source, super().parse)
        return root

    def on_package_header(self, node: Node) -> None:
        self.outline.package = text(part(node)).replace("`", "")

    def on_file_annotation(self, node: Node) -> None:
        if chosen := re.search(r'JvmName\("(\w+)"', text(node)):
            self.outline.jvm_name = chosen[1]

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
        for each in parts(part(node, "type_parameters")):
            self.type_parameter(part(each, "identifier"), parts(each, *_TYPES))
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
                supertype = written(part(inner, *_TYPES))
                if supertype != DELEGATED:
                    declared.supertypes.append(bare(supertype))
                    declared.written_supertypes.append(supertype)
                if inner.type == "constructor_invocation":
                    self.call(inner, Name("super"), self._arguments(inner))
                elif inner.type == "explicit_delegation" or supertype == DELEGATED:
                    declared.modifiers |= {"delegating"}
                    self.read_all(parts(inner)[1:])
            self.read(part(node, "class_body", "enum_class_body"))
        if node.type == "object_literal":
            self.imply(node, "<init>", declared)
        return declared

    def on_type_alias(self, node: Node) -> None:
        with self.declare("class", node, part(node, "identifier")) as declared:
            declared.modifiers = frozenset({"typealias"})
            declared.type = written(part(node, *_TYPES))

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
                    declared.receiver_type = bare(written(each)).removesuffix(".Companion")
                else:
                    declared.type = written(each)
            words = ""
            for each in parts(given):
                if each.type == "parameter":
                    declared.parameters.append(self._typed(each, None, words))
                elif each.type != "parameter_modifiers" and declared.parameters:
                    declared.parameters[-1].values.append(self.read(each))
                words = text(each) if each.type == "parameter_modifiers" else ""
            if other := part(node, "constructor_delegation_call"):
                self.call(other, Name(other.children[0].type), self._arguments(other))
            is_locked = declared.is_marked("Synchronized")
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
            self._destructure(node, self.read(value))
            return
        modifiers = self._modifiers(node) + " delegated" * bool(part(node, "property_delegate"))
        modifiers += " extension" * bool(part(node, *_TYPES))
        self.current.variables.append(self._typed(named, value, modifiers))
        for each in parts(node, "getter", "setter"):
            if body := part(each, "function_body"):
                with self.declare("accessor", each, part(named, "identifier")) as declared:
                    declared.modifiers = frozenset({each.type})
                    declared.type = text(part(named, *_TYPES)) or None
                    declared.receiver_type = bare(text(part(node, *_TYPES))) or None
                    self.body(body)

    def _destructure(self, node: Node, whole: Expression) -> None:
        several = part(node, "multi_variable_declaration") or node
        for number, each in enumerate(parts(several, "variable_declaration"), 1):
            self.current.variables.append(variable := self._typed(each, None, "final"))
            variable.values.append(self.imply(node, f"component{number}", whole))

    def on_catch_clause(self, node: Node) -> Expression:
        if part(node, "identifier"):
            self.current.variables.append(self._typed(node, None, "final"))
        return super().on_catch_clause(node)

    def on_return_statement(self, node: Node) -> Expression:
        super().on_return_statement(node)
        return NULL  # It adds nothing to what `value ?: return` can be.

    def on_throw_statement(self, node: Node) -> Expression:
        super().on_throw_statement(node)
        return NULL

    def on_try_expression(self, node: Node) -> Expression:
        return Operation("|", [*self.read_all(parts(node))[:1], None])

    def on_lambda_literal(self, node: Node) -> Expression:
        with self.declare("lambda", node) as declared:
            given = part(node, "lambda_parameters")
            for each in parts(given):
                if each.type == "multi_variable_declaration":
                    declared.parameters.append(Variable("<whole>", None, declared.line))
                    self._destructure(each, Name("<whole>"))
                else:
                    declared.parameters.append(self._typed(each))
            declared.returns += self.read_all(each for each in parts(node) if each != given)[-1:]
        return declared

    def on_for_statement(self, node: Node) -> None:
        named, *rest = [each for each in parts(node) if each.type not in ("label", "annotation")]
        subject = self.read(rest[0]) if rest else None
        self.imply(named, "iterator", subject)
        with self.block("loop", node, subject) as loop:
            element = Operation("[]", [loop.subject])
            if named.type == "multi_variable_declaration":
                self._destructure(named, Call("<next>", subject, [], 0, 0, 0, 0))
            else:
                self.current.variables.append(variable := self._typed(named))
                variable.values.append(element)
            self.read_all(rest[1:])

    def on_when_expression(self, node: Node) -> Expression:
        given = part(node, "when_subject")
        subject = self.read(parts(given)[-1]) if given else True
        if named := part(given, "variable_declaration"):
            self.current.variables.append(variable := self._typed(named, None, "final"))
            variable.values.append(subject)
        values = []
        for entry in parts(node, "when_entry"):
            *conditions, body = parts(entry) or [entry.children[0]]
            for each in parts(entry, "type_test"):
                self._cast(subject, part(each))
            compared = self.read_all(conditions)
            for other in compared if given else ():
                if isinstance(other, Name | Call) and other.name[:1].islower():
                    self.imply(entry, "equals", subject, other)
            tests = [Operation("==", [subject, each]) for each in compared]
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
        is_bound = inner.named_children[0].type != "parenthesized_expression"
        outer = callee if is_bound and isinstance(callee, Operation) and callee.operands else None
        callee = outer.operands[-1] if outer else callee
        if inner.named_children[0].type == "this_expression":
            callee = Name("invoke", callee)
        if callee in self.current.reads[-1:]:
            self.current.reads.pop()
        is_safe = any(child.type == "?." for child in inner.named_children[0].children)
        is_set = Operation("!=", [getattr(callee, "receiver", None), NULL])
        with self.block("branch", inner, is_set) if is_safe else nullcontext() as block:
            if block:
                block.start = inner.named_children[0].end_byte - 1
                block.end, block.choice = node.end_byte, -node.end_byte
            given = [*self._arguments(inner), *([("", self.read(trailing))] if trailing else [])]
            call = self.call(node, callee, given)
        if trailing and call.receiver and call.name not in _WITHOUT_IT:
            code = call.arguments[-1]
            if isinstance(code, Declaration) and not code.parameters:
                code.parameters.append(Variable("it", None, code.line))
        call.type_arguments = written(part(inner, "type_arguments"))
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
        owner = dotted(bare(receiver)) if receiver else None
        return self.used(Name(name, owner, True, line(node), node.end_byte, self.blocks))

    def on_index_expression(self, node: Node) -> Expression:
        sign, container = self._unsigned(node)
        key, *_ = *self.read_all(parts(node)[1:]), None
        is_set = node.parent and node.parent.type == "assignment" and part(node.parent) == node
        element = Operation("[]", [container])
        if spelled(key).endswith(".class.java") and not is_set:  # as `ViewModelProvider` is asked
            self.call(node, Name("get", container), [("", key)])
            element = Operation("as", [element, Written(spelled(key).removesuffix(".class.java"))])
        elif is_set:
            self.imply(node, "set", container, key, None)
        else:
            element.operands.append(self.imply(node, "get", container, key))
        return Operation(sign, [element]) if sign else element

    def on_assignment(self, node: Node) -> None:
        values = self.read_all(parts(node)) or [None]
        operator = next((child.type for child in node.children if not child.is_named), "")
        self.assign(values[0], values[-1] if operator == "=" else Operation("+=", values[-1:]))
        if operator != "=" and isinstance(values[0], Name):
            self.current.reads.append(replace(values[0]))  # its getter runs too
        if name := _OPERATORS.get(operator[:-1]):
            self.imply(node, f"{name}Assign", values[0], values[-1])

    def on_binary_expression(self, node: Node) -> Expression:
        value = super().on_binary_expression(node)
        if isinstance(value, Operation) and value.operator in _OPERATORS:
            *left, right = value.operands
            is_plain = value.operator in ("==", "!=") and NULL in value.operands
            if not is_plain and not any(isinstance(each, str) for each in left):
                self.imply(node, _OPERATORS[value.operator], next(iter(left), None), right)
        return self.imply_texts(node, value)

    def on_in_expression(self, node: Node) -> Expression:
        *sought, container = self.read_all(parts(node))
        return Operation("is", [self.imply(node, "contains", container, *sought or [None])])

    def on_as_expression(self, node: Node) -> Expression:
        return self._cast(self.read(field(node, "left")), field(node, "right"))

    def on_is_expression(self, node: Node) -> Expression:
        return Operation("is", [self.on_as_expression(node)])

    def _cast(self, value: Expression, type_: Node | None) -> Operation:
        self.current.casts.append(cast := Operation("as", [value, Written(written(type_))]))
        return cast

    def on_unary_expression(self, node: Node) -> Expression:
        if steps := [child.type for child in node.children if child.type in ("++", "--")]:
            self.assign(value := self.on_parenthesized_expression(node), None)
            return self.imply(node, "inc" if steps[0] == "++" else "dec", value)
        return super().on_unary_expression(node)

    def on_identifier(self, node: Node) -> Expression:
        word = text(node)
        if word in ("break", "continue"):
            return self.on_break_statement(node)
        return _WORDS[word] if word in _WORDS else self.name(node)

    def on_this_expression(self, node: Node) -> Expression:
        label = part(node, "identifier") if node.type == "this_expression" else None
        return Name(node.type.partition("_")[0], label and Name(text(label)))

    def on_string_literal(self, node: Node) -> Expression:
        return self.imply_texts(node, self.template(node, "interpolation"))

    def words(self, literal: str) -> list[Expression]:
        pieces = _SHORT_TEMPLATE.split(literal)
        return [Name(each) if i % 2 else unescape(each) for i, each in enumerate(pieces)]
