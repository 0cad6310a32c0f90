"""Linking a whole analysis against bare ripgrep, and against ten times the files.

    python benchmarks/linking/speed.py [TREE...]

A small app, whose sections each reach their cause through three files, is put among 1,000 and then
10,000 other source files: copies from the trees given, or else generated ones. Nothing is kept
between rounds, not even the parser's child. Listing the tree is timed apart, since a run does it
while the trace loads. Exits 1 if a bar is missed, or a link is wrong.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median

from tracepin.codebases.scope import folder_scope
from tracepin.domain.anchor import Anchor
from tracepin.domain.limits import Limits
from tracepin.linking.linker import Linker
from tracepin.syntax import parser

ROUNDS = 5
FEW, MANY = 1_000, 10_000
BAR_RATIO, BAR_EXTRA_S, GROWTH_BAR = 3, 0.5, 12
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


def link_s(root):
    """The time to list the tree, and the time to link."""
    parser._shared.close()
    parser._shared._known.clear()
    start = time.perf_counter()
    linker = Linker([folder_scope(root, Limits())])
    linker.app_ids()
    listed = time.perf_counter()
    links = linker.link_all(LABELLED + WITHOUT_A_SITE)
    seconds = listed - start, time.perf_counter() - listed
    found = [link.causes[0].symbol for link in links[: len(FEATURES)] if not link.doubts]
    assert found == [f"{name}Disk.open" for name in FEATURES], links
    return seconds


def ripgrep_s(root):
    start = time.perf_counter()
    subprocess.run(["rg", "--no-config", "-nF", "beginSection", "."], cwd=root, capture_output=True)
    return time.perf_counter() - start


def main(trees):
    if not shutil.which("rg"):
        sys.exit("This needs ripgrep.")
    ours, bare = {}, {}
    for size in (FEW, MANY):
        with tempfile.TemporaryDirectory() as folder:
            build(Path(folder), size, trees)
            rounds = [(ripgrep_s(folder), *link_s(folder)) for _ in range(ROUNDS)]
        bare[size], listing_s, ours[size] = map(median, zip(*rounds, strict=True))
        print(f"{size:,} files: rg {bare[size]:.2f} s, listing {listing_s:.2f} s, ", end="")
        print(f"linking {ours[size]:.2f} s")
    bar_s, growth = BAR_RATIO * bare[MANY] + BAR_EXTRA_S, ours[MANY] / ours[FEW]
    print(f"bar {bar_s:.2f} s; ten times the files take {growth:.1f} times (bar {GROWTH_BAR})")
    return ours[MANY] > bar_s or growth > GROWTH_BAR


if __name__ == "__main__":
    sys.exit(main([Path(each) for each in sys.argv[1:]]))
