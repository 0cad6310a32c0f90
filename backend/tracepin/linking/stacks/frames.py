"""Finds one frame in the source: its function, and the statement that it was at."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Literal

from tracepin.domain.anchor import Frame
from tracepin.domain.source import Location
from tracepin.linking.facts.files import JVM, NATIVE, File, Place
from tracepin.linking.resolve.declarations import Meaning, files_of_class, meanings
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.spelling import CONSTRUCTOR, FrameName, java_method_of, parse
from tracepin.linking.tables import is_listed, tracing_calls
from tracepin.syntax.outline import spelled

# How the source differs from what a frame says. `doubts.toml` words each.
Misfit = Literal[
    "line_outside", "line_blank", "line_calls_other", "line_calls_nothing", "line_past_end",
    "line_other_file", "line_renumbered", "put_off", "name_alone", "merged",
]  # fmt: skip

_COMPILED = NATIVE | {"rust"}
_KERNEL_MODULE = re.compile(r"kallsyms|vmlinux|^/?\[?kernel\]?$|\.ko$")
_PLATFORM_MODULE = re.compile(
    r"^/(?:system|system_ext|vendor|product|odm|apex|memfd)\b|^\[|^(?:linker|app_process)\d*$"
    r"|^lib(?:c|m|dl|z|c\+\+|art\w*|android\w*|hwui|binder\w*|utils|cutils|gui|sqlite)\.so$"
)
_PLATFORM_PACKAGE = re.compile(
    r"(?:java|javax|sun|libcore|dalvik|android|com\.android\.internal)\b"
)
# A function's header, and not a call or a prototype.
_DEFINITION = r"(?m)^[^\n(=]*{0}\s*(?:<.*>)?\([^;]*\{{"
_NO_CODE = re.compile(r"\s*(?:(?://|/\*|\* |\*/).*|\*|@Override\s*)?")
# Compilers write these calls themselves, for operators, loops and templates.
_IMPLICIT = re.compile(
    r"append|toString|valueOf|equals|hashCode|compareTo|iterator|hasNext|next|get|set|put|contains"
    r"|close|invoke|plus|minus|getValue|setValue|mem(?:cpy|move|set)"
)


@dataclass(frozen=True, eq=False)
class Spot:
    """Where in the source a frame may have been."""

    file: File
    meaning: Meaning
    frame: Frame
    callee: FrameName | None
    # The statements that it may have been at. With none, only the function is known.
    lines: tuple[int, ...] = ()
    is_exact: bool = False
    misfit: Misfit | None = None

    @property
    def place(self) -> Place:
        return Place(self.file, self.meaning.declaration)

    @property
    def location(self) -> Location:
        return self.place.location(self.lines[0] if len(self.lines) == 1 else self.meaning.line)

    @property
    def is_app(self) -> bool:
        is_stub = _PLATFORM_PACKAGE.match(self.file.outline.package)
        return self.file.scope.kind == "app_source" and not is_stub


def is_kernel(frame: Frame) -> bool:
    return bool(_KERNEL_MODULE.search(frame.module or ""))


def spots(resolver: Resolver, frame: Frame, callee: FrameName | None = None) -> list[Spot]:
    """More than one if they fit equally well; none if the frame is not of this source."""
    functions = (frame.function, *frame.alternatives)

    def work() -> list[Spot]:
        found = [
            Spot(file, meaning, frame, callee)
            for name in map(parse, filter(None, functions))
            for file in files_of(resolver, frame, name)
            for meaning in meanings(name, file)
            if meaning.bodies and meaning.declaration.has_body
        ]
        return sorted(
            map(_placed, _narrowed(found, frame, callee)), key=lambda spot: not spot.lines
        )

    return resolver.remember(
        ("frame", functions, frame.module, frame.file, frame.line, callee), work
    )


def files_of(resolver: Resolver, frame: Frame, name: FrameName) -> list[File]:
    if name.is_bridge or is_continuation(resolver, frame):
        return []
    found = files_of_class(resolver, name) if name.is_jvm else _native_files(resolver, frame, name)
    return list(dict.fromkeys(found))


def is_continuation(resolver: Resolver, frame: Frame) -> bool:
    """`Feed$load$1.invokeSuspend` only resumes the suspend function `load`. It has no line."""
    name = parse(frame.function)
    if not re.search(r"\$1\.invokeSuspend\b", frame.function):
        return False
    function = replace(name, in_lambda=False)
    found = [m for file in files_of_class(resolver, name) for m in meanings(function, file)]
    is_suspend = any("suspend" in each.declaration.modifiers for each in found)
    return is_suspend and not re.search(
        r"\$\d+\$1\.|\$\w+\$\w+\$1\.", frame.function.replace("$Companion", "")
    )


def _native_files(resolver: Resolver, frame: Frame, name: FrameName) -> list[File]:
    kinds = {"app_source", "aosp", "oem_sdk"}
    if is_kernel(frame):
        kinds = {"kernel_source"}
    elif _PLATFORM_MODULE.search(frame.module or "") or name.path[0] in ("std", "core", "alloc"):
        kinds = {"aosp", "oem_sdk"}
    elif not frame.module:
        kinds.add("kernel_source")
    facts = resolver.facts
    if kinds.isdisjoint(s.kind for s in facts.scopes) or _COMPILED.isdisjoint(facts.languages):
        return []
    header = _DEFINITION.format(re.escape(name.function))
    found = facts.open(facts.matching(facts.mentioning(name.function), header), _COMPILED)
    return [file for file in found if file.scope.kind in kinds]


def _narrowed(found: list[Spot], frame: Frame, callee: FrameName | None) -> list[Spot]:
    if frame.file and not parse(frame.function).is_jvm:
        found = [spot for spot in found if _is_same_file(frame, spot)]
    if frame.line and has_own_lines(frame):
        return [spot for spot in found if spot.meaning.covers(frame.line)] or found
    if parse(frame.function).in_anonymous_class:
        # Their numbers depend on the compiler, but what they call does not.
        return [spot for spot in found if _calls_of(spot, callee)] or found
    return found


def has_own_lines(frame: Frame) -> bool:
    """R8 renumbers the lines of a class even where it keeps the names."""
    return not re.match(r"SourceFile|r8-map-id|Unknown Source|ProGuard", frame.file or "")


def _is_same_file(frame: Frame, spot: Spot) -> bool:
    written = (frame.file or spot.file.path).replace("\\", "/")
    return PurePosixPath(written).name == PurePosixPath(spot.file.path).name


def _placed(spot: Spot) -> Spot:
    frame, callee, name = spot.frame, spot.callee, parse(spot.frame.function)
    lines = _calls_of(spot, callee)
    is_sure = (
        callee is not None
        and not _IMPLICIT.fullmatch(callee.function)
        and not any(body.has_error for body in spot.meaning.bodies)
    )
    by_callee = replace(
        spot, lines=tuple(lines or _inlining(spot)), is_exact=len(lines) == 1 and is_sure
    )
    is_plain = name.is_jvm and not (name.in_lambda or name.in_anonymous_class)
    if is_plain and lines and all(_is_put_off(spot, line) for line in lines):
        return replace(by_callee, misfit="put_off")
    if not frame.line or frame.line < 0:
        return by_callee
    text = spot.file.source.lines
    misfit: Misfit
    if not has_own_lines(frame):
        misfit = "line_renumbered"
    elif not _is_same_file(frame, spot):
        misfit = "line_other_file"
    elif frame.line > len(text) and spot.file.language == "kotlin":
        misfit = "line_past_end"
    elif not spot.meaning.covers(frame.line):
        misfit = "line_outside"
    elif _NO_CODE.fullmatch(text[frame.line - 1]):
        misfit = "line_blank"
    elif is_sure and lines and not any(frame.line in span for span in lines.values()):
        misfit = "line_calls_other"
    elif callee and not _may_call(spot, frame.line, callee):
        return replace(by_callee, lines=tuple(lines) or (frame.line,), misfit="line_calls_nothing")
    else:
        return replace(spot, lines=(frame.line,), is_exact=True)
    return replace(by_callee, misfit=misfit)


def _inlining(spot: Spot) -> list[int]:
    """Native calls that may have become the callee, as `std::sort` becomes `std::__introsort`."""
    if not spot.callee or spot.callee.is_jvm or spot.file.family == JVM:
        return []
    calls, path = spot.meaning.calls, spot.callee.path
    alike = [call for call in calls if len(call.name) > 2 and call.name in "".join(path)]
    beside = [call for call in calls if spelled(call.receiver).partition(".")[0] == path[0]]
    others = [call for call in calls if not tracing_calls(call.name)]
    return sorted({call.line for call in alike or beside or others})


def _may_call(spot: Spot, line: int, callee: FrameName) -> bool:
    """A line number alone fits whatever stands there now, so the text has to bear it out."""
    if any(line in span for span in _calls_of(spot, callee).values()):
        return True
    here = [call.name for call in spot.meaning.calls if call.line <= line <= call.end_line]
    if spot.file.family != JVM or callee.in_lambda:
        return bool(here)  # Inlining hides a native callee's name, and a lambda has none.
    # Kotlin's own inline functions leave no frame: `withLock` calls `lock`.
    takers = [b.passed_to.name for b in spot.meaning.bodies if b.passed_to and b.end_line == line]
    is_inline = any(
        is_listed(each, "inline") or is_listed(each, "repeating") for each in here + takers
    )
    is_implied = any(c.line == line for body in spot.meaning.bodies for c in body.implied)
    if (is_inline or is_implied) and _IMPLICIT.fullmatch(callee.function):
        return True
    return any(name.lower().endswith(callee.function.lower()) for name in here)


def _is_put_off(spot: Spot, line: int) -> bool:
    """Whether the line's calls are all in lambdas that would have a frame of their own."""
    holders = [b for b in spot.meaning.bodies if any(call.line == line for call in b.calls)]
    inner = [each for each in holders if each is not spot.meaning.declaration]
    takers = [each.passed_to.name for each in inner if each.passed_to]
    is_later = [is_listed(name, "deferred") and not is_listed(name, "inline") for name in takers]
    return bool(holders) and sum(is_later) == len(holders)


def _calls_of(spot: Spot, callee: FrameName | None) -> dict[int, range]:
    """The statements that name the callee, each with the lines that a compiler may give it."""
    if callee is None or callee.in_lambda:
        return {}
    callee = java_method_of(callee.function) or callee
    wanted = callee.path[-2] if callee.function == CONSTRUCTOR else callee.function
    found = {}
    for call in spot.meaning.calls:
        # The C library picks one of several versions: `memset` runs as `__memset_aarch64`.
        is_variant = not callee.is_jvm and wanted.startswith(f"__{call.name}_")
        if call.name == wanted or is_variant or (call.is_new and wanted.startswith("operator_new")):
            first = call
            while isinstance(first.receiver, type(call)):
                first = first.receiver
            found[call.line] = range(min(first.line, call.line), call.end_line + 1)
    for read in (read for body in spot.meaning.bodies for read in body.reads):
        if wanted[:3] in ("get", "set") and wanted[3:].lower() == read.name.lower():
            found.setdefault(read.line, range(read.line, read.line + 1))
    return dict(sorted(found.items()))
