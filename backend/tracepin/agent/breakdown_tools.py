"""The breakdown as a model reads it: an outline of the heaviest nodes, any of which it can open."""

import heapq
from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field

from tracepin.agent.desk import Desk, Json, filled
from tracepin.analysis.wording import DOING, quoted
from tracepin.domain.breakdown import Node, Tally, bottom_up, find
from tracepin.domain.errors import NotFound
from tracepin.domain.units import counted, ms

_MAX_LINES = 30
_MAX_CHILDREN = 50
_MAX_NAMES = 6
_MAX_NAME_CHARS = 160
# Of what is opened. Anything smaller is shown only when its own parent is opened.
_WORTH_A_LINE = 0.03


def open_node(
    desk: Desk,
    node_id: Annotated[str | None, Field(description="Such as n12. None gives the roots.")] = None,
) -> Json:
    """Where a node's time went: the tree below it, and the heaviest names over all callers."""
    roots = desk.investigation.result.breakdown
    if not roots:
        raise NotFound("This trace has no breakdown yet, or no time to break down. Analyse it.")
    if not node_id:
        return {"tree": outline(roots)}
    node = node_of(desk, node_id)
    above = [each for root in roots for each in _path(root, node)][:-1]
    return filled(
        {
            "under": [f"{each.id} {_name(each)}" for each in above],
            "thread": node.thread,
            "process": node.process,
            "longest": {"ts": str(node.ts), "dur": node.dur} if node.dur else None,
            "tree": outline([node], node.children[:_MAX_CHILDREN]),
            "byName": by_name(node),
        }
    )


def node_of(desk: Desk, node_id: str) -> Node:
    if node := find(desk.investigation.result.breakdown, node_id):
        return node
    raise NotFound(f"The breakdown has no node `{node_id}`. open_node without one lists its roots.")


def outline(tops: Sequence[Node], always: Sequence[Node] = ()) -> list[str]:
    """A line for each node, indented by a dot for each level."""
    shown = {each.id for each in (*tops, *always)}
    waiting: list[tuple[float, str, Node, float]] = []

    def offer(parent: Node, whole_ms: float) -> None:
        for child in _below(parent, shown)[0]:
            if child.id in shown:
                offer(child, whole_ms)
            elif child.total_ms >= _WORTH_A_LINE * whole_ms:
                heapq.heappush(waiting, (-child.total_ms, child.id, child, whole_ms))

    for top in tops:
        # The worst frames repeat time that the janky frames hold already.
        if top.kind != "frame" or len(tops) == 1:
            offer(top, top.total_ms)
    while waiting and len(shown) < len(always) + _MAX_LINES:
        *_, node, whole_ms = heapq.heappop(waiting)
        shown.add(node.id)
        offer(node, whole_ms)

    def lines(node: Node, depth: int) -> Iterator[str]:
        children, passed = _below(node, shown)
        listed = [each for each in children if each.id in shown]
        closed = len(node.children if not listed else children) - len(listed)
        yield "." * depth + _line(node) + f", {closed} more inside" * bool(closed)
        if passed and listed:
            yield f"{'.' * (depth + 1)}through {counted(len(passed), 'frame')}, from {passed[0].id}"
        for child in listed:
            yield from lines(child, depth + 1)

    return [line for top in tops for line in lines(top, 0)]


def by_name(node: Node) -> list[str]:
    """What is small under each caller and large over all of them."""

    def line(tally: Tally) -> str:
        where = f"{counted(len(tally.node_ids), 'node')}, such as {tally.node_ids[0]}"
        return f"{_name(tally)} {ms(tally.total_ms)}, self {ms(tally.self_ms)}, in {where}"

    spread = [
        each
        for each in bottom_up(node)
        if each.node_ids[1:]
        and each.kind != "folded"
        and each.self_ms >= _WORTH_A_LINE * node.total_ms
    ]
    return list(map(line, spread[:_MAX_NAMES]))


def _below(node: Node, shown: set[str]) -> tuple[list[Node], list[Node]]:
    """Its children, past a chain of others' functions that only hand on; and that chain."""
    passed: list[Node] = []
    children = node.children
    while len(children) == 1 and _only_hands_on(children[0]) and children[0].id not in shown:
        passed.append(children[0])
        children = children[0].children
    # The first says what the app's line asked for.
    return (node.children, []) if node.origin == "app" or len(passed) < 2 else (children, passed)


def _only_hands_on(node: Node) -> bool:
    is_plain = node.kind == "function" and node.origin != "app" and not node.claim_id
    return is_plain and bool(node.children) and node.self_ms < _WORTH_A_LINE * node.total_ms


def _path(node: Node, wanted: Node) -> list[Node]:
    if node is wanted:
        return [node]
    below = next(filter(None, (_path(child, wanted) for child in node.children)), [])
    return [node, *below] if below else []


def _name(node: Node | Tally) -> str:
    name = node.name[:_MAX_NAME_CHARS] + "…" * (len(node.name) > _MAX_NAME_CHARS)
    if node.kind in ("section", "function"):
        return quoted(name)
    return f"{node.kind} {quoted(name)}" if node.kind in ("thread", "async") else name


def _line(node: Node) -> str:
    large = sorted(node.states.items(), key=lambda state: -state[1])[:2]
    parts = [
        f"{node.id} {_name(node)} {'about ' * node.is_estimate}{ms(node.total_ms)}",
        node.children
        and node.self_ms >= _WORTH_A_LINE * node.total_ms
        and f"self {ms(node.self_ms)}",
        node.count > 1 and f"x{node.count}",
        *(
            f"{100 * time_ms / node.total_ms:.0f}% {DOING[activity]}"
            for activity, time_ms in large
            if activity != "unknown" and time_ms > 0.2 * node.total_ms
        ),
        node.origin == "app" and "the app's",
        node.kind == "thread" and node.process and f"in {quoted(node.process)}",
        node.claim_id and f"finding {node.claim_id}",
    ]
    return ", ".join(part for part in parts if isinstance(part, str))
