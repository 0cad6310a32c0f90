"""Gives each of our parsers new and large damaged files. It must read or refuse each, promptly.

    python benchmarks/fuzz.py SECONDS [PARSER...]

SECONDS is the time for each parser. After a failure, the file that caused it is left in place.
"""

import os
import random
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[1]
sys.path[:1] = [str(ROOT / "tests"), str(ROOT / "traces"), str(ROOT)]

from fuzz.damage import damaged  # noqa: E402
from fuzz.parsers import PARSERS, samples_of  # noqa: E402
from tracepin.domain.errors import BadInput  # noqa: E402

MOST_S, MOST_BYTES = 3, 200 << 20


def fuzz(name, seconds, file):
    check, samples = PARSERS[name][0], samples_of(name)
    end, us, tried = time.monotonic() + seconds, psutil.Process(), 0
    while time.monotonic() < end:
        file.write_bytes(damaged(random.choice(samples), random, most_repeats=20_000))
        began_s, began_bytes = time.process_time(), us.memory_info().rss
        with suppress(BadInput):
            check(file)
        assert time.process_time() - began_s < MOST_S, f"{name} is slow"
        assert us.memory_info().rss - began_bytes < MOST_BYTES, f"{name} swells"
        tried += 1
    print(f"{name}: {tried:,} inputs", flush=True)


def main(seconds, *names):
    folder = Path(tempfile.mkdtemp())
    os.environ["TRACEPIN_HOME"] = str(folder / "home")
    print(f"The last input is in {folder}")
    for name in names or PARSERS:
        fuzz(name, float(seconds), Path(tempfile.mkdtemp(dir=folder), "input"))
    shutil.rmtree(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
