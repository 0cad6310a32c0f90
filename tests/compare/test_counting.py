"""Every trace and start that `compare` is given is counted, or listed with the reason why not."""

import zipfile

import pytest

from scenes import Scene
from tracepin.app.comparisons import CompareRequest, compare
from tracepin.compare.files import find_traces
from tracepin.compare.macrobenchmark import profiled_runs
from tracepin.compare.measurement import Measurement
from tracepin.compare.sides import Side
from tracepin.compare.statistics import Tolerance
from tracepin.compare.verdict import Runs, decide
from tracepin.domain.analysis import Figure, Startup, TraceInfo

START = "startup.duration_ms"


def starts(path, *durations_ms, is_profiled=False):
    scene = Scene()
    app = scene.app()
    for ms in durations_ms:
        with app.launch("hot") as main, main.section("Feed.load"):
            main.run(ms)
        main.sleep(500)
    if is_profiled:
        for name in ("start profiler", "measureBlock"):
            with scene.process("com.example.bench").main.section(name) as runner:
                runner.run(1)
    return scene.write(path)


def measured(*launches):
    its = [Startup(package="", type=kind, duration_ms=ms) for kind, ms in launches]
    worst = max(each.duration_ms for each in its)
    figure = Figure(name=START, scene="", title="", value=worst, unit="ms", evidence_id="e1")
    return Measurement(TraceInfo(name="run", sha256=""), {START: figure}, [], starts=its)


def decided(baseline, candidate):
    runs = Runs(None, *([measured(*run) for run in side] for side in (baseline, candidate)))
    return decide([runs], [], Tolerance())[0]


def test_each_start_of_each_trace_of_a_zip_counts_but_not_a_profiled_run(app, tmp_path):
    for side, ms in (("old", 100), ("new", 400)):
        with zipfile.ZipFile(tmp_path / f"{side}.zip", "w") as archive:
            for n in range(2):
                archive.write(starts(tmp_path / "run", 500 + n, ms + n, ms + 2), f"{n}.pftrace")
            if side == "old":
                archive.write(starts(tmp_path / "run", 3000, is_profiled=True), "slow.pftrace")
    request = CompareRequest(baseline=[tmp_path / "old.zip"], candidate=[tmp_path / "new.zip"])
    comparison = compare(app, request).comparison
    [test] = comparison.tests
    assert test.baseline_traces == ["old.zip/0.pftrace", "old.zip/1.pftrace"]
    [metric] = [each for each in test.metrics if each.name == START]
    assert (len(metric.baseline), len(metric.candidate)) == (6, 6) and metric.effect_percent > 100
    [left_out] = comparison.left_out
    assert (left_out.trace, left_out.reason) == ("old.zip/slow.pftrace", "profiled_run")


def test_a_regression_hides_behind_no_slower_start():
    def side(ms):
        return [[("cold", 534 + n), ("cold", ms + n), ("cold", ms)] for n in range(3)]

    assert decided(side(134), side(534)).verdict == "regression"
    assert decided(side(134), side(134)).verdict == "no_change"


def test_starts_of_one_trace_do_not_pass_for_independent_runs():
    def side(*levels):
        return [[("cold", ms + n / 10) for n in range(20)] for ms in levels]

    assert decided(side(100, 140, 120), side(130, 150, 125)).verdict == "inconclusive"


def test_starts_are_set_beside_those_of_their_own_type():
    def side(warm_ms, *more):
        return [[("cold", 900 + n), ("warm", warm_ms + n), *more] for n in range(3)]

    comparison = decided(side(100), side(200, ("hot", 20)))
    verdicts = {metric.name: metric.verdict for metric in comparison.tests[0].metrics}
    assert verdicts == {f"{START}.warm": "regression", START: "no_change"}
    assert comparison.warnings == ["Left out 3 hot starts, since not every trace has one."]


@pytest.mark.parametrize(
    ("numbers", "profiled"),
    [
        ([0, 1, 2, 0], [3]),
        ([0, 1, 2], []),
        ([0, 1, 0, 1], []),  # the test was run twice
        ([0, 1, 0, 0, 1, 0], [2, 5]),
        ([0, 0, 0], []),
        ([1, 2, 0], []),
    ],
)
def test_the_profiled_run_is_known_by_its_place(numbers, profiled):
    names = [
        f"out/A_b_iter00{n}_2026-01-01-10-00-0{at}.perfetto-trace" for at, n in enumerate(numbers)
    ]
    assert profiled_runs(names[::-1]) == {names[at] for at in profiled}


def test_a_folder_of_macrobenchmark_keeps_its_other_traces(app, tmp_path):
    names = [
        f"A_b_iter00{n}_2026-01-01-10-00-0{at}.perfetto-trace" for at, n in enumerate([0, 1, 0])
    ]
    (tmp_path / "out").mkdir()
    for ms, name in enumerate([*names, "by-hand.pftrace"], 100):
        starts(tmp_path / "out" / name, ms)
    (tmp_path / "out/A_b_iter000-methodTracing-2026-01-01-10-00-02.trace").write_text("*version\n")
    (tmp_path / "out/app-benchmarkData.json").write_text("{}")
    side = Side.of("baseline", find_traces([tmp_path / "out"], app.settings), {})
    assert [run.path.name for run in side.runs] == [*names[:2], "by-hand.pftrace"]
    assert [each.reason for each in side.left_out] == ["profiled_run", "other_kind"]
    assert names[2] in next(side.warnings())
