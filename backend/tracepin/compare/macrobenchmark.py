"""What the names of Macrobenchmark's files say: the test, and whether the run was a measured one.

From androidx.benchmark.macro. `runPhase` labels each trace `Class_method_iter003`, and the time is
added. With method tracing on, `macrobenchmark` then runs one more phase, of a single iteration that
is labelled `iter000` again. That one measures nothing, and leaves a `-methodTracing-` file too.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

from tracepin.domain.errors import BadInput

_ITERATION = re.compile(
    r"(?P<folder>.*[/\\])?(?P<test>.+)_iter(?P<number>\d{3,})(?P<time>[_-].*)?"
    r"\.(?:perfetto-trace|pftrace)(?:\.gz)?"
)
_PROFILE = re.compile(r"-(?:methodTracing|stackSampling\w*)\b[^/\\]*\.trace$")


def test_of(name: str) -> str | None:
    found = _ITERATION.fullmatch(name)
    return found["test"] if found else None


def is_profile(name: str) -> bool:
    return bool(_PROFILE.search(name))


def profiled_runs(names: Sequence[str]) -> set[str]:
    """Each `iter000` that comes after a test's later iterations, and that no `iter001` follows."""
    tests = defaultdict(list)
    for found in filter(None, map(_ITERATION.fullmatch, names)):
        run = found["time"] or "", int(found["number"]), found[0]
        tests[found["folder"], found["test"]].append(run)
    profiled = set()
    for runs in map(sorted, tests.values()):
        numbers = [0, *(number for _, number, _ in runs), 0]
        if numbers[1:].count(0) > 2:  # there is more than one, besides the padding
            profiled |= {
                name
                for at, (_, number, name) in enumerate(runs)
                if not number and numbers[at] and not numbers[at + 2]
            }
    return profiled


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
