"""Cuts a document into passages, and text into the words that full-text search matches."""

import re
from collections.abc import Iterator

from tracepin.codebases.scope import SourceFile
from tracepin.domain.knowledge import Passage
from tracepin.domain.source import LineRange

_MAX_CHARS = 1200
_CHINESE = "\u3400-\u9fff"
_WORD = re.compile(rf"[{_CHINESE}]+|[A-Z]+(?![a-z])|[^\W\d_{_CHINESE}][^\W\d_A-Z{_CHINESE}]*|\d+")


def words(text: str) -> list[str]:
    """Identifiers are split. Chinese has no spaces, so each pair of characters counts as a word."""
    return [
        piece
        for word in _WORD.findall(text)
        for piece in (_pairs(word) if re.match(f"[{_CHINESE}]", word) else [word.lower()])
    ]


def passages_of(document: SourceFile) -> Iterator[Passage]:
    starts = _headings(document) if document.language == "markdown" else {}
    heading, first, size = "", 1, 0
    for number, line in enumerate([*document.lines, None], 1):
        # A long stretch is cut at a blank line, or anywhere once it is twice too long.
        is_full = size > _MAX_CHARS * (2 if line and line.strip() else 1)
        if line is None or number in starts or is_full:
            text = "\n".join(document.lines[first - 1 : number - 1]).strip()
            if text and text.lstrip("# ") != heading.rpartition(" › ")[2]:
                yield Passage(
                    knowledge_source_id=document.codebase_id,
                    file_path=document.file_path,
                    heading=heading,
                    line_range=LineRange(start=first, end=number - 1),
                    content_hash=document.content_hash,
                    text=text,
                )
            heading, first, size = starts.get(number, heading), number, 0
        size += len(line or "")


def _headings(document: SourceFile) -> dict[int, str]:
    """By line: the heading that starts there, after those above it."""
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().parse(document.text)
    found, trail = {}, dict[str, str]()
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.map:
            trail = {level: title for level, title in trail.items() if level < token.tag}
            trail[token.tag] = tokens[index + 1].content
            found[token.map[0] + 1] = " › ".join(trail.values())
    return found


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(max(1, len(run) - 1))]
