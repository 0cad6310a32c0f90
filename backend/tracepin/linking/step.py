"""One statement that a walk came to, and the way that it came."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from tracepin.domain.source import Location
from tracepin.linking.program import Place
from tracepin.linking.tables import CostlyCall
from tracepin.syntax.outline import Block


@dataclass(frozen=True)
class Route:
    """How the walk came to a body."""

    hops: tuple[tuple[Place, int], ...] = ()  # each call's function and line
    loops: int = 0  # around those calls
    doubt: str | None = None  # why it may not be taken, or not on this thread
    is_static: bool = False  # to the part of a class that runs when it is first used
    is_once: bool = False  # through such a part, which has usually run long before

    def doubted(self, why: str | None) -> "Route":
        """The first doubt on the way is the one that is told."""
        return replace(self, doubt=self.doubt or why)


@dataclass(eq=False)
class Step:
    """A call, a lock or a loop."""

    place: Place
    line: int
    name: str  # of what it calls; `synchronized` or `loop` for a block
    route: Route
    loops: int  # around it, from the site down
    block: Block | None = None
    cost: CostlyCall | None = None
    durations_ms: list[float] = field(default_factory=list)  # empty if not fixed by the source
    words: Collection[str] = ()  # that describe its receiver
    is_followed: bool = False  # it calls code of the app, whose steps are listed too
    is_opaque: bool = False  # it calls a library, or native code, of which nothing is known
    is_recursive: bool = False

    @property
    def location(self) -> Location:
        return self.place.location(self.line)

    @property
    def statement(self) -> tuple[object, int]:
        return self.place.file, self.line
