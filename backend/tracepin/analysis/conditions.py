"""What the device and the build, and not the code, added to the time that the user waited."""

from tracepin.analysis import wording
from tracepin.domain.analysis import Condition, ConditionKind
from tracepin.domain.evidence import Evidence
from tracepin.skills.recording import Recording

# For each table of the skill `slowdowns`: its kind, and its sentences for `wording.fill`.
_WORDING: dict[str | None, tuple[ConditionKind, str]] = {
    "emulator": (
        "emulator",
        "This is an emulator, which draws and schedules unlike a phone. Confirm on a real device.",
    ),
    "debuggable": (
        "debuggable",
        "The build is debuggable, so ART runs its code unoptimised, often several times slower. "
        "Confirm with a release build that is profileable.",
    ),
    "uncompiled": (
        "uncompiled",
        "The app had not been compiled ahead of time (`{filter}`), so its code starts out "
        "interpreted. A baseline profile avoids that.",
    ),
    "method_tracing": (
        "profiler",
        "Method tracing slows the app, and its smallest methods most. Trust the shares more than "
        "the times.",
    ),
    "little_draws": (
        "little_cores",
        "The render thread takes {little_ms} for a frame on the little cores, against {other_ms} "
        "on the others, and {late_on_little} of its {late} late frames ran there.",
    ),
    "little_cores": (
        "little_cores",
        "While the user waited, `{thread}` ran on the little cores for {little_ms} of {cpu_ms}.",
    ),
    "low_clock": (
        "low_clock",
        "For {slow_ms} of the wait the CPU ran at {mean_mhz} MHz of a possible {top_mhz}.",
    ),
    "capped_clock": (
        "heat",
        "For {capped_ms} of the wait the CPU was capped at {cap_mhz} MHz of {top_mhz}, as heat or "
        "a battery saver does.",
    ),
    "cooling": (
        "heat",
        "The device was hot: its cooling device `{device}` was at step {step}. Let it cool, and "
        "record again.",
    ),
    "memory_pressure": (
        "memory_pressure",
        "The device was short of memory.[ The system made {kills} kill(s) to free some.]"
        "[ The app's threads spent {reclaim_ms} of the wait freeing pages.]"
        "[ `kswapd` ran for {kswapd_percent} of the wait.]",
    ),
    "busy_cpus": (
        "busy_cpus",
        "The app waited {runnable_ms} for a CPU. The busiest other process meanwhile was "
        "`{process}`, with {percent} of the CPU time[; the app's own threads had {own_percent}].",
    ),
    "profiler": (
        "profiler",
        "The recording itself slowed the app: it waited {runnable_ms} for a CPU, while `{process}` "
        "took {percent} of the CPU time. Record less, or sample less often.",
    ),
}


def conditions_of(recording: Recording) -> list[Condition]:
    """The decisive ones first."""
    found = [_condition(each) for each in recording.run("slowdowns") if each.rows]
    return sorted(found, key=lambda condition: not condition.is_decisive)


def _condition(evidence: Evidence) -> Condition:
    [row] = evidence.records()
    kind, template = _WORDING["profiler" if row.get("is_profiler") else evidence.table]
    text = wording.fill(template, evidence, 0)
    return Condition(kind=kind, text=text, is_decisive=row["is_decisive"], evidence_id=evidence.id)
