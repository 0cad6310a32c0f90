"""Whether a batch scales with its workers, and survives losing one.

usage: python benchmarks/batch.py [TRACES]

It generates small traces, and analyses them in a plain loop; on a scheduler with one worker; with
two; and with two, of which one is killed halfway. Starting the cluster is not timed.
"""

import logging
import sys
import tempfile
import time
from pathlib import Path

import psutil
from distributed import LocalCluster

from tracepin.app.batches import BatchRequest, run_batch
from tracepin.app.context import App
from tracepin.app.request import SourceRequest
from tracepin.app.settings import Settings
from tracepin.bundled import bundled

sys.path.insert(0, str(bundled("traces")))
from scenes import Scene


def write_fleet(folder, count):
    for number in range(count):
        scene = Scene()
        with scene.app("com.example.shop").launch("cold") as main:
            with main.section("Session.save"):
                main.run(3).disk(40 + number / 2)
            if number % 4 == 0:
                with main.section("Payments.connect"):
                    main.sleep(600.2)
        scene.write(folder / f"{number:04}.pftrace")


def analysed(app, folder, workers, *, kill=False):
    """The result and the seconds that it took. With no workers, it is a plain loop."""
    source = SourceRequest(folders=[bundled("codebases") / "demo-shop"])
    request = BatchRequest(traces=[folder], source=source, workers=0, resume=False)
    victims = []

    def kill_halfway(event):
        if victims and event.data["message"].startswith("Analysed 5"):
            psutil.Process(victims.pop()).kill()

    def timed():
        start = time.perf_counter()
        return run_batch(app, request, kill_halfway), time.perf_counter() - start

    if not workers:
        return timed()
    # As a team would start one for --scheduler.
    quiet = {"dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=workers, threads_per_worker=1, memory_limit=0, **quiet) as cluster:
        request.scheduler = cluster.scheduler_address
        victims += [cluster.workers[0].pid] if kill else []
        found = timed()
    assert not victims, "no worker was killed"
    return found


def main(count=200):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_fleet(folder, count)
        app = App(Settings(home=folder / ".home"))
        runs = {
            "plain loop": analysed(app, folder, 0),
            "one worker": analysed(app, folder, 1),
            "two workers": analysed(app, folder, 2),
            "two, one killed": analysed(app, folder, 2, kill=True),
        }
    expected = runs["plain loop"][0]
    for name, (result, seconds) in runs.items():
        same = "same result" if result == expected else "ANOTHER RESULT"
        print(f"{name:16} {seconds:6.1f} s  {result.trace_count} traces, {same}")
    ratio = runs["one worker"][1] / runs["two workers"][1]
    print(f"Two workers are {ratio:.2f} times as fast as one. The bar is 1.5.")
    return ratio < 1.5 or any(result != expected for result, _ in runs.values())


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
