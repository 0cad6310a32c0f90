"""Time and memory of `tracepin run`, as ratios to a bare load of the same file by the same engine.

usage: python benchmarks/speed.py [--perfetto USUAL [LARGE]] [--only NAME...] [--runs N] [--cpu]

Each format of large_inputs.py is measured at its usual size and at ten times that; so are the
Perfetto traces that you give. A ratio is the median of N pairs of whole processes, run in turn.
Memory is the peak of the resident sizes of a process and its children, sampled every 100 ms.
On a busy machine, --cpu compares CPU time, which counts what two cores would overlap.
"""

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import large_inputs
import psutil

BARE_LOAD = """
import sys
from pathlib import Path
from tracepin.app.settings import load_settings
from tracepin.app.traces import start_engine
with start_engine(load_settings(), Path(sys.argv[1]), use_cache=False)[0] as engine:
    engine.query("SELECT 1")
"""
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
TIME_BARS = {"perfetto": 1.5}
TIME_BAR, MEMORY_BAR = 3, 1.5
# Ten times the input may cost this many times as much.
GROWTH_BAR = 12


def measured(command, use_cpu):
    """Its seconds, and its peak memory."""

    def now():
        used = os.times()
        return used.children_user + used.children_system if use_cpu else time.perf_counter()

    started, peak = now(), 0
    with psutil.Popen(command, **QUIET) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = (process, *process.children(recursive=True))
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.1)
    if process.returncode:
        sys.exit(f"It ended with status {process.returncode}: {command}")
    return now() - started, peak


def rows(name, traces, runs, use_cpu):
    costs = []
    for trace in traces:
        bare = [sys.executable, "-c", BARE_LOAD, trace]
        run = [sys.executable, "-m", "tracepin", "run", trace, "--no-cache"]
        pairs = [(measured(run, use_cpu), measured(bare, use_cpu)) for _ in range(runs)]
        costs.append(statistics.median(ours[0] for ours, _ in pairs))
        bars = {"time": TIME_BARS.get(name, TIME_BAR), "memory": MEMORY_BAR}
        for at, (what, bar) in enumerate(bars.items()):
            ratio = statistics.median(ours[at] / load[at] for ours, load in pairs)
            yield f"{name}, {trace.stat().st_size / 1e6:.3g} MB: {what}", ratio, bar
    if costs[1:]:
        yield f"{name}: time of the large against the usual", costs[1] / costs[0], GROWTH_BAR


def inputs(arguments, folder):
    if arguments.perfetto:
        yield "perfetto", arguments.perfetto
    for writer, megabytes in large_inputs.FORMATS.items():
        if arguments.only is None or writer.__name__ in arguments.only:
            sizes = {"usual": megabytes, "large": 10 * megabytes}
            yield writer.__name__, [large_inputs.write(writer, sizes[n], folder / n) for n in sizes]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--perfetto", type=Path, nargs="+")
    parser.add_argument("--only", nargs="*")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--cpu", action="store_true")
    arguments, missed = parser.parse_args(), False
    with tempfile.TemporaryDirectory() as os.environ["TRACEPIN_HOME"]:
        # The first run on a machine compiles the engine.
        demo = Path(__file__).parent.parent / "traces" / "demo-startup.pftrace"
        subprocess.run([sys.executable, "-c", BARE_LOAD, demo], check=True)
        for name, traces in inputs(arguments, Path(os.environ["TRACEPIN_HOME"])):
            for title, ratio, bar in rows(name, traces, arguments.runs, arguments.cpu):
                verdict = "ok  " if ratio <= bar else "MISS"
                print(f"{verdict} {title}: {ratio:.2f}x (bar {bar}x)", flush=True)
                missed |= ratio > bar
    sys.exit(missed)
