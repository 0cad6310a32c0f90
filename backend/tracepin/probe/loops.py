"""How often a statement runs, and whether a section around it would cost more than it measures."""

import math
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tracepin.domain.anchor import Anchor
from tracepin.domain.probe import SECTION_COST_MS
from tracepin.domain.source import LineRange, Location
from tracepin.linking.sites.probes import is_probe_label
from tracepin.probe.code import Code, Step, outermost
from tracepin.syntax.statements import Loop

# One statement's sections may add this much to a finding's time.
_AFFORDABLE_SHARE = 0.05
_ALWAYS_AFFORDABLE_MS = 1
_MAX_NESTED_LOOPS = 2
_MAX_CALL_DEPTH = 4


@dataclass(frozen=True)
class Frequency:
    """How often something runs during a finding."""

    passes: int = 1  # as far as the trace and the loops' headers say
    # The loops around it whose headers do not say, outermost first.
    open_loops: tuple[Location, ...] = ()
    # The loop from which on no section is worth its cost.
    tight: Location | None = None

    @property
    def rank(self) -> tuple[bool, int]:
        return bool(self.tight), len(self.open_loops)


class Loops:
    def __init__(self, code: Code, anchor: Anchor) -> None:
        self._code = code
        self.at_site = Frequency(anchor.count if anchor.type == "slices" else 1)
        affordable_ms = max(anchor.total_ms * _AFFORDABLE_SHARE, _ALWAYS_AFFORDABLE_MS)
        self._max_passes = max(affordable_ms / SECTION_COST_MS, self.at_site.passes)
        # An earlier probe has shown that the time is here, so its loops must be entered now.
        self._is_second_look = is_probe_label(anchor.name)
        self._is_heavy: dict[Location, bool] = {}

    def frequency(self, step: Step, body: Location, around: Frequency) -> Frequency:
        """`around` is that of its body. Loops around a section are in the trace's count already."""
        loops = [each for each in step.statement.loops if body.line_range.covers(each.line)]
        if around.tight or not loops:
            return around
        unknown = [each for each in loops if each.passes is None]
        passes = around.passes * math.prod(each.passes or 1 for each in loops)
        open_loops = (*around.open_loops, *_headers(step, unknown))
        # A loop that counts is often a computation, with millions of passes.
        may_compute = any(each.is_counted for each in unknown) and not self._is_second_look
        is_tight = (
            passes > self._max_passes
            or len(open_loops) > _MAX_NESTED_LOOPS
            or (may_compute and not self._calls_heavy_code(step, _MAX_CALL_DEPTH))
        )
        return Frequency(passes, open_loops, _headers(step, loops)[0] if is_tight else None)

    def is_quick(self, step: Step, depth: int = _MAX_CALL_DEPTH) -> bool:
        """Whether all that it does, in the app's code too, usually takes no time."""
        own = {each.name for each in step.callees if each.bodies}
        return not (
            step.statement.can_linger
            or any(
                not _is_quick(each.name) for each in step.statement.calls if each.name not in own
            )
            or self._calls_heavy_code(step, depth)
        )

    def _calls_heavy_code(self, step: Step, depth: int) -> bool:
        return any(self._is_heavy_body(each, depth - 1) for each in step.bodies)

    def _is_heavy_body(self, body: Location, depth: int) -> bool:
        if body not in self._is_heavy:
            self._is_heavy[body] = False  # for a recursion
            self._is_heavy[body] = not depth or any(
                not self.is_quick(each, depth) for each in outermost(self._code.steps(body))
            )
        return self._is_heavy[body]


def _headers(step: Step, loops: Iterable[Loop]) -> list[Location]:
    source, symbol = step.file.source, step.location.symbol
    return [source.location(LineRange.at(each.line), symbol) for each in loops]


def _is_quick(name: str) -> bool:
    return name in _quick_names() or name.endswith(("Exception", "Error"))


@cache
def _quick_names() -> set[str]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name for names in table.values() for name in names.split()}
