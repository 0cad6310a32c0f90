"""Links call stacks: the app's deepest frame is the cause, and its callers are the way there."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracepin.domain.anchor import Anchor, Frame, Stack
from tracepin.linking.found import Link
from tracepin.linking.names import Names
from tracepin.linking.stacks.frames import ANOTHER_REVISION, Spot, is_kernel, spots
from tracepin.linking.stacks.revisions import caller_doubts, statement_doubts
from tracepin.linking.stacks.spelling import FrameName, java_method_of, parse
from tracepin.linking.tables import costly_calls, row_for

_MOST = 0.5
_FEWEST_SAMPLES = 3
_MAX_CAUSES = 3
_MAX_CALLERS = 8
# What a build writes into the app's packages, and so is rightly not in its source.
_GENERATED = re.compile(
    r"_Impl|Hilt_|Dagger|Binding|_\w*(?:Factory|Injector)|JsonAdapter|serializer|Directions"
    r"|\.(?:[gs]et[A-Z]|component\d|copy\b|equals|hashCode|toString|values|valueOf)|\$\d+\.<"
)
_MEASURED = {"samples": "samples", "bytes": "bytes", "ms": "time", "threads": "dumped threads"}
_ALLOCATION_FIX = "Free or reuse what this statement allocates, or keep less of it."


@dataclass
class _Blame:
    """One stack's deepest frame that is in the source."""

    stack: Stack
    depth: int
    spots: list[Spot]


def stack_link(names: Names, anchor: Anchor) -> Link | None:
    """None if no frame is of this source."""
    blames = _blames(names, anchor.stacks, in_app=True)
    # The platform's code is the answer only where the app's is not on the stack at all.
    blames = blames or _blames(names, anchor.stacks, in_app=False)
    if not blames:
        return None
    by_function = defaultdict(list)
    for blame in blames:
        by_function[frozenset((spot.file, spot.meaning) for spot in blame.spots)].append(blame)
    ranked = sorted(by_function.values(), key=_weight, reverse=True)
    by_statement = defaultdict(list)
    for blame in ranked[0]:
        by_statement[blame.spots[0].lines, blame.spots[0].is_exact].append(blame)
    statements = sorted(by_statement.values(), key=_weight, reverse=True)
    heaviest = max(statements[0], key=lambda blame: blame.stack.weight)
    spot, total = heaviest.spots[0], sum(stack.weight for stack in anchor.stacks)
    share = _weight(statements[0]) / total if total > 0 else 0
    is_enough = share > _MOST and (anchor.stack_unit != "samples" or total >= _FEWEST_SAMPLES)
    callers = list(_callers(names, heaviest))
    likely = [group[0] for group in (*statements, *ranked[1:])]
    causes = [each.spots[0].place.location(line) for each in likely for line in _likely_lines(each)]
    doubts = [doubt for each in (spot, *callers) for doubt in each.doubts if _counts(each, spot)]
    frames, depth = heaviest.stack.frames, heaviest.depth
    doubts += statement_doubts(names, anchor, spot, _callee(frames, depth))
    for caller in _spots_at(names, frames, depth + 1)[:1] if frames[depth + 1 :] else ():
        doubts += caller_doubts(spot, caller)
    if anchor.stack_unit == "bytes" and spot.is_exact and (freed := _freed_at(spot)):
        doubts.append(f"This source frees it again at {spot.place.location(freed)}.")
    return Link(
        sites=list(dict.fromkeys(each.location for each in heaviest.spots)),
        calls=[each.location for each in reversed(callers)],
        causes=list(dict.fromkeys(causes))[:_MAX_CAUSES],
        site_is_named=True,
        cause_is_singled_out=spot.is_exact and is_enough and len(heaviest.spots) == 1,
        doubts=list(dict.fromkeys([*doubts, *_missing_frames(heaviest)])),
        reason=_reason(anchor, heaviest, share, is_enough),
        fix=_ALLOCATION_FIX if anchor.stack_unit == "bytes" else _fix(heaviest),
    )


def _freed_at(spot: Spot) -> int | None:
    """The line that frees what the statement allocates, whichever way its function goes on."""
    body, line = spot.meaning.declaration, spot.lines[0]
    held = [each.name for each in body.variables if each.line == line]
    held += [each.name for each in body.writes if each.line == line]
    if not held:
        return None
    freeing = re.compile(rf"\s*(?:(?:std::)?free\s*\(|delete\b[\s\[\]]*){re.escape(held[0])}\)?;")
    later = [b for b in body.blocks if b.kind in ("branch", "catch") and b.line > line]
    for at in range(line + 1, body.end_line + 1):
        is_avoidable = any(b.line <= at and (b.returns or at <= b.end_line) for b in later)
        if freeing.match(spot.file.source.lines[at - 1]) and not is_avoidable:
            return at
    return None


def _counts(each: Spot, cause: Spot) -> bool:
    """A caller in another revision puts the cause in doubt. One that R8 left unclear does not."""
    return each is cause or any(ANOTHER_REVISION in doubt for doubt in each.doubts)


def _weight(blames: list[_Blame]) -> float:
    return sum(blame.stack.weight for blame in blames)


def _blames(names: Names, stacks: list[Stack], *, in_app: bool) -> list[_Blame]:
    blames = []
    for stack in stacks:
        # Every frame is looked for before one is chosen, so that their searches share a pass.
        found = [_spots_at(names, stack.frames, depth) for depth in range(len(stack.frames))]
        for depth, each in enumerate(found):
            ours = [spot for spot in each if spot.is_app == in_app]
            is_last_resort = is_kernel(stack.frames[depth]) and any(
                others and not is_kernel(frame)
                for frame, others in zip(stack.frames, found, strict=True)
            )
            if ours and not is_last_resort:
                blames.append(_Blame(stack, depth, ours))
                break
    return blames


def _spots_at(names: Names, frames: list[Frame], depth: int) -> list[Spot]:
    frame, name = frames[depth], parse(frames[depth].function)
    found = spots(names, frame, _callee(frames, depth))
    if all(_is_unmistakable(frame, name, spot) for spot in found):
        return found
    # Such a name is any library's to use, and an app ships many. Its neighbours must agree.
    caller = spots(names, frames[depth + 1], name) if frames[depth + 1 :] else []
    if any(spot.lines for spot in (*found, *caller)) or not any(spot.is_app for spot in found):
        return found
    library = re.search(r"lib([\w+-]+)\.so$", frame.module or "")
    loading = [f'loadLibrary("{library[1]}"'] if library else []
    is_asked_for = len(frames) == len(name.path) == 1 and not frame.module
    if is_asked_for or names.program.holding(loading):
        doubt = f"Only its name ties {name} to this source, and a library may have one like it."
        return [replace(spot, doubts=(*spot.doubts, doubt)) for spot in found]
    return []


def _is_unmistakable(frame: Frame, name: FrameName, spot: Spot) -> bool:
    if name.is_jvm or frame.file or java_method_of(name.function):
        return True
    if spot.file.outline.language != "rust":
        return len(name.path) > 1
    # The crate's name is in Cargo.toml, which is not source. A folder or the library may have it.
    known = re.split(r"/lib|[/.]", f"/{spot.file.path}/{frame.module}".replace("-", "_"))
    return name.path[0] in known or f"/{name.path[0]}/" in f"/{spot.file.path}"


def _callee(frames: list[Frame], depth: int) -> FrameName | None:
    """What the frame called. The runtime's own frames stand between two of Java's."""
    is_jvm = parse(frames[depth].function).is_jvm
    for frame in reversed(frames[:depth]):
        name = parse(frame.function)
        if not frame.function and not (frame.module or "").endswith(".so"):
            return None  # Unnamed Java code, which may be what called the frames below.
        if not is_jvm:
            return name
        if (name.is_jvm and not name.is_bridge) or java_method_of(name.function):
            return name
    return None


def _callers(names: Names, blame: _Blame) -> Iterator[Spot]:
    """Innermost first."""
    frames, seen = blame.stack.frames, {blame.spots[0].location}
    for depth in range(blame.depth + 1, len(frames)):
        found = _spots_at(names, frames, depth)
        if len(found) == 1 and found[0].is_app == blame.spots[0].is_app:
            if found[0].location not in seen and len(seen) <= _MAX_CALLERS:
                yield found[0]
            seen.add(found[0].location)


def _likely_lines(blame: _Blame) -> list[int]:
    spot = blame.spots[0]
    blocks = [block for body in spot.meaning.bodies for block in body.blocks]
    loops = sorted(block.line for block in blocks if block.kind == "loop")
    # Time in the function's own code, as opposed to a call that was not found, is in its loops.
    is_own = _callee(blame.stack.frames, blame.depth) is None
    return list(spot.lines) or loops * is_own or [spot.meaning.line]


def _missing_frames(blame: _Blame) -> list[str]:
    """The deepest frame that was found is not the app's deepest, if the source lacks that one."""
    ours = blame.spots[0].file.outline.package.split(".")[:3]
    for frame in blame.stack.frames[: blame.depth]:
        name = parse(frame.function)
        is_ours = len(ours) > 1 and name.package.split(".")[: len(ours)] == ours
        is_direct = name == _callee(blame.stack.frames, blame.depth) and _is_native(frame, blame)
        if is_ours and not (name.is_bridge or is_direct or _GENERATED.search(frame.function)):
            return [f"The stack goes on into {name}, which is not in the selected source."]
    return []


def _is_native(frame: Frame, blame: _Blame) -> bool:
    """A Java method that is implemented in C has a frame, but no body to find."""
    inner = blame.stack.frames[: blame.stack.frames.index(frame)]
    return "native" in (frame.file or "").lower() or any("jni" in f.function.lower() for f in inner)


def _reason(anchor: Anchor, blame: _Blame, share: float, is_enough: bool) -> str:
    spot, callee = blame.spots[0], _callee(blame.stack.frames, blame.depth)
    symbol = spot.meaning.declaration.symbol or spot.file.path
    part = f" of {share:.0%} of the {_MEASURED[anchor.stack_unit]}" * (len(anchor.stacks) > 1)
    said = f"{symbol} is the deepest frame{part} that is in this source"
    if blame.spots[1:]:
        return f"{said}, and {len(blame.spots)} declarations fit it equally well."
    if not spot.is_exact:
        calls = f" and {len(spot.lines)} statements call {callee}" * (len(spot.lines) > 1)
        return (
            f"{said}. The frame has no usable line{calls}: put sections around the function's "
            "parts to single one out."
        )
    by_line = blame.stack.frames[blame.depth].line == spot.lines[0]
    how = "the frame gives the line" if by_line else f"only this statement in it calls {callee}"
    return f"{said}, and {how}." + " That is too little to single it out." * (not is_enough)


def _fix(blame: _Blame) -> str | None:
    callee = _callee(blame.stack.frames, blame.depth)
    row = callee and row_for(costly_calls(callee.function), callee.path[:-1] or [""])
    return row.fix if row else None
