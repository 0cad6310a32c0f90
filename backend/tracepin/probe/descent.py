"""Which statements deserve a section: the suspects, then what the site reaches, nearest first."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from tracepin.domain.probe import SkipCode
from tracepin.domain.source import Location
from tracepin.probe.code import Code, Step, bodies_of
from tracepin.probe.file import ProbedFile, lines_of
from tracepin.probe.kotlin import sets_listener
from tracepin.probe.loops import Frequency, Loops
from tracepin.syntax.statements import Point

# So many statements are looked at for each section, to leave a choice after the refusals.
_STATEMENTS_A_SECTION = 4


@dataclass
class Candidate:
    step: Step
    depth: int  # calls from the site
    # By the way that runs it most often.
    frequency: Frequency
    is_suspect: bool = False


class Descent:
    """It does not go below `measured`: labels that a trace has timed apart from the finding."""

    def __init__(self, code: Code, loops: Loops, measured: Collection[str], sections: int) -> None:
        self._code, self._loops, self._measured = code, loops, measured
        self._most = sections * _STATEMENTS_A_SECTION
        self._found: dict[tuple[str, Point, Point], Candidate] = {}
        self._entered: dict[Location, Frequency] = {}
        self.unreadable: dict[Location, SkipCode] = {}
        self.is_cut_short = False

    def candidates(
        self, sites: Sequence[Location], suspects: Sequence[Location]
    ) -> list[Candidate]:
        """The most telling first."""
        self._descend(dict.fromkeys(sites, self._loops.at_site))
        for suspect in suspects:
            self._add_suspect(suspect)
        return sorted(self._found.values(), key=self._order)

    def _descend(self, level: dict[Location, Frequency]) -> None:
        depth = 0
        while level:
            self._code.read([*level])
            self._entered |= level
            below: dict[Location, Frequency] = {}
            for body, around in level.items():
                self._enter(body, around, depth, below)
            if len(self._found) > self._most:
                # What is known already may still turn out to be called in a loop.
                self.is_cut_short |= any(each not in self._entered for each in below)
                below = {body: below[body] for body in below if body in self._entered}
            level, depth = below, depth + 1

    def _enter(
        self, body: Location, around: Frequency, depth: int, below: dict[Location, Frequency]
    ) -> None:
        if isinstance(file := self._code.file(body), str):
            self.unreadable[body] = file
            return
        steps = self._code.steps(body)
        if not steps and any(line <= body.line_range.end for line in file.broken_lines):
            self.unreadable[body] = "unparsed"
        measured = [each for each in steps if self.is_measured(each)]
        # A listener runs at another time, unless the site itself lies in it.
        outside = min((len(each.statement.lambdas) for each in steps), default=0)
        for step in steps:
            lambdas = step.statement.lambdas
            if any(map(sets_listener, lambdas[: len(lambdas) - outside])):
                continue
            if any(each.statement.holds(step.statement) for each in measured if each is not step):
                continue
            frequency = self._loops.frequency(step, body, around)
            self._add(step, depth, frequency)
            for callee in bodies_of(step.own_callees) if step not in measured else ():
                known = below.get(callee) or self._entered.get(callee)
                # A function's recursion is among the loops of its own statements.
                if callee != body and (known is None or frequency.rank > known.rank):
                    below[callee] = frequency

    def is_measured(self, step: Step) -> bool:
        return bool(self._measured) and step.file.label(step.statement) in self._measured

    def _add(self, step: Step, depth: int, frequency: Frequency) -> Candidate:
        found = self._found.setdefault(_key(step), Candidate(step, depth, frequency))
        found.frequency = max(found.frequency, frequency, key=lambda each: each.rank)
        return found

    def _add_suspect(self, suspect: Location) -> None:
        file = self._code.file(suspect)
        if not isinstance(file, ProbedFile):
            self.unreadable[suspect] = file
            return
        if not (statement := file.statement_at(suspect.line_range.start)):
            return
        found = self._found.get((suspect.file_path, statement.start, statement.end))
        if not found:
            function = statement.function
            lines = lines_of(statement).model_copy(
                update={"start": function.start.line, "end": function.end_line}
            )
            body = file.source.location(lines, suspect.symbol)
            for step in self._code.steps(body):
                if step.statement.holds(statement):
                    found = self._add(step, 0, self._loops.frequency(step, body, Frequency()))
        if found:
            found.is_suspect = True

    def _order(self, candidate: Candidate) -> tuple[bool, bool, int]:
        step = candidate.step
        is_minor = not candidate.is_suspect and not step.bodies and self._loops.is_quick(step)
        return not candidate.is_suspect, is_minor, candidate.depth


def _key(step: Step) -> tuple[str, Point, Point]:
    return step.location.file_path, step.statement.start, step.statement.end
