"""Linking a whole analysis against bare ripgrep, and against ten times the files.

    python benchmarks/linking/speed.py [TREE...]
    python benchmarks/linking/speed.py --apps TREE...

A small app, whose sections each reach their cause through three files, is put among 1,000 and then
10,000 other source files: copies from the trees given, or else generated ones. Nothing is kept
between rounds, not even the parser's child. Listing the tree is part of the time.

With `--apps`, each tree is a real app, linked as it stands: first eight of its own labels, each
waiting for another process, and then three of the framework's slices, each waiting for the disk.
Each is linked twice: with no facts stored, and with those of the first time. To compare two
versions, run this in a checkout of each, and divide the CPU times.

Exits 1 if a bar is missed, or a link is wrong.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median

from known import anchor_of
from round_trip import written_names

from tracepin.codebases.scope import folder_scope
from tracepin.domain.anchor import Anchor
from tracepin.domain.limits import Limits
from tracepin.linking.linker import Linker
from tracepin.linking.sites.manifest import components
from tracepin.syntax import parser

FEW, MANY = 1_000, 10_000
GROWTH_BAR = 12
FEATURES = ["Analytics", "Basket", "Catalog", "Checkout", "Coupons", "Search", "Reviews", "Stock"]
APP = {
    "ui/{0}Screen.kt": """package com.shop.ui
import com.shop.data.{0}Store
class {0}Screen(private val store: {0}Store) {{
    fun show(page: Int) = trace("{0}.load#$page") {{ listOf(page).forEach {{ store.read() }} }}
}}""",
    "data/{0}Store.java": """package com.shop.data;
public class {0}Store {{ {0}Disk disk; public void read() {{ disk.open(300); }} }}""",
    "data/{0}Disk.java": """package com.shop.data;
class {0}Disk {{ void open(long ms) {{ android.os.SystemClock.sleep(ms); }} }}""",
}
LABELLED = [
    Anchor(
        name=f"{name}.load#1",
        is_app_label=True,
        activity="sleep",
        total_ms=300,
        thread="shop",
        on_main_thread=True,
    )
    for name in FEATURES
]
WITHOUT_A_SITE = [Anchor(name=name) for name in ("bindApplication", "activityStart", "inflate")]


def others(trees):
    real = [f for tree in trees for f in sorted(tree.rglob("*")) if f.suffix in (".java", ".kt")]
    if real:
        return ((Path(*file.parts[-7:]), file.read_bytes()) for file in cycle(real))
    body = "".join(f'    int load{n}() {{ return log("step {n}"); }}\n' for n in range(150))
    return (
        (Path(f"p{n // 50}/C{n}.java"), f"package p{n // 50};\nclass C{n} {{\n{body}}}\n".encode())
        for n in count()
    )


def build(root, size, trees):
    files = {
        Path("app/src/main/java/com/shop", path.format(name)): text.format(name).encode()
        for name in FEATURES
        for path, text in APP.items()
    }
    for n, (path, content) in enumerate(islice(others(trees), size)):
        files[Path(f"lib{n // FEW}/src/main", path)] = content
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content)


def linked(root, anchors, facts_file=None):
    """The links, the time that they took, and the CPU time of this process and its children."""
    parser._shared.close()
    parser._shared._known.clear()
    start, start_cpu_s = time.perf_counter(), sum(os.times()[:4])
    scope = folder_scope(root, Limits())
    scope.facts_file = facts_file
    links = Linker([scope]).link_all(anchors)
    parser._shared.close()
    return links, time.perf_counter() - start, sum(os.times()[:4]) - start_cpu_s


def ripgrep_s(root):
    start = time.perf_counter()
    subprocess.run(["rg", "--no-config", "-nF", "beginSection", "."], cwd=root, capture_output=True)
    return time.perf_counter() - start


def measure(title, root, anchors, rounds):
    """Gives the links and their time."""
    ripgrep_s(root)  # fills the system's cache
    links, *times = zip(
        *((*linked(root, anchors), ripgrep_s(root)) for _ in range(rounds)), strict=True
    )
    ours_s, cpu_s, bare_s = map(median, times)
    print(f"{title}: {cpu_s:.2f} s of CPU, and {ours_s / bare_s:.0f} times as long as rg")
    return links[0], ours_s


def small_app(trees, rounds):
    seconds = {}
    for size in (FEW, MANY):
        with tempfile.TemporaryDirectory() as folder:
            build(Path(folder), size, trees)
            anchors = LABELLED + WITHOUT_A_SITE
            links, seconds[size] = measure(f"{size:,} files", folder, anchors, rounds)
        found = [link.causes[0].symbol for link in links[: len(FEATURES)] if not link.doubts]
        assert found == [f"{name}Disk.open" for name in FEATURES], links
    growth = seconds[MANY] / seconds[FEW]
    print(f"ten times the files take {growth:.1f} times (bar {GROWTH_BAR})")
    return growth > GROWTH_BAR


def workloads(tree):
    scope = folder_scope(tree, Limits())
    labels = list(written_names(scope, tree, "traceSection")[0])
    first_screens = [
        f"performCreate:{each.class_name}"
        for path in scope.files().files
        if path.endswith("AndroidManifest.xml")
        for each in components(scope.load(path).text)
        if each.element == "activity" and "android.intent.action.MAIN" in each.actions
    ]
    slices = ["bindApplication", *first_screens[:1], "RV OnBindView"]
    return {
        "labels": [
            anchor_of(name, "binder", thread="main", on_main_thread=True)
            for name in labels[:: max(len(labels) // 8, 1)][:8]
        ],
        "framework slices": [anchor_of(name, "io", is_app_label=False) for name in slices],
    }


def real_apps(trees):
    for tree in trees:
        for title, anchors in ((k, v) for k, v in workloads(tree).items() if v):
            with tempfile.TemporaryDirectory() as folder:
                first_s, again_s = (linked(tree, anchors, Path(folder, "facts"))[2] for _ in "12")
            peak_mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(
                f"{tree.name}, {len(anchors)} {title}: {first_s:.1f} s of CPU at first, "
                f"{again_s:.1f} s with facts stored; {peak_mib:.0f} MiB at most so far"
            )


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    options.add_argument("trees", nargs="*", type=Path)
    options.add_argument("--apps", action="store_true")
    options.add_argument("--rounds", type=int, default=5)
    given = options.parse_args()
    if not shutil.which("rg"):
        sys.exit("This needs ripgrep.")
    sys.exit(real_apps(given.trees) if given.apps else small_app(given.trees, given.rounds))
