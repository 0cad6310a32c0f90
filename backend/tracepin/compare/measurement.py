"""One run, reduced to what is compared: its figures, its costs and its conditions."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean
from typing import Literal, get_args

from tracepin.analysis.investigation import Draft, Investigation
from tracepin.domain.analysis import Figure, Startup, TraceInfo
from tracepin.domain.anchor import Activity, Anchor
from tracepin.domain.claim import Claim
from tracepin.skills.recording import Record

SECTION = "section"
_SHORT_CLASS = re.compile(r"(?<![\w$])[a-zA-Z]{1,2}\d{0,2}(?:\$\w+)?\.[a-zA-Z]{1,2}\d?(?![\w.$])")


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
    # What its name is restored from.
    anchor: Anchor | None = None


@dataclass
class Finding:
    """A claim of the built-in analyst."""

    kind: str
    # That of its section, which is measured in every run, found or not; or else its own.
    cost: Cost
    harm: float
    # The wait that it is about, if it is about one.
    activity: Activity | None = None
    is_obfuscated: bool = False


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
    findings: list[Finding] = field(default_factory=list)
    starts: list[Startup] = field(default_factory=list)
    # For a figure that the trace has several of; see `starts.py`.
    samples: dict[str, list[float]] = field(default_factory=dict)
    # Macrobenchmark ran a profiler in it.
    is_profiled: bool = False

    @property
    def named(self) -> list[Cost]:
        return [each.cost for each in self.findings]

    def values(self, name: str) -> list[float]:
        return self.samples.get(name) or [self.figures[name].value]

    def value(self, name: str) -> float:
        values = self.values(name)
        return geometric_mean(values) if values[1:] and min(values) > 0 else max(values)

    def rename(self, retrace: Callable[[Anchor], Anchor]) -> None:
        """It was measured with no mapping, so nothing has been restored yet."""
        for cost in {id(each): each for each in (*self.costs, *self.named)}.values():
            if cost.anchor:
                cost.anchor = retrace(cost.anchor.model_copy(update={"is_retraced": False}))
                cost.name = cost.anchor.label
        for finding in self.findings:
            finding.is_obfuscated = _is_obfuscated(finding.cost.anchor)


def measure(investigation: Investigation, drafts: Sequence[Draft]) -> Measurement:
    """`drafts` are the built-in analyst's."""
    result, recording = investigation.result, investigation.recording
    [sections], [[about]] = recording.look_up("section_times"), recording.look_up("conditions")
    conditions = {
        "device": result.trace.device,
        "build type": {0: "not debuggable", 1: "debuggable"}.get(about["is_debuggable"]),
        "start type": ", ".join(sorted({each.type for each in result.startups if each.type})),
        "number of starts in a trace": str(len(result.startups) or ""),
        "thermal state": {0: "not throttled", 1: "throttled"}.get(about["is_throttled"]),
    }
    costs = [_section(row, index) for index, row in enumerate(sections)]
    by_name = {(cost.name, cost.on_main_thread): cost for cost in costs}
    findings = []
    for index, claim in enumerate(draft.claim for draft in drafts):
        anchor, cost = claim.anchors[0], _of_claim(claim, index)
        if anchor.type == "slices":
            keys = ((name, claim.on_main_thread) for name in (anchor.name, anchor.label))
            cost = next(filter(None, map(by_name.get, keys)), cost)
        else:
            costs.append(cost)
        wait = None if anchor.activity in ("cpu", "unknown") else anchor.activity
        findings.append(Finding(claim.kind, cost, claim.harm, wait, _is_obfuscated(anchor)))
    return Measurement(
        trace=result.trace,
        figures={figure.name: figure for figure in result.figures},
        costs=costs,
        conditions={what: value for what, value in conditions.items() if value},
        temperature_c=about["temperature_c"],
        failures=[check.message for check in result.checks],
        findings=findings,
        starts=result.startups,
        is_profiled=bool(about["is_profiled"]),
    )


def _section(row: Record, index: int) -> Cost:
    like = Claim(kind="", text="", cost_ms=1)
    like.cost_kind = "delay" if row["on_main"] else "thread_time"
    states = {doing: ms for doing in get_args(Activity) if (ms := row.get(f"{doing}_ms"))}
    name, on_main, total_ms = row["section"], bool(row["on_main"]), row["total_ms"]
    anchor = Anchor(name=name, label=name)
    return Cost(SECTION, name, on_main, total_ms, index, "ms", like.harm, states, anchor)


def _is_obfuscated(anchor: Anchor | None) -> bool:
    """R8 names things afresh in each build."""
    return bool(anchor and not anchor.is_app_label and _SHORT_CLASS.search(anchor.label))


def _of_claim(claim: Claim, index: int) -> Cost:
    amount = claim.cost_ms if claim.cost_bytes is None else claim.cost_bytes
    return Cost(
        claim.kind,
        claim.anchors[0].label,
        claim.on_main_thread,
        amount,
        index,
        unit="ms" if claim.cost_bytes is None else "bytes",
        harm=claim.harm / amount if amount else 0,
        anchor=claim.anchors[0],
    )
