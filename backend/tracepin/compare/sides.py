"""Which of the traces given for one build count as its runs, and why the others do not."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from tracepin.analysis.wording import quoted
from tracepin.compare.files import Found, Trace
from tracepin.compare.macrobenchmark import is_profile, profiled_runs, test_of
from tracepin.domain.comparison import ComparedFile, Uncounted, UncountedReason
from tracepin.domain.errors import BadInput

# Recordings of the whole system. A profile or a dump beside them is of some other run.
_TIMELINES = frozenset({"perfetto", "atrace", "atrace-z", "systrace-html", "chrome-json"})
_WHY: dict[UncountedReason, str] = {
    "copy": "Copies of another trace count as no further run",
    "profiled_run": "Macrobenchmark's extra run under a profiler measures nothing",
    "other_kind": "A profile or a dump is no run to set beside system traces",
    "unusable": "A file that cannot be read as a trace is no run, and `tracepin run` says why",
    "other_test": "Their test cannot be compared",
}
_NAMES_SHOWN = 5


@dataclass
class Side:
    which: Literal["baseline", "candidate"]
    runs: list[Trace]
    # What to call a file that has another name.
    names: Mapping[Path, str]
    files: list[ComparedFile]
    left_out: list[Uncounted] = field(default_factory=list)

    @classmethod
    def of(
        cls, which: Literal["baseline", "candidate"], found: Found, names: Mapping[Path, str]
    ) -> Self:
        hashes = {each.path: each.sha256 for each in [*found.traces, *found.copies]}
        files = [ComparedFile(name=names.get(p, p.name), sha256=sha) for p, sha in hashes.items()]
        # Notes, pictures and Macrobenchmark's own reports need no mention.
        odd_ones = [each for each, error in found.others.items() if error.code != "NOT_A_TRACE"]
        side = cls(which, [*found.traces, *found.copies, *found.bad, *odd_ones], names, files)
        is_benchmarks = any(test_of(side.name_of(each)) for each in found.traces)
        for trace, error in found.bad.items():
            if test_of(side.name_of(trace)) or not is_benchmarks:
                raise error
        side.leave_out([each for each in found.bad if is_profile(str(each))], "other_kind")
        side.leave_out([*found.bad, *odd_ones], "unusable")
        # The server keeps each upload in a folder of its own.
        named = {each.called(names.get(each.path, str(each.path))): each for each in side.runs}
        side.leave_out([named[name] for name in sorted(profiled_runs([*named]))], "profiled_run")
        side.leave_out(list(found.copies), "copy")
        if any(each.format in _TIMELINES and not is_profile(str(each)) for each in side.runs):
            odd = [e for e in side.runs if e.format not in _TIMELINES or is_profile(str(e))]
            side.leave_out(odd, "other_kind")
        side.require_runs()
        return side

    def name_of(self, trace: Trace) -> str:
        return trace.called(self.names.get(trace.path, trace.path.name))

    def leave_out(self, traces: list[Trace], reason: UncountedReason) -> None:
        for trace in (each for each in traces if each in self.runs):
            self.runs.remove(trace)
            self.left_out.append(
                Uncounted(side=self.which, trace=self.name_of(trace), reason=reason)
            )

    def require_runs(self) -> None:
        if not self.runs:
            raise BadInput(
                f"The {self.which} has no run to compare. {' '.join(self.warnings())}",
                code="NOTHING_TO_COMPARE",
            )

    def warnings(self) -> Iterator[str]:
        """A test that was left out has a warning of its own."""
        by_reason = defaultdict(list)
        for each in (each for each in self.left_out if each.reason != "other_test"):
            by_reason[each.reason].append(quoted(each.trace))
        for reason, names in by_reason.items():
            more = f" and {len(names) - _NAMES_SHOWN} more" if names[_NAMES_SHOWN:] else ""
            shown = ", ".join(names[:_NAMES_SHOWN]) + more
            yield f"{_WHY[reason]}. Left out of the {self.which}: {shown}."
