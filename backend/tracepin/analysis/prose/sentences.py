"""Reads a text into sentences and clauses, with the names, figures, places and cues in each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from tracepin.analysis.numbers import Number, numbers_in
from tracepin.analysis.prose import cues
from tracepin.analysis.prose.names import Mention, Names
from tracepin.analysis.prose.places import Place, Span, named_places

_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_END = re.compile(r"\n|[。！？]|(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!approx)[.!?][*_\"”)]*(?=\s|$)")
# The number of a list's item or of a heading.
_ORDINAL = re.compile(r"^[ \t>#*]*\d{1,2}[.)、]", re.MULTILINE)
_COUNTS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNT_IN_WORDS = re.compile(rf"\b({'|'.join(_COUNTS)})(?= (?:times|calls|threads)\b)", re.I)
_MOST = re.compile(
    r"\b(?:most|the bulk|the majority)(?= of (?:the )?(?:\w+ )?(?:start|launch))", re.I
)
# Between the names of a list, a comma or an "and" begins no clause.
_LIST = re.compile(r"§(?:(?:, | and |, and | plus | \+ )(?:the )?§)+")
# What may stand before a whole that a clause is still about: "the length of the", "16 of 738".
_BEFORE_A_WHOLE = {
    "start": re.compile(r"[^#]*\b(?:of|for) (?:the |a )?(?:# )?", re.IGNORECASE),
    "frames": re.compile(r".*\bof (?:the |all )?(?:# )?", re.IGNORECASE),
}
_GROUPS = ("statistics", "relations", "states", "traits", "figures", "roles")
_TIMES = ("ms", "percent", "bytes")


@dataclass
class Cue:
    group: str
    tag: str
    span: Span
    # In the sentence's outline.
    at: int
    is_negated: bool
    is_in_part: bool
    is_advice: bool
    # It says which figure is meant, and is checked with that.
    is_attached: bool = False


@dataclass
class Figure:
    number: Number
    at: int
    # `about`, `above` or `below`.
    manner: str | None
    is_negated: bool
    tags: set[str] = field(default_factory=set)
    # The name after it, as in "40 ms is in `inflate`".
    spent_in: Mention | None = None


@dataclass
class Named:
    mention: Mention
    at: int
    # After a preposition, and so not what the clause is about.
    is_aside: bool
    # As in "the section after `Cache.warm`": the sentence is not about it at all.
    is_landmark: bool


@dataclass
class Clause:
    outline: str
    names: list[Named]
    figures: list[Figure]
    places: list[tuple[Span, Place]]
    cues: list[Cue]
    # The whole that it opens with: `start` or `frames`.
    whole: str | None
    is_other_side: bool

    def tags(self, group: str) -> set[str]:
        return {cue.tag for cue in self.cues if cue.group == group and not cue.is_negated}


@dataclass
class Sentence:
    span: Span
    text: str
    clauses: list[Clause]

    @property
    def names(self) -> list[Named]:
        return [each for clause in self.clauses for each in clause.names]


def read(text: str, names: Names) -> Iterator[Sentence]:
    hidden = _CODE.sub(lambda code: "x" * len(code[0]), text)
    hidden = _ORDINAL.sub(lambda ordinal: " " * len(ordinal[0]), hidden)
    start = 0
    for end in [*(each.end() for each in _END.finditer(hidden)), len(text)]:
        if text[start:end].strip():
            yield _Reader(text[start:end], start, names).sentence()
        start = end


class _Reader:
    """It works on an outline, in which each name is `§`, each figure `#` and each place `@`."""

    def __init__(self, text: str, offset: int, names: Names) -> None:
        self._text, self._offset = text, offset
        self._places = named_places(text)
        self._numbers = _numbers(text, [span for span, _ in self._places], names.known())
        taken = [*(span for span, _ in self._places), *(n.span for n in self._numbers)]
        self._mentions = names.mentions(text, taken)
        marks = {span: "@" for span, _ in self._places}
        marks |= {number.span: cues.FIGURE for number in self._numbers}
        marks |= {mention.span: cues.NAME for mention in self._mentions}
        # Where each character of the outline stands in the text.
        self._outline, self._origins = _outline(text, marks)
        advice = cues.patterns("clauses")["advice"].search(self._outline)
        self._advice_at = advice.start() if advice else len(self._outline)

    def sentence(self) -> Sentence:
        hidden = _LIST.sub(lambda names: "§" * len(names[0]), self._outline)
        breaks = list(re.finditer(cues.table()["clauses"]["breaks"], hidden, re.IGNORECASE))
        starts, ends = [0, *(b.end() for b in breaks)], [*(b.start() for b in breaks), len(hidden)]
        found = self._cues()
        clauses = [self._clause(start, end, found) for start, end in zip(starts, ends, strict=True)]
        clauses = [each for each in clauses if each.outline.strip(" .")]
        _attach(clauses, self._outline)
        return Sentence(self._whole((0, len(self._text))), self._text.strip(), clauses)

    def _clause(self, start: int, end: int, found: list[Cue]) -> Clause:
        outline, inside = self._outline, range(start, end)
        names = [
            Named(
                replace(m, span=self._whole(m.span)),
                at,
                is_aside=cues.stands_before("aside", outline, at),
                is_landmark=cues.stands_before("landmark", outline, at),
            )
            for m in self._mentions
            if (at := self._at(m.span)) in inside
        ]
        figures = [self._figure(n, names) for n in self._numbers if self._at(n.span) in inside]
        places = [(self._whole(s), p) for s, p in self._places if self._at(s) in inside]
        wholes = [
            (each.start(), tag)
            for tag, pattern in cues.patterns("wholes").items()
            for each in pattern.finditer(outline, start, end)
            if not cues.stands_before("aside", outline, each.start())
            or (not names and _BEFORE_A_WHOLE[tag].fullmatch(outline, start, each.start()))
        ]
        first_name_at = min((each.at for each in names), default=end)
        opening = [tag for at, tag in sorted(wholes) if at < first_name_at]
        return Clause(
            outline[start:end],
            names,
            figures,
            places,
            [cue for cue in found if cue.at in inside],
            whole="start" if "start" in opening else next(iter(opening), None),
            is_other_side=bool(cues.patterns("clauses")["other_side"].search(outline, start, end)),
        )

    def _figure(self, number: Number, names: Sequence[Named]) -> Figure:
        outline, at = self._outline, self._at(number.span)
        before, after = outline[:at], outline[at + 1 :]
        manners = (m for m in ("about", "above", "below") if cues.stands_before(m, outline, at))
        manner = next(manners, None if number.shown[0].isdigit() else "about")
        if _MOST.match(self._text, number.span[0]):
            manner = "above"
        # "320 ms over 28 calls", and "1,351 ms within the start".
        if manner == "above" and number.measure in (None, "count") and re.search(r"over $", before):
            manner = None
        figure = Figure(
            replace(number, span=self._whole(number.span)),
            at,
            manner,
            is_negated=cues.stands_before("negation", outline, at) and manner in (None, "about"),
        )
        wholes = cues.table()["wholes"]
        is_before_a_start = re.match(rf"[ -](?:long )?(?:{wholes['start']})", after, re.IGNORECASE)
        is_whole = cues.stands_before("whole", outline, at) or is_before_a_start
        if is_whole and number.measure != "percent":
            figure.tags.add("whole")
        if number.measure == "percent":
            of = r" (?:of )?(?:the |a |all |app |app's |whole |total |# |janky )*"
            figure.tags |= {
                f"of_{w}" for w in wholes if re.match(f"{of}(?:{wholes[w]})", after, re.I)
            }
            figure.tags |= {"of_name"} if re.match(f"{of}(?:time of )?§", after) else set()
        elif number.measure in (None, "count"):
            nouns = cues.table()["nouns"].items()
            gap = r"(?: of (?:the )?#)? ?(?:[\w§-]+ ){0,2}?"
            matches = [
                (m.end(), t) for t, p in nouns if (m := re.match(rf"{gap}(?:{p})\b", after, re.I))
            ]
            figure.tags |= {tag for _, tag in sorted(matches)[:1] if not number.unit}
        spent = re.match(
            r"(?: of (?:it|that|this|which))?(?: \w+){0,2}? (?:in|inside|on|by|to|for) (?:the )?§",
            after,
        )
        if spent:
            figure.spent_in = next((n.mention for n in names if n.at == at + spent.end()), None)
        return figure

    def _cues(self) -> list[Cue]:
        outline, kept = self._outline, list[tuple[Span, str, str]]()
        matches = [
            (each.span(), group, tag)
            for group in _GROUPS
            for tag, pattern in cues.patterns(group).items()
            for each in pattern.finditer(outline)
        ]
        for (start, end), group, tag in sorted(matches, key=lambda m: m[0][0] - m[0][1]):
            if not any(start < other[1] and other[0] < end for other, _, _ in kept):
                kept.append(((start, end), group, tag))
        return [
            Cue(
                group,
                tag,
                self._whole((self._origins[start][0], self._origins[end - 1][1])),
                start,
                is_negated=cues.stands_before("negation", outline, start),
                is_in_part=cues.stands_before("in_part", outline, start),
                is_advice=start >= self._advice_at,
            )
            for (start, end), group, tag in sorted(kept)
        ]

    def _at(self, span: Span) -> int:
        return next(at for at, (_, end) in enumerate(self._origins) if end > span[0])

    def _whole(self, span: Span) -> Span:
        return span[0] + self._offset, span[1] + self._offset


def _numbers(text: str, places: Sequence[Span], names: Sequence[str]) -> list[Number]:
    others = [*places, *(each.span() for p in (_CODE, _ORDINAL) for each in p.finditer(text))]
    # A bare number in code is an argument, not a measurement.
    numbers = [
        number
        for number in numbers_in(text, names)
        if number.unit or not any(start <= number.span[0] < end for start, end in others)
    ]
    plain = _CODE.sub(lambda code: " " * len(code[0]), text)
    in_words: list[tuple[re.Match[str], int, str | None]]
    in_words = [(m, _COUNTS.index(m[1].lower()) + 2, None) for m in _COUNT_IN_WORDS.finditer(plain)]
    in_words += [(each, 50, "%") for each in _MOST.finditer(plain)]
    for pattern, (value, unit) in cues.table()["amounts"].items():
        in_words += [(each, value, unit) for each in cues.as_words(pattern).finditer(plain)]
    numbers += [Number(each[0], value, 0, unit, each.span()) for each, value, unit in in_words]
    return sorted(numbers, key=lambda number: number.span)


def _outline(text: str, marks: dict[Span, str]) -> tuple[str, list[Span]]:
    starts = {start: (end, mark) for (start, end), mark in marks.items()}
    letters, origins, at = list[str](), list[Span](), 0
    while at < len(text):
        end, letter = starts.get(at, (at + 1, "" if text[at] in "*_`§#@" else text[at]))
        if letter and not (letter.isspace() and letters[-1:] in ([], [" "])):
            letters.append(" " if letter.isspace() else letter.replace("’", "'"))
            origins.append((at, end))
        at = end
    return "".join(letters), origins


def _attach(clauses: Sequence[Clause], outline: str) -> None:
    """Gives each cue that says which figure is meant to the nearest that it can be said of."""
    everywhere = [figure for clause in clauses for figure in clause.figures]
    for clause in clauses:
        # "On average, ..." is a clause by itself.
        is_bare = not (clause.figures or clause.names) and len(clause.outline.split()) <= 3
        for cue in clause.cues:
            reaches_out = is_bare and cue.group in ("statistics", "relations")
            figures = [f for f in (everywhere if reaches_out else clause.figures) if _takes(f, cue)]
            if cue.group == "states" and cues.stands_before("mostly", outline, cue.at):
                continue
            if figures and not cue.is_negated:
                min(figures, key=lambda figure: abs(figure.at - cue.at)).tags.add(cue.tag)
                cue.is_attached = True


def _takes(figure: Figure, cue: Cue) -> bool:
    measure, is_part = figure.number.measure, "whole" not in figure.tags
    match cue.group:
        case "statistics":
            return measure in _TIMES and is_part
        case "states":
            return is_part and (
                measure in _TIMES or (cue.tag == "binder" and 0 < cue.at - figure.at < 3)
            )
        case "relations":
            return is_part
        case "figures":
            return is_part or cue.tag != "janky" or cue.at == figure.at + 2
    return False
