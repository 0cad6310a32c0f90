"""Gives each branch of the account to one part. A finding is about one part, over all roots."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tracepin.analysis.breakdown.account import IDLE, Branch
from tracepin.analysis.breakdown.roots import COMPOSITOR, FULL_DISPLAY, GPU, SYSTEM, Account
from tracepin.analysis.breakdown.tracks import Name, Span, joined
from tracepin.domain.anchor import Activity

#   section     a label of the app or a phase of the platform, with the platform's slices inside
#   stretch     the main thread's long runs outside any section that mostly did one thing
#   outside     its other time outside any section, in a wait that was felt
#   function    a sampled or traced function, with all that it calls
#   rest        what is left of a thread
#   idle        the main thread had nothing to do, and the full display was still to come
#   async       the same, while one of the app's async sections was open
#   system      a launch, before the app's first step and while it has nothing to do
#   render_thread, gpu, surface_flinger   the later stages of frames
PartKind = Literal[
    "section", "stretch", "outside", "function", "rest", "idle", "async", "system",
    "render_thread", "gpu", "surface_flinger",
]  # fmt: skip
_STAGES: dict[Name, PartKind] = {SYSTEM: "system", GPU: "gpu", COMPOSITOR: "surface_flinger"}


class Key(NamedTuple):
    kind: PartKind
    name: str = ""
    on_main: bool = True


@dataclass(eq=False)
class Part:
    key: Key
    # Where it begins, and its branches on the thread itself.
    heads: list[Branch] = field(default_factory=list)
    branches: list[Branch] = field(default_factory=list)
    by_root: Counter[Branch] = field(default_factory=Counter)
    # The same for felt roots alone, and without the frames that another stage made late.
    blamed: Counter[Branch] = field(default_factory=Counter)
    # Its time in frames that were on time.
    in_frames: int = 0
    # The time of other parts inside it, which a reading of its slices or spans includes.
    ceded: Counter[Key] = field(default_factory=Counter)

    @property
    def head(self) -> Branch:
        return max(self.heads, key=lambda head: head.total)

    @property
    def is_label(self) -> bool:
        return self.key.kind in ("section", "async") and self.head.name.origin == "app"

    @property
    def role(self) -> str | None:
        return self.head.thread.role if self.head.thread else None

    @property
    def total(self) -> int:
        """A worker that was waited for is in two roots."""
        in_pools = sum(ns for root, ns in self.by_root.items() if root.name.kind == "thread")
        felt = self.by_root.total() - in_pools
        return in_pools + felt if self.role in ("main", "ui", "render") else max(in_pools, felt)

    @property
    def states(self) -> Counter[Activity]:
        states: Counter[Activity] = Counter()
        for branch in self.branches:
            states.update(branch.own)
            states.update(branch.waited)
        return states

    @property
    def spans(self) -> list[Span]:
        return joined(span for branch in self.branches for span in branch.spans)


@dataclass
class Division:
    parts: dict[Key, Part] = field(default_factory=dict)
    owners: dict[Branch, Part] = field(default_factory=dict)

    def of(self, *kinds: PartKind) -> list[Part]:
        return [part for key, part in self.parts.items() if key.kind in kinds]


def divide(account: Account, apart: Collection[Key] = ()) -> Division:
    """`apart` has the functions that are parts, and the sections that keep their samples."""
    division = Division()
    for root in account.roots:
        is_felt = root.name.kind not in ("thread", "frame")
        # Each branch, the part around it, and whether it is only what that part waited for.
        pending: list[tuple[Branch, Part | None, bool, bool]] = [(root, None, False, False)]
        while pending:
            branch, outer, is_borrowed, in_frame = pending.pop()
            is_borrowed |= branch.is_awaited
            part = outer
            if key := _begins(branch, outer, is_borrowed, apart):
                part = division.parts.setdefault(key, Part(key))
                is_borrowed = False
            assert part
            in_frame |= branch.name.text.startswith("Choreographer#doFrame") and not is_felt
            pending += [(each, part, is_borrowed, in_frame) for each in branch.children.values()]
            division.owners[branch] = part
            if root.name.kind == "frame":
                continue
            if part is not outer:
                part.heads.append(branch)
                if outer and (branch.is_awaited or branch.name.kind == "function"):
                    outer.ceded[part.key] += branch.total
            own = branch.own.total()
            part.by_root[root] += own
            part.in_frames += own * in_frame
            if not is_borrowed:
                part.branches.append(branch)
            if is_felt:
                part.blamed[root] += own - branch.excused
    division.parts = {key: part for key, part in division.parts.items() if part.heads}
    return division


def _begins(
    branch: Branch, outer: Part | None, is_borrowed: bool, apart: Collection[Key]
) -> Key | None:
    name, thread = branch.name, branch.thread
    on_main = bool(thread and thread.role == "main")
    if outer is None:
        is_thread = name.kind == "thread"
        return Key("rest", name.text, on_main) if is_thread else Key("outside", "", on_main)
    around = outer.key
    is_kept = around.kind == "section" and around in apart
    if is_borrowed:
        return _awaited(branch, outer, apart)
    if name in _STAGES:
        return Key(_STAGES[name])
    if branch.is_render_stage:
        return Key("render_thread", "", False)
    if name.kind == "function":
        key = Key("function", name.text, on_main)
        return key if key in apart and not is_kept else None
    if name.kind == "async":
        return Key("async", name.text)
    if name == IDLE and branch.parent:
        return Key("idle" if branch.parent.name == FULL_DISPLAY else "system")
    if name.kind == "unnamed" and name.section:
        return Key("stretch", name.section)
    # What the platform writes in a later stage, or around a brief call, is no step of the app.
    is_step = name.origin == "app" or around.kind not in ("render_thread", "stretch", "system")
    if is_step and branch.is_owner and name.section:
        return Key("section", name.section, on_main)
    return None


def _awaited(branch: Branch, outer: Part, apart: Collection[Key]) -> Key | None:
    """Another thread's work is the waiter's, unless the waiter had no say in it."""
    name, thread = branch.name, branch.thread
    if not thread or thread.process:
        return None
    if branch.waits and thread.role == "render" and not outer.is_label and _is_in_a_frame(branch):
        return Key("render_thread", "", False)
    if outer.key.kind not in ("idle", "async") or thread.role == "main":
        return None
    if branch.is_owner and name.origin == "app" and name.section:
        return Key("section", name.section, False)
    key = Key("function", name.text, False)
    return key if name.kind == "function" and key in apart else None


def _is_in_a_frame(branch: Branch | None) -> bool:
    while branch and not branch.name.text.startswith("Choreographer#doFrame"):
        branch = branch.parent
    return branch is not None


def path_below(part: Part, division: Division) -> Iterator[tuple[Name, int, int]]:
    """The heaviest way down its own thread, over all its heads: each name, time and count."""
    level = part.heads
    while True:
        by_name: dict[Name, list[Branch]] = {}
        for branch in (child for each in level for child in each.children.values()):
            if division.owners[branch] is part and not branch.is_awaited:
                by_name.setdefault(branch.name, []).append(branch)
        if not by_name:
            return
        name, level = max(by_name.items(), key=lambda item: sum(b.total for b in item[1]))
        yield name, sum(each.total for each in level), sum(each.count for each in level)
