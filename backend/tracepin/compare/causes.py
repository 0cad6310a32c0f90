"""Gathers the claims of many traces into causes, and links each cause once."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import quantiles
from typing import Literal

from pydantic import Field

from tracepin.analysis import verifier
from tracepin.codebases.access import SourceAccess
from tracepin.compare.matching import common_names
from tracepin.domain.anchor import Anchor
from tracepin.domain.claim import Claim, CostKind
from tracepin.domain.model import Model
from tracepin.domain.source import Binding, CodeRef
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
    # The likeliest cause, or else the site, as `path:line`.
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
    # Of those, the ones that an earlier batch had analysed.
    resumed_count: int
    # Files that are the same as another, and so were not counted.
    copy_count: int
    causes: list[Cause]
    source_references: list[CodeRef] = Field(default_factory=list)
    bad_traces: list[BadTrace]


def rank_causes(claims: Mapping[str, list[Claim]], by: Ranking) -> list[Cause]:
    """`claims` are by trace. The order in which they came in does not matter."""
    names = common_names({_name(claim.anchors[0]) for claim in each} for each in claims.values())
    hits: dict[tuple[object, ...], dict[str, list[Claim]]] = defaultdict(lambda: defaultdict(list))
    for trace in sorted(claims):
        for claim in claims[trace]:
            anchor = claim.anchors[0]
            key = (names[_name(anchor)], claim.kind, claim.cost_kind, *_whereabouts(anchor))
            hits[key][trace].append(claim)

    def order(key: tuple[object, ...]) -> tuple[float, ...]:
        harm = sum(claim.harm for each in hits[key].values() for claim in each)
        return (-harm, -len(hits[key])) if by == "cost" else (-len(hits[key]), -harm)

    return [
        _cause(number, str(key[0]), hits[key], len(claims))
        for number, key in enumerate(sorted(hits, key=order), 1)
    ]


def link_causes(causes: list[Cause], linker: Linker, access: SourceAccess) -> None:
    for cause in causes:
        cause.example.anchors = [linker.retrace(anchor) for anchor in cause.example.anchors]
    anchored = [c for c in causes if access.scopes and c.example.anchors[0].type != "fact"]
    links = linker.link_all([cause.example.anchors[0] for cause in anchored]) if anchored else []
    for cause, link in zip(anchored, links, strict=True):
        cause.example.suggestion = link.fix or cause.example.suggestion
        cause.binding = binding = verifier.bind(cause.example, link, access)
        ids = [*binding.cause_reference_ids, *binding.site_reference_ids]
        cause.place = str(access.get(ids[0])) if ids else None


def _name(anchor: Anchor) -> str:
    return anchor.label if anchor.other_names else anchor.name


def _whereabouts(anchor: Anchor) -> tuple[object, ...]:
    """Besides its name, what leads an anchor to one line rather than another."""
    blocked = anchor.locks[0].blocked if anchor.activity == "lock" and anchor.locks else None
    at = blocked and (blocked.function, blocked.line)
    return anchor.process, anchor.type, anchor.on_main_thread, at, tuple(anchor.held_by)


def _cause(number: int, name: str, hits: Mapping[str, list[Claim]], all_traces: int) -> Cause:
    costs = {trace: sum(map(_amount, claims)) for trace, claims in hits.items()}
    values = sorted(costs.values())
    percentiles = quantiles(values, n=100, method="inclusive") if values[1:] else values * 99
    typical = sorted(costs, key=costs.__getitem__)[len(costs) // 2]
    example = max(hits[typical], key=_amount).model_copy(update={"id": f"c{number}"})
    return Cause(
        name=name,
        kind=example.kind,
        process=example.anchors[0].process,
        cost_kind=example.cost_kind,
        unit="ms" if example.cost_bytes is None else "bytes",
        trace_count=len(costs),
        trace_percent=round(100 * len(costs) / all_traces, 1),
        total=round(sum(values), 3),
        **{f"p{rank}": round(percentiles[rank - 1], 3) for rank in (50, 90, 99)},
        example_trace=typical,
        example=example,
    )


def _amount(claim: Claim) -> float:
    return claim.cost_ms if claim.cost_bytes is None else claim.cost_bytes
