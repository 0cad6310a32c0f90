"""Search against bare ripgrep, and the time to register, on a large real tree.

    python benchmarks/search.py TREE [QUERY]...

Each search is timed in process, through a registered codebase, with redaction, symbols and the
audit. Parsed files are forgotten between rounds. Exits 1 if a bar is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tracepin.app.context import App
from tracepin.codebases.selection import browse
from tracepin.syntax import parser

# Absent, rare, common and everywhere.
QUERIES = ["NoSuchTextAnywhere", "beginSection", "Thread.sleep", "onCreate", "import"]
ROUNDS = 5
MIN_FILES = 10_000
REGISTER_BAR_S = 2.0
SEARCH_BAR_RATIO, SEARCH_BAR_EXTRA_S = 1.5, 0.2


def timed(work, *arguments, **options):
    start = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - start, result


def search(registry, codebase_id, query):
    return browse(registry, codebase_id).search(query)


def measure(tree: Path, queries: list[str]) -> bool:
    registry = App().codebases
    files = registry.preview(tree).file_count  # and the disk's cache is warm for all that follows
    if files < MIN_FILES:
        print(f"The bars are meant for {MIN_FILES:,} source files or more.")
    rounds = [timed(registry.register, tree) for _ in range(ROUNDS)]
    register_s, codebase = median(seconds for seconds, _ in rounds), rounds[0][1]
    holds = register_s < REGISTER_BAR_S
    print(f"{files:,} source files; medians of {ROUNDS} rounds")
    print(f"register: {register_s:.2f} s (bar {REGISTER_BAR_S} s; {codebase.provenance.source})")

    print(f"{'query':<20} {'hits':>4} {'rg':>7} {'ours':>7} {'bar':>7}")
    for query in queries:
        bare, ours = [], []
        for _ in range(ROUNDS):
            command = ["rg", "--no-config", "-n", "-F", "-e", query, "."]
            bare.append(timed(subprocess.run, command, cwd=tree, capture_output=True)[0])
            parser._shared._known.clear()
            seconds, found = timed(search, registry, codebase.codebase_id, query)
            ours.append(seconds)
        bar_s = SEARCH_BAR_RATIO * median(bare) + SEARCH_BAR_EXTRA_S
        holds &= median(ours) <= bar_s
        figures = " ".join(f"{each:>6.2f}s" for each in (median(bare), median(ours), bar_s))
        print(f"{query:<20} {len(found.hits):>4} {figures}{'  MISSED' * (median(ours) > bar_s)}")
    return holds


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    options.add_argument("tree", type=Path)
    options.add_argument("queries", nargs="*", default=QUERIES)
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["TRACEPIN_HOME"] = home
        sys.exit(0 if measure(given.tree, given.queries) else 1)
