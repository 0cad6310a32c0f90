"""Lays out the report's pictures as rows of boxes. The template draws them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tracepin.domain.analysis import Analysis
from tracepin.domain.anchor import Anchor, Stack
from tracepin.domain.breakdown import Node
from tracepin.domain.comparison import Metric
from tracepin.domain.units import amount, ms
from tracepin.skills.recording import Record

_FLAME_ROWS = 14
_NARROWEST_PERCENT = 0.5


@dataclass
class Box:
    row: int
    left: float  # percent of the picture's width, as is `width`
    width: float
    name: str
    size: str
    # Its colour: an activity, `slice`, or `finding`.
    kind: str = "slice"


@dataclass
class Chart:
    caption: str
    boxes: list[Box]

    @property
    def rows(self) -> int:
        return max(box.row for box in self.boxes) + 1


@dataclass
class Side:
    name: str
    # Each run's place on the axis, in percent as is `mean_left`, and its value.
    runs: list[tuple[float, str]]
    mean_left: float


@dataclass
class Distributions:
    """Both builds' runs on one axis."""

    sides: list[Side]
    low: str
    high: str


def timeline(analysis: Analysis) -> Chart | None:
    spans = next((each for each in analysis.evidence if each.skill == "timeline"), None)
    if not spans:
        return None
    whole_ms = int(spans.parameters["dur"] or 1) / 1e6
    anchors = [anchor for claim in analysis.claims for anchor in claim.anchors]
    blamed = {name for anchor in anchors for name in (anchor.name, *anchor.other_names)}
    thread = next((a for a in anchors if a.tid == spans.parameters["tid"]), None)
    name = "The main thread" if not thread or thread.on_main_thread else thread.thread
    rows: list[Record] = spans.records()
    boxes = [
        Box(
            row=row["depth"] + 1,
            left=100 * row["start_ms"] / whole_ms,
            width=100 * row["length_ms"] / whole_ms,
            name=row["name"],
            size=ms(row["length_ms"]),
            kind=row["name"]
            if row["depth"] < 0
            else "finding"
            if row["name"] in blamed
            else "slice",
        )
        for row in rows
    ]
    return Chart(f"{name} over {ms(whole_ms)}: what it did, and its sections", boxes)


def icicle(root: Node) -> Chart | None:
    """Each node hangs below its parent, as wide as its time. A leaf has its activity's colour."""

    def below(node: Node, row: int, left: float) -> Iterator[Box]:
        width = 100 * node.total_ms / root.total_ms
        if width < _NARROWEST_PERCENT or row >= 2 * _FLAME_ROWS:
            return
        kind = "finding" if node.claim_id else "folded" if node.kind == "folded" else "slice"
        if kind == "slice" and node.states and not node.children:
            kind = max(node.states, key=lambda activity: node.states[activity])
        yield Box(row, left, width, node.name, ms(node.total_ms), kind)
        for child in node.children:
            yield from below(child, row + 1, left)
            left += 100 * child.total_ms / root.total_ms

    return Chart("", list(below(root, 0, 0))) if root.total_ms and root.children else None


def distributions(metric: Metric) -> Distributions:
    low, high = min(metric.baseline + metric.candidate), max(metric.baseline + metric.candidate)

    def left(value: float) -> float:
        return round(100 * (value - low) / (high - low), 2) if high > low else 50

    def side(name: str, values: list[float], mean: float) -> Side:
        return Side(name, [(left(each), amount(each, metric.unit)) for each in values], left(mean))

    sides = [
        side("baseline", metric.baseline, metric.baseline_mean),
        side("candidate", metric.candidate, metric.candidate_mean),
    ]
    return Distributions(sides, amount(low, metric.unit), amount(high, metric.unit))


def worst_frames(analysis: Analysis) -> Chart | None:
    if not (frames := analysis.worst_frames):
        return None
    longest_ms = max(frame.duration_ms for frame in frames) or 1
    boxes = [
        Box(
            row=row,
            left=0,
            width=100 * frame.duration_ms / longest_ms,
            name=" · ".join(filter(None, [ms(frame.duration_ms), frame.at_fault, frame.jank_type])),
            size=f"at {ms((frame.ts - analysis.trace.start_ts) / 1e6)}",
            kind="finding",
        )
        for row, frame in enumerate(frames)
    ]
    return Chart("Janky frames, with who made each late", boxes)


def activities(anchor: Anchor) -> Chart | None:
    whole_ms, left, boxes = sum(anchor.states.values()), 0.0, []
    for activity, part_ms in anchor.states.items():
        if whole_ms and (width := 100 * part_ms / whole_ms) >= _NARROWEST_PERCENT:
            boxes.append(Box(0, left, width, f"{activity} {ms(part_ms)}", ms(part_ms), activity))
            left += width
    return Chart("", boxes) if boxes else None


def flames(anchor: Anchor) -> Chart | None:
    """Callees hang below their callers. Most stacks are deep, so the shared top is left out."""
    stacks = [stack for stack in anchor.stacks if stack.weight > 0]
    whole = sum(stack.weight for stack in stacks)

    def below(group: Sequence[Stack], depth: int, left: float) -> Iterator[Box]:
        callees: dict[str, list[Stack]] = defaultdict(list)
        for stack in group:
            if depth < len(stack.frames):
                callees[stack.frames[-1 - depth].function].append(stack)
        for name, inner in sorted(callees.items()):
            weight = sum(stack.weight for stack in inner)
            if (width := 100 * weight / whole) >= _NARROWEST_PERCENT:
                yield Box(depth, left, width, name or "unnamed", amount(weight, anchor.stack_unit))
                yield from below(inner, depth + 1, left)
            left += width

    boxes = list(below(stacks, 0, 0))
    if not boxes:
        return None
    shared = sum(box.width > 99.99 for box in boxes)
    top = max(0, min(shared - 3, max(box.row for box in boxes) + 1 - _FLAME_ROWS))
    for box in boxes:
        box.row -= top
    shown = [box for box in boxes if 0 <= box.row < 2 * _FLAME_ROWS]
    return Chart(f"Call stacks, by {anchor.stack_unit}", shown)
