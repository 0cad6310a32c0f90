"""What one source file declares and calls, in the same shapes for every language.

An outline knows nothing of other files, nor its own path: equal texts share one. Lines count
from 1. Offsets only put the things of one file in order. Treat it all as read-only.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

from tracepin.domain.languages import without_text

# A literal, or how a value is computed. None is an expression that we do not follow.
Expression: TypeAlias = (
    "str | float | bool | Name | Call | Operation | Written | Declaration | None"
)
# Stands in a text for a part that is not known: what was cut off, or what only the app knew.
ANY = "\0"

#   scope   what is made here is released at its end: C++ braces, try-with-resources
#   static  runs once, when the class is first used
BlockKind = Literal["lock", "loop", "branch", "catch", "finally", "scope", "static"]
#   accessor  a property's getter or setter, under the property's name
DeclarationKind = Literal["file", "class", "function", "constructor", "accessor", "lambda"]


@dataclass(slots=True, eq=False)
class Block:
    """A stretch of a body that runs under a lock, repeatedly or only sometimes."""

    kind: BlockKind
    line: int  # of its header
    end_line: int
    start: int
    end: int
    blocks: tuple["Block", ...]  # those around it, outermost first
    # A lock's monitor; what a loop runs over; the condition under which a branch or loop runs.
    subject: Expression = None
    # Branches of one `if` or `switch` share this, and exclude each other.
    choice: int = -1
    returns: bool = False  # whenever it is entered
    has_jump: bool = False  # a loop with a `break` or a `continue`


@dataclass(slots=True, eq=False)
class Name:
    """`name`, `receiver.name`, or the function reference `receiver::name`."""

    name: str
    receiver: Expression = None
    is_reference: bool = False
    line: int = 0
    end: int = 0
    blocks: tuple[Block, ...] = ()


@dataclass(slots=True, eq=False)
class Call:
    """A call, a construction or an annotation."""

    name: str
    receiver: Expression
    arguments: list[Expression]  # a trailing lambda comes last
    line: int  # of the name: in a chain, each call has its own
    end_line: int
    start: int
    end: int
    blocks: tuple[Block, ...] = ()
    keywords: dict[str, int] = field(default_factory=dict)  # named argument: its position
    is_new: bool = False
    type_arguments: str = ""  # as written: `<Feed>`


@dataclass(slots=True, eq=False)
class Operation:
    """Arithmetic; `+` for concatenations and templates too; `|` for "one of these".

    `list` is an array of its operands, `[]` any element of its one operand, and `as` a cast.
    `is` is a test of its one operand, and `+=` what such a statement adds.
    """

    operator: str
    operands: list[Expression]
    # For the arms of an `if`: the condition of each.
    conditions: Sequence[Expression] = field(default=(), kw_only=True)


@dataclass(slots=True, frozen=True)
class Written:
    """Any value of the type that is spelled so."""

    type: str


NULL = Written("null")


@dataclass(slots=True, eq=False)
class Variable:
    """A field, constant, local or parameter."""

    name: str
    type: str | None
    line: int
    # Its initializer (a parameter's default), then whatever else this file assigns to it.
    values: list[Expression] = field(default_factory=list)
    modifiers: frozenset[str] = frozenset()  # `final` also stands for `val` and `const`
    # For the position of each value that is assigned: the body in which it is.
    homes: dict[int, "Declaration"] = field(default_factory=dict)
    # The offsets between which a local can be named.
    start: int = -1
    end: int = sys.maxsize


@dataclass(eq=False, repr=False)
class Declaration:
    """A class's own `calls` and `blocks` are those of its initializers."""

    kind: DeclarationKind
    name: str  # empty for a lambda or an anonymous class
    owner: "Declaration | None"
    line: int  # of the name
    start_line: int
    end_line: int
    start: int = 0
    # As written, and `interface`, `object`, `companion`, `enum` or `constant` for such classes.
    # `delegating` is a class with a supertype `by` another object, `typealias` an alias, and
    # `fun` an interface that a lambda can implement.
    modifiers: frozenset[str] = frozenset()
    annotations: list[Call] = field(default_factory=list)
    supertypes: list[str] = field(default_factory=list)  # without type arguments
    written_supertypes: list[str] = field(default_factory=list)  # the same, with them
    # The values of each are its bounds.
    type_parameters: list[Variable] = field(default_factory=list)
    type: str | None = None  # that it returns, or that an alias stands for
    # The type that a Kotlin function extends, or the `A` of C++'s `void A::f() {}`.
    receiver_type: str | None = None
    parameters: list[Variable] = field(default_factory=list)
    variables: list[Variable] = field(default_factory=list)
    members: list["Declaration"] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)  # in the order in which they run
    # Calls that the language makes by itself: operators, `iterator`, `close`, destructors.
    implied: list[Call] = field(default_factory=list)
    reads: list[Name] = field(default_factory=list)  # where reading a property can run code
    # Every call, and every name of a value or a function, once each.
    uses: list["Call | Name"] = field(default_factory=list)
    writes: list[Name] = field(default_factory=list)  # assigned to, whole or by index
    # Each of those with what it gets: for an index, a `list` of it.
    assignments: list[tuple[Name, Expression]] = field(default_factory=list)
    exits: list[int] = field(default_factory=list)  # offsets of each `return` and `throw`
    # Where Kotlin may take a name for a narrower type from then on: each an `as`.
    casts: list[Operation] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    returns: list[Expression] = field(default_factory=list)
    # Offsets of what follows a `return` in its own list of statements, and so never runs.
    dead: list[range] = field(default_factory=list)
    # For a lambda or an anonymous class: the call that takes it, and the blocks around it.
    passed_to: Call | None = None
    around: tuple[Block, ...] = ()
    has_body: bool = True
    has_error: bool = False  # some of it did not parse, so its lists may be incomplete

    def __repr__(self) -> str:
        return f"<{self.kind} {self.symbol} at {self.line}>"

    @property
    def symbol(self) -> str:
        """Such as `Cache.warm`. Lambdas and companions go by what holds them."""
        names = [
            f"{each.receiver_type}.{each.name}" if each.receiver_type else each.name
            for each in self.outward()
            if each.name and "companion" not in each.modifiers
        ]
        return without_text(".".join(reversed(names)))

    @property
    def is_override(self) -> bool:
        return "override" in self.modifiers or self.is_marked("Override")

    def is_marked(self, annotation: str | None) -> bool:
        return any(each.name == annotation for each in self.annotations)

    @property
    def running(self) -> list[Call | Name]:
        """What is written in it and can run code."""
        return [*self.calls, *self.reads]

    @cached_property
    def companions(self) -> list["Declaration"]:
        return [each for each in self.members if "companion" in each.modifiers]

    @cached_property
    def constructors(self) -> list["Declaration"]:
        return [each for each in self.members if each.kind == "constructor"]

    @cached_property
    def members_named(self) -> dict[str, list["Declaration"]]:
        """Its own, then those of its companion."""
        found: dict[str, list[Declaration]] = {}
        for holder in (self, *self.companions):
            for each in holder.members:
                found.setdefault(each.name, []).append(each)
        return found

    @cached_property
    def variables_named(self) -> dict[str, list[Variable]]:
        """Its parameters too."""
        found: dict[str, list[Variable]] = {}
        for each in (*self.parameters, *self.variables):
            found.setdefault(each.name, []).append(each)
        return found

    def outward(self) -> Iterator["Declaration"]:
        """This one, then those that hold it."""
        each: Declaration | None = self
        while each:
            yield each
            each = each.owner

    def inward(self) -> Iterator["Declaration"]:
        """This one, then all that it holds, each before its own members."""
        yield self
        for member in self.members:
            yield from member.inward()


@dataclass(slots=True, eq=False)
class Outline:
    language: str
    root: Declaration  # of kind `file`
    package: str = ""
    imports: dict[str, str] = field(default_factory=dict)  # name in this file: qualified name
    wildcard_imports: list[str] = field(default_factory=list)
    jvm_name: str | None = None  # that a Kotlin file chooses for the class of its top level
    error_count: int = 0  # places that did not parse

    @property
    def declarations(self) -> list[Declaration]:
        return list(self.root.inward())[1:]

    def declaration_at(self, line: int) -> Declaration:
        """The innermost one, which may be a lambda or the file."""
        found = self.root
        while inner := [m for m in found.members if m.start_line <= line <= m.end_line]:
            found = inner[0]
        return found

    def symbol_at(self, line: int) -> str | None:
        return self.declaration_at(line).symbol or None


def bare(type_name: str) -> str:
    """`a.Map<K, V>?` gives `a.Map`."""
    return type_name.partition("<")[0].strip("?!*& ")


def type_arguments(type_name: str) -> list[str]:
    """`Map<K, List<V>>` gives `K` and `List<V>`."""
    found, depth = [""], 0
    for char in type_name.replace("->", "=").partition("<")[2].rpartition(">")[0]:
        depth += (char in "<(") - (char in ">)")
        if char == "," and not depth:
            found.append("")
        else:
            found[-1] += "->" if char == "=" else char
    return [each.strip() for each in found if each.strip()]


def parts_of(expression: Expression) -> Iterator[Expression]:
    """The expression and all that its value is made from."""
    waiting = [expression]
    while waiting:
        yield (each := waiting.pop())
        if isinstance(each, Name):
            waiting.append(each.receiver)
        elif isinstance(each, Call):
            waiting += [each.receiver, *each.arguments]
        elif isinstance(each, Operation):
            waiting += each.operands
        elif isinstance(each, Declaration):
            waiting += each.returns


def spelled(expression: Expression) -> str:
    """`a.b.C`, or nothing if it is more than names."""
    if not isinstance(expression, Name):
        return ""
    if expression.receiver is None:
        return expression.name
    return (left := spelled(expression.receiver)) and f"{left}.{expression.name}"
