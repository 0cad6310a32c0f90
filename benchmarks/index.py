"""Indexing without vectors on a large real app: time, memory, one changed file, and exact names.

    python benchmarks/index.py TREE

It works on a copy of the tree. Builds are whole `tracepin codebase reindex` commands, so each pays
for starting and for importing LanceDB; the change is also timed as a running server would do it.
Exits 1 if a bar is missed.
"""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

from tracepin.app.context import App
from tracepin.domain.languages import is_generated, is_test
from tracepin.index.graph import Graph

MIN_FILES = 2000
CHANGE_BAR_RATIO, FIRST_BAR = 0.1, 0.95
NAMES, GRAPHS = 400, 30
# The answers come from these patterns, and so owe nothing to the parser that is being measured.
DECLARES = re.compile(
    r"[ \t]*(?:[a-z]+ )*(?:class|interface|object|enum) (\w+)"
    r"|[ \t]*(?:[a-z]+ )*fun (?:<.*?> )?(?:[\w.<>?]+\.)?(\w+)\("
    r"|[ \t]*(?:public|protected|private) (?:[a-z]+ )*[\w.<>\[\]]+ ([a-z]\w+)\("
)


def reindex(codebase_id):
    """Seconds, and the peak memory of the command and its parser together."""
    command = [sys.executable, "-m", "tracepin", "codebase", "reindex", codebase_id]
    start_s, peak_bytes = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak_bytes = max(peak_bytes, sum(each.memory_info().rss for each in family))
        time.sleep(0.05)
    assert process.returncode == 0
    return time.perf_counter() - start_s, peak_bytes / 1e6


def declared_once(tree, files):
    """Name: the one place in production code that declares it. Tests may declare it too."""
    places = defaultdict(list)
    for path in files:
        if path.endswith((".kt", ".java")) and not is_test(path) and not is_generated(path):
            for number, line in enumerate(
                (tree / path).read_text("utf-8", "replace").split("\n"), 1
            ):
                if found := DECLARES.match(line):
                    places[found[found.lastindex]].append((path, number))
    return {name: found[0] for name, found in sorted(places.items()) if len(found) == 1}


def measure(tree):
    app = App()
    codebase_id = app.codebases.register(tree).codebase_id
    scope = app.codebases.scope(codebase_id)
    files = scope.files().files
    if len(files) < MIN_FILES:
        print(f"The bars are meant for {MIN_FILES:,} source files or more.")
    build_s, memory_mb = reindex(codebase_id)
    built = app.indexes.state(codebase_id).active
    print(f"{built.file_count:,} files, {built.chunk_count:,} chunks")
    print(f"build: {build_s:.1f} s, {memory_mb:.0f} MB")

    answers = declared_once(tree, files)
    names = random.Random(0).sample(list(answers), min(NAMES, len(answers)))
    right, lookups_s = 0, []
    for name in names:
        start_s = time.perf_counter()
        hits = app.indexes.search(codebase_id, name, lambda path: True).hits
        lookups_s.append(time.perf_counter() - start_s)
        path, line = answers[name]
        right += any(
            c.file_path == path and c.start_line <= line <= c.end_line for c, _ in hits[:1]
        )
    print(f"right definition first: {right} of {len(names)} (bar {FIRST_BAR:.0%}); ", end="")
    print(f"median lookup {median(lookups_s) * 1000:.0f} ms")

    right_in_graph, graphs_s = 0, []
    for name in names[:GRAPHS]:
        start_s = time.perf_counter()
        found = Graph([scope]).named(name, 1).definitions
        graphs_s.append(time.perf_counter() - start_s)
        right_in_graph += [str(each.location) for each in found] == ["{}:{}".format(*answers[name])]
    print(f"symbols: right in {right_in_graph} of {len(graphs_s)}; ", end="")
    print(f"median {median(graphs_s):.2f} s, worst {max(graphs_s):.2f} s")

    def change_a_file():
        with (tree / answers[names[0]][0]).open("a") as file:
            file.write("// changed\n")

    change_a_file()
    command_s, _ = reindex(codebase_id)
    change_a_file()
    start_s = time.perf_counter()
    assert app.indexes.reindex(codebase_id).active.files_redone == 1
    change_s = time.perf_counter() - start_s
    print(f"one changed file: {command_s:.1f} s as a command ({command_s / build_s:.0%}), ", end="")
    print(f"{change_s:.1f} s in process ({change_s / build_s:.0%}; bar {CHANGE_BAR_RATIO:.0%})")
    return change_s < CHANGE_BAR_RATIO * build_s and right >= FIRST_BAR * len(names)


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    options.add_argument("tree", type=Path)
    given = options.parse_args().tree
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TRACEPIN_HOME"] = f"{scratch}/home"
        copy = shutil.copytree(given, Path(scratch, "tree"), symlinks=True)
        sys.exit(0 if measure(copy) else 1)
