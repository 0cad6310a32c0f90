"""Finds the files, lines and figures in a model's own words that nothing checked stands behind."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tracepin.analysis.numbers import Quantity, names_in, numbers_in, quantities_in
from tracepin.domain.analysis import Analysis
from tracepin.domain.anchor import Anchor
from tracepin.domain.claim import Claim
from tracepin.domain.languages import LANGUAGES
from tracepin.domain.source import LineRange

Span = tuple[int, int]

_ENDINGS = "|".join(re.escape(each) for endings in LANGUAGES.values() for each in endings)
_RANGE = r"(?P<first>\d{1,9})(?: ?[-–] ?L?(?P<last>\d{1,9}))?"
_FILE = re.compile(
    rf"(?<![\w./\\$+-])(?P<path>[\w./\\$+-]{{0,300}}\w(?:{_ENDINGS}))(?![\w(]|\.\w)"
    rf"(?:`?(?:[:：]L?|#L){_RANGE})?",
    re.ASCII,
)
_LINE = re.compile(
    rf"(?:\b(?:lines?|zeile|ligne|línea|linha) ?`?|第 ?(?=[-–\d ]+行)){_RANGE}(?: ?行)?",
    re.IGNORECASE,
)
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
# The number of a list's item or of a heading.
_ORDINAL = re.compile(r"^[ \t>#*]*\d{1,2}[.)、]", re.MULTILINE)


@dataclass(frozen=True)
class Place:
    path: str
    lines: LineRange | None


def places_behind(result: Analysis, claims: Sequence[Claim]) -> list[Place]:
    """The code that these claims were bound to, and the frames that the trace gave for them."""
    places = []
    for claim in claims:
        binding = result.binding_of(claim)
        if binding and binding.mechanism_status != "unverified":
            references = result.references(binding.source_reference_ids)
            places += [Place(each.file_path, each.line_range) for each in references]
        places += [place for anchor in claim.anchors for place in _frames_of(anchor)]
    return places


def named_places(text: str) -> list[tuple[Span, Place]]:
    files, named = list(_FILE.finditer(text)), []
    for mention in [*files, *_LINE.finditer(text)]:
        # A bare "line 31" is in the nearest file that is named.
        file = min(files, key=lambda each: _distance(each, mention), default=None)
        path = re.split(r"\.{3}/|^\./", file["path"].replace("\\", "/"))[-1] if file else ""
        ends = sorted(max(int(each), 1) for each in (mention["first"], mention["last"]) if each)
        lines = LineRange(start=ends[0], end=ends[-1]) if ends else None
        named.append((mention.span(), Place(path, lines)))
    return named


def stray_places(text: str, known: Sequence[Place]) -> list[Span]:
    def is_known(place: Place) -> bool:
        fitting = [k for k in known if not place.path or f"/{k.path}".endswith(f"/{place.path}")]
        ends = (place.lines.start, place.lines.end) if place.lines else ()
        covered = (any(each.lines and each.lines.covers(end) for each in fitting) for end in ends)
        return bool(fitting) and all(covered)

    return sorted(span for span, place in named_places(text) if not is_known(place))


def unchecked_in(text: str, result: Analysis) -> list[Span]:
    claims = [claim for claim in result.claims if claim.trace_status == "verified"]
    cited = {each for claim in claims for each in claim.evidence_ids}
    readings = [e for e in result.evidence if e.id in cited and e.skill == "anchor_reading"]
    quantities = [*quantities_in(readings), *_quantities_of(result, claims)]
    names = names_in([each for each in result.evidence if each.skill])
    said = {
        (number.value, number.unit)
        for sentence in (result.summary, *(claim.text for claim in claims))
        for number in numbers_in(sentence, names)
    }
    code = [found.span() for found in _CODE.finditer(text)]
    no_figures = [
        found.span() for each in (_ORDINAL, _FILE, _LINE) for found in each.finditer(text)
    ]

    def within(spans: list[Span], at: int) -> bool:
        return any(start <= at < end for start, end in spans)

    figures = [
        number.span
        for number in numbers_in(text, names)
        # A bare number in code is an argument, not a measurement.
        if (number.unit or not within(code + no_figures, number.span[0]))
        and (number.value, number.unit) not in said
        and not any(map(number.is_rounded, quantities))
    ]
    return sorted([*stray_places(text, places_behind(result, claims)), *figures])


def marked(text: str, spans: Sequence[Span]) -> str:
    for end in sorted({end for _, end in spans}, reverse=True):
        text = f"{text[:end]} [unchecked]{text[end:]}"
    return text


def _quantities_of(result: Analysis, claims: Sequence[Claim]) -> Iterator[Quantity]:
    yield from (Quantity(figure.value, figure.unit) for figure in result.figures)
    yield Quantity(len(claims), "count")
    for claim in claims:
        yield Quantity(claim.cost_ms, "ms")
        if claim.cost_bytes is not None:
            yield Quantity(claim.cost_bytes, "bytes")
    for startup in filter(lambda each: each.duration_ms, result.startups):
        yield Quantity(startup.duration_ms, "ms")
        for claim in filter(lambda each: each.startup_ms, claims):
            yield Quantity(100 * claim.startup_ms / startup.duration_ms, "percent")


def _frames_of(anchor: Anchor) -> Iterator[Place]:
    sides = [side for lock in anchor.locks for side in (lock.blocked, lock.owner)]
    for frame in [*sides, *(frame for stack in anchor.stacks for frame in stack.frames)]:
        if frame and frame.file:
            line = LineRange.at(frame.line) if frame.line and frame.line > 0 else None
            yield Place(frame.file, line)


def _distance(one: re.Match[str], other: re.Match[str]) -> int:
    return max(one.start() - other.end(), other.start() - one.end())
