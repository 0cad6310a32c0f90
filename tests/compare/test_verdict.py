"""The decision, on numbers alone."""

import pytest

from benchmarks.compare_power import simulate
from tracepin.compare.macrobenchmark import pair_by_test
from tracepin.compare.matching import common_names
from tracepin.compare.measurement import Cost, Measurement
from tracepin.compare.statistics import Tolerance
from tracepin.compare.verdict import Runs, decide
from tracepin.domain.analysis import Figure, TraceInfo
from tracepin.domain.errors import BadInput, NotRecorded

START, FRAMES, MEMORY = "startup.duration_ms", "frames.p90_ms", "memory.peak_rss_bytes"
MAIN_THREAD = "main_thread.main_thread_ms"
STEADY = [1000, 1010, 990, 1005, 995]


def runs(values, names=(START,), costs=(), **conditions):
    def figure(name, value):
        return Figure(name=name, scene="", title=name, value=value, unit="ms", evidence_id="e1")

    trace = TraceInfo(name="run.pftrace", sha256="")
    return [
        Measurement(trace, {name: figure(name, value) for name in names}, list(costs), **conditions)
        for value in values
    ]


def compared(baseline, candidate, chosen=(), **tolerance):
    return decide([Runs(None, baseline, candidate)], chosen, Tolerance(**tolerance))[0]


def times(factor, values=STEADY):
    return [factor * value for value in values]


@pytest.mark.parametrize(
    ("baseline", "candidate", "verdict"),
    [
        (STEADY, times(1.2), "regression"),
        (STEADY, times(0.8), "improvement"),
        (STEADY, STEADY[::-1], "no_change"),
        (STEADY, times(1.04), "no_change"),  # real, but under the threshold
        (times(0.002), times(0.0026), "no_change"),  # 30%, but under a millisecond
        (STEADY[:2], times(3)[:2], "inconclusive"),
        (STEADY, [1000, 1010, 990, 1005, 4000], "inconclusive"),  # one run is no regression
        ([100] * 3, [100] * 3, "no_change"),
        ([100] * 3, [150] * 3, "regression"),
        ([0] * 3, [40, 41, 42], "regression"),
    ],
)
def test_verdicts(baseline, candidate, verdict):
    assert compared(runs(baseline), runs(candidate)).verdict == verdict


def test_the_threshold_can_be_lowered():
    assert compared(runs(STEADY), runs(times(1.04)), percent=2).verdict == "regression"


def test_the_interval_is_welchs_on_logarithms():
    # Each side's logarithms deviate by 0.00791, so the error is 0.005. With 8 degrees of
    # freedom, 1.5% of t lies below -2.634 and 0.5% above 3.355.
    [metric] = compared(runs(STEADY), runs(times(1.2))).tests[0].metrics
    assert metric.effect_percent == 20
    assert metric.interval_percent == pytest.approx((18.43, 22.03), abs=0.01)


def test_a_rise_from_nothing_is_given_in_its_unit():
    assert compared(runs([0]), runs([40])).tests[0].metrics[0].effect == ["+40.0 ms"]


def test_noisier_runs_need_more_of_them():
    def needed(values):
        return compared(runs(values), runs(values)).tests[0].metrics[0].runs_needed

    assert needed([1000]) == 5 < needed([800, 1000, 1200]) < needed([500, 1000, 1500])


def test_a_slowdown_of_a_fifth_is_caught_and_noise_is_not():
    caught, quiet = simulate(150, 0.05, 0.2), simulate(150, 0.05, 0)
    assert caught["named"] >= 0.9
    assert quiet["regression"] + quiet["improvement"] <= 0.02


@pytest.mark.parametrize(
    ("present", "tested"),
    [
        ([MAIN_THREAD], {MAIN_THREAD}),
        (["memory.unfreed_bytes"], {"memory.unfreed_bytes"}),
        ([MAIN_THREAD, START, FRAMES, MEMORY], {START, MEMORY}),
        (
            [MAIN_THREAD, "frames.p50_ms", FRAMES, "frames.p99_ms", MEMORY],
            {FRAMES, "frames.p50_ms", MEMORY},
        ),
    ],
)
def test_at_most_three_figures_are_tested(present, tested):
    [test] = compared(runs(STEADY, present), runs(STEADY, present)).tests
    assert {metric.name for metric in test.metrics if metric.verdict} == tested


def test_a_figure_that_the_traces_lack_is_refused():
    with pytest.raises(NotRecorded, match=START):
        compared(runs(STEADY), runs(STEADY), [FRAMES])
    with pytest.raises(NotRecorded, match="No figure"):
        compared(runs(STEADY), runs(STEADY, [FRAMES]))


def test_a_finding_is_a_difference_too():
    def leak(size_bytes):
        return [Cost("leak", "a.Screen", False, size_bytes, 0, unit="bytes")]

    [test] = compared(runs(STEADY, costs=leak(1e6)), runs(times(2), costs=leak(9e6))).tests
    assert [(each.name, each.change) for each in test.differences] == [("a.Screen", 8e6)]


def test_other_conditions_are_warned_of():
    old = runs(STEADY, conditions={"device": "a", "start type": "cold"}, temperature_c=30)
    new = runs(STEADY, conditions={"device": "b", "start type": "cold"}, temperature_c=33)
    assert compared(old, new).warnings == [
        "The device differs: a in the baseline, b in the candidate."
    ]


@pytest.mark.parametrize(
    ("names", "common"),
    [
        ([["load 17"], ["load 42"]], {"load <n>"}),
        ([["load 3fa9c2e1"], ["load b0071d55"]], {"load <n>"}),
        ([["row 1", "row 2"], ["row <n>"], ["row 1"]], {"row <n>"}),
        ([["job 1", "job 2"], ["job 3", "job 4"]], {"job <n>"}),
        ([["step1", "step2"], ["step1", "step2", "step3"]], {"step1", "step2", "step3"}),
        ([["sha256"], ["sha256"]], {"sha256"}),
    ],
)
def test_names_are_matched_across_runs_despite_their_ids(names, common):
    assert set(common_names(names).values()) == common


def test_sides_with_no_test_in_common():
    a, b, c = (f"Bench_{test}_iter000.perfetto-trace" for test in "abc")
    assert pair_by_test([a], [b]) == ({None: ([0], [0])}, [])
    with pytest.raises(BadInput, match="No test ran on both sides"):
        pair_by_test([a, b], [c])
