"""Scores the first answer on real public recordings: the app, the symptom, the cause and its line.

usage: python benchmarks/recordings.py FOLDER [NAME...] [--show] [--eval-cases]

recordings.toml says where each recording and its source are, and gives its answer. FOLDER holds
each recording as NAME, its source as NAME.src/, and its mapping as NAME.mapping. Only the summary
and the first finding count. A problem that gets no finding is a false all-clear.

--eval-cases writes FOLDER/cases.toml, for `tracepin eval`, from those that have a known line.
"""

import argparse
import json
import os
import re
import sys
import tempfile
import tomllib
from pathlib import Path

import pygit2

import tracepin
from tracepin.report.formats import render

CASES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def analyse(folder, name, case):
    if not str(pygit2.hashfile(str(folder / name))).startswith(case["blob"]):
        sys.exit(f"{folder / name} is not the file that {case['origin']} holds.")
    return tracepin.analyze(
        folder / name,
        source=folder / f"{name}.src" if "source" in case else (),
        mapping=folder / f"{name}.mapping" if "mapping" in case else None,
    )


def faults(analysis, case):
    """What the first answer gets wrong."""
    process = analysis.trace.process
    app = f"{process.name} {process.pid}" if process else ""
    if not re.search(case.get("app", ""), app):
        yield f"the app is {app}"
    if "cause" not in case:
        if any(claim.cost_kind != "device" for claim in analysis.claims):
            yield "it is not quiet"
        if case.get("has_no_data") and not analysis.trace.not_recorded:
            yield "it does not say what is missing"
        return
    if not analysis.claims:
        yield "FALSE ALL-CLEAR"
        return
    first = analysis.claims[0]
    if not re.search(case.get("symptom", ""), f"{analysis.summary} {first.text}", re.IGNORECASE):
        yield "the symptom is missing"
    if not re.search(case["cause"], first.text):
        yield "the cause is another"
    binding = analysis.binding_of(first)
    ids = binding and binding.cause_reference_ids[:1] + binding.site_reference_ids[:1]
    places = [str(each).rpartition("/")[2] for each in analysis.references(ids or [])]
    # Where the trace names only a section, its site is all that can be known.
    if "site" in case and case["site"] not in places:
        yield f"the site is not among {places}"
    if "lines" in case and not set(places[:1]) & set(case["lines"]):
        yield f"the line is {places[:1]}"


def write_eval_cases(folder):
    def table(name, case):
        fields = {"trace": name, "source": f"{name}.src", "causes": case["lines"]}
        fields["other_causes"] = case.get("other_lines", [])
        if "mapping" in case:
            fields["mapping"] = f"{name}.mapping"
        return "[[case]]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in fields.items())

    tables = [table(n, c) for n, c in CASES.items() if "lines" in c and (folder / n).exists()]
    (folder / "cases.toml").write_text("\n".join(tables), encoding="utf-8")


def score(folder, names, show):
    found = {}
    for name in names:
        try:
            analysis = analyse(folder, name, CASES[name])
        except tracepin.TracepinError as error:
            analysis, found[name] = None, [f"refused: {error.message}"]
        else:
            found[name] = list(faults(analysis, CASES[name]))
        print("FAIL" if found[name] else "ok  ", name, "; ".join(found[name]), flush=True)
        if show and analysis:
            print(render(analysis, "text"))
    held_out = [name for name in names if CASES[name].get("held_out")]
    for title, group in (("All", names), ("Held out", held_out)):
        print(f"{title}: {sum(not found[name] for name in group)} of {len(group)} right")
    return not any(found.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(CASES))
    parser.add_argument("--show", action="store_true")
    parser.add_argument("--eval-cases", action="store_true")
    arguments = parser.parse_args()
    if arguments.eval_cases:
        sys.exit(write_eval_cases(arguments.folder))
    with tempfile.TemporaryDirectory() as os.environ["TRACEPIN_HOME"]:
        sys.exit(not score(arguments.folder, arguments.names, arguments.show))
