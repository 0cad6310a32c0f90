"""A stack's frames in the source: the app's deepest one, and its callers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracepin.domain.anchor import Frame, Stack
from tracepin.linking.resolve.declarations import facade_of
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.spelling import FrameName, java_method_of, parse
from tracepin.linking.stacks.frames import Spot, is_continuation, is_kernel, spots

_MAX_CALLERS = 8
# What a build writes into the app's packages, and so is rightly not in its source.
_GENERATED = re.compile(
    r"_Impl|Hilt_|Dagger|Binding|_\w*(?:Factory|Injector)|JsonAdapter|serializer|Directions"
    r"|\.(?:[gs]et[A-Z]|component\d|copy\b|equals|hashCode|toString|values|valueOf)|\$\d+\.<"
)


@dataclass
class Placed:
    """One stack's deepest frame that is in the source."""

    stack: Stack
    depth: int
    spots: list[Spot]  # more than one if they fit equally well

    @property
    def spot(self) -> Spot:
        return self.spots[0]

    @property
    def likely_lines(self) -> list[int]:
        blocks = [block for body in self.spot.meaning.bodies for block in body.blocks]
        # Time in the function's own code, as opposed to a call that was not found, is in its loops.
        loops = sorted(b.line for b in blocks if b.kind == "loop" and not self.spot.callee)
        return list(self.spot.lines) or loops or [self.spot.meaning.line]

    def callers(self, resolver: Resolver) -> Iterator[Spot]:
        """Innermost first."""
        frames, seen = self.stack.frames, {self.spot.location}
        for depth in range(self.depth + 1, len(frames)):
            found = spots_at(resolver, frames, depth)
            if len(found) == 1 and found[0].is_app == self.spot.is_app:
                if found[0].location not in seen and len(seen) <= _MAX_CALLERS:
                    yield found[0]
                seen.add(found[0].location)

    def missing_frame(self, resolver: Resolver) -> FrameName | None:
        """A deeper one that is the app's too, and that the source lacks."""
        ours, inner = self.spot.file.outline.package.split(".")[:3], self.stack.frames[: self.depth]
        for at, frame in enumerate(inner):
            name = parse(frame.function)
            is_ours = len(ours) > 1 and name.package.split(".")[: len(ours)] == ours
            # A Java method that is implemented in C has a frame, but no body to find.
            is_native = "native" in (frame.file or "").lower()
            is_native |= any("jni" in each.function.lower() for each in inner[:at])
            is_made = name.is_bridge or is_generated(frame) or is_continuation(resolver, frame)
            if is_ours and not is_made and not (is_native and name == self.spot.callee):
                return name
        return None


def is_generated(frame: Frame) -> bool:
    return bool(_GENERATED.search(frame.function))


def placed(resolver: Resolver, stacks: list[Stack]) -> list[Placed]:
    """The platform's code is the answer only where the app's is not on any stack."""

    def deepest(stack: Stack, in_app: bool) -> Iterator[Placed]:
        # The kernel's is the last resort.
        for depth in sorted(range(len(stack.frames)), key=lambda at: is_kernel(stack.frames[at])):
            if ours := [s for s in spots_at(resolver, stack.frames, depth) if s.is_app == in_app]:
                yield Placed(stack, depth, ours)
                return

    found = [each for stack in stacks for each in deepest(stack, True)]
    return found or [each for stack in stacks for each in deepest(stack, False)]


def spots_at(resolver: Resolver, frames: list[Frame], depth: int) -> list[Spot]:
    frame, name = frames[depth], parse(frames[depth].function)
    found = spots(resolver, frame, _callee(frames, depth))
    if not found and name.is_jvm and not name.is_bridge and frames[depth + 1 :]:
        return _merged(resolver, frames, depth)
    if all(_is_unmistakable(frame, name, spot) for spot in found):
        return found
    # Such a name is any library's to use, and an app ships many. Its neighbours must agree.
    caller = spots(resolver, frames[depth + 1], name) if frames[depth + 1 :] else []
    if any(s.lines and s.is_exact for s in (*found, *caller)) or not any(s.is_app for s in found):
        return found
    library = re.search(r"lib([\w+-]+)\.so$", frame.module or "")
    is_asked_for = len(frames) == len(name.path) == 1 and not frame.module
    if is_asked_for or (library and resolver.facts.holding([f'loadLibrary("{library[1]}"'])):
        return [replace(spot, misfit=spot.misfit or "name_alone") for spot in found]
    return []


def _merged(resolver: Resolver, frames: list[Frame], depth: int) -> list[Spot]:
    """R8 moves static methods into other classes. The caller's source tells which one is meant."""
    name = parse(frames[depth].function)
    calls = [
        (call, caller.place.at(body))
        for caller in spots(resolver, frames[depth + 1], name)
        for body in caller.meaning.bodies
        for call in body.calls
        if call.name == name.function
    ]
    meant = [resolver.members(*each)[0] for each in calls]
    functions = {each.plain for members in meant for each in members}
    if len(functions) != 1 or not all(meant):
        return []
    (function,) = functions
    body, owner = function.declaration, function.outside.declaration
    if not body.has_body or not (owner.kind == "file" or "static" in body.modifiers):
        return []
    holder = owner.symbol.replace(".", "$") or facade_of(function.file)
    frame = Frame(function=f"{function.file.outline.package}.{holder}.{body.name}".lstrip("."))
    return [replace(s, misfit="merged") for s in spots(resolver, frame, _callee(frames, depth))]


def _is_unmistakable(frame: Frame, name: FrameName, spot: Spot) -> bool:
    if name.is_jvm or frame.file or java_method_of(name.function):
        return True
    if spot.file.language != "rust":
        return len(name.path) > 1
    # The crate's name is in Cargo.toml, which is not source. A folder or the library may have it.
    known = re.split(r"/lib|[/.]", f"/{spot.file.path}/{frame.module}".replace("-", "_"))
    return name.path[0] in known


def _callee(frames: list[Frame], depth: int) -> FrameName | None:
    """What the frame called. The runtime's own frames stand between two of Java's."""
    is_jvm = parse(frames[depth].function).is_jvm
    for frame in reversed(frames[:depth]):
        name = parse(frame.function)
        if not frame.function and not (frame.module or "").endswith(".so"):
            return None  # Unnamed Java code, which may be what called the frames below.
        if not is_jvm or (name.is_jvm and not name.is_bridge) or java_method_of(name.function):
            return name
    return None
