"""Scores the first answer on reports from public bug trackers, each with its app's source.

usage: python benchmarks/reports.py FOLDER [NAME...] [--held-out] [--show]

reports.toml says where each report and its source are, and gives its answer. FOLDER holds each
report's text as NAME.txt, and a clone of its source, at that commit, as NAME.src/. Only the summary
and the first finding count. A report that gets neither a finding nor a reason is a false all-clear.
"""

import argparse
import os
import re
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

import tracepin
from tracepin.report.formats import render

CASES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
RIGHT = ("the right line", "says why it cannot")


def is_at(reference, places):
    for place in places:
        name, first, last = re.fullmatch(r"(.+):(\d+)(?:-(\d+))?", place).groups()
        is_inside = int(first) <= reference.line_range.start <= int(last or first)
        if is_inside and Path(reference.file_path).name == name:
            return True
    return False


def judge(analysis, case):
    """The verdict, and what was given instead."""
    if not analysis.claims:
        return "FALSE ALL-CLEAR", analysis.summary
    first = analysis.claims[0]
    binding = analysis.binding_of(first)
    causes = analysis.references(binding.cause_reference_ids[:1] if binding else [])
    given = f"{first.text} {[str(each) for each in causes]}"
    if not re.search(case["says"], f"{analysis.summary} {first.text}"):
        return "misread", given
    if binding and binding.mechanism_status == "corroborated" and not case.get("can_be_proven"):
        return "overclaimed", given
    if "lines" not in case:
        return ("wrong line", given) if causes else (RIGHT[1], "")
    # Where the holder of a lock is missing, the waiter's line is all that can be known.
    sites = analysis.references(binding.site_reference_ids[:1] if binding else [])
    for place in (causes or sites)[:1]:
        is_old = getattr(place, "revision", None)
        if is_at(place, case.get("old_lines", case["lines"]) if is_old else case["lines"]):
            return RIGHT[0], ""
    return "wrong line" if causes else "no line", given


def run(folder, name, show):
    case = CASES[name]
    try:
        analysis = tracepin.analyze(folder / f"{name}.txt", source=folder / f"{name}.src")
    except tracepin.TracepinError as error:
        is_right = "lines" not in case and re.search(case["says"], error.message)
        return (RIGHT[1], "") if is_right else ("refused", error.message)
    if show:
        print(render(analysis, "text"))
    return judge(analysis, case)


def score(folder, names, show):
    verdicts = Counter()
    for name in names:
        verdict, given = run(folder, name, show)
        verdicts[verdict] += 1
        print("ok  " if verdict in RIGHT else "FAIL", f"{name}: {verdict}", given, flush=True)
    right = sum(verdicts[each] for each in RIGHT)
    print(f"{right} of {len(names)} right:", ", ".join(f"{n} {v}" for v, n in verdicts.items()))
    return right >= 0.9 * len(names) and not verdicts["FALSE ALL-CLEAR"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(CASES))
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    chosen = [n for n in arguments.names if CASES[n].get("held_out") or not arguments.held_out]
    with tempfile.TemporaryDirectory() as os.environ["TRACEPIN_HOME"]:
        sys.exit(not score(arguments.folder, chosen, arguments.show))
