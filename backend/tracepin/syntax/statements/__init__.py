"""The statements of a Java or Kotlin file, placed exactly enough to write around them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

# Why no `try` can be put around a statement:
#   unparsed       the grammar did not understand it, or what surrounds it
#   expression     Java has no `try` for a value: a field's, a lambda's or a switch rule's
#   must_be_first  `this(…)`, `super(…)` or a Kotlin contract
#   tail_call      inside a `try` it would be an ordinary call
#   shared_scope   a later `case`, or the condition of its `do` loop, uses what it declares
#   smart_cast     code after its block relies on what it tells Kotlin of a type
#   constant       the compiler must know its value
Obstacle = Literal[
    "unparsed", "expression", "must_be_first", "tail_call", "shared_scope", "smart_cast", "constant"
]


class Point(NamedTuple):
    line: int  # from 1
    column: int  # in characters, from 0


class Called(NamedTuple):
    name: str
    # The first word of what it is called on: `Thread` in `Thread.sleep(1)`.
    receiver: str = ""


@dataclass(frozen=True)
class Loop:
    line: int
    # It counts, tests a condition or recurses, as opposed to going through a collection.
    is_counted: bool
    passes: int | None = None  # if its header spells them out


@dataclass(frozen=True)
class Function:
    """Or an initializer of a class or a file."""

    start: Point
    end_line: int
    is_initializer: bool
    is_suspend: bool
    is_composable: bool


@dataclass(frozen=True)
class Statement:
    start: Point
    end: Point
    # The end of its block, if the statements up to there may use what it declares.
    scope_end: Point | None
    # In the order of the text, and with those in its lambdas.
    calls: tuple[Called, ...]
    # It holds a loop or a lock, which can take long without any call.
    can_linger: bool
    # It holds something else that can run code: a Kotlin property or operator, a new array.
    may_run_code: bool
    # It stands in a list of statements, nothing uses its value, and nothing jumps out of it.
    falls_through: bool
    # The same, but that it is the last of a call's trailing lambda.
    ends_lambda: bool
    # Of a Kotlin `for` over something that may be a channel.
    iterates: bool
    # Those around it in its function, outermost first.
    loops: tuple[Loop, ...]
    # For each lambda around it, innermost first: the function that is given it, or "".
    lambdas: tuple[str, ...]
    function: Function
    obstacle: Obstacle | None

    def holds(self, other: "Statement") -> bool:
        return self.start <= other.start and other.end <= self.end


@dataclass(frozen=True)
class Statements:
    all: list[Statement]  # each before those inside it
    broken_lines: list[int]  # where a part begins that the grammar did not understand
    imports: list[str]  # qualified names, which may end in `.*`
    # Something in the file is called `android`, which hides the package of that name.
    hides_android: bool
