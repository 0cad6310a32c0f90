"""A comparison, from two lists of traces to a stored result. The CLI, server and MCP all use it."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pydantic import Field

from tracepin.analysis.built_in import draft_claims
from tracepin.app.context import App
from tracepin.app.fleet import without_source, workers_for
from tracepin.app.request import RunRequest, SourceRequest
from tracepin.app.runs import Run
from tracepin.compare.blame import blame
from tracepin.compare.files import Trace, find_traces
from tracepin.compare.macrobenchmark import pair_by_test
from tracepin.compare.measurement import Measurement, measure
from tracepin.compare.sides import Side
from tracepin.compare.statistics import Tolerance
from tracepin.compare.summary import summarize
from tracepin.compare.verdict import MAX_METRICS, Outcome, Runs, decide, require_one_app
from tracepin.domain.analysis import Analysis
from tracepin.domain.comparison import Comparison
from tracepin.domain.errors import BadInput, TracepinError
from tracepin.domain.events import Emit, ignore, progress
from tracepin.domain.model import Model
from tracepin.domain.terminal import printable
from tracepin.domain.units import counted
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
    # The candidate's.
    mapping: Path | None = None
    baseline_mapping: Path | None = None


def compare(
    app: App, request: CompareRequest, emit: Emit = ignore, *, with_model: bool = False
) -> Analysis:
    chosen = list(dict.fromkeys(request.metrics))
    if len(chosen) > MAX_METRICS:
        raise BadInput(
            f"Give --metric at most {MAX_METRICS} times: testing more would drown a real change."
        )
    old = Side.of("baseline", find_traces(request.baseline, app.settings), request.names)
    new = Side.of("candidate", find_traces(request.candidate, app.settings), request.names)
    _, unpaired = _paired(old, new)
    # In full, since a scene that shows no trouble still has figures.
    run = RunRequest(
        trace=new.runs[0].path,
        source=request.source,
        process=request.process,
        mapping=request.mapping,
        mode="full",
    )
    access = Run(app, run, with_model=with_model).select_source()
    if request.since and not access.scopes:
        raise BadInput("--since needs the app's checkout. Add --source DIR.")
    linker = Linker(access.scopes, mapping=request.mapping)
    old_linker = Linker([], mapping=request.baseline_mapping)
    bare = without_source(run, access, linker)
    # A trace that is given for both sides is measured for each, since their mappings may differ.
    wanted = [_about(bare, side, trace) for side in (old, new) for trace in side.runs]
    measurements = iter(_measure_all(app, wanted, emit))
    before, after = ({trace: next(measurements) for trace in side.runs} for side in (old, new))
    for side, measured, its_linker in ((old, before, old_linker), (new, after, linker)):
        # Where every run was profiled, they are still alike.
        if not all(each.is_profiled for each in measured.values()):
            side.leave_out([t for t, each in measured.items() if each.is_profiled], "profiled_run")
        # With one side's names restored and not the other's, none would match.
        for each in measured.values() if request.baseline_mapping else []:
            each.rename(its_linker.retrace)
    tests, newly_unpaired = _paired(old, new)

    runs = [
        Runs(name, [before[trace] for trace in olds], [after[trace] for trace in news])
        for name, (olds, news) in tests.items()
    ]
    for of_test in [] if request.process else runs:
        require_one_app(of_test)
    tolerance = Tolerance(request.threshold_percent, request.floor_ms)
    comparison, outcomes = decide(runs, chosen, tolerance)
    comparison.since = request.since
    comparison.process, comparison.metrics = request.process, chosen
    comparison.baseline_name = _title(request.baseline, request)
    comparison.candidate_name = _title(request.candidate, request)
    comparison.baseline_files, comparison.candidate_files = old.files, new.files
    for name in tests.keys() - {test.name for test in comparison.tests}:
        old.leave_out(tests[name][0], "other_test")
        new.leave_out(tests[name][1], "other_test")
    comparison.left_out = [*old.left_out, *new.left_out]
    comparison.warnings += [*unpaired, *newly_unpaired, *old.warnings(), *new.warnings()]

    def explain(outcome: Outcome, shown: Comparison) -> Analysis:
        typical = _about(run, new, tests[outcome.runs.name][1][outcome.typical])
        return _explain(Run(app, typical, with_model=with_model), outcome, shown)

    emit(progress("Finding what changed"))
    # An analysis is about one trace, so each further test that regressed gets its own.
    for outcome in outcomes[1:]:
        if outcome.test.verdict == "regression":
            explain(outcome, comparison.model_copy(update={"tests": [outcome.test]}))
    return explain(outcomes[0], comparison)


def _paired(
    old: Side, new: Side
) -> tuple[dict[str | None, tuple[list[Trace], list[Trace]]], list[str]]:
    """Each test's runs, and a warning for each test that one side lacks. That one is left out."""
    places, warnings = pair_by_test(*([s.name_of(t) for t in s.runs] for s in (old, new)))
    tests = {
        name: ([old.runs[i] for i in olds], [new.runs[i] for i in news])
        for name, (olds, news) in places.items()
    }
    for at, side in enumerate((old, new)):
        kept = {trace for sides in tests.values() for trace in sides[at]}
        side.leave_out([trace for trace in side.runs if trace not in kept], "other_test")
    return tests, warnings


def _title(places: list[Path], request: CompareRequest) -> str:
    first = places[0].absolute()
    name = first.name if first.is_dir() else f"{first.parent.name}/{first.name}"
    more = f" and {len(places) - 1} more" if places[1:] else ""
    return printable(request.names.get(places[0], name)) + more


def _about(request: RunRequest, side: Side, trace: Trace) -> RunRequest:
    which = {"trace": trace.path, "part": trace.part, "trace_name": side.name_of(trace)}
    return request.model_copy(update=which)


def _measure_all(app: App, requests: list[RunRequest], emit: Emit) -> list[Measurement]:
    runs = [Run(app, request) for request in requests]
    measured, message = [], f"Measuring {counted(len(runs), 'trace')}"
    # Threads are enough, since each engine is a process of its own.
    with ThreadPoolExecutor(workers_for([request.trace for request in requests])) as pool:
        try:
            emit(progress(message, 0))
            for measurement in pool.map(_measure, runs):
                measured.append(measurement)
                emit(progress(message, len(measured) / len(runs)))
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
