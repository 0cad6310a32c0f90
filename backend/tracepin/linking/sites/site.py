"""A place that emits or implements an anchor: what the finders give, and causes are sought in."""

from dataclasses import dataclass, field
from typing import Literal

from tracepin.domain.source import Doubt, Location
from tracepin.linking.facts.files import Place
from tracepin.linking.walk.sections import Extent


@dataclass
class Site:
    location: Location
    extents: list[Extent]  # the code that runs during the anchor
    is_named: bool  # by the trace, as opposed to our inferring it
    reason: str  # why it is the site, as a sentence
    kind: Literal["label", "function", "callback", "probe"] = "function"
    doubts: list[Doubt] = field(default_factory=list)
    # For a label: the body in which its section is opened.
    home: Place | None = None
    # The line that the trace gives, where the source has something else there.
    misfit_line: int | None = None

    @classmethod
    def of_function(cls, place: Place, *, is_named: bool, reason: str) -> "Site":
        return cls(place.location(), [Extent(place)], is_named, reason)
