"""Where the time went, under each wait that the app's user felt.

Each instant of a root belongs to exactly one node's `self_ms`, so a node's total is its own time
and its children's totals. Repeats under one parent are one node.
"""

from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PlainSerializer

from tracepin.domain.anchor import Activity, Origin
from tracepin.domain.model import Model, Nanos, is_none

# Roots:
#   startup    a start, up to its full display; several of one type are one root
#   frames     the janky frames together
#   frame      one of the worst of those, again by itself
#   freeze     a time in which the main thread handled nothing else
#   input      the handling of slow input events
#   tasks      the other times in which the main thread was busy for several frames
#   selection  the range or section that the user chose
#   thread     a busy thread. Below a root: the thread that its parent waited for
# Below them:
#   section    a slice on a thread
#   async      an async section that was open meanwhile
#   function   a sampled or traced function
#   unnamed    time outside any section
#   folded     several small nodes as one; `count` is how many
NodeKind = Literal[
    "startup", "frames", "frame", "freeze", "input", "tasks", "selection", "thread",
    "section", "async", "function", "unnamed", "folded",
]  # fmt: skip

# In a stored tree, the activity `cpu` is written as Perfetto names that state.
State = Annotated[
    Activity,
    BeforeValidator(lambda name: "cpu" if name == "running" else name),
    PlainSerializer(lambda name: "running" if name == "cpu" else name, str, when_used="json"),
]


class Node(Model):
    # Unique within its analysis, such as `n12`.
    id: str = ""
    kind: NodeKind = "section"
    name: str
    # Whose code it is. None where it is no code, as for a root or a thread.
    origin: Origin | None = Field(None, exclude_if=is_none)
    total_ms: float
    self_ms: float = 0
    # Its instances within this root. For a sampled function, its samples.
    count: int = 1
    # The milliseconds of each activity, which add up to `total_ms`. Below a wait they are those
    # of the thread that was waited for.
    states: dict[State, float] = Field(default_factory=dict)
    # The time comes from samples.
    is_estimate: bool = False
    # The longest instance, to select in a timeline.
    ts: Nanos = 0
    dur: Nanos = 0
    thread: str | None = Field(None, exclude_if=is_none)
    tid: int | None = Field(None, exclude_if=is_none)
    # Only where it is not the app's.
    process: str | None = Field(None, exclude_if=is_none)
    # The claim about it and all below it, but for what has a claim of its own.
    claim_id: str | None = None
    # For a root: the part of its time that the built-in claims explain.
    explained_ms: float | None = Field(None, exclude_if=is_none)
    # Longest first; a folded node comes last.
    children: list["Node"] = Field(default_factory=list)

    def walk(self) -> Iterator["Node"]:
        """This node, then all below it, each before its children."""
        yield self
        for child in self.children:
            yield from child.walk()


class Tally(Model):
    """One name over all of its callers."""

    kind: NodeKind
    name: str
    origin: Origin | None = Field(None, exclude_if=is_none)
    self_ms: float = 0
    # A node inside another of its name adds nothing to this.
    total_ms: float = 0
    count: int = 0
    is_estimate: bool = False
    node_ids: list[str] = Field(default_factory=list)


def find(roots: Iterable[Node], node_id: str) -> Node | None:
    return next((node for root in roots for node in root.walk() if node.id == node_id), None)


def heavy_path(root: Node) -> list[Node]:
    """From the root down through the longest children, while they outweigh their parent's own."""
    path = [root]
    while named := [child for child in path[-1].children if child.kind != "folded"]:
        longest = max(named, key=lambda child: child.total_ms)
        if longest.total_ms < path[-1].self_ms / 2:
            break
        path.append(longest)
    return path


def bottom_up(root: Node) -> list[Tally]:
    """Everything below a node by name, the most time of its own first."""
    tallies: dict[tuple[NodeKind, str], Tally] = {}

    def add(node: Node, above: frozenset[tuple[NodeKind, str]]) -> None:
        key = (node.kind, node.name)
        tally = tallies.setdefault(key, Tally(kind=node.kind, name=node.name, origin=node.origin))
        tally.self_ms += node.self_ms
        tally.total_ms += 0 if key in above else node.total_ms
        tally.count += node.count
        tally.is_estimate |= node.is_estimate
        tally.node_ids.append(node.id)
        for child in node.children:
            add(child, above | {key})

    for child in root.children:
        add(child, frozenset())
    return sorted(tallies.values(), key=lambda tally: -tally.self_ms)
