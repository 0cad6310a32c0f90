"""The statements that can run inside an extent, on its thread, following calls within bounds."""

import sys
from collections import Counter, deque
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

from tracepin.domain.source import Location
from tracepin.linking.costs import cost_of, dispatches, durations_ms, words_of
from tracepin.linking.fit import matches
from tracepin.linking.hooks import called_back
from tracepin.linking.indirect import run_by
from tracepin.linking.injection import graph_makers, initializers, injected_as, provided_by
from tracepin.linking.leads import Leads
from tracepin.linking.names import Callees, Effort, Names
from tracepin.linking.program import JVM, File, Place
from tracepin.linking.properties import as_java_call, initializes, kotlin_accessors, other_accessors
from tracepin.linking.sections import Extent, Sections
from tracepin.linking.step import Route, Step
from tracepin.linking.tables import costly_calls, is_listed, tracing_calls
from tracepin.linking.values import truth
from tracepin.syntax.outline import Block, Call, Declaration, Expression, Name, parts_of

_MAX_VISITS_A_FUNCTION = 8
_MAX_ALTERNATIVES = 12
_MAX_LED_FUNCTIONS = 120
# After a gap nothing can be singled out, and far code would not be ranked first.
_FUNCTIONS_AFTER_A_GAP = 60
_SOURCE_SHARE_AFTER_A_GAP = 0.15
_SELDOM_SLOW = {"toString", "equals", "compareTo", "plus", "minus", "times", "div"}
_NO_LEADS = Leads()
CUT_SHORT = "Only the nearest calls were followed."


@dataclass(frozen=True)
class Bounds:
    depth: int = 8
    functions: int = 200
    # Of the files that its calls lead to, since parsing them is what takes the time. Files count
    # even if they are parsed already, so that no answer depends on what was asked before.
    source_kib: int = 1600
    is_thorough: bool = True  # it looks for overrides, as singling a statement out requires
    # Lines of a proposed path. A function that holds one is entered whatever the bounds.
    guide: tuple[Location, ...] = ()
    leads: Leads = _NO_LEADS  # which have bounds of their own


class Reach:
    """Walks breadth first, so that what a bound cuts off is the farthest code."""

    def __init__(
        self, names: Names, extents: list[Extent], child_labels: list[str], bounds: Bounds
    ) -> None:
        self.steps: list[Step] = []
        # Why there may be more statements than these, each as a sentence.
        self.gaps: list[str] = [extent.doubt for extent in extents if extent.doubt]
        self._names, self._sections = names, Sections(names)
        self._child_labels, self._bounds = child_labels, bounds
        self._visits = Counter(e.place for e in extents if e == Extent(e.place))
        self._entered = self._led = 0
        self._initialized = {e.place.at(d) for e in extents for d in e.place.declaration.outward()}
        self._waiting = deque((extent, Route()) for extent in extents)
        self._files = {extent.place.file for extent in extents}
        self._source_kib = 0.0
        # What may be called back comes last, so that it takes no budget from what surely runs.
        self._calls: deque[tuple[Call, Step]] = deque()
        while self._waiting or self._calls:
            if self._waiting:
                self._walk(*self._waiting.popleft())
            else:
                self._call_back(*self._calls.popleft())

    @property
    def names(self) -> Names:
        return self._names

    @property
    def _is_thorough(self) -> bool:
        """After a gap nothing is singled out, so there is no need to look for every rival."""
        return self._bounds.is_thorough and not self.gaps

    def visits_of(self, step: Step) -> list[Step]:
        """The same call by every route that comes to it, this one included."""
        return [s for s in self.steps if (s.statement, s.name) == (step.statement, step.name)]

    def _walk(self, extent: Extent, route: Route) -> None:
        place, declaration = extent.place, extent.place.declaration
        if declaration.has_error and declaration.kind != "class":
            self.gaps.append(f"{declaration.symbol or place.file.path} did not parse in full.")
        children: list[Extent] = []
        unseen: list[Extent] = []

        # `if (FIXED) return;` ends the body.
        exits = (b for b in declaration.blocks if b.kind == "branch" and b.returns and not b.blocks)
        sure = [b.end for b in exits if truth(self._names, b.subject, place)]
        extent = replace(extent, end=min([extent.end, *sure]))

        is_off = cache(lambda block: truth(self._names, block.subject, place) is False)

        def route_to(offset: int, blocks: tuple[Block, ...]) -> Route | None:
            if not extent.covers(offset) or any(each.covers(offset) for each in children):
                return None
            if any(offset in each for each in declaration.dead):
                return None
            if declaration.kind == "class" and _is_static(declaration, blocks) != route.is_static:
                return None
            if any(is_off(block) for block in blocks if block.kind in ("branch", "loop")):
                return None
            inside = [block for block in blocks if extent.covers(block.start)]
            doubt = route.doubt
            if any(each.covers(offset) for each in unseen):
                doubt = "It lies in an inner section that the trace does not show."
            elif any(block.kind == "catch" for block in inside):
                doubt = "It runs only after an exception."
            loops = route.loops + sum(block.kind == "loop" for block in inside)
            return Route(route.hops, loops, doubt, is_once=route.is_once)

        overridden = _overridden_defaults(place)
        for call in declaration.calls:
            if call in overridden or not (here := route_to(call.end, call.blocks)):
                continue
            openings = self._sections.left_open_by(call, place)
            for opening in openings:
                labels = self._sections.labels(opening)
                is_child = any(matches(t, name) for t in labels for name in self._child_labels)
                inner = [each for each in self._sections.extent(opening) if not each.doubt]
                (children if is_child else unseen).extend(e for e in inner if e.place == place)
                if opening.row.role == "around" and not is_child:
                    doubt = "It lies in an inner section that the trace does not show."
                    for body in inner:
                        self._enter(body.place, place, call.line, replace(here, doubt=doubt))
            if not openings and not self._passes_over(call, place, here):
                self._call(call, place, here)
        for block in declaration.blocks:
            if block.kind in ("lock", "loop") and (here := route_to(block.start, block.blocks)):
                name = "loop" if block.kind == "loop" else "synchronized"
                cost = costly_calls(name)[0] if block.kind == "lock" else None
                self.steps.append(Step(place, block.line, name, here, here.loops, block, cost))
        for call in declaration.implied:
            if call.name in _SELDOM_SLOW and not self._is_thorough:
                continue
            here = route_to(call.start, call.blocks)
            if here and extent.covers(call.end) and not self._passes_over(call, place, here):
                self._enter_methods(call.receiver, call.name, place, call.line, here)
        for read in declaration.reads:
            here = route_to(read.end, read.blocks)
            if here and not self._passes_over(read, place, here):
                self._read(read, place, here)

    def _is_spent(self) -> bool:
        """From then on the walk keeps to costly calls, and to the class that it is in."""
        if self._bounds.guide:
            return False
        most_kib = self._bounds.source_kib * (_SOURCE_SHARE_AFTER_A_GAP if self.gaps else 1)
        if self._source_kib > most_kib and CUT_SHORT not in self.gaps:
            self.gaps.append(CUT_SHORT)
        return self._source_kib > most_kib

    def _passes_over(self, use: Call | Name, place: Place, route: Route) -> bool:
        if not self._is_spent() or not route.hops or use.name in self._bounds.leads.paths:
            return False
        is_own = use.receiver is None and not use.name[:1].isupper()
        is_telling = isinstance(use, Call) and (
            costly_calls(use.name) or any(is_listed(use.name, e) for e in ("inline", "repeating"))
        )
        return not (is_own or is_telling)

    def _count(self, files: set[File]) -> None:
        self._source_kib += sum(len(file.source.text) for file in files - self._files) / 1024
        self._files |= files

    def _call(self, call: Call, place: Place, route: Route) -> None:
        effort: Effort = "overrides" if self._is_thorough else "implementations"
        if call.name in self._bounds.leads.paths:
            callees = self._bounds.leads.among(self._names, call, place, _MAX_ALTERNATIVES)
        else:
            callees = self._names.callees(call, place, "declared" if self._is_spent() else effort)
        self._count({each.file for each in (*callees.places, *callees.receiver.classes)})
        if any(row.role == "end" and row.on is None for row in tracing_calls(call.name)):
            return
        step = Step(place, call.line, call.name, route, route.loops)
        self.steps.append(step)
        if place.file.family == JVM:
            self._calls.append((call, step))
        if not callees.places or not callees.is_certain:
            self._outside(step, call, callees)
        if not callees.is_certain:
            doubt = f"The call of {call.name} at {step.location} may run other code."
            route = route.doubted(doubt)
        if len(callees.places) > _MAX_ALTERNATIVES:
            self.gaps.append(f"The call of {call.name} at {step.location} has too many targets.")
            return
        for callee in callees.places:
            step.is_followed = True
            # A helper that is given another lambda this time runs other code.
            is_again = any(
                callee == each and self._code_given(callee) == self._code_given(each)
                for each, _ in (*route.hops, (place, 0))
            )
            step.is_recursive |= is_again
            # Of a site's own function, only a part may have been walked.
            if not is_again or not self._visits[callee]:
                self._enter(callee, place, call.line, route)
                self._initialize(callee, place, call.line, route)

    def _code_given(self, body: Place) -> set[Place]:
        return {each for value in body.bindings.values() for each in self._names.bodies(*value)}

    def _outside(self, step: Step, call: Call, callees: Callees) -> None:
        """A call that leaves the source: what it costs, and whether it runs what it is given."""
        names, place, receiver = self._names, step.place, callees.receiver
        step.words = words = words_of(names, call, place, receiver)
        step.cost = cost_of(names, call, place, receiver, words)
        if step.cost:
            step.durations_ms = durations_ms(names, call, place, step.cost)
            for owner, method in product(receiver.classes, step.cost.calls_back):
                for callback in names.classes.members(owner, method):
                    self._enter(callback, place, call.line, step.route)
        elif dispatches(call.name, words):
            step.is_opaque = True
        elif words & {"native", "external"} or receiver.is_library:
            step.is_opaque = not any(is_listed(word, "harmless") for word in words)
        elif callees.is_lost:
            self.gaps.append(f"The call of {call.name} at {step.location} could not be followed.")
        self._enter_each(kotlin_accessors(names, call, place), place, call.line, step.route)
        if not callees.places:
            for extent, why in run_by(names, call, place, words):
                self._enter(extent.place, place, call.line, step.route.doubted(why), extent)
            self._inject(provided_by(names, call, place, words), place, call.line, step.route)
        if call.name == "use":
            self._enter_methods(call.receiver, "close", place, call.line, step.route)
        for argument in call.arguments if call.name.startswith("sort") else ():
            often = replace(step.route, loops=step.loops + 1)
            self._enter_methods(argument, "compare", place, call.line, often)
        repeats = is_listed(call.name, "repeating")
        is_inline = repeats or is_listed(call.name, "inline")
        if callees.places or (is_listed(call.name, "deferred") and not is_inline):
            return
        is_inline &= call.name != "runBlocking" or not call.arguments[1:]  # with a dispatcher
        doubt = None if is_inline else f"{call.name} may run it later, or on another thread."
        route = replace(step.route, loops=step.loops + repeats).doubted(doubt)
        for argument in call.arguments:
            is_code = isinstance(argument, Declaration) or (
                isinstance(argument, Name) and (argument.is_reference or argument.receiver is None)
            )
            calls = []
            if isinstance(argument, Name) and argument.is_reference:
                calls = names.calls_by_reference(argument, place, call.line)
            bodies = names.bodies(argument, place) if is_code and not calls else []
            for each in calls:
                self._call(each, place, route)
            for body in bodies:
                self._enter(body, place, call.line, route)
            if repeats and (calls or bodies):
                self.steps.append(Step(place, call.line, "loop", step.route, step.loops))

    def _call_back(self, call: Call, step: Step) -> None:
        """Enters what the callee may run of the app, other than lambdas that it is known to."""
        if step.is_followed or self._is_spent():
            return
        names, place, words = self._names, step.place, set(step.words)
        found = called_back(names, call, place, words, is_thorough=self._is_thorough)
        if bodies := list(dict.fromkeys(found)):
            self._count({each.file for each in bodies})
            route = step.route.doubted(f"It runs only if {call.name} at {step.location} calls it.")
            self._enter_each(bodies, place, call.line, route)

    def _inject(self, classes: list[Place], place: Place, line: int, route: Route) -> None:
        if not classes:
            return
        makers = graph_makers(self._names, classes) if self._is_thorough else []
        if makers is None:
            self.gaps.append(f"What is injected at {place.location(line)} needs many classes.")
        route = replace(route, is_once=True)
        route = route.doubted("It runs only when that object is first asked for.")
        self._enter_each(makers or initializers(self._names, classes), place, line, route)

    def _enter_methods(
        self, receiver: Expression, name: str, place: Place, line: int, route: Route
    ) -> None:
        methods = self._names.methods(receiver, name, place)
        if not all(each.declaration.has_body for each in methods):
            self.gaps.append(f"The use of {name} at {place.location(line)} was not followed.")
        self._enter_each(methods, place, line, route)
        if name == "iterator":
            often = replace(route, loops=route.loops + 1)
            for method in methods:
                for result, step in product(method.declaration.returns, ("hasNext", "next")):
                    self._enter_each(self._names.methods(result, step, method), place, line, often)

    def _read(self, read: Name, place: Place, route: Route) -> None:
        names = self._names
        is_write = read in place.declaration.writes
        bodies = names.accessors(read, place, is_write=is_write)
        if self._is_thorough:
            others = other_accessors(names, read, place, is_write=is_write)
            if others is None:
                self.gaps.append(f"{read.name} at {place.location(read.line)} has many overrides.")
            doubt = f"{read.name} at {place.location(read.line)} may run other code."
            self._enter_each(others or [], place, read.line, replace(route, doubt=doubt))
        self._enter_each(bodies, place, read.line, route)
        if found := names.variable(read, place):
            self._inject(injected_as(names, read, place, found[0]), place, read.line, route)
            if initializes(read, *found):
                self._initialize(found[1], place, read.line, route)
        elif call := as_java_call(names, read, place, is_write=is_write):
            self._call(call, place, route)

    def _enter_each(self, bodies: list[Place], place: Place, line: int, route: Route) -> None:
        for body in bodies:
            if all(body != each for each, _ in (*route.hops, (place, 0))):
                self._enter(body, place, line, route)

    def _initialize(self, callee: Place, caller: Place, line: int, route: Route) -> None:
        """The first use of a class runs its static part; that of a Kotlin file, its top level."""
        owner = next(d for d in callee.declaration.outward() if d.kind in ("class", "file"))
        for each in (owner, *owner.companions):
            is_top = each.kind == "file" and callee.file.outline.language == "kotlin"
            has_code = any(is_top or _is_static(each, call.blocks) for call in each.calls)
            if has_code and callee.at(each) not in self._initialized:
                self._initialized.add(callee.at(each))
                once = replace(route, is_static=True, is_once=True)
                self._enter(callee.at(each), caller, line, once)

    def _enter(
        self, body: Place, caller: Place, line: int, route: Route, part: Extent | None = None
    ) -> None:
        declaration = body.declaration
        contents = declaration.calls, declaration.implied, declaration.blocks, declaration.reads
        if not (any(contents) or declaration.has_error):
            return
        # A lambda written in the caller is part of it, to a reader.
        is_part = declaration.kind == "lambda" and declaration.owner is caller.declaration
        hops = route.hops if is_part else (*route.hops, (caller, line))
        self._visits[body] += 1
        if self._visits[body] > _MAX_VISITS_A_FUNCTION and not self._code_given(body):
            return
        most = min(self._bounds.functions, _FUNCTIONS_AFTER_A_GAP if self.gaps else sys.maxsize)
        is_guided = any(holds(body, each) for each in self._bounds.guide) and len(hops) < 200
        is_beyond = len(hops) > self._bounds.depth or self._entered >= most
        if is_beyond and self._led < _MAX_LED_FUNCTIONS and self._bounds.leads.holds(body):
            self._led, is_guided = self._led + 1, True
        if len(hops) > self._bounds.depth and not is_guided:
            self.gaps.append(f"Calls were followed only {self._bounds.depth} deep.")
        elif self._entered >= most and not is_guided:
            self.gaps.append(CUT_SHORT)
        else:
            self._entered += 1
            self._waiting.append((part or Extent(body), replace(route, hops=hops)))


def holds(place: Place, location: Location) -> bool:
    """Whether the location overlaps the declaration."""
    source, declaration, lines = place.file.source, place.declaration, location.line_range
    is_same_file = (source.codebase_id, source.file_path) == (
        location.codebase_id,
        location.file_path,
    )
    return (
        is_same_file and lines.start <= declaration.end_line and declaration.start_line <= lines.end
    )


def _overridden_defaults(place: Place) -> list[Call]:
    """The calls in a Kotlin function's default arguments for which the caller gave its own."""
    parameters = place.declaration.parameters if place.file.outline.language == "kotlin" else []
    return [
        part
        for each in parameters
        if each.values and each in place.bindings and place.bindings[each][0] is not each.values[0]
        for part in parts_of(each.values[0])
        if isinstance(part, Call)
    ]


def _is_static(owner: Declaration, blocks: tuple[Block, ...]) -> bool:
    is_object = "object" in owner.modifiers and bool(owner.name)
    return is_object or any(block.kind == "static" for block in blocks)
