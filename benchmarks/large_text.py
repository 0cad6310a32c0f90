"""Times the reader on a log ten times as long, and the refusal of a gzip that unpacks too far.

usage: python benchmarks/large_text.py

Figures are ratios of CPU time from this one run. Every log ends in a dump, so it is read whole.
"""

import gzip
import random
import resource
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

from tracepin.domain.errors import BadInput
from tracepin.domain.limits import MIB, Limits
from tracepin.inputs.trace_file import open_trace

MESSAGES = [
    "I ActivityManager: Displayed com.example.shop/.Cart: +{n}ms",
    "D WifiScanner: found {n} networks, and the best has level=-{n}",
    "I Choreographer: Skipped {n} frames!  The application may be doing too much work.",
    "W System.err: java.io.IOException: request {n} failed\n"
    + "W System.err: \tat com.example.shop.Api.call(Api.kt:{line})\n" * 7
    + "W System.err: \tat java.lang.Thread.run(Thread.java:1012)",
    "D StrictMode: StrictMode policy violation; ~duration={n} ms: android.os.DiskReadViolation\n"
    "D StrictMode: \tat java.io.File.exists(File.java:829)\n"
    "D StrictMode: \tat com.example.shop.Cart.load(Cart.kt:{line})",
]
DUMP = '"main" prio=5 tid=1 Sleeping\n  at com.example.shop.Cart.save(Cart.kt:31)\n'
ATRACE_LINE = b"    shop-4120  ( 4120) [000] ...1  100.000001: tracing_mark_write: B|4120|load\n"


def write_log(path, size_mb):
    chance = random.Random(1)
    with path.open("w", encoding="utf-8") as file:
        while file.tell() < size_mb * 10**6:
            pid = chance.randrange(1000, 1050)
            [message] = chance.choices(MESSAGES, weights=[100, 100, 5, 2, 1])
            lines = message.format(n=chance.randrange(999), line=chance.randrange(99)).split("\n")
            file.writelines(f"03-01 10:00:00.123 {pid:5} {pid:5} {line}\n" for line in lines)
        file.write(DUMP)


def cpu_s(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def read(path):
    deque(open_trace(path, Limits()).chunks(), maxlen=0)


def refuse(path):
    try:
        read(path)
    except BadInput as refusal:
        if refusal.code == "TRACE_TOO_LARGE":
            return
    sys.exit("The gzip was not refused for its size.")


def unpack(path):
    with gzip.open(path) as file:
        deque(iter(lambda: file.read(MIB), b""), maxlen=0)


def main(file):
    times = []
    for size_mb in (10, 100):
        write_log(file, size_mb)
        times.append(cpu_s(lambda: read(file)))
    growth = times[1] / times[0]
    print(f"Log: 10 MB in {times[0]:.1f} s, 100 MB in {times[1]:.1f} s: {growth:.1f} times")

    block = ATRACE_LINE * (47 * 10**6 // len(ATRACE_LINE))
    file.write_bytes(gzip.compress(block) * 100)
    unpacking, refusing = cpu_s(lambda: unpack(file)), cpu_s(lambda: refuse(file))
    print(f"4.7 GB of gzip: unpacked in {unpacking:.1f} s, refused in {refusing:.1f} s")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MiB")
    return growth < 13 and refusing < 2 * unpacking


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not main(Path(folder) / "input"))
