"""The Named proof for call stacks: the app's deepest frame is the cause, if it weighs enough."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tracepin.domain.anchor import Anchor
from tracepin.domain.source import Doubt, Link, Location
from tracepin.linking.doubts import doubt
from tracepin.linking.facts.files import Place
from tracepin.linking.judge import revision
from tracepin.linking.judge.verdict import FIND_OUT, MAX_CAUSES, MOST, advice, fewest
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.spelling import parse
from tracepin.linking.sites.site import Site
from tracepin.linking.stacks.callers import Placed, placed
from tracepin.linking.tables import effect_named, effects, row_for
from tracepin.linking.walk.sections import Extent

_Z_OF_95_PERCENT = 1.96
# A statement with less of the weight is only where to start looking.
_LEAST_SHARE = 0.25
# One with less of the first one's weight is not named beside it.
_LEAST_OF_FIRST = 0.1
_MEASURED = {"samples": "samples", "bytes": "bytes", "ms": "time", "threads": "dumped threads"}
_ALLOCATION_FIX = "Free or reuse what this statement allocates, or keep less of it."


def stack_link(resolver: Resolver, anchor: Anchor) -> Link | None:
    """None if no frame is of this source."""
    by_function = defaultdict(list)
    for each in placed(resolver, anchor.stacks):
        by_function[frozenset((spot.file, spot.meaning) for spot in each.spots)].append(each)
    if not by_function:
        return None
    ranked = sorted(by_function.values(), key=_weight, reverse=True)
    by_statement = defaultdict(list)
    for each in ranked[0]:
        by_statement[each.spot.lines, each.spot.is_exact].append(each)
    statements = sorted(by_statement.values(), key=_weight, reverse=True)
    heaviest = max(statements[0], key=lambda each: each.stack.weight)
    spot, callers = heaviest.spot, list(heaviest.callers(resolver))
    total = anchor.stack_total or sum(stack.weight for stack in anchor.stacks)
    share = _weight(statements[0]) / total if total > 0 else 0
    others = (*statements[1:], *ranked[1:])
    least = _LEAST_OF_FIRST * _weight(statements[0])
    likely = [statements[0][0], *(group[0] for group in others if _weight(group) >= least)]
    causes = [each.spot.place.location(line) for each in likely for line in each.likely_lines]
    doubts = [*revision.of_stack(resolver, anchor, heaviest), *_too_light(anchor, share, total)]
    if not spot.is_exact and not spot.misfit:
        doubts.append(doubt("no_line", symbol=spot.meaning.declaration.symbol or spot.file.path))
    if missing := heaviest.missing_frame(resolver):
        doubts.append(doubt("frame_missing", name=missing))
    # One instant of a running thread is where it happened to be.
    is_guess = anchor.stack_unit == "threads" and anchor.activity in ("cpu", "runnable")
    # In another revision, a function that no longer makes the call is only where to look.
    is_guess |= share < _LEAST_SHARE or bool(spot.misfit and spot.callee and not spot.lines)
    way = [each.place for each in (spot, *callers)]
    return Link(
        sites=list(dict.fromkeys(each.location for each in heaviest.spots)),
        calls=[each.location for each in reversed(callers)],
        causes=list(dict.fromkeys(causes))[: 1 if not doubts else MAX_CAUSES],
        site_is_named=True,
        proof="named",
        cause_basis="guess" if is_guess else "named",
        doubts=fewest(doubts),
        reason=_reason(anchor, heaviest, share),
        fix=FIND_OUT if is_guess else fix_for(anchor, heaviest, way),
    )


def fix_for(anchor: Anchor, deepest: Placed, way: Sequence[Place]) -> str | None:
    """For the outermost call below the app's line that a table knows, and that fits the wait."""
    if anchor.stack_unit == "bytes":
        return _ALLOCATION_FIX
    below = [parse(frame.function) for frame in reversed(deepest.stack.frames[: deepest.depth])]
    if any("Socket" in part for name in below for part in name.path):
        return None  # Its outer frames look like those of a file.
    for name in below[:1] if anchor.activity in ("cpu", "unknown") else below:
        owners = [each.removesuffix("Impl") for each in name.path[:-1]] or [""]
        row = row_for(effects(name.function), owners)
        if row and (anchor.activity in ("cpu", "unknown") or anchor.activity in row.fits):
            is_pooled = any(each.function == "waitForConnection" for each in below)
            return advice(anchor, effect_named("waitForConnection") if is_pooled else row, way)
    return None


def through_site(anchor: Anchor, traced: Link, site: Site) -> Link:
    """The frames were recorded inside the site's section, so their statement must lie in it."""
    path = [*traced.calls, *traced.causes[:1]]
    entry, doubts = entry_of(site, path), [*site.doubts, *traced.doubts]
    if entry is None:
        doubts.append(doubt("no_way"))
    elif site.extents and not any(
        _covers(each, path[entry].line_range.start) for each in site.extents
    ):
        doubts.append(doubt("outside_section", path[entry]))
    is_named = site.is_named or not anchor.is_app_label or site.kind == "function"
    changes = {
        "sites": [site.location],
        "calls": traced.calls[entry or 0 :],
        "site_is_named": is_named,
        "doubts": doubts + [doubt("inferred_site")] * (not is_named),
        "reason": f"{site.reason} {traced.reason}",
    }
    return traced.model_copy(update=changes)


def entry_of(site: Site, path: Sequence[Location]) -> int | None:
    """Where on the path the site's function is."""
    places = [site.location, *(extent.place.location() for extent in site.extents)]
    ours = {(each.codebase_id, each.file_path, each.symbol) for each in places}
    found = [at for at, e in enumerate(path) if (e.codebase_id, e.file_path, e.symbol) in ours]
    return found[-1] if found else None


def _covers(extent: Extent, line: int) -> bool:
    body = extent.place.declaration
    offsets = [each.start for each in body.blocks if each.line == line]
    offsets += [each.end for each in body.calls if each.line == line]
    return not offsets or any(map(extent.covers, offsets))


def _too_light(anchor: Anchor, share: float, total: float) -> Iterator[Doubt]:
    unit, least = anchor.stack_unit, share
    if unit == "threads":
        yield from [doubt("one_instant")] * (anchor.activity not in ("sleep", "wait", "lock"))
        return
    # Of the claim's time, the part that the stacks stand for.
    part = 1.0
    if unit == "samples":
        # Wilson's lower bound.
        z2n = _Z_OF_95_PERCENT**2 / max(total, 1)
        least = (share + z2n / 2 - math.sqrt(z2n * max(share * (1 - share), 0) + z2n**2 / 4)) / (
            1 + z2n
        )
        if anchor.states and anchor.total_ms:
            part = sum(anchor.states.get(e, 0) for e in ("cpu", "unknown")) / anchor.total_ms
    elif unit == "ms" and anchor.total_ms:
        part = min(total / anchor.total_ms, 1)
    if share * part <= MOST:
        yield doubt("minor_share")
    elif least * part <= MOST:
        yield doubt("few_samples", count=total)


def _weight(stacks: list[Placed]) -> float:
    return sum(each.stack.weight for each in stacks)


def _reason(anchor: Anchor, deepest: Placed, share: float) -> str:
    spot = deepest.spot
    part = f" of {share:.0%} of the {_MEASURED[anchor.stack_unit]}" * (round(share, 2) < 1)
    symbol = spot.meaning.declaration.symbol or spot.file.path
    said = f"{symbol} is the deepest frame{part} that is in this source"
    if deepest.spots[1:]:
        return f"{said}, and {len(deepest.spots)} declarations fit it equally well."
    if not spot.is_exact:
        return f"{said}."
    if spot.frame.line == spot.lines[0]:
        return f"{said}, and the frame gives the line."
    return f"{said}, and only this statement in it calls {spot.callee}."
