"""What a proof makes of a walk, and the Link that follows from it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from tracepin.domain.anchor import Anchor
from tracepin.domain.source import CauseBasis, Doubt, Link, Proof
from tracepin.linking.doubts import doubt
from tracepin.linking.facts.files import Place
from tracepin.linking.sites.site import Site
from tracepin.linking.tables import Effect
from tracepin.linking.walk.step import Step

MAX_CAUSES = 3
# Evidence speaks for a statement when it covers more than this of the time in question.
MOST = 0.5
# The activities that only some statements fit.
WAITED = {
    "sleep": "slept",
    "wait": "waited for another thread",
    "lock": "waited for a lock",
    "binder": "waited for another process",
    "io": "waited for the disk",
}
FIND_OUT = "Find out which statement takes the time: probe it, or record call stacks."
_MAX_DOUBTS_A_KIND = 2
_RECURSION_FIX = "Keep the results of this recursion, or turn it into a loop."
_LOOP_FIX = "Do less in this loop, keep its result, or run it where nobody waits for it."


@dataclass
class Verdict:
    steps: list[Step]  # that may be the cause, likeliest first
    reason: str
    basis: CauseBasis = "guess"
    proof: Proof | None = None
    doubts: list[Doubt] = field(default_factory=list)
    # The trace has the first step's very length, method or slice.
    is_borne_out: bool = False


def link_of(anchor: Anchor, sites: Sequence[Site], verdict: Verdict) -> Link:
    site, first = sites[0], next(iter(verdict.steps), None)
    reason = f"{len(sites)} places fit equally well." if sites[1:] else site.reason
    inferred = [] if site.is_named or sites[1:] else [doubt("inferred_site")]
    return Link(
        sites=[each.location for each in sites],
        calls=[place.location(line) for place, line in first.route.hops] if first else [],
        causes=list(dict.fromkeys(step.location for step in verdict.steps))[:MAX_CAUSES],
        site_is_named=site.is_named,
        proof=verdict.proof,
        cause_basis=verdict.basis if first else None,
        doubts=fewest([*site.doubts, *verdict.doubts, *inferred]),
        reason=f"{reason} {verdict.reason}".strip(),
        fix=first and (FIND_OUT if verdict.basis == "guess" else fix_at(anchor, first)),
    )


def fewest(doubts: Sequence[Doubt]) -> list[Doubt]:
    """A few of each kind tell as much as all."""
    kept: list[Doubt] = []
    for each in dict.fromkeys(doubts):
        if sum(other.kind == each.kind for other in kept) < _MAX_DOUBTS_A_KIND:
            kept.append(each)
    return kept


def fix_at(anchor: Anchor, step: Step) -> str | None:
    if step.effect:
        return advice(anchor, step.effect, [step.place, *(place for place, _ in step.route.hops)])
    return _RECURSION_FIX if step.is_recursive else _LOOP_FIX if step.name == "loop" else None


def advice(anchor: Anchor, effect: Effect, way: Sequence[Place]) -> str:
    """Not what the code on the way does already, nor to leave a main thread that it is not on."""
    if effect.followed and is_used(effect.followed["by"], way):
        return effect.followed["then"]
    is_worker = anchor.thread is not None and not anchor.on_main_thread
    return effect.on_worker if is_worker and effect.on_worker else effect.fix


def is_used(names: str, way: Sequence[Place]) -> bool:
    bodies = (
        b for place in way for b in place.declaration.outward() if b.kind not in ("class", "file")
    )
    return any(re.fullmatch(names, use.name) for body in bodies for use in body.uses)
