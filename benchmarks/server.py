"""20 analyses and 100 listeners on one server: no event may be lost, and /health stays prompt.

    python benchmarks/server.py [TRACE [SOURCE_DIR]]

Without arguments it uses the demo. Half of the listeners hang up after every second event and
resume with Last-Event-ID. Exits 1 if a bar is missed.
"""

import argparse
import os
import secrets
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import httpx2

from tracepin.bundled import bundled

ANALYSES, LISTENERS = 20, 100
# The slowest /health in twenty, as a share of the time that all of the analyses took.
HEALTH_BAR_RATIO = 0.05


def listen(client, analysis_id, hang_up_after=None):
    """The events, and how many connections they took."""
    events, connections = [], 0
    while not (events and events[-1]["event"].startswith("analysis_")):
        connections += 1
        headers = {"Last-Event-ID": events[-1]["id"]} if events else {}
        with client.stream("GET", f"/api/analyses/{analysis_id}/events", headers=headers) as reply:
            reply.raise_for_status()
            fields, had = {}, len(events)
            for line in reply.iter_lines():
                if line:
                    name, _, fields[name] = line.partition(": ")
                elif "id" in fields:
                    events.append({name: fields.pop(name) for name in ("id", "event", "data")})
                    if len(events) - had == hang_up_after:
                        break
    return events, connections


def health_ms(client):
    began = time.perf_counter()
    client.get("/health").raise_for_status()
    elapsed_ms = 1000 * (time.perf_counter() - began)
    time.sleep(0.02)
    return elapsed_ms


def measure(url, key, trace):
    limits = httpx2.Limits(max_connections=None)
    client = httpx2.Client(base_url=url, timeout=600, limits=limits, trust_env=False)
    client.headers["Authorization"] = f"Bearer {key}"
    probe = httpx2.Client(base_url=url, timeout=600, trust_env=False)
    with trace.open("rb") as file:
        body = {"traceId": client.post("/api/traces", files={"file": file}).json()["id"]}
    idle_ms = median(health_ms(probe) for _ in range(20))

    began = time.perf_counter()
    runs = [client.post("/api/analyses", json=body).json()["id"] for _ in range(ANALYSES)]
    with ThreadPoolExecutor(LISTENERS) as pool:
        plans = [(runs[n % ANALYSES], 2 if n < LISTENERS / 2 else None) for n in range(LISTENERS)]
        listeners = [pool.submit(listen, client, *plan) for plan in plans]
        busy_ms = [health_ms(probe)]
        while not all(listener.done() for listener in listeners):
            busy_ms.append(health_ms(probe))
    total_s = time.perf_counter() - began

    stored = {run: listen(client, run)[0] for run in runs}
    heard = [listener.result() for listener in listeners]
    wrong = sum(events != stored[run] for (run, _), (events, _) in zip(plans, heard, strict=True))
    completed = sum(events[-1]["event"] == "analysis_completed" for events in stored.values())
    slow_ms = sorted(busy_ms)[int(0.95 * len(busy_ms))]
    print(f"{completed} of {ANALYSES} analyses completed in {total_s:.1f} s")
    print(
        f"{sum(len(events) for events, _ in heard):,} events to {LISTENERS} listeners over "
        f"{sum(count for _, count in heard)} connections; {wrong} had a gap or a repeat"
    )
    print(
        f"/health: {idle_ms:.1f} ms idle; under load {median(busy_ms):.1f} ms median, "
        f"{slow_ms:.0f} ms at the 95th percentile, {max(busy_ms):.0f} ms worst of {len(busy_ms)}"
    )
    return completed == ANALYSES and not wrong and slow_ms <= HEALTH_BAR_RATIO * total_s * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path, nargs="?")
    parser.add_argument("source", type=Path, nargs="?")
    given = parser.parse_args()
    trace = given.trace or bundled("traces") / "demo-startup.pftrace"
    source = given.source if given.trace else bundled("codebases") / "demo-shop"
    command = [sys.executable, "-m", "tracepin", "serve", "--port", "0"]
    command += ["--source", source] if source else []
    with tempfile.TemporaryDirectory() as home:
        # None of the user's settings: a model among them would be sent twenty analyses.
        variables = {k: v for k, v in os.environ.items() if not k.startswith("TRACEPIN_")}
        key = secrets.token_urlsafe()
        variables |= {"TRACEPIN_HOME": home, "TRACEPIN_API_KEY": key}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables) as server:
            try:
                url = server.stdout.readline().partition("#")[0]
                return 0 if measure(url, key, trace) else 1
            finally:
                server.terminate()


if __name__ == "__main__":
    sys.exit(main())
