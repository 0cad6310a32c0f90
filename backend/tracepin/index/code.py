"""Cuts source files into chunks along their declarations. Every line of code is in one."""

import re
from collections.abc import Iterator, Sequence

from tracepin.codebases.scope import SourceFile
from tracepin.domain.languages import is_generated, is_test
from tracepin.index.chunks import Chunk, Chunking
from tracepin.syntax.outline import Declaration
from tracepin.syntax.parser import outlines

_MAX_LINES = 80
# Minified code has lines of megabytes.
_MAX_BODY_CHARS = 8000
_COMMENT = re.compile(r"\s*(?://|/?\*)")
# The licence and the imports name everything and explain nothing.
_PREAMBLE = re.compile(
    r"\A\s*(?:<\?xml.*?>\s*)?(?:/\*.*?\*/|<!--.*?-->)|^(?:import|package|#include) [^\n]*",
    re.DOTALL | re.MULTILINE,
)
# Within a sentence, a word is taken for a name only if no prose is spelled that way.
_NAME_IN_PROSE = re.compile(r"[\w.$#:]*(?:[a-z][A-Z]|\w(?:[._#$]|::)\w)[\w.$#:]*(?<![.:])")
_MAX_NAMES = 4

_Span = tuple[Declaration, int, int]


def spellings(symbol: str) -> list[str]:
    """`A.B.c` is also known as `B.c` and `c`."""
    words = symbol.split(".")
    return [".".join(words[start:]) for start in range(len(words))]


def symbol_in(text: str) -> str:
    """`a.B$C#d(int)` and `a::B::C::d` both give `a.B.C.d`."""
    return re.sub(r"::|[#$]", ".", text.partition("(")[0].strip())


def names_in(query: str) -> list[str]:
    is_one_name = re.fullmatch(r"[\w.$#:/-]+(?:\(.*\))?", query.strip())
    written = [query] if is_one_name else _NAME_IN_PROSE.findall(query)[:_MAX_NAMES]
    return list(map(symbol_in, written))


def readings(symbol: str) -> list[str]:
    """What it may be declared as, longest first: its first words may be a package's."""
    every = spellings(symbol)
    # Past a class's name, the rest would be taken for some other class's member.
    return every[: next((i + 1 for i, each in enumerate(every) if each[:1].isupper()), None)][-8:]


def name_order(
    asked: str, reading: str, symbol: str | None, file_path: str, weight: float
) -> tuple[object, ...]:
    """Sorts the declarations that one of a name's readings fits, likeliest first."""
    # Folders tend to repeat the package.
    is_elsewhere = asked.removesuffix(reading).replace(".", "/") not in file_path
    is_field, is_nested = not f".{symbol}".endswith(f".{reading}"), symbol != reading
    return is_elsewhere, -round(weight, 1), is_field, is_nested, -weight


def weight_of(file_path: str, declaration: Declaration) -> float:
    """Production code before tests, and a method before those that override it."""
    marks = declaration.modifiers | {each.name.lower() for each in declaration.annotations}
    weight = 0.5 if is_test(file_path) or is_generated(file_path) else 1.0
    return weight * (0.99 if "override" in marks or declaration.kind == "constructor" else 1)


def _cut(sources: Sequence[SourceFile]) -> Iterator[Chunk]:
    parsed = outlines([source.to_parse for source in sources], keep=False)
    for source, outline in zip(sources, parsed, strict=True):
        root = outline.root if outline else Declaration("file", "", None, 1, 1, 1)
        for declaration, first, last in _spans(root, 1, len(source.lines), source.lines):
            for start in range(first, last + 1, _MAX_LINES):
                chunk = _chunk(source, declaration, start, min(start + _MAX_LINES - 1, last))
                if chunk.names or re.search(r"\w", chunk.body):
                    yield chunk


def _spans(holder: Declaration, first: int, last: int, lines: list[str]) -> Iterator[_Span]:
    """Its members, each with the comment above it, and its own lines between them."""
    members = _named(holder) if holder.kind in ("file", "class") else []
    at = first
    for member in sorted(members, key=lambda each: each.start_line):
        start = min(member.start_line, last)
        while start > at and _COMMENT.match(lines[start - 2]):
            start -= 1
        if start > at:
            yield holder, at, start - 1
        elif at == first:
            yield holder, first, first  # it shares its first line with a member
        yield from _spans(member, start, min(member.end_line, last), lines)
        at = max(at, member.end_line + 1)
    if at <= last:
        yield holder, at, last


def _named(holder: Declaration) -> list[Declaration]:
    """Lambdas and anonymous classes stay in the chunk of the code around them."""
    return [each for each in holder.members if each.name or "companion" in each.modifiers]


def _chunk(source: SourceFile, declaration: Declaration, start: int, end: int) -> Chunk:
    symbol, file_name = declaration.symbol, source.file_path.rpartition("/")[2]
    body = "\n".join(source.lines[start - 1 : end])[:_MAX_BODY_CHARS]
    fields = []
    if declaration.kind in ("file", "class"):
        fields = [each.name for each in declaration.variables if start <= each.line <= end]
    names = [name for field in fields for name in spellings(f"{symbol}.{field}".lstrip("."))]
    if declaration.kind == "file":
        body = _PREAMBLE.sub("", body)
        names += [file_name, source.file_path] * (start == 1)
    elif start <= declaration.line <= end and "companion" not in declaration.modifiers:
        names += spellings(symbol)
    return Chunk(
        file_path=source.file_path,
        content_hash=source.content_hash,
        start_line=start,
        end_line=end,
        symbol=symbol or None,
        kind=declaration.kind,
        names=names,
        title=" ".join(dict.fromkeys([*symbol.split("."), file_name.partition(".")[0], *fields])),
        body=body.strip(),
        weight=weight_of(source.file_path, declaration),
    )


CODE = Chunking(
    "code-1",
    _cut,
    {"analyzer": "code", "split_identifiers": True, "stem": True, "remove_stop_words": True},
)
