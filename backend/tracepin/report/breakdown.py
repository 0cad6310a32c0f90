"""The breakdown as rows: all of it, or the few that tell where most of the time went."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from tracepin.analysis.wording import DOING
from tracepin.domain.analysis import Analysis
from tracepin.domain.breakdown import Node, Tally, bottom_up, heavy_path
from tracepin.domain.units import counted, ms

_BRIEF_ROWS = 8
_BRIEF_ROOTS = 3
_TALLIES = 8
_BAR_CELLS = 10


@dataclass
class Row:
    node: Node
    depth: int
    # Of its root's time, or of the longest root that is shown with it, from 0 to 1.
    share: float
    # The number of the finding that explains it.
    finding: int | None
    # Some of its callers are left out.
    is_after_gap: bool = False

    @property
    def time(self) -> str:
        return time_of(self.node.total_ms, self.node.is_estimate)

    @property
    def bar(self) -> str:
        return ("█" * round(self.share * _BAR_CELLS) or "▏").ljust(_BAR_CELLS)

    @property
    def remarks(self) -> list[str]:
        node = self.node
        is_counted = node.count > 1 and not node.is_estimate and node.kind in _COUNTED
        said = [
            f"{node.count:,} times" if is_counted else None,
            "async" if node.kind == "async" else None,
            f"in {node.process}" if node.process and node.kind == "thread" else None,
            _doing(node),
            f"finding {self.finding}" if self.finding else None,
        ]
        return list(filter(None, said))


_COUNTED = ("section", "async", "function")


def time_of(time_ms: float, is_estimate: bool) -> str:
    return f"{'~' * is_estimate}{ms(time_ms)}"


def felt_roots(analysis: Analysis) -> list[Node]:
    """The worst frames are left out: they are part of the janky frames' root already."""
    return [root for root in analysis.breakdown if root.kind != "frame"]


def rows_of(analysis: Analysis, root: Node) -> list[Row]:
    return list(_rows(analysis, root, {id(node) for node in root.walk()}))


def in_brief(analysis: Analysis) -> list[Row]:
    """The heavy path of the worst finding's root, and the way to it; then other roots' lines."""
    roots = felt_roots(analysis)
    claim_ids = [claim.id for claim in analysis.claims[:3]]
    if not roots:
        return []
    chief = max(roots, key=lambda root: _felt_part(root, claim_ids[:1]))
    others = [root for root in roots if root is not chief and _matters(root, chief)]
    others = others[: _BRIEF_ROOTS - 1]
    paths = [heavy_path(chief), *(_path_to(chief, each) for each in claim_ids)]
    nodes = {id(node): node for path in paths for node in path}
    ends = {id(path[-1]) for path in paths if path}

    def worth(node: Node) -> tuple[bool, bool, bool, float]:
        """A node that only passes its time on to one child says least."""
        kept_ms = node.total_ms - max((each.total_ms for each in node.children), default=0)
        is_landmark = node.origin == "app" or node.kind in ("thread", "async")
        return (
            node is chief,
            id(node) in ends,
            is_landmark and kept_ms > node.total_ms / 20,
            kept_ms,
        )

    shown = sorted(nodes.values(), key=worth, reverse=True)[: _BRIEF_ROWS - len(others)]
    rows = list(_rows(analysis, chief, {id(node) for node in shown}))
    rows += [row for root in others for row in _rows(analysis, root, {id(root)})]
    longest_ms = max(row.node.total_ms for row in rows) or 1
    return [replace(row, share=row.node.total_ms / longest_ms) for row in rows]


def _felt_part(root: Node, claim_ids: Sequence[str]) -> float:
    """The time of those claims in it. In a wait that was felt, it counts for more."""
    time_ms = sum(node.total_ms for node in root.walk() if node.claim_id in claim_ids)
    return time_ms if root.kind == "thread" else 3 * time_ms


def _matters(root: Node, chief: Node) -> bool:
    """Beside a wait that was felt, a thread that is merely busy does not."""
    is_alike = root.kind != "thread" or chief.kind == "thread"
    has_finding = any(node.claim_id for node in root.walk())
    return root.total_ms >= chief.total_ms / 10 and (is_alike or has_finding)


def tallies_of(root: Node) -> list[Tally]:
    """The names with the most time of their own, if that tells more than the tree does."""
    named = [each for each in bottom_up(root) if each.kind in _COUNTED][:_TALLIES]
    large = [each for each in named if each.self_ms >= root.total_ms / 50]
    return large if any(each.node_ids[1:] for each in large) else []


def about_the_tally(tally: Tally) -> str:
    return f"from {counted(len(tally.node_ids), 'place')}"


def lines_of(rows: Sequence[Row], width: int) -> list[str]:
    """For a font of fixed width. A deep tree stops stepping in where names would have no room."""
    times = max((len(row.time) for row in rows), default=0)
    lines = []
    for row in rows:
        deepest = (width - times) // 4
        depth = (
            f"{' ' * deepest}+{row.depth - deepest} " if row.depth > deepest else " " * row.depth
        )
        head = f"{row.time:>{times}} {row.bar} {depth}{'… ' * row.is_after_gap}"
        tail = "".join(f" · {remark}" for remark in row.remarks)
        lines.append(head + shortened(row.node.name, max(24, width - len(head + tail))) + tail)
    return lines


def shortened(name: str, width: int) -> str:
    """Both ends are kept: a qualified name says most at its end, and a label at its start."""
    name = " ".join(name.split())
    if len(name) <= width:
        return name
    start = width // 4 if " " not in name else width * 3 // 4
    return f"{name[:start]}…{name[start + 1 - width :]}"


def _rows(analysis: Analysis, root: Node, shown: Collection[int]) -> Iterator[Row]:
    numbers = {claim.id: number for number, claim in enumerate(analysis.claims, 1)}
    pending = [(root, 0, False)]
    while pending:
        node, depth, is_after_gap = pending.pop()
        is_shown = id(node) in shown
        if is_shown:
            share = node.total_ms / root.total_ms if root.total_ms else 0
            yield Row(node, depth, share, numbers.get(node.claim_id or ""), is_after_gap)
        pending += [(child, depth + is_shown, not is_shown) for child in reversed(node.children)]


def _path_to(root: Node, claim_id: str) -> list[Node]:
    """To the longest node that a claim explains."""
    if root.claim_id == claim_id:
        return [root]
    paths = filter(None, (_path_to(child, claim_id) for child in root.children))
    longest = max(paths, key=lambda path: path[-1].total_ms, default=None)
    return [root, *longest] if longest else []


def _doing(node: Node) -> str | None:
    """Told where the time ends up, and only if the thread mostly did not run."""
    if not node.states or node.self_ms < node.total_ms / 2 or node.kind == "folded":
        return None
    activity = max(node.states, key=lambda each: node.states[each])
    share = node.states[activity] / (node.total_ms or 1)
    if activity in ("cpu", "unknown") or share < 0.5:
        return None
    return DOING[activity] if share >= 0.95 else f"{share:.0%} {DOING[activity]}"
