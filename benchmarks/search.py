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
# Times the time of bare ripgrep: for registering, that of a search that reads every file.
REGISTER_BAR, SEARCH_BAR = 6, 2.5


def timed(work, *arguments, **options):
    start = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - start, result


def bare_search(tree, query):
    command = ["rg", "--no-config", "-n", "-F", "-e", query, "."]
    return timed(subprocess.run, command, cwd=tree, capture_output=True)[0]


def search(registry, codebase_id, query):
    return browse(registry, codebase_id).search(query)


def measure(tree: Path, queries: list[str]) -> bool:
    registry = App().codebases
    files = registry.preview(tree).file_count  # and the disk's cache is warm for all that follows
    if files < MIN_FILES:
        print(f"The bars are meant for {MIN_FILES:,} source files or more.")
    rounds = [timed(registry.register, tree) for _ in range(ROUNDS)]
    register_s, codebase = median(seconds for seconds, _ in rounds), rounds[0][1]
    ratio = register_s / median(bare_search(tree, QUERIES[0]) for _ in range(ROUNDS))
    holds = ratio <= REGISTER_BAR
    print(f"{files:,} source files; medians of {ROUNDS} rounds")
    print(f"register: {ratio:.1f} times rg (bar {REGISTER_BAR}; {codebase.provenance.source})")

    print(f"{'query':<20} {'hits':>4} {'rg':>7} {'ours':>7}  ratio (bar {SEARCH_BAR})")
    for query in queries:
        bare, ours = [], []
        for _ in range(ROUNDS):
            bare.append(bare_search(tree, query))
            parser._shared._known.clear()
            seconds, found = timed(search, registry, codebase.codebase_id, query)
            ours.append(seconds)
        ratio = median(ours) / median(bare)
        holds &= ratio <= SEARCH_BAR
        figures = f"{median(bare):>6.2f}s {median(ours):>6.2f}s {ratio:>6.1f}"
        print(f"{query:<20} {len(found.hits):>4} {figures}{'  MISSED' * (ratio > SEARCH_BAR)}")
    return holds


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    options.add_argument("tree", type=Path)
    options.add_argument("queries", nargs="*", default=QUERIES)
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["TRACEPIN_HOME"] = home
        sys.exit(0 if measure(given.tree, given.queries) else 1)
