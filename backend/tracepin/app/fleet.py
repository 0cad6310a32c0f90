"""What comparisons and batches share: many traces, each analysed without the source."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tracepin.app.project_file import project_file_of
from tracepin.app.request import RunRequest
from tracepin.codebases.access import SourceAccess
from tracepin.domain.limits import MIB
from tracepin.linking.linker import Linker

# An engine and the Python beside it, before any trace; and an engine's bytes for each of a trace.
_IDLE_BYTES = 300 * MIB
_GROWTH = 5


def without_source(request: RunRequest, access: SourceAccess, linker: Linker) -> RunRequest:
    """It chooses the same app and finds the same claims, on a machine that lacks the source."""
    project = project_file_of(access.scopes)
    return RunRequest(
        trace=request.trace,
        process=request.process or project.process,
        mode=request.mode,
        use_cache=request.use_cache,
        app_ids=linker.app_ids() if access.scopes else [],
        thresholds=project.thresholds,
    )


def workers_for(traces: Sequence[Path]) -> int:
    """As many as there are cores, if the free memory holds that many of the largest trace."""
    import psutil

    largest_bytes = 0
    for trace in traces:
        with suppress(OSError):  # it is reported when its turn comes
            largest_bytes = max(largest_bytes, trace.stat().st_size)
    fitting = psutil.virtual_memory().available // (_IDLE_BYTES + _GROWTH * largest_bytes)
    return max(1, min(os.cpu_count() or 1, fitting, len(traces)))
