"""How often `tracepin compare` catches a slowdown, and how often it cries wolf.

usage: python benchmarks/compare_power.py [TRIALS]

Method. A run has 50 sections, whose usual times fall off as 1/rank and add up to a start of
1,000 ms. Each section's time is multiplied by log-normal noise of its own, and all of them by one
more skewed factor for the state of the device (a shifted gamma, skewness 1). The two carry 30% and
70% of the variance, and are scaled so that the start time's standard deviation is the stated
spread of its mean. The frame percentile and the peak memory have the same spread and skew, and are
independent: the worst case for false alarms. A slowdown adds 20% of the start time to one section,
drawn at random. The runs go through `decide`, as measured ones do, with its default threshold.
A false alarm is a verdict of `regression` or `improvement` when nothing changed.
"""

import sys
from collections import Counter

import numpy as np

from tracepin.compare.measurement import SECTION, Cost, Measurement
from tracepin.compare.statistics import Tolerance
from tracepin.compare.verdict import Runs, decide
from tracepin.domain.analysis import Figure, TraceInfo

SEED = 1
FIGURES = {"startup.duration_ms": "ms", "frames.p90_ms": "ms", "memory.peak_rss_bytes": "bytes"}
USUAL_MS = 1 / np.arange(1, 51)
USUAL_MS *= 1000 / USUAL_MS.sum()
NAMES = [f"section {chr(65 + n // 26)}{chr(97 + n % 26)}" for n in range(50)]
TRACE = TraceInfo(name="simulated", sha256="")


def simulated_run(random, spread, usual_ms):
    def skewed(deviation):
        return 1 + deviation * (random.gamma(4) - 4) / 2

    own = spread * np.sqrt(0.3) * USUAL_MS.sum() / np.linalg.norm(USUAL_MS)
    sigma = np.sqrt(np.log1p(own**2))
    times = usual_ms * random.lognormal(-(sigma**2) / 2, sigma, 50) * skewed(spread * np.sqrt(0.7))
    values = [times.sum(), 30 * skewed(spread), 2e8 * skewed(spread)]
    figures = {
        name: Figure(name=name, scene="", title=name, value=value, unit=unit, evidence_id="")
        for (name, unit), value in zip(FIGURES.items(), values, strict=True)
    }
    costs = [Cost(SECTION, NAMES[n], True, ms, n) for n, ms in enumerate(times.tolist())]
    return Measurement(TRACE, figures, costs)


def simulate(trials, spread, slowdown, runs=5):
    """The share of each verdict; under `named`, of regressions with the right section first."""
    random, counts = np.random.default_rng(SEED), Counter()
    for _ in range(trials):
        culprit, slower_ms = random.integers(50), USUAL_MS.copy()
        slower_ms[culprit] += slowdown * USUAL_MS.sum()
        sides = [
            [simulated_run(random, spread, usual_ms) for _ in range(runs)]
            for usual_ms in (USUAL_MS, slower_ms)
        ]
        comparison, _ = decide([Runs(None, *sides)], list(FIGURES), Tolerance())
        first = [difference.name for difference in comparison.tests[0].differences[:1]]
        counts[comparison.verdict] += 1
        counts["named"] += comparison.verdict == "regression" and first == [NAMES[culprit]]
    return Counter({outcome: count / trials for outcome, count in counts.items()})


def main(trials=2000):
    outcomes = ["regression", "improvement", "no_change", "inconclusive", "named"]
    print(
        f"{trials} trials a row, seed {SEED}\nspread runs slowdown", *(f"{o:>12}" for o in outcomes)
    )
    found = {}
    for spread, runs in ((0.05, 5), (0.15, 5), (0.15, 25)):
        for slowdown in (0.2, 0):
            shares = found[spread, runs, slowdown] = simulate(trials, spread, slowdown, runs)
            row = (f"{shares[outcome]:12.1%}" for outcome in outcomes)
            print(f"{spread:6.0%} {runs:4} {slowdown:8.0%}", *row, flush=True)
    caught, quiet = found[0.05, 5, 0.2], found[0.05, 5, 0]
    return caught["regression"] < 0.9 or quiet["regression"] + quiet["improvement"] > 0.02


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
