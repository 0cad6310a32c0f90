"""A place that emits or implements an anchor: what site finders give, and causes are sought in."""

from dataclasses import dataclass, field

from tracepin.domain.source import Location
from tracepin.linking.program import Place
from tracepin.linking.sections import Extent


@dataclass
class Site:
    location: Location
    # The code that runs during the anchor.
    extents: list[Extent]
    # The trace names it, as opposed to our inferring it.
    is_named: bool
    # Why it is the site, as a sentence.
    reason: str
    doubts: list[str] = field(default_factory=list)

    @classmethod
    def of_function(cls, place: Place, *, is_named: bool, reason: str) -> "Site":
        return cls(place.location(), [Extent(place)], is_named, reason)
