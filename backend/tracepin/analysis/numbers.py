"""Holds the numbers in a sentence against the cells of evidence."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tracepin.domain.evidence import Evidence

_TIMES_MS = {
    1e-6: "ns nanos nanosecond nanoseconds 纳秒",
    1e-3: "us µs μs micros microsecond microseconds 微秒",
    1: "ms msec msecs millis millisecond milliseconds millisekunden millisecondes milisegundos "
    "毫秒 ミリ秒",
    1e3: "s sec secs second seconds sekunde sekunden seconde secondes segundo segundos 秒 초",
    6e4: "min mins minute minutes minuten minutos 分钟",
    3.6e6: "h hour hours 小时",
}
_TIME_UNITS = {unit: scale for scale, units in _TIMES_MS.items() for unit in units.split()}
# Unit: what it measures, and how many of that measure's base unit it may mean.
_UNITS: dict[str, tuple[str, tuple[float, ...]]] = {
    **{unit: ("ms", (scale,)) for unit, scale in _TIME_UNITS.items()},
    **dict.fromkeys(["b", "bytes", "字节"], ("bytes", (1,))),
    **dict.fromkeys(["kb", "kib"], ("bytes", (1e3, 2**10))),
    **dict.fromkeys(["mb", "mib"], ("bytes", (1e6, 2**20))),
    **dict.fromkeys(["gb", "gib"], ("bytes", (1e9, 2**30))),
    **dict.fromkeys(["%", "％", "percent"], ("percent", (1,))),
    **dict.fromkeys(["x", "×", "times", "次"], ("count", (1,))),
}


def _any_of(units: Iterable[str]) -> str:
    return "|".join(sorted(units, key=len, reverse=True))


_NUMBER = re.compile(
    # Many languages write a comma for the point. Before three digits, it groups thousands.
    r"(?<!\d)(?=\.?\d)(?P<whole>\d*+(?:,\d{3}(?!\d))*+)(?:[.,](?P<decimals>\d++))?+"
    r"(?P<exponent>e[-+]?\d++)?+"
    rf"(?:[\s*_`-]{{0,4}}(?P<unit>{_any_of(_UNITS)}))?(?![a-z_]|\.?\d)",
    re.IGNORECASE,
)
# What stands before the digits of a name (`toggle#3`, `pool-4`, `e2`) or a line (`Cache.kt:31`).
_IN_A_NAME = re.compile(r"(?:[\w.#$]|\w:|[a-z_]-|\blines? (?:\d+ ?[-–] ?)?|第 ?)\Z", re.I | re.A)
# A time in words cannot be held against a cell.
_IN_WORDS = re.compile(
    r"(?:\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|half an?)[ -]"
    rf"|[一二两三四五六七八九十百千半])(?P<unit>{_any_of(_TIME_UNITS)})(?![a-z])",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"`([^`]*)`")


@dataclass(frozen=True)
class Quantity:
    value: float
    # `ms`, `bytes`, `percent` or `count`; None where a query declared no type.
    measure: str | None


@dataclass(frozen=True)
class Number:
    shown: str
    value: float
    decimals: int
    unit: str | None
    span: tuple[int, int]

    @property
    def measure(self) -> str | None:
        return _UNITS[self.unit][0] if self.unit in _UNITS else None

    def is_rounded(self, quantity: Quantity) -> bool:
        measure, scales = _UNITS.get(self.unit or "", (quantity.measure, (1,)))
        if quantity.measure not in (measure, None):
            return False
        # An untyped time may be in the trace's own nanoseconds.
        is_raw = quantity.measure is None and measure == "ms"
        values = [quantity.value, quantity.value / 1e6] if is_raw else [quantity.value]
        slack = 0.5 * 10**-self.decimals + 1e-9
        return any(abs(abs(v) / scale - self.value) <= slack for v in values for scale in scales)

    def fits(self, quantity: Quantity, manner: str | None = None) -> bool:
        """As a reader takes it: "1 s" is not 551 ms, though it rounds so. "About" allows more."""
        measure, scales = _UNITS.get(self.unit or "", ("count", (1,)))
        if quantity.measure != measure:
            return False
        return any(self._is_near(quantity.value / scale, manner) for scale in scales)

    def _is_near(self, value: float, manner: str | None) -> bool:
        if manner in ("above", "below"):
            return value >= self.value if manner == "above" else value <= self.value
        slack = 0.5 * 10**-self.decimals
        # Nobody means the zeros of "1,200 ms" exactly. Those of a count are meant.
        if manner or (
            self.measure in ("ms", "bytes") and not self.decimals and not self.value % 10
        ):
            slack = max(slack, value * (0.05 if manner else 0.005))
        return abs(value - self.value) <= min(slack, 0.2 * value) + 1e-9


def numbers_in(text: str, names: Sequence[str] = ()) -> list[Number]:
    """Those in a quoted name of the trace are the trace's own, and are passed over."""

    def unless_a_name(quoted: re.Match[str]) -> str:
        # A piece of a name will do, unless it is just a figure.
        fits = str.__eq__ if _NUMBER.fullmatch(quoted[1].strip()) else str.__contains__
        is_name = any(fits(name.replace("`", "'"), quoted[1]) for name in names)
        return "?" * len(quoted[0]) if is_name else quoted[0]

    text = _QUOTED.sub(unless_a_name, text)
    numbers = [
        Number(f[0], math.nan, 0, f["unit"].lower(), f.span()) for f in _IN_WORDS.finditer(text)
    ]
    for found in _NUMBER.finditer(text):
        unit, decimals = (found["unit"] or "").lower(), found["decimals"] or ""
        # With a unit it is a figure wherever it stands, as in `took:900ms`. But not `blake2s`.
        is_measured = unit not in ("", "x", "times") and not (len(unit) == 1 and found[0].isalnum())
        if not is_measured and _IN_A_NAME.search(text, max(0, found.start() - 20), found.start()):
            continue
        digits = f"0{found['whole'].replace(',', '')}.{decimals}{found['exponent'] or ''}"
        numbers.append(Number(found[0], float(digits), len(decimals), unit or None, found.span()))
    return sorted(numbers, key=lambda number: number.span)


def names_in(evidence: Sequence[Evidence]) -> list[str]:
    return [
        cell
        for each in evidence
        for row in each.rows
        for column, cell in zip(each.columns, row, strict=True)
        if isinstance(cell, str) and column.type != "ns"
    ]


def quantities_in(evidence: Sequence[Evidence]) -> Iterator[Quantity]:
    for each in evidence:
        for row in each.rows:
            for column, cell in zip(each.columns, row, strict=True):
                if column.type == "ns" and cell is not None:
                    yield Quantity(int(cell) / 1e6, "ms")
                    yield Quantity(int(cell), "count")
                elif isinstance(cell, int | float):
                    is_plain = column.type in ("int", "float", "bool")
                    yield Quantity(cell, "count" if is_plain else column.type)
