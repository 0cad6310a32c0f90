"""Gathers the claims of many traces into causes, and links each cause once.

A trace's claims are one cause if they are about the same section, in the same way. Reports name
no section, and one fault reaches its line by many stacks, so theirs are gathered by that line.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from statistics import quantiles
from typing import Literal

from pydantic import Field

from tracepin.analysis import verifier
from tracepin.analysis.revisions import link_across_revisions
from tracepin.codebases.access import SourceAccess
from tracepin.codebases.history import PastScope
from tracepin.compare.matching import common_names
from tracepin.domain.anchor import Anchor
from tracepin.domain.claim import Claim, CostKind
from tracepin.domain.model import Model
from tracepin.domain.source import Binding, CodeRef, Link
from tracepin.linking.linker import Linker

Ranking = Literal["cost", "traces"]


class Cause(Model):
    name: str
    kind: str
    process: str | None
    cost_kind: CostKind
    unit: Literal["ms", "bytes"]
    trace_count: int
    trace_percent: float
    total: float
    # Of its cost in the traces that it hit.
    p50: float
    p90: float
    p99: float
    # A trace with its median cost. The binding is that of this trace's claim.
    example_trace: str
    example: Claim
    binding: Binding | None = None
    # The likeliest cause, or else the site, as `path:line` in the work tree.
    place: str | None = None


class BadTrace(Model):
    trace: str
    code: str
    message: str


class Batch(Model):
    schema_version: Literal[1] = 1
    # `partial` if a sound trace could not be analysed in full.
    status: Literal["completed", "partial"]
    trace_count: int
    # The app's starts in those traces.
    start_count: int = 0
    # Of the traces, those that an earlier batch had analysed.
    resumed_count: int
    # Files that are the same as another, and so were not counted.
    copy_count: int
    causes: list[Cause]
    source_references: list[CodeRef] = Field(default_factory=list)
    bad_traces: list[BadTrace]
    # The copies, and the folders' files that hold no trace or report.
    left_out: list[BadTrace] = Field(default_factory=list)
    # Counted, but they gave no finding. `tracepin run` says why.
    traces_without_cause: list[str] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)


@dataclass
class _Group:
    name: str
    is_of_reports: bool
    hits: dict[str, list[Claim]] = field(default_factory=lambda: defaultdict(list))
    # Set by `choose_example`.
    trace: str = ""
    example: Claim = field(default_factory=lambda: Claim(kind="", text=""))
    link: Link | None = None
    place: str | None = None

    @property
    def costs(self) -> dict[str, float]:
        return {trace: sum(map(_amount, claims)) for trace, claims in self.hits.items()}

    @property
    def harm(self) -> float:
        return sum(claim.harm for claims in self.hits.values() for claim in claims)

    def choose_example(self) -> None:
        costs = self.costs
        self.trace = sorted(costs, key=costs.__getitem__)[len(costs) // 2]
        self.example = max(self.hits[self.trace], key=_amount).model_copy()


def rank_causes(
    claims: Mapping[str, list[Claim]],
    reports: Collection[str],
    by: Ranking,
    linker: Linker,
    access: SourceAccess,
) -> list[Cause]:
    """`claims` are by trace, and `reports` name those that are pasted text. Order is no matter."""
    groups = _grouped(claims, reports, linker)
    linked = [g for g in groups if access.scopes and g.example.anchors[0].type != "fact"]
    anchors = [group.example.anchors[0] for group in linked]
    links = (
        link_across_revisions(linker, access, anchors, [g.trace for g in linked]) if linked else []
    )
    for group, link in zip(linked, links, strict=True):
        group.link, group.place = link, _place_today(link, access)
    groups = _by_line(groups)
    groups.sort(key=lambda g: (-g.harm, -len(g.hits)) if by == "cost" else (-len(g.hits), -g.harm))
    return [_cause(n, group, len(claims), access) for n, group in enumerate(groups, 1)]


def _grouped(
    claims: Mapping[str, list[Claim]], reports: Collection[str], linker: Linker
) -> list[_Group]:
    for claim in (claim for each in claims.values() for claim in each):
        # A worker has no mapping, so it restored nothing.
        bare = (anchor.model_copy(update={"is_retraced": False}) for anchor in claim.anchors)
        claim.anchors = list(map(linker.retrace, bare))
    names = common_names({_name(claim.anchors[0]) for claim in each} for each in claims.values())
    groups: dict[tuple[object, ...], _Group] = {}
    for trace in sorted(claims):
        for claim in claims[trace]:
            anchor, is_report = claim.anchors[0], trace in reports
            name = _name(anchor) if is_report else names[_name(anchor)]
            key = name, claim.kind, claim.cost_kind, _whereabouts(anchor, is_report)
            groups.setdefault(key, _Group(name, is_report)).hits[trace].append(claim)
    for group in groups.values():
        group.choose_example()
    return list(groups.values())


def _by_line(groups: list[_Group]) -> list[_Group]:
    """The example is of the work tree where one is, and else of the commonest stack."""

    def preference(group: _Group) -> tuple[bool, int]:
        is_old = bool(group.link and any(site.revision for site in group.link.sites))
        return is_old, -len(group.hits)

    kept: dict[object, _Group] = {}
    for group in sorted(groups, key=preference):
        line = (
            (group.place or _innermost(group.example.anchors[0])) if group.is_of_reports else None
        )
        key = (line, group.example.cost_bytes is None) if line else id(group)
        if (first := kept.setdefault(key, group)) is not group:
            for trace, claims in group.hits.items():
                first.hits[trace] += claims
    return list(kept.values())


def _place_today(link: Link, access: SourceAccess) -> str | None:
    place = next(iter([*link.causes, *link.sites]), None)
    scope = place and access.scope_at(place.codebase_id, place.revision)
    if place and isinstance(scope, PastScope):
        return f"{place.file_path}:{scope.today(place.file_path, place.line_range.start).line}"
    return str(place) if place else None


def _innermost(anchor: Anchor) -> object:
    """What stands for the line where no source shows it: the app's deepest frame."""
    owners = [lock.owner for lock in anchor.locks[:1] if lock.owner]
    frames = [*owners, *(frame for stack in anchor.stacks[:1] for frame in stack.frames)]
    return next(((f.function, f.line) for f in frames if f.origin == "app"), None)


def _name(anchor: Anchor) -> str:
    return anchor.label if anchor.other_names else anchor.name


def _whereabouts(anchor: Anchor, is_report: bool) -> tuple[object, ...]:
    """Besides its name, what leads an anchor to one line rather than another."""
    blocked = anchor.locks[0].blocked if anchor.activity == "lock" and anchor.locks else None
    at: object = blocked and (blocked.function, blocked.line)
    if is_report:
        theirs = [(lock.blocked, lock.owner, lock.owners) for lock in anchor.locks]
        at = repr(([stack.frames for stack in anchor.stacks], theirs, anchor.app_version))
    return anchor.process, anchor.type, anchor.on_main_thread, at, tuple(anchor.held_by)


def _cause(number: int, group: _Group, all_traces: int, access: SourceAccess) -> Cause:
    values, example, link = sorted(group.costs.values()), group.example, group.link
    percentiles = quantiles(values, n=100, method="inclusive") if values[1:] else values * 99
    example.id = f"c{number}"
    example.suggestion = (link and link.fix) or example.suggestion
    # Reports are gathered by their line, so its function names them all.
    causes = link.causes if link and group.is_of_reports else []
    return Cause(
        name=next((each.symbol for each in causes[:1] if each.symbol), group.name),
        kind=example.kind,
        process=example.anchors[0].process,
        cost_kind=example.cost_kind,
        unit="ms" if example.cost_bytes is None else "bytes",
        trace_count=len(values),
        trace_percent=round(100 * len(values) / all_traces, 1),
        total=round(sum(values), 3),
        **{f"p{rank}": round(percentiles[rank - 1], 3) for rank in (50, 90, 99)},
        example_trace=group.trace,
        example=example,
        binding=verifier.bind(example, link, access) if link else None,
        place=group.place,
    )


def _amount(claim: Claim) -> float:
    return claim.cost_ms if claim.cost_bytes is None else claim.cost_bytes
