"""A report's bytes as lines, without what a log, a web page or a bug tracker put around them."""

import codecs
import html
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from tracepin.domain.limits import MIB
from tracepin.domain.text import encoding_of
from tracepin.inputs.stream import Chunks, Reading, peek

FENCE = "```"
_MAX_LINE_CHARS = 2000  # bounds the time that a pattern can take


class Writer(NamedTuple):
    """Who logged a line. A log mixes the lines of many."""

    pid: int | None = None
    tid: int | None = None
    tag: str | None = None
    package: str | None = None


class Line(NamedTuple):
    text: str
    writer: Writer = Writer()


_TIME = r"(?:(?:\d{4}-)?\d\d-\d\d[ T])?\d\d:\d\d:\d\d[.,]\d{3,9}(?: ?[-+]\d{4})?:?"
_PID, _TID, _LEVEL = r"(?P<pid>\d{1,7})", r"(?P<tid>\d{1,7})", "[VDIWEFA]"
_LOG_PREFIXES = [
    re.compile(each)
    for each in (
        # 03-01 10:00:00.123  100  100 E Tag: text, perhaps with a uid before the pid
        rf"(?:{_TIME}|\d+\.\d{{3}})(?: +\w+)?? +{_PID} +{_TID} {_LEVEL} "
        r"(?P<tag>.{0,80}?) *:(?!\S)",
        # 03-01 10:00:00.123 100-100/com.example E/Tag: text, and E/Tag( 100): text
        rf"(?:{_TIME} +)?(?:{_PID}-{_TID}/(?P<package>\S+) +)?{_LEVEL}/(?P<tag>[^:(﹕]{{0,80}}?) *"
        r"(?:\( *(?P<only_pid>\d{1,7})\))?[:﹕]",
        # 2025-03-01 10:00:00.123 100-100 Tag  com.example  E  text
        rf"(?:{_TIME} +)?{_PID}-{_TID} +(?P<tag>\S.{{0,40}}?) +"
        rf"(?:(?P<package>\S+) +)?{_LEVEL}(?:  |$)",
        # The same, with columns switched off.
        rf"{_TIME} +(?:(?P<tag>\S+) +)?(?:(?P<package>\S+) +)?{_LEVEL}(?:  |$)",
        # E Tag: text, where someone has cut the first columns off.
        rf"(?:{_TIME} +)?(?:{_LEVEL} |(?=LeakCanary|StrictMode))(?P<tag>[\w.$-]++) *:(?!\S)",
    )
]
_MAY_BE_LOGGED = re.compile(rf"\d|{_LEVEL}[/ ]|LeakCanary:|StrictMode:")
# Whatever logged it, a leak trace's line begins with its box.
_BEFORE_A_LEAK = re.compile(r"[ -~]+(?=[┬│├╰])")
# Flutter's tool puts `[ +12 ms]` before each line.
_QUOTING = re.compile(
    r"(?:[>\s]|`+(?:\w+$)?|\*\*|</?(?:pre|code|p|div|details|blockquote)>|\[ *(?:\+\d+ ms| )\])*+"
)
_LINK = re.compile(r"\[([^\[\]]{1,200})\]\(https?://[^\s()]*\)")
_NOISE = re.compile(r"\x1b\[[\d;]*[mK]|[\0\ufeff\u200b-\u200f\u2060]|\\(?=[$_<>*#\[\]])")
_ENTITY = re.compile(r"&(?:quot|lt|gt|amp|nbsp|#\d{1,5}|#x\w{1,4});")
_LOOKALIKES = {"\xa0": " ", "\u202f": " ", "\u3000": " ", "“": '"', "”": '"', "\t": " "}
_LOOKALIKE = re.compile(f"[{''.join(_LOOKALIKES)}]")
# Where a line ended, before the text was put into a string or a page, or reflowed.
_ESCAPED_BREAK = re.compile(r"(?:\\r)?\\n(?:\\t)*|<br ?/?>")
_REFLOWED = re.compile(
    r" (?=at [\w$-]++\.[\w$.<>!-]++ ?\(|- (?:locked|waiting|sleeping) |(?<!native: )#\d\d +pc "
    r'|"[^"]{1,80}" (?:daemon )?(?:prio|tid)=|Caused by: )'
)
# Copied from a page, a thread's header may run on into its first frame.
_HEADER_THEN_FRAME = re.compile(r'" (?:daemon )?(?:prio|tid)=\d[^()]{0,200} at [\w$-]++\.')
_CALL = re.compile(r"\bat [\w$-]++\.[\w$.<>!-]++ ?\(")


def text_of(chunks: Chunks) -> Iterator[str]:
    head, chunks = peek(chunks)
    return codecs.iterdecode(chunks, encoding_of(head) or "utf-8", "replace")


def split(blocks: Iterable[str], reading: Reading) -> Iterator[str]:
    rest = ""
    for block in chain(blocks, ["\n"]):
        *whole, rest = (rest + block).replace("\r", "\n").split("\n")
        if len(rest) > 16 * MIB:
            raise reading.damaged("has a line of more than 16 MiB")
        yield from filter(None, whole)


def unwrapped(raw_lines: Iterable[str]) -> Iterator[Line]:
    """A line with no prefix goes on from the last that had one, as Android Studio prints them."""
    writer = Writer()
    for raw in raw_lines:
        for piece in _pieces(_plain(raw)):
            text = _unquoted(piece[:_MAX_LINE_CHARS])
            if prefix := log_prefix(text):
                writer, text = _writer(prefix.groupdict()), text[prefix.end() :].strip()
            elif not text.isascii() and (margin := _BEFORE_A_LEAK.match(text)):
                text = text[margin.end() :]
            if text:
                yield Line(text, writer)
            if FENCE in piece and not (prefix or (text and piece.lstrip("> ").startswith(FENCE))):
                yield Line(FENCE, writer)
                writer = Writer()


def log_prefix(text: str) -> re.Match[str] | None:
    if _MAY_BE_LOGGED.match(text):
        for pattern in _LOG_PREFIXES:
            if found := pattern.match(text):
                return found
    return None


def _plain(raw: str) -> str:
    text = _NOISE.sub("", raw)
    if "&" in text:
        text = _ENTITY.sub(lambda found: html.unescape(found[0]), text)
    if "](http" in text:
        text = _LINK.sub(r"\1", text)
    return _LOOKALIKE.sub(lambda found: _LOOKALIKES[found[0]], text)


def _pieces(text: str) -> Iterator[str]:
    for piece in _ESCAPED_BREAK.split(text) if "\\n" in text or "<br" in text else [text]:
        first = _CALL.search(piece) if piece.count("at ") > 1 else None
        has_several = first and _CALL.search(piece, first.end())
        is_joined = has_several or ('" ' in piece and _HEADER_THEN_FRAME.search(piece))
        yield from _REFLOWED.split(piece) if is_joined else [piece]


def _unquoted(text: str) -> str:
    quoting = _QUOTING.match(text)
    return text[quoting.end() if quoting else 0 :].rstrip(" `").removesuffix("**")


def _writer(parts: dict[str, str | None]) -> Writer:
    pid, tid = parts.get("pid") or parts.get("only_pid"), parts.get("tid")
    package = parts.get("package") or ""
    # Android Studio shortens a long name in the middle.
    is_whole = "." in package and "..." not in package
    return Writer(
        int(pid) if pid else None,
        int(tid) if tid else None,
        parts["tag"] or "",
        package if is_whole else None,
    )
