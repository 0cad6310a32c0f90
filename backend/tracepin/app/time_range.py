"""`--range START..END`: times since the trace began (`1.5s..2200ms`), or its own timestamps."""

import re
from collections.abc import Callable
from decimal import Decimal

from tracepin.domain.errors import BadInput

_BOUND = re.compile(r"(\d+(?:\.\d+)?)\s*(s|ms|us)|(\d+)|")
_NANOS = {"s": 10**9, "ms": 10**6, "us": 10**3}


def parse_range(text: str, trace_start_ts: Callable[[], int]) -> tuple[int | None, int | None]:
    """Either end may be left out."""
    bounds = [_BOUND.fullmatch(part.strip()) for part in text.split("..")]
    if len(bounds) != 2 or not (bounds[0] and bounds[1]):
        raise BadInput(
            f"`{text}` is not a range. Give times since the trace began, as in 1.5s..2200ms, "
            "or two of the trace's timestamps in nanoseconds."
        )

    def ts(bound: re.Match[str]) -> int | None:
        if bound[1]:
            return trace_start_ts() + int(Decimal(bound[1]) * _NANOS[bound[2]])
        return int(bound[3]) if bound[3] else None

    return ts(bounds[0]), ts(bounds[1])
