"""Which calls open a section, through the app's own wrappers too, and how far each one reaches."""

import re
import sys
from dataclasses import dataclass, replace

from tracepin.domain.source import Doubt
from tracepin.linking.doubts import doubt
from tracepin.linking.facts.files import JVM, Place
from tracepin.linking.resolve.calls import callees
from tracepin.linking.resolve.flow import bodies
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.values import enclosing_function, filled, templates
from tracepin.linking.tables import TracingCall, row_for, tracing_calls
from tracepin.syntax.outline import Block, Call, Declaration, Expression, Name, parts_of, spelled

# Code that writes sections, or wraps the calls that do, has one of these.
TRACING_WORD = re.compile(r"(?<!tackT)rac(?:e|ing)|RACE|Section|Timeline|Span|ignpost")
_MAX_WRAPPERS = 5
# A function that only opens or closes a section is short, and named for it.
_MAX_WRAPPER_CALLS = 20
_TEXT_TYPE = re.compile("(?i)str|char")
_WRAPPER_NAME = re.compile(
    r"(?i:trac(e|ing)|section)"
    r"|(?:\b|_|(?=[A-Z]))(?i:begin|start|end|stop|open|close|push|pop|enter|exit|leave|finish|flush)"
    r"(?![a-z])"
)


@dataclass(frozen=True)
class Extent:
    """Part of one body, by offsets: by default all of it."""

    place: Place
    start: int = -1
    end: int = sys.maxsize
    holes: tuple[tuple[int, int], ...] = ()
    doubt: Doubt | None = None

    def covers(self, offset: int) -> bool:
        inside = self.start < offset <= self.end
        return inside and not any(start < offset <= end for start, end in self.holes)


@dataclass(frozen=True)
class Opening:
    """A section that a call opens."""

    row: TracingCall
    # The calls from that one down to the tracing call itself.
    chain: tuple[tuple[Call, Place], ...]
    # The one of them in whose body the section ends; None while it is still open.
    closed_at: int | None = None


class Sections:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver

    def opened_by(self, call: Call, place: Place, depth: int = 0) -> list[Opening]:
        """The sections that a call opens itself, or through functions that it hands a text to."""
        if (row := self._row(call, place)) and row.role != "end":
            return [Opening(row, ((call, place),))]
        return [
            self._wrapped(opening, call, place)
            for callee in callees(self._resolver, call, place).places
            for inner in self._leads(callee.plain, depth)
            for opening in self.opened_by(inner, callee, depth + 1)
        ]

    def labels(self, opening: Opening) -> list[str]:
        (call, place), row = opening.chain[-1], opening.row
        if row.label == "function":
            return [enclosing_function(place).name]
        position = next((call.keywords[k] for k in ("label", "name") if k in call.keywords), None)
        given = call.arguments[row.label if position is None else position :]
        if not given:
            return []
        found = templates(self._resolver, given[0], place)
        if row.is_format:
            values = [templates(self._resolver, each, place) for each in given[1:]]
            return [each for format_ in found for each in filled(format_, values)]
        return found

    def extent(self, opening: Opening) -> list[Extent]:
        call, place = opening.chain[opening.closed_at or 0]
        row = opening.row
        if row.role == "around":
            call, place = opening.chain[-1]
            code = [b for each in call.arguments[1:] for b in bodies(self._resolver, (each, place))]
            lost = Extent(place, 0, 0, doubt=doubt("wraps_unknown"))
            return [Extent(body) for body in code] or [lost]
        if found := self._until_closed(call, place, row):
            return [found]
        return [
            Extent(place, call.end, doubt=doubt("ends_elsewhere", symbol=place.declaration.symbol))
        ]

    def left_open_by(self, call: Call, place: Place) -> list[Opening]:
        """Those that go on after the call, or that it runs a lambda in without any wrapper."""
        if not _rows(call, place) and not self._may_wrap(call, place):
            return []
        found = self.opened_by(call, place)
        return [each for each in found if each.closed_at is None and not each.row.is_async]

    def _leads(self, function: Place, depth: int) -> list[Call]:
        """Its calls that may lead to a tracing call, whatever it is given."""

        def leads(call: Call) -> bool:
            if _rows(call, function):
                return True
            is_handed = any(_uses_own_text(each, function.declaration) for each in call.arguments)
            if not (is_handed or self._may_wrap(call, function)):
                return False
            found = callees(self._resolver, call, function).places
            return any(self._leads(e.plain, depth + 1) for e in found[:8])

        calls = function.declaration.calls
        if depth >= _MAX_WRAPPERS or (depth and len(calls) > _MAX_WRAPPER_CALLS):
            return []
        key = "leads", function, depth
        return self._resolver.remember(key, lambda: [call for call in calls if leads(call)])

    def _wrapped(self, inner: Opening, call: Call, place: Place) -> Opening:
        closed_at = inner.closed_at
        first, callee = inner.chain[0]
        is_macro = "macro" in callee.declaration.modifiers
        if closed_at is None and not is_macro and self._ends_in(first, callee, inner.row):
            closed_at = 0
        row = inner.row
        # An object that opens a section as it is made closes it as it is released.
        if closed_at is None and row.role == "begin" and call.is_new and place.file.family != JVM:
            row = replace(row, role="scope")
        chain = ((call, place), *inner.chain)
        return Opening(row, chain, None if closed_at is None else closed_at + 1)

    def _ends_in(self, call: Call, place: Place, row: TracingCall) -> bool:
        is_returned = call in place.declaration.returns
        if row.role == "scope" and (is_returned or place.declaration.kind == "constructor"):
            return False
        return row.role == "around" or self._until_closed(call, place, row) is not None

    def _until_closed(self, begin: Call, place: Place, row: TracingCall) -> Extent | None:
        scopes = [block for block in begin.blocks if block.kind == "scope"]
        if row.role == "scope" and scopes:
            return Extent(place, begin.end, scopes[-1].end)
        calls = place.declaration.calls
        holes = [(b.start, b.end) for b in place.declaration.blocks if _excludes(b, begin)]
        opened, last_end = [begin], None
        for call in calls[calls.index(begin) + 1 :]:
            if call.receiver is begin and call.name == "use":
                return Extent(place, begin.end, call.end)
            if any(_excludes(block, begin) for block in call.blocks):
                continue
            if not self._closes(call, place, row.is_async):
                is_inner = not row.is_async and call.receiver is not begin
                inner = self.left_open_by(call, place) if is_inner else []
                is_twin = any(_excludes(block, opened[-1]) for block in call.blocks)
                if any(each.row.role == "begin" for each in inner) and not is_twin:
                    opened.append(call)
                continue
            # `if (failed) { end(); return; }` leaves it open for the rest, unlike the pair
            # `if (enabled) begin(); ... if (enabled) end();`.
            only_if = _conditions(call, opened[-1])
            is_sure = len(only_if) <= len(_conditions(opened[-1], call)) or _is_last_arm(
                call, place
            )
            if is_sure:
                opened.pop()
            if not opened:
                return Extent(place, begin.end, call.start, tuple(holes))
            if not is_sure and not opened[1:]:
                last_end = call
                holes.append((call.start, only_if[-1].end))
        if last_end:
            return Extent(place, begin.end, last_end.start, tuple(holes))
        # try (Section section = Section.open("label")) { ... }
        is_held = any(begin in variable.values for variable in place.declaration.variables)
        if is_held and scopes and place.file.outline.language == "java":
            return Extent(place, begin.end, scopes[-1].end)
        return None

    def _closes(self, call: Call, place: Place, is_async: bool, depth: int = 0) -> bool:
        if row := self._row(call, place):
            return row.role == "end" and row.is_async == is_async
        if depth >= _MAX_WRAPPERS or not self._may_wrap(call, place):
            return False
        return self._resolver.remember(
            ("closes", call, place.plain, is_async, depth),
            lambda: self._calls_an_end(call, place, is_async, depth),
        )

    def _calls_an_end(self, call: Call, place: Place, is_async: bool, depth: int) -> bool:
        return any(
            len(calls := callee.declaration.calls) <= _MAX_WRAPPER_CALLS
            and any(self._closes(inner, callee, is_async, depth + 1) for inner in calls)
            and not any(self.opened_by(inner, callee, _MAX_WRAPPERS - 2) for inner in calls)
            for callee in callees(self._resolver, call, place).places
        )

    def _may_wrap(self, call: Call, place: Place) -> bool:
        """A cheap test, which spares looking for the overrides of most functions."""
        if not _WRAPPER_NAME.search(f"{call.name} {spelled(call.receiver)}"):
            return False
        return any(
            each.declaration is not place.declaration
            and len(each.declaration.calls) <= _MAX_WRAPPER_CALLS
            and TRACING_WORD.search(each.file.record.used)
            for each in self._resolver.members(call, place)[0]
        )

    def _row(self, call: Call, place: Place) -> TracingCall | None:
        """A function of the app is judged by what it does, whatever its name."""
        if not (rows := _rows(call, place)):
            return None
        found = callees(self._resolver, call, place)
        row = row_for(rows, found.receiver.words)
        # Without a lambda, `trace("...")` is a logger's.
        has_lambda = any(self._is_code(each, place) for each in call.arguments[1:])
        if row is None or (row.role == "around" and not has_lambda):
            return None
        return None if found.places and not found.is_outside else row

    def _is_code(self, argument: Expression, place: Place) -> bool:
        if isinstance(argument, Name) and not argument.is_reference:
            words = self._resolver.type_of(argument, place).words
            return bool(words & {"function", "Function", "Runnable", "Callable"})
        return isinstance(argument, Declaration | Name)


def _conditions(call: Call, other: Call) -> list[Block]:
    """The blocks that decide whether one call runs, but not the other."""
    return [b for b in call.blocks if b.kind in ("branch", "catch") and b not in other.blocks]


def _excludes(block: Block, call: Call) -> bool:
    """Whether the block is another arm of a choice that the call is in."""
    arms = (each for each in call.blocks if each.kind == "branch" and each is not block)
    return block.kind == "branch" and any(each.choice == block.choice for each in arms)


def _is_last_arm(end: Call, place: Place) -> bool:
    """Whether the `else` ends the section, as its `if` did."""
    arm = end.blocks[-1]
    earlier = (c for c in place.declaration.calls if c.name == end.name and c.end < end.start)
    return arm.kind == "branch" and any(_excludes(arm, call) for call in earlier)


def _uses_own_text(expression: Expression, function: Declaration) -> bool:
    variables = (*function.parameters, *function.variables)
    own = {each.name for each in variables if not each.type or _TEXT_TYPE.search(each.type)}
    return any(isinstance(each, Name) and each.name in own for each in parts_of(expression))


def _rows(call: Call, place: Place) -> list[TracingCall]:
    return tracing_calls(place.file.unaliased(call.name))
