"""Turns the breakdown's findings into claims, and marks in its tree what each one explains."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tracepin.analysis import advice, wording
from tracepin.analysis.breakdown.account import Branch
from tracepin.analysis.breakdown.findings import Finding, findings_of
from tracepin.analysis.breakdown.nodes import nodes_of
from tracepin.analysis.breakdown.parts import Division, Key, Part, PartKind
from tracepin.analysis.breakdown.readings import read_part
from tracepin.analysis.breakdown.roots import account_for
from tracepin.analysis.investigation import Draft, Investigation
from tracepin.domain.anchor import Anchor, Child
from tracepin.domain.breakdown import Node
from tracepin.domain.claim import Claim, CostKind
from tracepin.skills.anchors import Reading

_MOST_FINDINGS = 10
_STAGES: tuple[PartKind, ...] = ("render_thread", "gpu", "surface_flinger")


@dataclass
class Breakdown:
    """The account of one run, from its findings to its tree."""

    investigation: Investigation

    def __post_init__(self) -> None:
        recording = self.investigation.recording
        self._account = account_for(self.investigation)
        findings, self._division = findings_of(self._account, recording)
        self._findings = sorted(findings, key=_weight, reverse=True)[:_MOST_FINDINGS]
        self._drafts: dict[Part, Draft] = {}

    def drafts(self, *, has_render_claim: bool) -> Iterator[Draft]:
        """A skill that explains late rendering knows more of it than the tree does."""
        for finding in self._findings:
            part = finding.part
            if has_render_claim and part.key.kind == "render_thread":
                continue
            awaited = [each.label for d in self._drafts.values() for each in d.claim.anchors[1:]]
            if part.key.on_main or part.key.name not in awaited:
                with self.investigation.carrying_on(f"Reading {wording.quoted(part.key.name)}"):
                    self._drafts[part] = draft = self._draft(finding)
                    yield draft

    def tree(self, drafts: Sequence[Draft]) -> list[Node]:
        """Each of those drafts is given its nodes."""
        claimed = {part: draft for part, draft in self._drafts.items() if draft in drafts}
        for part in self._division.of(*_STAGES):
            # The render thread waits for the GPU when it swaps buffers.
            for kind in (part.key.kind, "gpu" if part.key.kind == "render_thread" else None):
                for draft in (each for each in drafts if each.claim.kind == kind):
                    claimed.setdefault(part, draft)
        owners = self._division.owners
        felt_only = {each.part for each in self._findings if each.is_felt_only}
        heads = {
            branch: claimed[part]
            for branch, part in owners.items()
            if part in claimed and branch.parent and self._is_head(branch, part)
            if part not in felt_only or _root_of(branch).name.kind != "thread"
        }
        heads |= {
            root: claimed[owners[root]]
            for root in self._account.pools
            if owners.get(root) in claimed
        }
        nodes = nodes_of(self._account.roots, heads)
        for branch in nodes.keys() & heads.keys():
            heads[branch].nodes.append(nodes[branch])
        for root in self._account.roots:
            if root.name.kind != "frame":
                parts = claimed.keys() - (felt_only if root.name.kind == "thread" else ())
                nodes[root].explained_ms = sum(part.by_root[root] for part in parts) / 1e6
        functions = [node for node in nodes.values() if node.kind == "function"]
        for node, name in zip(functions, self._readable([n.name for n in functions]), strict=True):
            node.name = name[:300]
        # With only scheduling data, a thread that did nothing notable has nothing to show.
        is_bare = not claimed and not any(node.origin for node in nodes.values())
        roots = (nodes[root] for root in self._account.roots)
        return [root for root in roots if not (is_bare and root.kind == "thread")]

    def _is_head(self, branch: Branch, part: Part) -> bool:
        """Time outside any section begins at a root, which is more than that."""
        parent = branch.parent
        is_first = parent is not None and (parent.parent is None and part.key.kind == "outside")
        return is_first or (parent is not None and self._division.owners[parent] is not part)

    def _readable(self, functions: list[str]) -> list[str]:
        return self.investigation.readable_names(functions)

    def _draft(self, finding: Finding) -> Draft:
        investigation, part = self.investigation, finding.part
        recording, apart = investigation.recording, [each.part.key for each in self._findings]
        reading = read_part(
            recording, self._account, self._division, part, apart, felt_only=finding.is_felt_only
        )
        anchor = self._retraced(reading.anchor)
        awaited = reading.awaited and investigation.readable(reading.awaited)
        kind = part.key.kind
        inside = sum(ns for key, ns in part.ceded.items() if _is_apart(key, apart))
        cost_ms = anchor.total_ms if anchor.type == "stack" else anchor.total_ms - inside / 1e6
        cost_ms = max(cost_ms, min(anchor.total_ms, part.total / 1e6) / 2)
        if part.blamed and part.role == "worker":
            cost_ms = part.blamed.total() / 1e6
        elif kind == "rest" and anchor.type != "stack":
            cost_ms = anchor.states.get("cpu", 0)
        cost_ms = round(cost_ms, 6)
        in_launch = sum(ns for root, ns in part.by_root.items() if root.name.kind == "startup")
        claim = Claim(
            kind=kind if kind in ("render_thread", "system") else wording.kind_of(anchor),
            scene=_scene(part, anchor),
            text=self._text(part, Reading(anchor, reading.evidence, awaited), in_launch / 1e6),
            cost_ms=cost_ms,
            cost_kind=self._cost_kind(part),
            startup_ms=min(cost_ms, round(in_launch / 1e6, 6)),
            on_main_thread=anchor.on_main_thread,
            evidence_ids=[each.id for each in reading.evidence],
            anchors=[anchor, *filter(None, [awaited])],
            suggestion=advice.for_part(
                "render_thread" if kind == "rest" and part.role == "render" else kind,
                anchor,
                is_awaited=bool(+part.blamed),
                is_profiled=recording.has("samples"),
            ),
        )
        if kind in ("idle", "async"):
            claim.kind = "full_display"
        elif anchor.type == "stack" and anchor.activity == "unknown":
            claim.kind = "slow_method"
        if inside > anchor.total_ms * 1e5 and anchor.type != "stack":
            claim.text += " Its cost leaves out the time that has a finding of its own."
        is_listed = part.key.on_main and kind in ("section", "stretch")
        return Draft(claim, reading.evidence, section=part.key.name if is_listed else None)

    def _retraced(self, anchor: Anchor) -> Anchor:
        readable = self.investigation.readable(anchor)
        if anchor.stacks:
            names = self._readable([each.name for each in anchor.below])
            readable.below = [
                Child(**{**dict(each), "name": name})
                for each, name in zip(anchor.below, names, strict=True)
            ]
        return readable

    def _text(self, part: Part, reading: Reading, launch_ms: float) -> str:
        anchor, kind = reading.anchor, part.key.kind
        in_startup = launch_ms > anchor.total_ms / 2
        if anchor.type == "stack":
            callers = self._readable(_callers(part)) if kind == "function" else []
            row = reading.evidence[0].records()[0]
            has_findings = any(key.kind == "function" for key in part.ceded)
            return wording.describe_calls(
                anchor, row, callers, in_startup=in_startup, has_findings=has_findings
            )
        if kind == "rest":
            return wording.describe_busy(anchor)
        if kind in ("idle", "async"):
            threads = [c for b in part.branches for c in b.children.values() if c.is_awaited]
            most = max(threads, key=lambda each: each.total, default=None)
            worker = most.name.text if most and 2 * most.total > part.total else None
            return wording.describe_idle(anchor, worker)
        if kind == "system":
            return wording.describe_system(anchor)
        text = wording.describe(anchor, in_startup=in_startup, awaited=reading.awaited)
        if not anchor.is_app_label and (label := _largest_label(part, self._division)):
            text += f" Of the app's own sections inside it, {wording.quoted(label)} took longest."
        if launch_ms and part.role == "worker":
            text += " The main thread waited for it, before the full display."
        return text

    def _cost_kind(self, part: Part) -> CostKind:
        draws = part.key.kind == "render_thread" or part.role == "render"
        if part.key.kind == "system" or (draws and self._account.is_emulator and not part.is_label):
            return "device"
        is_felt = part.role in ("main", "ui", "render") or +part.blamed
        return "delay" if is_felt else "thread_time"


def _weight(finding: Finding) -> tuple[bool, int]:
    part = finding.part
    ns = part.blamed.total() if finding.is_felt_only else part.total
    return (part.role != "worker" or bool(+part.blamed), ns)


def _root_of(branch: Branch) -> Branch:
    while branch.parent:
        branch = branch.parent
    return branch


def _is_apart(key: Key, apart: Sequence[Key]) -> bool:
    return key in apart or key.kind == "render_thread"


def _scene(part: Part, anchor: Anchor) -> str:
    if anchor.type == "stack":
        return "cpu"
    if part.key.kind in ("idle", "async", "system"):
        return "startup"
    return "frames" if part.role == "ui" and part.blamed else "main_thread"


def _largest_label(part: Part, division: Division) -> str | None:
    """It is where to begin, if the rest of a phase has no name."""
    totals: Counter[Part] = Counter()
    for child in (child for branch in part.branches for child in branch.children.values()):
        if (inner := division.owners[child]) is not part and inner.is_label:
            totals[inner] += child.total
    found = (inner for inner, ns in totals.most_common(1) if part.total / 10 <= ns < part.total)
    return next((inner.key.name for inner in found), None)


def _callers(part: Part) -> list[str]:
    """The app's nearest functions above it, the heaviest first."""
    totals: dict[str, int] = {}
    for head in part.heads:
        above = head.parent
        while above and not (above.name.kind == "function" and above.name.origin == "app"):
            above = above.parent
        if above and above.name.text != head.name.text:
            totals[above.name.text] = totals.get(above.name.text, 0) + head.total
    return sorted(totals, key=lambda name: -totals[name])
