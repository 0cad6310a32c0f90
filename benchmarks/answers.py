"""Holds real recordings and their real source against the known answers (model-labelled).

usage: python benchmarks/answers.py RECORDINGS SOURCES

SOURCES has a folder for each tutorial case, with `demo-buggy` and `demo-fixed` in it.
"""

import os
import sys
import tempfile
from itertools import permutations
from pathlib import Path

import tracepin

# Recording, source, the first claims as (site, cause, status); None fits any status.
ANSWERS = [
    (
        "app-startup",
        [
            (f"StartupApp.java:{n}", f"StartupApp.java:{n + 1}", "corroborated")
            for n in (30, 24, 18)
        ],
    ),
    ("main-thread-io", [("MainIOActivity.java:32", "MainIOActivity.java:35", "compatible")]),
    ("lock-contention", [("LockActivity.java:37", "LockActivity.java:42", "corroborated")]),
    ("native-heap", [(None, "leak.cc:16", None)]),
]


def findings(analysis):
    for claim in analysis.claims:
        if binding := analysis.binding_of(claim):
            roles = (binding.site_reference_ids, binding.cause_reference_ids)
            firsts = [next(map(str, analysis.references(ids)), "") for ids in roles]
            yield *(first.rpartition("/")[2] for first in firsts), binding.mechanism_status


def checks(recordings, sources):
    def run(case, take, source_case, source):
        trace = recordings / f"tut-{case}-{take}.pftrace"
        return tracepin.analyze(trace, source=sources / source_case / source)

    def is_corroborated(analysis):
        return any(status == "corroborated" for *_, status in findings(analysis))

    for case, expected in ANSWERS:
        found = list(findings(run(case, "before", case, "demo-buggy")))
        pairs = [p for want, got in zip(expected, found) for p in zip(want, got)]  # noqa: B905
        fits = len(found) >= len(expected) and all(want in (None, got) for want, got in pairs)
        yield f"{case}: {found[: len(expected)]}", fits
    for case in ("main-thread-io", "app-startup", "native-heap", "lock-contention"):
        fixed = run(case, "before", case, "demo-fixed")
        yield f"{case} with the fixed source corroborates nothing", not is_corroborated(fixed)
    after = run("app-startup", "after", "app-startup", "demo-fixed")
    yield "the fixed start blames no sleep", all(".init" not in c.text for c in after.claims)
    for (case, _), (other, _) in permutations(ANSWERS, 2):
        analysis = run(case, "before", other, "demo-buggy")
        says_so = "source_mismatch" in {check.code for check in analysis.checks}
        yield f"{case} with {other}'s source is refused", says_so and not is_corroborated(analysis)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as os.environ["TRACEPIN_HOME"]:
        results = list(checks(*map(Path, sys.argv[1:])))
    for name, holds in results:
        print("ok  " if holds else "FAIL", name)
    sys.exit(not all(holds for _, holds in results))
