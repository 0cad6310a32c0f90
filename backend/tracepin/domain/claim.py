"""One statement about a trace, with its cost and evidence."""

from typing import Literal

from pydantic import Field

from tracepin.domain import units
from tracepin.domain.anchor import Activity, Anchor
from tracepin.domain.model import Model, is_none

#   delay        time that the app's user waited
#   thread_time  time summed over threads, which the user may not have felt
#   memory       `cost_bytes` of memory
#   power        time for which the device was kept awake or busy
#   device       delay that the device or emulator caused, which no change to the app would cure
CostKind = Literal["delay", "thread_time", "memory", "power", "device"]
# For the times that a reader would otherwise take for the app's delay.
COST_NOTES: dict[CostKind, str] = {
    "thread_time": "summed over background threads",
    "device": "the device's time, not the app's",
}


class Statement(Model):
    """What a model said of its claim. The claim's `text` is our own sentence, then these words."""

    text: str
    thread: Literal["main", "background"] | None = Field(None, exclude_if=is_none)
    state: Activity | None = Field(None, exclude_if=is_none)
    phase: str | None = Field(None, exclude_if=is_none)


class Claim(Model):
    id: str = ""
    kind: str
    scene: str | None = None
    text: str
    cost_ms: float = 0
    cost_bytes: int | None = Field(None, exclude_if=is_none)
    cost_kind: CostKind = "delay"
    # The part of the cost that fell within a launch of the app.
    startup_ms: float = 0
    on_main_thread: bool = False
    evidence_ids: list[str] = Field(default_factory=list)
    anchors: list[Anchor] = Field(default_factory=list)
    trace_status: Literal["verified", "unverified"] = "unverified"
    # Why the trace side is unverified.
    trace_reason: str | None = Field(None, exclude_if=is_none)
    suggestion: str = ""
    author: Literal["built_in", "model"] = "built_in"
    stated: Statement | None = Field(None, exclude_if=is_none)

    @property
    def cost(self) -> str:
        if self.cost_bytes is not None:
            return units.size(self.cost_bytes) if self.cost_bytes else "size unknown"
        # A thread dump is one instant.
        return units.ms(self.cost_ms) if self.cost_ms else "duration unknown"

    @property
    def harm(self) -> float:
        """The cost to the app's user, as milliseconds of delay. It only orders claims.

        The rates are our judgement: a second of background time counts as 20 ms of delay, and so
        does a mebibyte of memory. What the device caused comes after all that the app can mend.
        """
        if self.cost_bytes is not None:
            return 20 * self.cost_bytes / (1 << 20)
        # A dump gives no duration, and its main thread must still come before its workers.
        return (self.cost_ms or 1e-6) / {"delay": 1, "device": 1e6}.get(self.cost_kind, 50)
