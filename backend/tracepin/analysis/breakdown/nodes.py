"""The account as a tree of bounded size. What is left out is folded, so the times still add up."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import count

from tracepin.analysis.breakdown.account import Branch
from tracepin.domain.anchor import Activity
from tracepin.domain.breakdown import Node

MOST_NODES = 120
MOST_LEVELS = 32
_MOST_CHILDREN = 12
_SMALLEST_SHARE = 0.005


def nodes_of(roots: list[Branch], wanted: Collection[Branch]) -> dict[Branch, Node]:
    """Each branch that has a node. A `wanted` one is never passed over for the one inside it."""
    nodes: dict[Branch, Node] = {}
    for root in roots:
        _grow(root, wanted, nodes)
    ids = count(1)
    for root in roots:
        for node in nodes[root].walk():
            node.id = f"n{next(ids)}"
    return nodes


def heaviest(branch: Branch) -> Branch | None:
    return max(branch.children.values(), key=lambda child: child.total, default=None)


def _grow(root: Branch, wanted: Collection[Branch], nodes: dict[Branch, Node]) -> None:
    """The largest branches first, while there is room."""
    shown: dict[Branch, list[Branch]] = {}
    turns = count()
    queue: list[tuple[int, int, int, Branch, Branch | None]] = [(0, 0, 0, root, None)]
    while queue and len(shown) < MOST_NODES:
        _, _, level, branch, parent = heapq.heappop(queue)
        if parent and len(shown[parent]) == _MOST_CHILDREN:
            continue
        shown[branch] = []
        if parent:
            shown[parent].append(branch)
        for child in _children(branch, wanted) if level < MOST_LEVELS - 2 else []:
            if child.total > _SMALLEST_SHARE * root.total:
                heapq.heappush(queue, (-child.total, next(turns), level + 1, child, branch))
    for branch, children in reversed(shown.items()):
        nodes[branch] = node = _node(branch)
        node.children = [nodes[child] for child in children]
        if rest := branch.total - branch.own.total() - sum(child.total for child in children):
            node.children.append(_folded(branch, children, rest))


def _children(branch: Branch, wanted: Collection[Branch]) -> Iterator[Branch]:
    """A run of other people's functions that only call the next is shown by its last."""
    for child in branch.children.values():
        while branch.name.origin != "app" and _only_passes_on(child) and child not in wanted:
            child = heaviest(child) or child
        yield child


def _only_passes_on(branch: Branch) -> bool:
    inner = heaviest(branch)
    is_others = branch.name.kind == "function" and branch.name.origin != "app"
    return bool(is_others and inner and not inner.is_awaited and inner.total >= 0.9 * branch.total)


def _node(branch: Branch) -> Node:
    thread, (dur, ts) = branch.thread, branch.longest
    return Node(
        kind=branch.name.kind,
        name=branch.name.text[:300],
        origin=branch.name.origin,
        total_ms=branch.total / 1e6,
        self_ms=branch.own.total() / 1e6,
        count=branch.count,
        states=_in_ms(branch.states),
        is_estimate=branch.is_estimate,
        ts=ts,
        dur=dur,
        thread=thread.name if thread and not thread.is_merged else None,
        tid=thread.tid if thread and not thread.is_merged else None,
        process=thread.process if thread and not thread.is_merged else None,
    )


def _folded(branch: Branch, shown: list[Branch], rest: int) -> Node:
    states = branch.states - branch.own
    waited = branch.waited.copy()
    for child in shown:
        if not child.is_awaited:
            states -= child.states
            continue
        # Its states are another thread's. What it takes from this one is a part of its waits.
        left = child.total
        for activity in sorted(waited, key=lambda each: (each == "runnable") == bool(child.waits)):
            taken = min(left, waited[activity])
            states[activity] -= taken
            waited[activity] -= taken
            left -= taken
    others = max(1, len(branch.children) - len(shown))
    return Node(
        kind="folded",
        name="Smaller parts",
        total_ms=rest / 1e6,
        self_ms=rest / 1e6,
        count=others,
        states=_in_ms(states),
        is_estimate=any(child.is_estimate for child in branch.children.values()),
    )


def _in_ms(states: Counter[Activity]) -> dict[Activity, float]:
    return {activity: dur / 1e6 for activity, dur in states.most_common() if dur > 0}
