"""Holds the numbers in a sentence against the cells of evidence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tracepin.domain.evidence import Evidence

# Unit: what it measures, and how many of that measure's base unit it may mean.
_UNITS: dict[str, tuple[str, tuple[float, ...]]] = {
    **dict.fromkeys(["ns", "nanoseconds", "纳秒"], ("ms", (1e-6,))),
    **dict.fromkeys(["us", "µs", "μs", "microseconds", "微秒"], ("ms", (1e-3,))),
    **dict.fromkeys(["ms", "msec", "millisecond", "milliseconds", "毫秒"], ("ms", (1,))),
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds", "秒"], ("ms", (1e3,))),
    **dict.fromkeys(["min", "minute", "minutes", "分钟"], ("ms", (6e4,))),
    **dict.fromkeys(["b", "bytes", "字节"], ("bytes", (1,))),
    **dict.fromkeys(["kb", "kib"], ("bytes", (1e3, 2**10))),
    **dict.fromkeys(["mb", "mib"], ("bytes", (1e6, 2**20))),
    **dict.fromkeys(["gb", "gib"], ("bytes", (1e9, 2**30))),
    "%": ("percent", (1,)),
}
_NUMBER = re.compile(
    # Not the digits of a name (`toggle#3`, `pool-4`, `e2`) or of a line (`Cache.kt:31`).
    r"(?<![\w.#$])(?<!\w[-:])(?<!\d,)(?P<digits>\d+(?:,\d{3})*(?:\.(?P<decimals>\d+))?)"
    rf"(?:[ \u00a0-]?(?P<unit>{'|'.join(sorted(_UNITS, key=len, reverse=True))}))?(?![a-z_]|\.?\d)",
    re.IGNORECASE | re.ASCII,
)
_QUOTED = re.compile(r"`([^`]*)`")
_LINE = re.compile(r"\blines? \d+(?:\s*[-–]\s*\d+)?|第\s*\d+\s*行", re.IGNORECASE)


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

    def is_rounded(self, quantity: Quantity) -> bool:
        measure, scales = _UNITS[self.unit] if self.unit else (quantity.measure, (1,))
        if quantity.measure not in (measure, None):
            return False
        # An untyped time may be in the trace's own nanoseconds.
        is_raw = quantity.measure is None and measure == "ms"
        values = [quantity.value, quantity.value / 1e6] if is_raw else [quantity.value]
        slack = 0.5 * 10**-self.decimals + 1e-9
        return any(abs(abs(v) / scale - self.value) <= slack for v in values for scale in scales)


def numbers_in(text: str, names: Sequence[str] = ()) -> list[Number]:
    """Those in a quoted name of the trace are the trace's own, and are passed over."""

    def unless_a_name(quoted: re.Match[str]) -> str:
        return " " if any(quoted[1] in name.replace("`", "'") for name in names) else quoted[0]

    return [
        Number(
            shown=found[0],
            value=float(found["digits"].replace(",", "")),
            decimals=len(found["decimals"] or ""),
            unit=found["unit"] and found["unit"].lower(),
        )
        for found in _NUMBER.finditer(_LINE.sub(" ", _QUOTED.sub(unless_a_name, text)))
    ]


def names_in(evidence: Sequence[Evidence]) -> list[str]:
    return [c for each in evidence for row in each.rows for c in row if isinstance(c, str)]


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
