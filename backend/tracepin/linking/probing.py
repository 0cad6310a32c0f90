"""What a probe asks of the linker: which lines an anchor covers, and what they call."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tracepin.domain.anchor import Anchor
from tracepin.domain.source import LineRange, Location
from tracepin.linking.linker import Linker
from tracepin.linking.program import Place
from tracepin.linking.sections import Extent


@dataclass(frozen=True)
class Callee:
    name: str
    line: int
    # The app's code that this use may run, each with all its lines.
    bodies: list[Location]
    # It resolved to a declaration in the source.
    is_known: bool


class Probing:
    def __init__(self, linker: Linker) -> None:
        self._linker, self._names, self._program = linker, linker._names, linker._program

    def site_lines(self, anchor: Anchor) -> list[Location]:
        """The lines that run inside the anchor's sites."""
        anchor = self._linker.retrace(anchor)
        [((_, found), _)] = self._program.settle([anchor], self._linker._find)
        if not isinstance(found, list):
            return found.sites
        return [_lines_of(extent) for site in found for extent in site.extents]

    def callees(self, places: Sequence[Location]) -> list[list[Callee]]:
        """One hop, for every use on those lines."""
        found = self._program.settle(places, lambda place: list(self._callees(place)))
        return [callees for callees, _ in found]

    def _callees(self, at: Location) -> Iterator[Callee]:
        [scope] = [each for each in self._program.scopes if each.codebase_id == at.codebase_id]
        for file in self._program.open([(scope, at.file_path)]):
            for place in file.places:
                for call in place.declaration.calls:
                    if at.line_range.covers(call.line):
                        found = self._names.callees(call, place)
                        is_known = bool(found.places) and found.is_certain
                        yield Callee(call.name, call.line, _bodies(found.places), is_known)
                for read in place.declaration.reads:
                    if at.line_range.covers(read.line) and (
                        accessors := self._names.accessors(read, place)
                    ):
                        yield Callee(read.name, read.line, _bodies(accessors), True)


def _bodies(places: list[Place]) -> list[Location]:
    return [
        each.location(each.declaration.start_line, each.declaration.end_line) for each in places
    ]


def _lines_of(extent: Extent) -> Location:
    whole = _bodies([extent.place])[0]
    calls = extent.place.declaration.calls
    start = max((call.line for call in calls if call.end <= extent.start), default=0)
    end = min((call.line for call in calls if call.end > extent.end), default=None)
    start = max(start, whole.line_range.start)
    lines = LineRange(start=start, end=max(start, end or whole.line_range.end))
    return whole.model_copy(update={"line_range": lines})
