"""One run, reduced to what is compared: its figures, its costs and its conditions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from tracepin.analysis.investigation import Draft, Investigation
from tracepin.domain.analysis import Figure, TraceInfo
from tracepin.domain.anchor import Activity
from tracepin.domain.claim import Claim
from tracepin.skills.recording import Record

SECTION = "section"


@dataclass
class Cost:
    """Of a section, or of a finding that is about something else."""

    kind: str
    name: str
    on_main_thread: bool
    amount: float
    # Its row in `section_times`, or its place among the drafts.
    index: int
    unit: Literal["ms", "bytes"] = "ms"
    # What one unit of it costs the app's user; see `Claim.harm`.
    harm: float = 1
    states: dict[Activity, float] = field(default_factory=dict)


@dataclass
class Measurement:
    trace: TraceInfo
    figures: dict[str, Figure]
    costs: list[Cost]
    # By what it is called in a warning. One that the trace does not tell is absent.
    conditions: dict[str, str] = field(default_factory=dict)
    temperature_c: float | None = None
    # The checks that failed in measuring it.
    failures: list[str] = field(default_factory=list)


def measure(investigation: Investigation, drafts: Sequence[Draft]) -> Measurement:
    """`drafts` are the built-in analyst's."""
    result, recording = investigation.result, investigation.recording
    [sections], [[about]] = recording.look_up("section_times"), recording.look_up("conditions")
    conditions = {
        "device": result.trace.device,
        "build type": {0: "not debuggable", 1: "debuggable"}.get(about["is_debuggable"]),
        "start type": ", ".join(sorted({each.type for each in result.startups if each.type})),
        "thermal state": {0: "not throttled", 1: "throttled"}.get(about["is_throttled"]),
    }
    findings = [
        _finding(draft.claim, index)
        for index, draft in enumerate(drafts)
        if draft.claim.anchors[0].type != "slices"
    ]
    return Measurement(
        trace=result.trace,
        figures={figure.name: figure for figure in result.figures},
        costs=[*(_section(row, index) for index, row in enumerate(sections)), *findings],
        conditions={what: value for what, value in conditions.items() if value},
        temperature_c=about["temperature_c"],
        failures=[check.message for check in result.checks],
    )


def _section(row: Record, index: int) -> Cost:
    like = Claim(kind="", text="", cost_ms=1)
    like.cost_kind = "delay" if row["on_main"] else "thread_time"
    states = {doing: ms for doing in get_args(Activity) if (ms := row.get(f"{doing}_ms"))}
    name, on_main, total_ms = row["section"], bool(row["on_main"]), row["total_ms"]
    return Cost(SECTION, name, on_main, total_ms, index, harm=like.harm, states=states)


def _finding(claim: Claim, index: int) -> Cost:
    amount = claim.cost_ms if claim.cost_bytes is None else claim.cost_bytes
    return Cost(
        claim.kind,
        claim.anchors[0].label,
        claim.on_main_thread,
        amount,
        index,
        unit="ms" if claim.cost_bytes is None else "bytes",
        harm=claim.harm / amount if amount else 0,
    )
