"""Finds one frame in the source: its function, and the statement that it was at."""

import re
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from tracepin.domain.anchor import Frame
from tracepin.domain.source import Location
from tracepin.linking.names import Names
from tracepin.linking.program import JVM, NATIVE, File, Place
from tracepin.linking.stacks.declarations import Meaning, facade_of, meanings
from tracepin.linking.stacks.spelling import CONSTRUCTOR, FrameName, java_method_of, parse
from tracepin.linking.tables import is_listed

ANOTHER_REVISION = "the source looks like another revision"

_COMPILED = NATIVE | {"rust"}
_KERNEL_MODULE = re.compile(r"kallsyms|vmlinux|^/?\[?kernel\]?$|\.ko$")
_PLATFORM_MODULE = re.compile(
    r"^/(?:system|system_ext|vendor|product|odm|apex|memfd)\b|^\[|^(?:linker|app_process)\d*$"
    r"|^lib(?:c|m|dl|z|c\+\+|art\w*|android\w*|hwui|binder\w*|utils|cutils|gui|sqlite)\.so$"
)
_PLATFORM_PACKAGE = re.compile(
    r"(?:java|javax|sun|libcore|dalvik|android|com\.android\.internal)\b"
)
# From the start of a line that holds the name: a function's header, and not a call or a prototype.
_DEFINITION = r"\A[^\n(=]*{0}\s*(?:<.*>)?\([^;]*(?:\{{|\Z)"
# Compilers write these calls themselves, for operators, loops and templates.
_IMPLICIT = re.compile(
    r"append|toString|valueOf|equals|hashCode|compareTo|iterator|hasNext|next|get|set|put|contains"
    r"|close|invoke|plus|minus|getValue|setValue|mem(?:cpy|move|set)"
)


@dataclass(frozen=True)
class Spot:
    """Where in the source a frame may have been."""

    file: File
    meaning: Meaning
    # The statements that it may have been at. With none, only the function is known.
    lines: tuple[int, ...] = ()
    is_exact: bool = False
    doubts: tuple[str, ...] = field(default=(), compare=False)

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


def spots(names: Names, frame: Frame, callee: FrameName | None = None) -> list[Spot]:
    """More than one if they fit equally well; none if the frame is not of this source."""
    functions = (frame.function, *frame.alternatives)
    key = "frame", functions, frame.module, frame.file, frame.line, callee

    def work() -> list[Spot]:
        found = [spot for function in functions for spot in _functions(names, frame, function)]
        placed = [_placed(spot, frame, callee) for spot in _narrowed(found, frame, callee)]
        if frame.alternatives:
            doubt = (
                f"R8 gave {len(functions)} methods the name of this frame, and it has no line to "
                "tell them apart."
            )
            placed = [replace(spot, doubts=(*spot.doubts, doubt)) for spot in placed]
        return sorted(placed, key=lambda spot: not spot.lines)

    return names.program.remember(key, work)


def files_of_class(names: Names, name: FrameName) -> list[File]:
    """Those that declare the outermost class, which Kotlin may have made of a file."""
    program, outermost = names.program, name.path[0]
    if found := names.classes.qualified(f"{name.package}.{outermost}".lstrip(".")):
        return [place.file for place in found]
    stem = outermost.removesuffix("Kt")
    paths = [*program.named(stem), *program.named(stem[:1].lower() + stem[1:])] * (
        stem != outermost
    )
    nearby = program.in_folder(name.package.replace(".", "/"))
    paths = program.sift(paths, [f"package {name.package}"], languages=JVM)
    paths += program.sift(nearby, [f'JvmName("{outermost}"'], languages=JVM)
    return [file for file in program.open(paths) if facade_of(file.source) == outermost]


def _functions(names: Names, frame: Frame, function: str) -> list[Spot]:
    name = parse(function)
    if name.is_bridge or not function:
        return []
    files = files_of_class(names, name) if name.is_jvm else _native_files(names, frame, name)
    return [
        Spot(file, meaning)
        for file in dict.fromkeys(files)
        for meaning in meanings(name, file.source, file.outline)
        if meaning.bodies and meaning.declaration.has_body
    ]


def _native_files(names: Names, frame: Frame, name: FrameName) -> list[File]:
    kinds = {"app_source", "aosp", "oem_sdk"}
    if is_kernel(frame):
        kinds = {"kernel_source"}
    elif _PLATFORM_MODULE.search(frame.module or "") or name.path[0] in ("std", "core", "alloc"):
        kinds = {"aosp", "oem_sdk"}
    elif not frame.module:
        kinds.add("kernel_source")
    program = names.program
    if kinds.isdisjoint(s.kind for s in program.scopes) or _COMPILED.isdisjoint(program.languages):
        return []
    header = _DEFINITION.format(re.escape(name.function))
    found = program.holding([name.function], header, _COMPILED)
    return [file for file in found if file.scope.kind in kinds]


def _narrowed(found: list[Spot], frame: Frame, callee: FrameName | None) -> list[Spot]:
    if frame.file and not parse(frame.function).is_jvm:
        found = [spot for spot in found if _is_same_file(frame, spot)]
    if frame.line and _has_own_lines(frame):
        return [spot for spot in found if spot.meaning.covers(frame.line)] or found
    if parse(frame.function).in_anonymous_class:
        # Their numbers depend on the compiler, but what they call does not.
        return [spot for spot in found if _calls_of(spot, callee)] or found
    return found


def _has_own_lines(frame: Frame) -> bool:
    """R8 renumbers the lines of a class even where it keeps the names."""
    return not re.match(r"SourceFile|r8-map-id|Unknown Source|ProGuard", frame.file or "")


def _is_same_file(frame: Frame, spot: Spot) -> bool:
    written = (frame.file or spot.file.path).replace("\\", "/")
    return PurePosixPath(written).name == PurePosixPath(spot.file.path).name


def _placed(spot: Spot, frame: Frame, callee: FrameName | None) -> Spot:
    lines = _calls_of(spot, callee)
    is_sure = (
        callee is not None
        and not _IMPLICIT.fullmatch(callee.function)
        and not any(body.has_error for body in spot.meaning.bodies)
    )
    by_callee = replace(spot, lines=tuple(lines), is_exact=len(lines) == 1 and is_sure)
    name = parse(frame.function)
    is_plain = name.is_jvm and not (name.in_lambda or name.in_anonymous_class)
    if is_plain and lines and all(_is_put_off(spot, line) for line in lines):
        doubt = f"The frame calls {callee} itself, but this source leaves that to a later task."
        return replace(by_callee, doubts=(doubt,))
    if not frame.line:
        return by_callee
    text = spot.file.source.lines
    symbol = spot.meaning.declaration.symbol or spot.file.path
    said = f"The trace puts {symbol} at line {frame.line}"
    if not _has_own_lines(frame):
        doubt = f"{said}, as R8 numbered it. Pass that build's mapping.txt with --mapping."
    elif not _is_same_file(frame, spot):
        doubt = f"{said} of {frame.file}, not of this file."
    elif frame.line > len(text) and spot.file.outline.language == "kotlin":
        doubt = f"{said}, past the file's end: in an inlined function, or in another revision."
    elif not spot.meaning.covers(frame.line):
        doubt = f"{said}, outside it: {ANOTHER_REVISION}."
    elif re.fullmatch(r"\s*(?:(?://|/\*|\* |\*/).*|\*)?", text[frame.line - 1]):
        doubt = f"{said}, which holds no code: {ANOTHER_REVISION}."
    elif is_sure and lines and not any(frame.line in span for span in lines.values()):
        doubt = f"{said}, which does not call {callee}: {ANOTHER_REVISION}."
    elif callee and not _may_call(spot, frame.line, callee):
        doubt = f"{said}, where no call of {callee} is written: it is implicit, or the line moved."
        if not lines:
            return replace(spot, lines=(frame.line,), doubts=(doubt,))
    else:
        return replace(spot, lines=(frame.line,), is_exact=True)
    return replace(by_callee, doubts=(doubt,))


def _may_call(spot: Spot, line: int, callee: FrameName) -> bool:
    """A line number alone fits whatever stands there now, so the text has to bear it out."""
    if any(line in span for span in _calls_of(spot, callee).values()):
        return True
    here = [call.name for call in spot.meaning.calls if call.line <= line <= call.end_line]
    if spot.file.family != JVM or callee.in_lambda:
        return bool(here)  # Inlining hides a native callee's name, and a lambda has none.
    # Kotlin's own inline functions leave no frame: `withLock` calls `lock`.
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
