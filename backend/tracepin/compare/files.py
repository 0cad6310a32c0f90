"""From the files, folders and patterns that a user names to traces, grouped by test."""

import glob
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from tracepin.domain.errors import BadInput
from tracepin.domain.limits import Limits
from tracepin.inputs.trace_file import open_trace

# Macrobenchmark writes `Class_method_iter003_2025-01-31-10-00-00.perfetto-trace`.
_ITERATION = re.compile(r"(?P<test>.+)_iter\d{3,}(?:[_-].*)?\.(?:perfetto-trace|pftrace)")
# A file named like this is meant as a trace, so it is reported if it is none.
_TRACE_SUFFIXES = {".pftrace", ".perfetto-trace", ".perfetto", ".trace", ".ctrace", ".hprof", ".pb"}


def find_traces(places: Iterable[Path], limits: Limits) -> list[Path]:
    """A folder gives the traces at any depth in it, and passes over its other files."""
    found: list[Path] = []
    for place in places:
        # Windows' shells expand no pattern, and the others have a limit on what they expand.
        matches = [place] if place.exists() else sorted(map(Path, _matches(place)))
        traces = [
            trace
            for match in matches
            for trace in (_in_folder(match, limits) if match.is_dir() else [match])
        ]
        if not traces:
            what = "There are no traces in" if matches else "There is no file or folder"
            raise BadInput(f"{what} {place}. Check the path.", code="TRACE_MISSING")
        found += traces
    return list(dict.fromkeys(found))


def test_of(file_name: str) -> str | None:
    found = _ITERATION.fullmatch(file_name)
    return found["test"] if found else None


def pair_by_test(
    baseline: Sequence[str], candidate: Sequence[str]
) -> tuple[dict[str | None, tuple[list[int], list[int]]], list[str]]:
    """Each test's places in the two lists of file names, and a warning for each test left out."""
    tests: dict[str | None, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, names in enumerate((baseline, candidate)):
        for index, name in enumerate(names):
            tests[test_of(name)][side].append(index)
    paired = {test: sides for test, sides in tests.items() if all(sides)}
    if not paired and len(tests) == 2:
        # One test a side: it was renamed, or two variants are being compared.
        return {None: (list(range(len(baseline))), list(range(len(candidate))))}, []
    if not paired:
        raise BadInput(
            f"No test ran on both sides ({', '.join(sorted(filter(None, tests)))}). "
            "Give the traces of one test for each side.",
            code="NOTHING_TO_COMPARE",
        )
    return paired, [
        f"{f'The test `{test}`' if test else 'Traces that belong to no test'} ran only in the "
        f"{'baseline' if sides[0] else 'candidate'}, and so had to be left out."
        for test, sides in tests.items()
        if test not in paired
    ]


def _matches(pattern: Path) -> list[str]:
    return glob.glob(str(pattern), recursive=True)  # noqa: PTH207 (Path.glob takes no absolute one)


def _in_folder(folder: Path, limits: Limits) -> list[Path]:
    files = sorted(
        file
        for file in folder.rglob("*")
        if file.is_file() and not any(p.startswith(".") for p in file.relative_to(folder).parts)
    )
    # Beside its iterations, Macrobenchmark leaves method traces and profiles of other runs.
    measured = {file.parent for file in files if test_of(file.name)}
    return [
        file
        for file in files
        if (test_of(file.name) if file.parent in measured else _is_trace(file, limits))
    ]


def _is_trace(file: Path, limits: Limits) -> bool:
    try:
        return not _TRACE_SUFFIXES.isdisjoint(file.suffixes) or bool(open_trace(file, limits))
    except BadInput:
        return False
