"""A comparison, from two lists of traces to a stored result. The CLI, server and MCP all use it."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from tracepin.analysis.built_in import draft_claims
from tracepin.app.context import App
from tracepin.app.fleet import without_source, workers_for
from tracepin.app.request import RunRequest, SourceRequest
from tracepin.app.runs import Run
from tracepin.compare.blame import blame
from tracepin.compare.files import find_traces, pair_by_test
from tracepin.compare.measurement import Measurement, measure
from tracepin.compare.statistics import Tolerance
from tracepin.compare.summary import summarize
from tracepin.compare.verdict import MAX_METRICS, Outcome, Runs, decide, require_one_app
from tracepin.domain.analysis import Analysis
from tracepin.domain.comparison import ComparedFile, Comparison
from tracepin.domain.errors import BadInput, TracepinError
from tracepin.domain.events import Emit, ignore, progress
from tracepin.domain.model import Model
from tracepin.domain.units import counted
from tracepin.inputs.trace_file import open_trace
from tracepin.linking.linker import Linker


class CompareOptions(Model):
    process: str | None = None
    metrics: list[str] = Field(default_factory=list)
    threshold_percent: float = Field(Tolerance.percent, ge=0, le=1000)
    floor_ms: float = Field(Tolerance.floor_ms, ge=0, le=1e9)
    since: str | None = None


class CompareRequest(CompareOptions):
    # Files, folders or patterns.
    baseline: list[Path] = Field(min_length=1)
    candidate: list[Path] = Field(min_length=1)
    # What to call a trace whose file has another name.
    names: dict[Path, str] = Field(default_factory=dict)
    source: SourceRequest = Field(default_factory=SourceRequest)
    mapping: Path | None = None


class _Trace(NamedTuple):
    path: Path
    name: str


def compare(
    app: App, request: CompareRequest, emit: Emit = ignore, *, with_model: bool = False
) -> Analysis:
    chosen = list(dict.fromkeys(request.metrics))
    if len(chosen) > MAX_METRICS:
        raise BadInput(
            f"Give --metric at most {MAX_METRICS} times: testing more would drown a real change."
        )
    (baseline, old_copies), (candidate, new_copies) = (
        _distinct(app, request, side) for side in (request.baseline, request.candidate)
    )
    places, left_out = pair_by_test([t.name for t in baseline], [t.name for t in candidate])
    tests = {
        name: ([baseline[i] for i in old], [candidate[i] for i in new])
        for name, (old, new) in places.items()
    }
    # In full, since a scene that shows no trouble still has figures.
    run = RunRequest(
        trace=candidate[0].path,
        source=request.source,
        process=request.process,
        mapping=request.mapping,
        mode="full",
    )
    access = Run(app, run, with_model=with_model).select_source()
    if request.since and not access.scopes:
        raise BadInput("--since needs the app's checkout. Add --source DIR.")
    bare = without_source(run, access, Linker(access.scopes, mapping=request.mapping))
    wanted = list(dict.fromkeys(trace for old, new in tests.values() for trace in old + new))
    measured = _measure_all(app, bare, wanted, emit)

    runs = [
        Runs(name, [measured[trace] for trace in old], [measured[trace] for trace in new])
        for name, (old, new) in tests.items()
    ]
    for each in [] if request.process else runs:
        require_one_app(each)
    tolerance = Tolerance(request.threshold_percent, request.floor_ms)
    comparison, outcomes = decide(runs, chosen, tolerance)
    comparison.since = request.since
    comparison.process, comparison.metrics = request.process, chosen
    comparison.baseline_files, comparison.candidate_files = (
        [ComparedFile(name=t.name, sha256=open_trace(t.path, app.settings).sha256) for t in side]
        for side in (baseline, candidate)
    )
    comparison.warnings += [*left_out, *old_copies, *new_copies]

    def explain(outcome: Outcome, shown: Comparison) -> Analysis:
        trace = tests[outcome.runs.name][1][outcome.typical]
        typical = run.model_copy(update={"trace": trace.path, "trace_name": trace.name})
        return _explain(Run(app, typical, with_model=with_model), outcome, shown)

    emit(progress("Finding what changed"))
    # An analysis is about one trace, so each further test that regressed gets its own.
    for outcome in outcomes[1:]:
        if outcome.test.verdict == "regression":
            explain(outcome, comparison.model_copy(update={"tests": [outcome.test]}))
    return explain(outcomes[0], comparison)


def _distinct(
    app: App, request: CompareRequest, side: list[Path]
) -> tuple[list[_Trace], list[str]]:
    """Copies of one run would pass for runs without any noise."""
    traces: dict[str, _Trace] = {}
    copies = []
    for path in find_traces(side, app.settings):
        trace = _Trace(path, request.names.get(path, path.name))
        if traces.setdefault(open_trace(path, app.settings).sha256, trace) is not trace:
            copies.append(trace.name)
    warning = f"Copies of another trace count as no further run: {', '.join(copies)}."
    return list(traces.values()), [warning] if copies else []


def _measure_all(
    app: App, request: RunRequest, traces: list[_Trace], emit: Emit
) -> dict[_Trace, Measurement]:
    runs = [
        Run(app, request.model_copy(update={"trace": trace.path, "trace_name": trace.name}))
        for trace in traces
    ]
    measured, message = {}, f"Measuring {counted(len(traces), 'trace')}"
    # Threads are enough, since each engine is a process of its own.
    with ThreadPoolExecutor(workers_for([trace.path for trace in traces])) as pool:
        try:
            emit(progress(message, 0))
            for trace, measurement in zip(traces, pool.map(_measure, runs), strict=True):
                measured[trace] = measurement
                emit(progress(message, len(measured) / len(traces)))
        finally:
            for run in runs:
                run.cancel()
    return measured


def _measure(run: Run) -> Measurement:
    name = run.request.trace_name or ""
    try:
        with run.open() as investigation:
            return measure(investigation, draft_claims(investigation))
    except TracepinError as error:
        error.message = error.message if name in error.message else f"{name}: {error.message}"
        raise


def _explain(run: Run, outcome: Outcome, comparison: Comparison) -> Analysis:
    with run.open() as investigation:
        result = investigation.result
        result.comparison, outcome.test.analysis_id = comparison, result.id
        blame(investigation, draft_claims(investigation), outcome, comparison.since)
        result.summary = summarize(comparison)
        for each in outcome.runs.both:
            for failure in each.failures:
                result.status = "partial"
                investigation.fail_check("skill_failed", failure)
        return run.store(investigation)
