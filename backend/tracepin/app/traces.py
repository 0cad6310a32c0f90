"""Opens a trace with the engine and the cache that the settings name."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tracepin import __version__
from tracepin.app.settings import Settings
from tracepin.domain.events import Emit, ignore, progress
from tracepin.domain.limits import MIB
from tracepin.engine import native
from tracepin.engine.client import Engine
from tracepin.engine.program import Program
from tracepin.inputs.trace_file import open_trace
from tracepin.skills.cache import QueryCache, digest

if TYPE_CHECKING:
    from tracepin.skills.recording import Recording


def program_of(settings: Settings) -> Program:
    shell = settings.trace_processor or native.installed(settings.home / "engine")
    return Program(settings.compile_cache, shell)


def start_engine(
    settings: Settings,
    path: Path,
    *,
    part: str | None = None,
    use_cache: bool = True,
    emit: Emit = ignore,
) -> tuple[Engine, QueryCache]:
    """Returns at once. The trace loads in the background, unless it has been seen before."""
    trace, program = open_trace(path, settings, part), program_of(settings)
    engine = Engine(
        trace, program, settings, lambda done: emit(progress("Loading the trace", done))
    )
    # Hashing a large trace takes a while. No entry of its size means that it cannot be cached.
    folder, prefix = settings.home / "cache", f"{trace.size_bytes}-"
    if not (use_cache and any(folder.glob(f"{prefix}*"))):
        engine.load_in_background()
    if not use_cache:
        return engine, QueryCache()
    limits = (settings.max_query_rows, settings.max_query_mib, settings.max_trace_mib)
    key = f"{trace.sha256} {trace.part} {program.identity} {limits} {__version__}"
    file = folder / (prefix + digest(key))
    cache = QueryCache(file, settings.max_cache_mib * MIB)
    if cache.is_empty:
        engine.load_in_background()
    return engine, cache


@contextmanager
def surveyed(
    settings: Settings,
    path: Path,
    *,
    part: str | None = None,
    process: str | None = None,
    skill_folders: Sequence[Path] = (),
    emit: Emit = ignore,
) -> Iterator["Recording"]:
    """A trace with its app chosen, ready for skills and queries outside any analysis."""
    engine, cache = start_engine(settings, path, part=part, emit=emit)
    with engine:
        from tracepin.analysis.survey import survey
        from tracepin.skills.catalog import Catalog
        from tracepin.skills.recording import Recording

        recording = Recording(engine, Catalog(skill_folders), cache)
        survey(recording, process)
        yield recording
        cache.save()
