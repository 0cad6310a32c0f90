"""The things that a sentence can be about, each with all that our own reading says of it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from tracepin.analysis.numbers import Quantity
from tracepin.analysis.prose import cues
from tracepin.analysis.prose.places import Place, places_behind
from tracepin.domain.analysis import Analysis
from tracepin.domain.anchor import Activity, Anchor
from tracepin.domain.breakdown import Node, bottom_up
from tracepin.domain.claim import Claim

# Shares of a subject's time: for "throughout", for a plain "it waits", and for "it also waits".
_ALL, _MUCH, _SOME = 0.97, 0.4, 0.01


@dataclass(frozen=True)
class Fact:
    quantity: Quantity
    # The cues that a figure must have to mean this, and those that it may have too.
    needs: frozenset[str]
    allows: frozenset[str]


def fact(value: float, measure: str, needs: str = "", allows: str = "") -> Fact:
    return Fact(Quantity(value, measure), frozenset(needs.split()), frozenset(allows.split()))


@dataclass
class Subject:
    name: str
    is_finding: bool = False
    # Its time with all that is inside it, or its size.
    size: Quantity | None = None
    facts: list[Fact] = field(default_factory=list)
    # By a cue's tag. One that is missing cannot be told from the trace.
    traits: dict[str, bool] = field(default_factory=dict)
    places: list[Place] = field(default_factory=list)
    # What runs inside it or for it, and the names of what it runs inside.
    parts: list["Subject"] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)
    # A node that is one caller's share of its name. It counts only where that caller is named.
    is_one_callers: bool = False


def findings_of(result: Analysis) -> Iterator[Subject]:
    for claim in result.claims:
        if claim.trace_status == "verified":
            yield from subjects_of(claim, result)


def subjects_of(claim: Claim, result: Analysis) -> list[Subject]:
    """A model's further anchors stand beside its first. Ours are the other side of its wait."""
    if not claim.anchors:
        return []
    first, *others = (_of_anchor(anchor, result) for anchor in claim.anchors)
    first.places = places_behind(claim, result)
    first.facts += [fact(claim.cost_ms, "ms", "cost", "total own")] * bool(claim.cost_ms)
    first.facts += [fact(claim.cost_bytes or 0, "bytes", "", "total cost")] * bool(claim.cost_bytes)
    if claim.startup_ms > claim.cost_ms / 2:
        first.traits |= {"startup": True, "after_startup": False, "scrolling": False}
    if claim.startup_ms:
        first.facts += shares_of_start(claim.startup_ms, result)
    binding = result.binding_of(claim)
    first.traits["proven"] = bool(binding and binding.mechanism_status == "corroborated")
    if claim.author == "model":
        # What is related to the first is the code of the others.
        related = [each for each in first.places if others and each.role == "related"]
        first.places = [each for each in first.places if each not in related]
        for other in others:
            ours = (c for c in _ours(result) if name_of(c.anchors[0]) == other.name)
            other.places = [place for each in ours for place in places_behind(each, result)]
            other.places += related if len(others) == 1 else []
        return [first, *others]
    first.parts += others
    return [first]


def nodes_of(result: Analysis) -> Iterator[Subject]:
    """Each name over all its callers, under each root; and then each node by itself."""
    for root in (each for each in result.breakdown if each.kind != "frame"):
        by_id = {node.id: node for node in root.walk()}
        parents = {child.id: node.name for node in root.walk() for child in node.children}
        for tally in bottom_up(root):
            if tally.kind in ("folded", "unnamed"):
                continue
            nodes = [by_id[each] for each in tally.node_ids]
            inner = {n.id for node in nodes for child in node.children for n in child.walk()}
            outermost = [node for node in nodes if node.id not in inner]
            for group in [outermost, *([each] for each in outermost if outermost[1:])]:
                subject = _of_nodes(group, root, result)
                subject.parents = [parents[each.id] for each in group]
                subject.is_one_callers = group is not outermost
                yield subject


def wholes_of(result: Analysis) -> dict[str, Subject]:
    """The start, the frames, and under "" the rest of the run."""
    start, frames, run = Subject("the start"), Subject("the frames"), Subject("the run")
    for each in result.startups:
        start.facts.append(fact(each.duration_ms, "ms", "", "total whole"))
        for name in ("first_display_ms", "full_display_ms"):
            start.facts += [fact(ms, "ms", name, "whole") for ms in [getattr(each, name)] if ms]
    values = {figure.name.rpartition(".")[2]: figure.value for figure in result.figures}
    if count := values.get("frame_count"):
        percent = values.get("janky_percent", 0)
        frames.facts += [
            fact(count, "count", "", "frames whole total"),
            fact(round(count * percent / 100), "count", "janky", "frames whole"),
            fact(percent, "percent", "janky", "of_frames"),
            *(fact(values[p], "ms", p) for p in ("p90_ms", "p99_ms") if p in values),
            *(fact(values[p], "ms", "median") for p in ("p50_ms",) if p in values),
            *(fact(each.duration_ms, "ms", "worst") for each in result.worst_frames[:1]),
        ]
    verified = [claim for claim in result.claims if claim.trace_status == "verified"]
    run.facts = [*start.facts, *frames.facts]
    run.facts = [each for each in run.facts if each.needs - {"median", "worst"}]
    run.facts.append(fact(sum(c.author == "built_in" for c in verified), "count", "findings"))
    for root in (each for each in result.breakdown[:1] if each.kind == "startup"):
        share = 100 * (root.explained_ms or 0) / (root.total_ms or 1)
        run.facts.append(fact(root.explained_ms or 0, "ms", "explained", "total"))
        run.facts.append(fact(share, "percent", "explained", "total of_start"))
    return {"start": start, "frames": frames, "": run}


def shares_of_start(time_ms: float, result: Analysis, allows: str = "") -> list[Fact]:
    starts = result.startups
    wholes = [sum(s.duration_ms for s in starts), sum(s.full_display_ms or 0 for s in starts)]
    allows = f"of_start total cost {allows}"
    return [fact(100 * time_ms / whole, "percent", "", allows) for whole in wholes if whole]


def name_of(anchor: Anchor) -> str:
    return anchor.label if anchor.other_names else anchor.name


def is_in_startup(anchor: Anchor, result: Analysis) -> bool:
    """A worker's section counts too, though nobody waited for it."""
    began_in_one = any(start <= anchor.ts < end for start, end in _starts(result))
    is_alone = anchor.count == 1 and bool(anchor.dur)
    return anchor.during.get("startup", 0) > anchor.total_ms / 2 or (is_alone and began_in_one)


def _ours(result: Analysis) -> Iterator[Claim]:
    return (each for each in result.claims if each.author == "built_in" and each.anchors)


def _of_anchor(anchor: Anchor, result: Analysis) -> Subject:
    own_ms, whole_ms = anchor.total_ms, max(anchor.whole_ms, anchor.total_ms)
    states = anchor.states or {anchor.activity: own_ms or 1}
    subject = _timed(name_of(anchor), whole_ms, own_ms, anchor.count, states)
    subject.is_finding, subject.parents = True, anchor.parents.copy()
    subject.parents += [frame.function for stack in anchor.stacks for frame in stack.frames]
    doing = " ".join(_throughout(states))
    subject.facts += [
        fact(anchor.median_ms, "ms", "median", f"each own {doing}"),
        fact(anchor.median_ms, "ms", "each", f"own {doing}"),
        fact(anchor.worst_ms, "ms", "worst", f"each own {doing}"),
        fact(anchor.dur / 1e6 if anchor.type == "slices" else 0, "ms", "worst", f"each {doing}"),
        fact(anchor.all_count or 0, "count", "", "instances total whole"),
        fact(anchor.thread_count, "count", "threads"),
    ]
    for tag in (tag for tag, covered in cues.states().items() if anchor.activity in covered):
        subject.facts += [
            fact(anchor.wait_count, "count", "waits"),
            fact(anchor.median_wait_ms, "ms", f"{tag} median"),
            fact(anchor.longest_wait_ms, "ms", f"{tag} worst"),
        ]
    for call in anchor.binder_calls:
        subject.facts += [fact(call.count, "count", "binder", "instances waits")]
    if anchor.stacks and anchor.stack_unit == "samples":
        samples = anchor.stack_total or sum(stack.weight for stack in anchor.stacks)
        subject.facts.append(fact(samples, "count", "samples"))
    if anchor.size_bytes is not None:
        subject.size = Quantity(anchor.size_bytes, "bytes")
        subject.facts.append(fact(anchor.size_bytes, "bytes", "", "total cost whole"))
        subject.facts += [
            fact(anchor.size_bytes / max(anchor.count, 1), "bytes", tag) for tag in ("each", "mean")
        ]
    subject.facts = [each for each in subject.facts if each.quantity.value]
    subject.parts = [_timed(c.name, c.total_ms, c.total_ms, c.count, {}) for c in anchor.children]

    if anchor.thread or anchor.on_main_thread:
        subject.traits |= _threads(anchor.on_main_thread, anchor.thread)
    felt: set[str] = {kind for kind, time_ms in anchor.during.items() if time_ms}
    in_startup = is_in_startup(anchor, result)
    if any("doFrame" in name for name in anchor.parents):
        felt.add("drawing")
    subject.traits |= _phases(felt, in_startup, result)
    if in_startup and anchor.on_main_thread:
        subject.facts += shares_of_start(
            min(whole_ms, _in_starts_ms(anchor, result)), result, doing
        )
    if worst := next(_ours(result), None):
        subject.traits["first"] = name_of(worst.anchors[0]) == subject.name
    return subject


def _of_nodes(nodes: Sequence[Node], root: Node, result: Analysis) -> Subject:
    states: dict[Activity, float] = defaultdict(float)
    for node in nodes:
        for activity, time_ms in node.states.items():
            states[activity] += time_ms
    total_ms, count = sum(node.total_ms for node in nodes), sum(node.count for node in nodes)
    subject = _timed(nodes[0].name, total_ms, sum(node.self_ms for node in nodes), count, states)
    subject.facts.append(fact(max(node.dur for node in nodes) / 1e6, "ms", "worst", "each"))
    share = 100 * total_ms / (root.total_ms or 1)
    of_root = {"startup": "of_start", "frames": "of_frames"}.get(root.kind, "")
    subject.facts.append(fact(share, "percent", "", f"{of_root} total cost"))
    children = (child for node in nodes for child in node.children)
    subject.parts = [_timed(c.name, c.total_ms, c.self_ms, c.count, c.states) for c in children]
    tids, main = {node.tid for node in nodes}, _main_tids(result)
    if main and len(tids) == 1 and nodes[0].tid and not nodes[0].process:
        subject.traits |= _threads(tids <= main, nodes[0].thread)
    subject.traits |= _phases([root.kind], root.kind == "startup", result)
    return subject


def _main_tids(result: Analysis) -> set[int]:
    """A method trace may not tell its pid."""
    process = result.trace.process
    anchors = (each.anchors[0] for each in _ours(result))
    tids = [each.tid for each in anchors if each.on_main_thread]
    return set(filter(None, [*tids, *([process.pid, *process.other_pids] if process else [])]))


def _timed(
    name: str, whole_ms: float, own_ms: float, count: int, states: Mapping[Activity, float]
) -> Subject:
    doing = " ".join(_throughout(states))
    alone = "worst median mean each" if count == 1 else ""
    subject = Subject(name, size=Quantity(whole_ms, "ms"))
    subject.facts = [
        fact(whole_ms, "ms", "", f"total cost whole {alone} {doing}"),
        fact(own_ms, "ms", "own", f"total cost whole {alone} {doing}"),
        *(fact(whole_ms / max(count, 1), "ms", tag, f"each {doing}") for tag in ("mean", "each")),
        fact(count, "count", "", "instances total whole"),
    ]
    if own_ms >= _ALL * whole_ms:
        subject.facts.append(fact(own_ms, "ms", "", f"total cost whole {alone} {doing}"))
    known_ms = sum(time_ms for activity, time_ms in states.items() if activity != "unknown")
    all_ms = sum(states.values())
    for tag, time_ms in _by_cue(states).items() if known_ms > all_ms / 2 else ():
        subject.traits[tag] = time_ms >= min(_MUCH * all_ms, max(states.values()))
        subject.traits[f"some {tag}"] = time_ms >= _SOME * all_ms
        subject.facts += [
            fact(time_ms, "ms", tag, f"total own cost blocked {alone}"),
            fact(100 * time_ms / all_ms, "percent", tag, "total own blocked of_name"),
        ]
    return subject


def _by_cue(states: Mapping[Activity, float]) -> dict[str, float]:
    return {tag: sum(states.get(a, 0) for a in covered) for tag, covered in cues.states().items()}


def _throughout(states: Mapping[Activity, float]) -> list[str]:
    return [tag for tag, ms in _by_cue(states).items() if ms and ms >= _ALL * sum(states.values())]


def _threads(is_main: bool, thread: str | None) -> dict[str, bool]:
    is_render = bool(re.match("RenderThread", thread or ""))
    return {"main": is_main, "background": not is_main, "render": is_render}


def _phases(felt: Iterable[str], in_startup: bool, result: Analysis) -> dict[str, bool]:
    """No trace says that the user scrolled. Frames or input outside a start come nearest."""
    kinds = set(felt)
    phases = {kind: kind in kinds for kind in ("frames", "freeze", "input")}
    phases["scrolling"] = not in_startup and bool(kinds & {"frames", "input", "drawing"})
    if result.startups or in_startup:
        phases |= {"startup": in_startup, "after_startup": not in_startup}
    return phases


def _starts(result: Analysis) -> list[tuple[int, int]]:
    ends = (max(each.duration_ms, each.full_display_ms or 0) for each in result.startups)
    return [(s.ts, s.ts + round(ms * 1e6)) for s, ms in zip(result.startups, ends, strict=True)]


def _in_starts_ms(anchor: Anchor, result: Analysis) -> float:
    if anchor.count > 1:
        return anchor.during.get("startup", 0)
    ends = (
        (max(start, anchor.ts), min(end, anchor.ts + anchor.dur)) for start, end in _starts(result)
    )
    return sum(max(end - start, 0) for start, end in ends) / 1e6
