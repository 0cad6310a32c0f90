"""How well a label in the source fits a name in the trace, and which literals can be its parts."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, zip_longest

from tracepin.linking.resolve.values import NUMBER
from tracepin.syntax.outline import ANY

# android.os.Trace refuses more than 127 characters, so a name this long may have been cut.
CUT_FROM = 124
# What a literal holds that the name does not: templates, formats, escapes and `|`.
_HOLE = re.compile(
    r"\$\{[^}]*\}?|\$\w+|%[-+ #0,\d.$lzh]*[a-zA-Z@]?|\{[\w:?.]*\}|\\\(.*\)|\\.|[|\n]"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Za-z]+")
_SEPARATORS = re.compile(r"\A[\W_]{0,3}")
_MAX_WORDS = 24


@dataclass(frozen=True, order=True)
class Fit:
    is_named: bool
    letters: int  # of the name, that the source spells out
    is_whole: bool


def matches(template: str, name: str) -> bool:
    return fit(template, name) is not None


def fit(template: str, name: str) -> Fit | None:
    # The platform writes a space for `|` and for a line break, which would end its record.
    template, name = (re.sub(r"[|\n]", " ", each).strip() for each in (template, name))
    template = re.sub(f"[{ANY}{NUMBER}]*{ANY}[{ANY}{NUMBER}]*", ANY, template)
    is_cut = len(name) >= CUT_FROM
    name = name.removesuffix("...").removesuffix("…") if is_cut else name
    for length in range(len(template), 0 if is_cut else len(template) - 1, -1):
        pieces = re.split(f"([{ANY}{NUMBER}])", template[:length])
        holes = {ANY: "(.*?)", NUMBER: r"(-?\d+|<n>)"}
        pattern = "".join(holes.get(piece) or re.escape(piece) for piece in pieces)
        if len(pieces) < 16 and (found := re.fullmatch(pattern, name)):
            letters = sum(each.isalpha() for each in template[:length])
            is_whole = all(re.fullmatch(r"[-\d.]*|<n>", each) for each in found.groups())
            # `"load" + x` is not what wrote `loader`.
            edges = [at for group in range(len(found.groups())) for at in found.span(group + 1)]
            if any(at and re.fullmatch("[a-z]{2}", name[at - 1 : at + 1]) for at in edges):
                return None
            is_telling = letters >= 4 and (bool(pieces[0]) or 2 * letters >= len(name))
            is_spelled = letters >= (1 if is_whole else 3) or not found.groups()
            return Fit(is_whole or is_telling, letters, is_whole) if is_spelled else None
    return None


@lru_cache(maxsize=1 << 14)
def share(literal: str, name: str) -> float:
    """How much of the name's letters a literal can give: 0 if it is no piece of it."""
    if len(name) >= CUT_FROM and len(literal) > CUT_FROM // 2:
        return float(_HOLE.split(literal)[0][: CUT_FROM // 2] in name)
    pieces = [each.strip() for each in _HOLE.split(literal)]
    for piece in filter(None, pieces):
        # It may not begin or end inside a word.
        start = "(?<![a-zA-Z])" if piece[0].islower() else ""
        end = "(?![a-z])" if piece[-1].isalpha() and len(name) < CUT_FROM else ""
        if piece not in name or not re.search(start + re.escape(piece) + end, name):
            return 0
    letters, wanted = (
        sum(map(str.isalpha, text)) for text in ("".join(pieces), name.replace("<n>", ""))
    )
    return letters / wanted if letters >= min(3, wanted) > 0 else float(literal == name)


def is_open_ended(literal: str) -> bool:
    """Whether it looks made to be joined to something: "Load ", ".init", "row $n"."""
    return not (literal[:1].isalnum() and literal[-1:].isalnum()) or bool(_HOLE.search(literal))


def edges(name: str, quotes: str) -> list[str]:
    """Texts that find the files in which a literal begins or ends at a word of the name.

    With the quote or the word next to it, a common word is a rare text.
    """
    name = name[:CUT_FROM].replace("<n>", "0")
    words = list(_WORD.finditer(name))[:_MAX_WORDS]
    texts = {f"{quote}{name}{quote}" for quote in quotes}
    texts.update(name[a.start() : b.end()] for a, b in pairwise(words) if a.end() < b.start())
    for word, following in zip_longest(words, words[1:]):
        before = _SEPARATORS.findall(name[: word.start()][::-1])[0][::-1]
        after = _SEPARATORS.findall(name[word.end() :])[0]
        # The literal ends, has a hole, or goes on as the name does.
        stops = quotes + "$%{\\|"
        endings = [after[:n] + stop for n in range(len(after) + 1) for stop in stops]
        endings += filter(None, [name[word.end() : following.end() if following else None]])
        for n in range(len(before) + 1):
            text = before[n:] + word[0]
            is_first = word.start() == len(before) - n
            openings = quotes if is_first else quotes + "}"
            texts.update(opening + text + ending for opening in openings for ending in endings)
            if before[n:] and not following:
                texts.update(text + after + quote for quote in quotes)
    return sorted(text for text in texts if len(text) > 4 or len(name) < 4)
