"""Makes an anchor readable: undoes R8's renaming, inlining and outlining, and demangles."""

import re
from collections.abc import Callable, Iterator, Sequence

from tracepin.domain.anchor import Anchor, Frame, Stack
from tracepin.linking.resolve.spelling import demangle, split_jvm
from tracepin.linking.stacks.mapping import MappedClass, Mapping, Original, Span

_MAP_ID_PREFIX = "r8-map-id-"
_DOTTED_NAME = re.compile(r"[\w$]+(?:\.[\w$]+)+")

# Gives the mappings in the build output. Looking costs a walk, which most traces never need.
Found = Callable[[], Sequence[Mapping]]


def retrace(anchor: Anchor, given: Mapping | None, found: Found = list) -> Anchor:
    """Uses the mapping that was given, else the one of those found that fits the anchor."""
    if anchor.is_retraced:
        return anchor
    mapping, doubt = _choose(anchor, given, found)

    def frames(stack: list[Frame]) -> list[Frame]:
        # Nothing is restored of a stack that holds only R8's own methods.
        restored = _restore(mapping, stack) if mapping else []
        return [_demangled(frame) for frame in restored or stack]

    def innermost(frame: Frame | None) -> Frame | None:
        return frame and frames([frame])[0]

    def text(name: str) -> str:
        # An app's label is its own text, however much it looks like a short class name.
        return _restore_names(mapping, name) if mapping and not _is_plain(anchor, name) else name

    stacks = [Stack(frames=frames(stack.frames), weight=stack.weight) for stack in anchor.stacks]
    # A stack anchor is named after one of its frames, whose line may settle what its name cannot.
    named = next((frame for frame in _frames_of(anchor) if frame.function == anchor.name), None)
    readable = innermost(named)
    name = readable.function if readable else demangle(text(anchor.name))
    return anchor.model_copy(
        update={
            "is_retraced": True,
            "retrace_doubt": doubt,
            "name": name,
            "label": name if anchor.label == anchor.name else text(anchor.label),
            "other_names": [text(other) for other in anchor.other_names],
            "parents": [text(parent) for parent in anchor.parents],
            "held_by": [text(field) for field in anchor.held_by],
            "stacks": stacks,
            "locks": [
                lock.model_copy(
                    update={"blocked": innermost(lock.blocked), "owner": innermost(lock.owner)}
                )
                for lock in anchor.locks
            ],
        }
    )


def _is_plain(anchor: Anchor, name: str) -> bool:
    return anchor.is_app_label and name in (anchor.name, anchor.label, *anchor.other_names)


def _demangled(frame: Frame) -> Frame:
    function = demangle(frame.function)
    return frame if function == frame.function else frame.model_copy(update={"function": function})


def _frames_of(anchor: Anchor) -> Iterator[Frame]:
    for stack in anchor.stacks:
        yield from stack.frames
    for lock in anchor.locks:
        yield from filter(None, (lock.blocked, lock.owner))


def _choose(
    anchor: Anchor, given: Mapping | None, found: Found
) -> tuple[Mapping | None, str | None]:
    files = {frame.file or "" for frame in _frames_of(anchor)}
    ids = {file.removeprefix(_MAP_ID_PREFIX) for file in files if file.startswith(_MAP_ID_PREFIX)}
    for mapping in ([given] if given else found()) if ids else ():
        if mapping.map_id and any(id.startswith(mapping.map_id) for id in ids):
            return mapping, None
    if ids and (not given or given.map_id):
        return None, (
            f"The frames are obfuscated, and no mapping has their id, {min(ids)[:12]}. "
            "Pass that build's mapping.txt with --mapping."
        )
    if given:
        return given, None
    if not looks_obfuscated(anchor):
        return None, None
    fitting = [mapping for mapping in found() if _fits(mapping, anchor)]
    if len(fitting) == 1:
        return fitting[0], (
            f"The frames were retraced with {fitting[0].name}, which fits them but may be from "
            "another build. Confirm it with --mapping."
        )
    return None, "Several mappings fit the frames. Choose one with --mapping." if fitting else None


def looks_obfuscated(anchor: Anchor) -> bool:
    """Spares a debug build's trace the reading of a release build's mapping."""
    return any(frame.file == "SourceFile" for frame in _frames_of(anchor)) or any(
        re.search(r"(?:^|\.)[a-zA-Z]{1,2}\d?(?:\$\w+)?$", owner) for owner, _, _ in _uses(anchor)
    )


def _uses(anchor: Anchor) -> Iterator[tuple[str, str | None, int | None]]:
    """The classes that an anchor mentions, each with a method and a line if it has them."""
    for frame in _frames_of(anchor):
        if split := split_jvm(frame.function):
            yield *split, frame.line
    for field in anchor.held_by:
        yield field.rpartition(".")[0], None, None
    if anchor.type != "stack" and not anchor.is_app_label:
        for name in _DOTTED_NAME.findall(anchor.name):
            yield name, None, None


def _fits(mapping: Mapping, anchor: Anchor) -> bool:
    explained = False
    for owner, method, line in set(_uses(anchor)):
        mapped = mapping.by_short_name(owner)
        if mapped is None:
            if mapping.by_original_name(owner):
                return False  # This build renamed a class that the trace shows under its own name.
        elif method in mapped.spans and line and not _spans_at(mapped.spans[method], line):
            return False
        elif method is None or method in mapped.spans:
            explained = True
        elif mapped.name != owner and len(method) <= 2:
            return False
    return explained


def _spans_at(spans: list[Span], line: int) -> list[Span]:
    within = [span for span in spans if span.lines and line in span.lines]
    return within or [span for span in spans if span.lines is None]


def _restore(mapping: Mapping, frames: list[Frame]) -> list[Frame]:
    restored = []
    outline_line = 0
    for frame in frames:
        owner, method = split_jvm(frame.function) or ("", "")
        mapped = mapping.by_short_name(owner)
        if mapped is None:
            restored.append(frame)
            continue
        line = frame.line or None
        spans = mapped.spans.get(method, [])
        here = _spans_at(spans, line) if line else []
        if here and outline_line in here[0].outline_positions:
            line = here[0].outline_positions[outline_line]
            here = _spans_at(spans, line)
        outline_line = 0
        if any(span.methods[-1][0] in mapped.outlines for span in here or spans):
            outline_line = (here[0].at(line)[-1].line or 0) if here else 0
        elif not spans:
            # R8 leaves out a method that kept its name and its lines.
            restored.append(_frame(mapping, frame, Original(mapped.name, method, "", line)))
        elif len(here) == 1:
            inlined = _written(mapped, here[0], line)
            restored += [_frame(mapping, frame, original) for original in inlined]
        else:
            restored += _without_line(mapping, mapped, frame, here or spans)
    return restored


def _written(mapped: MappedClass, span: Span, line: int | None) -> list[Original]:
    return [
        original
        for original, (method, _) in zip(span.at(line), span.methods, strict=True)
        if method not in mapped.synthesized and "$$ExternalSynthetic" not in method.owner
    ]


def _without_line(
    mapping: Mapping, mapped: MappedClass, frame: Frame, spans: list[Span]
) -> list[Frame]:
    """Without a line, any method that was given this name may be meant."""
    outermost = [written[-1] for span in spans if (written := _written(mapped, span, None))]
    if not outermost:
        return []
    others = dict.fromkeys(original.function for original in outermost)
    del others[outermost[0].function]
    return [_frame(mapping, frame, outermost[0]).model_copy(update={"alternatives": list(others)})]


def _frame(mapping: Mapping, frame: Frame, original: Original) -> Frame:
    outer = original.owner.partition("$")[0]
    owner = mapping.by_original_name(original.owner) or mapping.by_original_name(outer)
    file = owner.source_file if owner else None
    if file is None and outer.endswith("Kt"):
        file = f"{outer.rpartition('.')[2].removesuffix('Kt')}.kt"
    return frame.model_copy(
        update={"function": original.function, "file": file, "line": original.line}
    )


def _restore_names(mapping: Mapping, text: str) -> str:
    """Classes, and their fields, wherever they stand in a slice's name or a heap path."""

    def restore(name: re.Match[str]) -> str:
        if mapped := mapping.by_short_name(name[0]):
            return mapped.name
        owner, _, member = name[0].rpartition(".")
        if mapped := mapping.by_short_name(owner):
            return f"{mapped.name}.{mapped.fields.get(member, member)}"
        return name[0]

    # R8 can move classes out of every package, and then a name has no dot.
    whole = mapping.by_short_name(text)
    return whole.name if whole else _DOTTED_NAME.sub(restore, text)
