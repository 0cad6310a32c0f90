"""Whole-process time and memory of `tracepin run`, against a bare load by the same engine.

usage: python benchmarks/speed.py SOURCE TRACE_2MB [TRACE_80MB [TRACE_800MB]]

Memory is the peak of the proportional set sizes of the process and its children, sampled every
100 ms in a run of its own. Each time is the median of five runs, or of one for the largest trace.
"""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time

import psutil

TRACEPIN = [sys.executable, "-m", "tracepin"]
BARE_LOAD = """
import sys
from pathlib import Path
from tracepin.app.settings import load_settings
from tracepin.app.traces import start_engine
with start_engine(load_settings(), Path(sys.argv[1]), use_cache=False)[0] as engine:
    engine.query("SELECT 1")
"""
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def seconds(command, runs=5, *, seen_before=True):
    def once():
        with tempfile.TemporaryDirectory() as empty:
            settings = os.environ if seen_before else {**os.environ, "TRACEPIN_HOME": empty}
            started = time.perf_counter()
            subprocess.run(command, check=True, env=settings, **QUIET)
            return time.perf_counter() - started

    return statistics.median(once() for _ in range(runs))


def peak_mb(command):
    peak = 0
    with psutil.Popen(command, **QUIET) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [each.memory_full_info() for each in (process, *process.children(True))]
                peak = max(peak, sum(getattr(each, "pss", each.rss) for each in family))
            time.sleep(0.1)
    return peak / 1e6


def rows(source, small, medium=None, large=None):
    def run(trace):
        return [*TRACEPIN, "run", trace, "--source", source]

    subprocess.run(run(small), check=True, **QUIET)  # compiles the engine
    yield "--help", seconds([*TRACEPIN, "--help"]), "s", 0.3
    yield "2 MB with source", seconds(run(small), seen_before=False), "s", 1.5
    if not medium:
        return
    bare = [sys.executable, "-c", BARE_LOAD, medium]
    bare_s, run_s = seconds(bare), seconds(run(medium), seen_before=False)
    bare_mb, run_mb = peak_mb(bare), peak_mb(run(medium))
    yield f"80 MB: {run_s:.2f} s, bare load {bare_s:.2f} s", run_s / bare_s, "x", 1.5
    yield f"80 MB: {run_mb:.0f} MB, bare load {bare_mb:.0f} MB", run_mb / bare_mb, "x", 1.5
    yield "80 MB again", seconds(run(medium)), "s", 1
    if large:
        large_s, large_mb = seconds(run(large), 1, seen_before=False), peak_mb(run(large))
        yield f"800 MB: {large_s:.1f} s, against 80 MB", large_s / run_s, "x", 12
        yield f"800 MB: {large_mb:.0f} MB, against 80 MB", large_mb / run_mb, "x", 12


if __name__ == "__main__":
    if not 3 <= len(sys.argv) <= 5:
        sys.exit(__doc__)
    missed = False
    with tempfile.TemporaryDirectory() as os.environ["TRACEPIN_HOME"]:
        for name, value, unit, bar in rows(*sys.argv[1:]):
            print(
                f"{'ok  ' if value <= bar else 'MISS'} {name}: {value:.2f}{unit} (bar {bar}{unit})"
            )
            missed |= value > bar
    sys.exit(missed)
