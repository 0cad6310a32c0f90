"""The figures of every start in a trace. A trace's own figures are those of its slowest."""

from collections.abc import Iterator, Sequence

from tracepin.compare.measurement import Measurement
from tracepin.domain.units import counted

START = "startup.duration_ms"
_TYPES = ("cold", "warm", "hot", None)


def count_starts(runs: Sequence[Measurement]) -> Iterator[str]:
    """Fills in each run's `samples`, and yields a warning for starts that cannot be compared.

    Like is set beside like: the coldest type that every trace has gives the usual figures, and
    each other such type a start time of its own.
    """
    types = [{start.type for start in run.starts} for run in runs]
    shared = [each for each in _TYPES if all(each in its for its in types)]
    for run in runs:
        usual = [start for start in run.starts if not shared or start.type == shared[0]]
        for column in ("duration_ms", "first_display_ms", "full_display_ms"):
            values = [ms for start in usual if (ms := getattr(start, column)) is not None]
            if values and f"startup.{column}" in run.figures:
                run.samples[f"startup.{column}"] = values
        for kind in shared[1:] if START in run.figures else []:
            name, title = f"{START}.{kind or 'other'}", f"{(kind or 'other').title()} start time"
            run.figures[name] = run.figures[START].model_copy(update={"name": name, "title": title})
            run.samples[name] = [start.duration_ms for start in run.starts if start.type == kind]
    for kind in _TYPES if shared else []:
        count = sum(start.type == kind for run in runs for start in run.starts)
        if count and kind not in shared:
            starts = counted(count, f"{kind or 'other'} start")
            yield f"Left out {starts}, since not every trace has one."
