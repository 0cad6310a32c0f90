"""A batch: workers analyse the traces, and the source is linked here, once for each cause."""

import json
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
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
from tracepin.compare.causes import BadTrace, Batch, Ranking, link_causes, rank_causes
from tracepin.compare.cluster import local_cluster, on_cluster
from tracepin.compare.files import find_traces
from tracepin.domain.analysis import Budget
from tracepin.domain.claim import Claim
from tracepin.domain.errors import BadInput, TracepinError
from tracepin.domain.events import Emit, ignore, progress
from tracepin.domain.limits import MIB
from tracepin.domain.model import Model
from tracepin.inputs.trace_file import open_trace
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
    rank_by: Ranking = "cost"
    scheduler: str | None = None
    # For the local cluster. None sizes it by memory, and 0 is a plain loop in this process.
    workers: int | None = None
    resume: bool = True


class Examined(Model):
    """All that a worker sends back about one trace."""

    claims: list[Claim] | None = None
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
    if result.status == "completed":
        return Examined(claims=claims)
    check = result.checks[0]
    return Examined(claims=claims, code=check.code.upper(), message=check.message, has_failed=True)


def run_batch(app: App, request: BatchRequest, emit: Emit = ignore) -> Batch:
    paths = find_traces(request.traces, app.settings)
    run = RunRequest(
        trace=paths[0],
        source=request.source,
        process=request.process,
        mode=request.mode,
        use_cache=False,
    )
    access = Run(app, run).select_source()
    linker = Linker(access.scopes, mapping=request.mapping)
    task = without_source(run, access, linker)

    emit(progress(f"Reading {len(paths):,} files", 0))
    by_hash, examined = _identify(app, paths)
    copy_count = len(paths) - len(by_hash) - len(examined)
    recipe = _recipe(app, task)
    results = BatchResults(app.store)
    for sha256, result in results.of(recipe).items() if request.resume else []:
        if sha256 in by_hash:
            examined[by_hash.pop(sha256)] = stored(Examined, result)
    resumed_count = sum(each.claims is not None for each in examined.values())

    tasks = {sha: task.model_copy(update={"trace": p.absolute()}) for sha, p in by_hash.items()}
    for done, (sha256, found) in enumerate(_examine_all(request, tasks), 1):
        examined[by_hash[sha256]] = found
        if not found.code:
            results.save(sha256, recipe, found.model_dump_json())
        # At most a hundred different messages, since a log gets a line for each.
        share = 100 * done // len(tasks)
        emit(progress(f"Analysed {share}% of {len(tasks):,} traces", 0))
    results.trim(app.settings.max_cache_mib * MIB)

    claims = {_shown(p): each.claims for p, each in examined.items() if each.claims is not None}
    causes = rank_causes(claims, request.rank_by)
    emit(progress("Finding the lines"))
    link_causes(causes, linker, access)
    access.decision()  # it brings the audit up to date
    return Batch(
        status="partial" if any(each.has_failed for each in examined.values()) else "completed",
        trace_count=len(claims),
        resumed_count=resumed_count,
        copy_count=copy_count,
        causes=causes,
        source_references=access.references,
        bad_traces=[
            BadTrace(trace=_shown(path), code=each.code, message=_shown(each.message))
            for path, each in sorted(examined.items())
            if each.code
        ],
    )


def _identify(app: App, paths: list[Path]) -> tuple[dict[str, Path], dict[Path, Examined]]:
    """The first file with each hash, and the files that are no traces."""

    def hash_of(path: Path) -> str | Examined:
        try:
            return open_trace(path, app.settings).sha256
        except TracepinError as error:
            return _refused(error)

    with ThreadPoolExecutor(4) as pool:
        found = dict(zip(paths, pool.map(hash_of, paths), strict=True))
    by_hash: dict[str, Path] = {}
    for path, sha256 in found.items():
        if isinstance(sha256, str):
            by_hash.setdefault(sha256, path)
    return by_hash, {path: each for path, each in found.items() if isinstance(each, Examined)}


def _examine_all(
    request: BatchRequest, tasks: Mapping[str, RunRequest]
) -> Iterator[tuple[str, Examined]]:
    if not tasks or (request.workers == 0 and not request.scheduler):
        yield from ((sha256, examine(task)) for sha256, task in tasks.items())
        return
    with ExitStack() as stack:
        address = request.scheduler
        if not address:
            workers = request.workers or workers_for([task.trace for task in tasks.values()])
            address = str(stack.enter_context(local_cluster(workers)).scheduler_address)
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


def _shown(text: Path | str) -> str:
    """A file's name need not be Unicode, which JSON must be."""
    return str(text).encode(errors="replace").decode()
