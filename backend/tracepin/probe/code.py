"""The code that a probe walks: bodies, their statements, and what each of those calls."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from tracepin.codebases.scope import Scope
from tracepin.domain.errors import BadInput
from tracepin.domain.probe import SkipCode, without_probes
from tracepin.domain.source import Location
from tracepin.linking.probing import Callee, Probing
from tracepin.probe.file import ProbedFile, lines_of
from tracepin.probe.kotlin import Resolved, suspending_names, takes_plain_lambda
from tracepin.syntax.parser import statements
from tracepin.syntax.statements import Called, Statement

_BEGINS = re.compile(r"(begin|start)(Section|Trace)|traceBegin")
_ENDS = re.compile(r"(end|stop)(Section|Trace)|traceEnd")
# A function that only opens or closes a section for its caller is short, and near to the call.
_WRAPPER_LINES = 15
_WRAPPER_DEPTH = 3
# A call with more implementations than this is one that every class has.
_MAX_BODIES = 12


@dataclass(eq=False)
class Step:
    """A statement, with what it calls."""

    file: ProbedFile
    statement: Statement
    location: Location
    callees: list[Callee]  # those of the statements inside it too
    neighbours: list[Callee]  # all those of its body
    own_callees: list[Callee] = field(default_factory=list)

    @property
    def does_work(self) -> bool:
        calls = [each for each in self.statement.calls if not _opens(each)]
        return bool(calls or self.bodies or self.statement.can_linger)

    @property
    def bodies(self) -> list[Location]:
        return bodies_of(self.callees)


class Code:
    def __init__(self, scope: Scope, probing: Probing) -> None:
        self._scope, self._probing = scope, probing
        self._files: dict[str, ProbedFile | SkipCode] = {}
        self._steps: dict[Location, list[Step]] = {}

    def file(self, at: Location) -> ProbedFile | SkipCode:
        if at.codebase_id != self._scope.codebase_id:
            return "other_codebase"
        if at.file_path not in self._files:
            self._files[at.file_path] = self._open(at.file_path)
        return self._files[at.file_path]

    def read(self, bodies: Sequence[Location]) -> None:
        """Resolving many bodies at once lets them share their searches."""
        files = {each: self.file(each) for each in bodies if each not in self._steps}
        new = {each: file for each, file in files.items() if isinstance(file, ProbedFile)}
        for (body, file), callees in zip(new.items(), self._probing.callees([*new]), strict=True):
            self._steps[body] = _steps_of(file, body, callees)

    def steps(self, body: Location) -> list[Step]:
        """Each before those inside it."""
        if body not in self._steps:
            self.read([body])
        return self._steps.get(body, [])

    def refusal(self, step: Step) -> SkipCode | None:
        if found := step.file.refusal(step.statement, self._resolved(step)):
            return found
        depth = 0
        for change in self._section_changes(step, _WRAPPER_DEPTH):
            if (depth := depth + change) < 0:
                break
        return "own_section" if depth else None

    def _resolved(self, step: Step) -> Resolved:
        takers = [each for each in step.neighbours if each.name in step.statement.lambdas]
        return Resolved(
            declared=_names_where(step.callees, lambda each: each.is_known),
            take_plain_lambdas=_names_where(takers, self._takes_plain_lambda),
        )

    def _takes_plain_lambda(self, callee: Callee) -> bool:
        def is_plain(body: Location) -> bool:
            if not isinstance(file := self.file(body), ProbedFile):
                return False
            lines = file.source.lines[body.line_range.start - 1 : body.line_range.end]
            return file.source.language == "java" or takes_plain_lambda("\n".join(lines))

        return callee.is_known and bool(callee.bodies) and all(map(is_plain, callee.bodies))

    def _section_changes(self, step: Step, depth: int) -> Iterator[int]:
        """1 for each section of the app's own that it begins, and -1 for each that it ends."""
        for call in step.statement.calls:
            if change := _opens(call):
                yield change
                continue
            named = bodies_of([each for each in step.callees if each.name == call.name])
            for body in named[:1] if depth else ():
                if body.line_range.end - body.line_range.start <= _WRAPPER_LINES:
                    tops = outermost(self.steps(body))
                    yield sum(sum(self._section_changes(each, depth - 1)) for each in tops)

    def _open(self, file_path: str) -> ProbedFile | SkipCode:
        if not file_path.endswith((".java", ".kt")):
            return "language"
        with suppress(BadInput):
            source = self._scope.load(file_path)
            if parsed := statements([(without_probes(source.text), source.language)])[0]:
                suspending = self._suspending if source.language == "kotlin" else set()
                return ProbedFile(self._scope, source, parsed, suspending)
        return "unparsed"

    @cached_property
    def _suspending(self) -> set[str]:
        files = self._scope.nominate(["suspend"]).files
        return suspending_names(text or "" for _, _, text in self._scope.texts(files))


def bodies_of(callees: Sequence[Callee]) -> list[Location]:
    few = (each.bodies for each in callees if len(each.bodies) <= _MAX_BODIES)
    return list(dict.fromkeys(body for bodies in few for body in bodies))


def outermost(steps: Sequence[Step]) -> list[Step]:
    found: list[Step] = []
    for step in steps:
        if not (found and found[-1].statement.holds(step.statement)):
            found.append(step)
    return found


def _steps_of(file: ProbedFile, body: Location, callees: list[Callee]) -> list[Step]:
    found = file.statements_on(body.line_range)
    # The linker also reports uses that are not written as calls, such as a property's.
    written = {call.name for each in found for call in each.calls}
    steps: list[Step] = []
    owners: dict[int, Step] = {}
    for statement in found:
        lines, names = lines_of(statement), {call.name for call in statement.calls}
        inside = {
            index: each
            for index, each in enumerate(callees)
            if lines.covers(each.line) and (each.name in names or each.name not in written)
        }
        location = file.source.location(lines, body.symbol)
        step = Step(file, statement, location, [*inside.values()], callees)
        steps.append(step)
        owners |= dict.fromkeys(inside, step)
    for index, owner in owners.items():
        owner.own_callees.append(callees[index])
    return steps


def _names_where(callees: Sequence[Callee], holds: Callable[[Callee], bool]) -> set[str]:
    """Those for which it holds at every use."""
    return {each.name for each in callees} - {each.name for each in callees if not holds(each)}


def _opens(call: Called) -> int:
    name = call.name + "Trace" * ("trace" in call.receiver.lower() and call.name.islower())
    return bool(_BEGINS.fullmatch(name)) - bool(_ENDS.fullmatch(name))
