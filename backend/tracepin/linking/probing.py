"""What a probe asks of the linker: which lines an anchor covers, and what they call."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tracepin.domain.anchor import Anchor
from tracepin.domain.source import LineRange, Location
from tracepin.linking.facts.files import Place
from tracepin.linking.linker import Linker
from tracepin.linking.walk.edges import use_of
from tracepin.linking.walk.sections import Extent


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
        self._linker, self._resolver = linker, linker.resolver

    def site_lines(self, anchor: Anchor) -> list[Location]:
        """The lines that run inside the anchor's sites."""
        _, sites = self._linker.sites_of(self._linker.retrace(anchor))
        probed = [site.location for site in sites if site.kind == "probe"]
        return probed or [_lines_of(extent) for site in sites for extent in site.extents]

    def callees(self, places: Sequence[Location]) -> list[list[Callee]]:
        """One hop, for every use on those lines."""
        return [list(self._callees(place)) for place in places]

    def _callees(self, at: Location) -> Iterator[Callee]:
        facts = self._resolver.facts
        [scope] = [each for each in facts.scopes if each.codebase_id == at.codebase_id]
        self._resolver.start_over()
        for place in (each for file in facts.open([(scope, at.file_path)]) for each in file.places):
            body = place.declaration
            for node in (e for e in body.running if at.line_range.covers(e.line)):
                use = use_of(self._resolver, node, place, is_thorough=False)
                # A lambda that is written here is a part of these lines already.
                edges = [
                    e
                    for e in use.edges
                    if e.runs != "static" and e.body.declaration.owner is not body
                ]
                if edges or node in body.calls:
                    is_known = bool(edges) and not any(e.doubt or e.has_other for e in edges)
                    yield Callee(node.name, node.line, _bodies([e.body for e in edges]), is_known)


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
