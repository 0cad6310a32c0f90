"""Finds chunks by name or by place with no index, in the files as they are now."""

import re
from collections.abc import Iterator

from tracepin.codebases.scope import Scope
from tracepin.domain.languages import is_test
from tracepin.domain.source import LineRange
from tracepin.index.chunks import Chunk
from tracepin.index.code import CODE, names_in, readings
from tracepin.linking.linker import Linker

_PLACE = re.compile(r"(?:\./)?(?P<path>[^:]+\.\w+)(?::(?P<line>[1-9]\d{0,8})(?:-\d+)?)?")


def chunks_named(scope: Scope, query: str) -> Iterator[Chunk]:
    """For `Cache.kt:31`, the one that holds that line; for a file or a class, each in turn."""
    for file_path, lines in _places(scope, query):
        for chunk in CODE.cut([scope.load(file_path)]):
            if not lines or (chunk.start_line <= lines.end and lines.start <= chunk.end_line):
                yield chunk


def _places(scope: Scope, query: str) -> Iterator[tuple[str, LineRange | None]]:
    if place := _PLACE.fullmatch(query.strip().replace("\\", "/")):
        paths = [each for each in scope.files().files if f"/{each}".endswith(f"/{place['path']}")]
        lines = LineRange.at(int(place["line"])) if place["line"] else None
        yield from ((path, lines) for path in sorted(paths, key=is_test))
        if paths:
            return
    linker = Linker([scope])
    for name in filter(None, names_in(query)):
        found = next(filter(None, map(linker.declarations, readings(name))), [])
        for each in sorted(found, key=lambda each: is_test(each.file_path)):
            yield each.file_path, each.line_range
