"""A batch: workers analyse the traces, and the source is linked here, once for each cause."""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

from pydantic import Field

from tracepin import __version__
from tracepin.app.context import App
from tracepin.app.fleet import without_source, workers_for
from tracepin.app.request import RunRequest, SourceRequest
from tracepin.app.runs import Run
from tracepin.app.traces import program_of
from tracepin.bundled import bundled
from tracepin.compare.causes import BadTrace, Batch, Ranking, rank_causes
from tracepin.compare.cluster import local_cluster, on_cluster
from tracepin.compare.files import Found, Trace, find_traces
from tracepin.domain.analysis import Budget
from tracepin.domain.claim import Claim
from tracepin.domain.errors import BadInput, TracepinError
from tracepin.domain.events import Emit, ignore, progress
from tracepin.domain.limits import MIB
from tracepin.domain.model import Model
from tracepin.linking.linker import Linker
from tracepin.skills.cache import digest
from tracepin.store.batch_results import BatchResults
from tracepin.store.database import stored


class BatchRequest(Model):
    # Files, folders or patterns.
    traces: list[Path]
    source: SourceRequest = Field(default_factory=SourceRequest)
    process: str | None = None
    mapping: Path | None = None
    mode: Budget = "auto"
    # None goes by cost, but for a pile of reports, most of which give none.
    rank_by: Ranking | None = None
    scheduler: str | None = None
    # For the local cluster. None sizes it by memory, and 0 is a plain loop in this process.
    workers: int | None = None
    resume: bool = True


class Examined(Model):
    """All that a worker sends back about one trace."""

    claims: list[Claim] | None = None
    start_count: int = 0
    losses: list[str] = Field(default_factory=list)
    code: str | None = None
    message: str = ""
    # The trace may be sound: it is the work that failed.
    has_failed: bool = False


def examine(request: RunRequest) -> Examined:
    """A worker's task. It runs under the worker's own settings, and stores nothing."""
    try:
        result = Run(App(), request).execute(store=False)
    except TracepinError as error:
        return _refused(error)
    if result.status == "cancelled":
        raise KeyboardInterrupt
    claims = [claim for claim in result.claims if claim.trace_status == "verified"]
    found = Examined(claims=claims, start_count=len(result.startups), losses=result.trace.data_loss)
    if result.status != "completed":
        check = result.checks[0]
        found.code, found.message, found.has_failed = check.code.upper(), check.message, True
    return found


def run_batch(app: App, request: BatchRequest, emit: Emit = ignore) -> Batch:
    emit(progress("Reading the files", 0))
    found = find_traces(request.traces, app.settings)
    run = RunRequest(
        trace=request.traces[0],
        source=request.source,
        process=request.process,
        mode=request.mode,
        use_cache=False,
    )
    access = Run(app, run).select_source()
    linker = Linker(access.scopes, mapping=request.mapping)
    task = without_source(run, access, linker)

    by_digest, resumed = _results_for(app, request, task, found.traces, emit)
    examined = {trace: by_digest[trace.digest].model_copy(deep=True) for trace in found.traces}
    examined |= {trace: _refused(error) for trace, error in found.bad.items()}
    counted = {trace: each for trace, each in examined.items() if each.claims is not None}
    claims = {_shown(trace): each.claims or [] for trace, each in counted.items()}
    reports = {_shown(trace) for trace in counted if trace.is_report}
    emit(progress("Finding the lines"))
    by = request.rank_by or ("traces" if reports == claims.keys() else "cost")
    causes = rank_causes(claims, reports, by, linker, access)
    decision = access.decision()  # it also brings the audit up to date
    return Batch(
        status="partial" if any(each.has_failed for each in examined.values()) else "completed",
        trace_count=len(claims),
        start_count=sum(each.start_count for each in counted.values()),
        resumed_count=sum(trace.digest in resumed for trace in counted),
        copy_count=len(found.copies),
        causes=causes,
        source_references=access.references,
        bad_traces=[
            BadTrace(trace=_shown(trace), code=each.code, message=_shown(each.message))
            for trace, each in sorted(examined.items(), key=lambda each: str(each[0]))
            if each.code
        ],
        left_out=_left_out(found),
        traces_without_cause=[trace for trace in sorted(claims) if not claims[trace]],
        warnings=[
            *access.warnings,
            *(gap.sentence for gap in decision.gaps),
            *(f"{_shown(t)}: {loss}" for t, each in counted.items() for loss in each.losses),
        ],
    )


def _results_for(
    app: App, request: BatchRequest, task: RunRequest, traces: list[Trace], emit: Emit
) -> tuple[dict[str, Examined], set[str]]:
    """Each trace's, by its digest; and the digests whose results an earlier batch had stored."""
    recipe, results = _recipe(app, task), BatchResults(app.store)
    known = results.of(recipe) if request.resume else {}
    examined = {t.digest: stored(Examined, known[t.digest]) for t in traces if t.digest in known}
    resumed = set(examined)
    tasks = {
        trace.digest: task.model_copy(update={"trace": trace.path.absolute(), "part": trace.part})
        for trace in traces
        if trace.digest not in resumed
    }
    for done, (key, found) in enumerate(_examine_all(request, tasks), 1):
        examined[key] = found
        if not found.code:
            results.save(key, recipe, found.model_dump_json())
        # At most a hundred different messages, since a log gets a line for each.
        emit(progress(f"Analysed {100 * done // len(tasks)}% of {len(tasks):,} traces", 0))
    results.trim(app.settings.max_cache_mib * MIB)
    return examined, resumed


def _left_out(found: Found) -> list[BadTrace]:
    rows = [(copy, "COPY", f"It is a copy of {first}.") for copy, first in found.copies.items()]
    rows += [(other, error.code, error.message) for other, error in found.others.items()]
    return [BadTrace(trace=_shown(t), code=code, message=_shown(why)) for t, code, why in rows]


def _examine_all(
    request: BatchRequest, tasks: Mapping[str, RunRequest]
) -> Iterator[tuple[str, Examined]]:
    if not tasks or (request.workers == 0 and not request.scheduler):
        yield from ((sha256, examine(task)) for sha256, task in tasks.items())
        return
    with ExitStack() as stack:
        address: object = request.scheduler
        if not address:
            workers = request.workers or workers_for([task.trace for task in tasks.values()])
            address = stack.enter_context(local_cluster(workers))
        for sha256, found in on_cluster(address, examine, tasks):
            yield sha256, found if isinstance(found, Examined) else _refused(found)


def _refused(error: TracepinError) -> Examined:
    has_failed = not isinstance(error, BadInput)
    return Examined(code=error.code, message=error.message, has_failed=has_failed)


def _recipe(app: App, task: RunRequest) -> str:
    """All that a result depends on, besides its trace."""
    files = sorted(file for file in bundled("skills").rglob("[!.]*") if file.is_file())
    skills = [file.read_text(encoding="utf-8") for file in files]
    engine = program_of(app.settings).identity
    return digest(
        json.dumps([__version__, engine, skills, task.model_dump_json(exclude={"trace"})])
    )


def _shown(text: Trace | str) -> str:
    """A file's name need not be Unicode, which JSON must be."""
    return str(text).encode(errors="replace").decode()
