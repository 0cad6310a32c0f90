"""Runs the linker on small cases with known answers, and reports how often it is right.

    python benchmarks/linking/known.py [PART OF A CASE'S NAME]
    python benchmarks/linking/known.py --held-out

A case is a table in `cases/*.toml`. Its keys with a dot are source files, in which `// site` and
`// cause` mark the right lines; the marks are removed before the linker sees them. `expect` is the
right status, or `none` for no link. A `compatible` case names a kind of `doubt` that it must raise.
`anchor` changes the default anchor: the section `Load feed`, asleep once for 500 ms. The answers
are model-labelled.
"""

import re
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

from tracepin.analysis import verifier
from tracepin.codebases.scope import folder_scope
from tracepin.domain.anchor import Anchor
from tracepin.domain.limits import Limits
from tracepin.domain.source import Link
from tracepin.linking.linker import Linker

MARK = re.compile(r" // (site|cause)(?: (cause))?$", re.MULTILINE)


def cases_in(pattern):
    return {
        f"{file.stem}: {name}": case
        for file in sorted(Path(__file__).parent.glob(pattern))
        for name, case in tomllib.loads(file.read_text("utf-8")).items()
    }


CASES = cases_in("cases/*.toml")


@dataclass
class Outcome:
    """`site` and `cause` say whether the first one given is right; None if none is marked."""

    link: Link
    expected: str
    status: str
    site: bool | None
    cause: bool | None
    has_doubt: bool

    @property
    def is_right(self):
        return self.status == self.expected and False not in (self.site, self.cause, self.has_doubt)

    @property
    def is_falsely_corroborated(self):
        return self.status == "corroborated" and not self.is_right


def anchor_of(name="Load feed", activity="sleep", ms=500, **more):
    fields = {"total_ms": ms, "states": {activity: ms}, "is_app_label": True}
    fields |= {"wait_count": 1, "longest_wait_ms": more.get("median_wait_ms", ms)}
    return Anchor(name=name, activity=activity, **fields | more)


def status_of(link):
    """What the verifier makes of a link, when the trace's side holds and text was delivered."""
    return verifier.status_of(link) if link.sites else "none"


def run(case, folder):
    marked = {"site": set(), "cause": set()}
    for path, text in case.items():
        if "." in path:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(MARK.sub("", text), "utf-8")
            for mark in MARK.finditer(text):
                line = text.count("\n", 0, mark.start()) + 1
                for kind in filter(None, mark.groups()):
                    marked[kind].add(f"{path}:{line}")
    (link,) = Linker([folder_scope(folder, Limits())]).link_all(
        [anchor_of(**case.get("anchor", {}))]
    )
    site = {str(each) for each in link.sites} == marked["site"] if marked["site"] else None
    first = str(link.causes[0]) if link.causes else None
    cause = first in marked["cause"] if marked["cause"] else None
    has_doubt = "doubt" not in case or any(each.kind == case["doubt"] for each in link.doubts)
    return Outcome(link, case["expect"], status_of(link), site, cause, has_doubt)


def main(wanted=""):
    cases, wanted = (cases_in("held_out.toml"), "") if wanted == "--held-out" else (CASES, wanted)
    outcomes = []
    for name, case in cases.items():
        if wanted in name:
            with tempfile.TemporaryDirectory() as folder:
                outcomes.append(outcome := run(case, Path(folder)))
            if not outcome.is_right:
                link = outcome.link
                print(f"{name}: {outcome.status}, not {outcome.expected}")
                print(" ", *link.sites, "->", *link.causes, link.reason, *link.doubts)
    near_misses = sum(each.expected in ("ambiguous", "none") for each in outcomes)
    print(f"{len(outcomes)} cases, {near_misses} of them ambiguous or without a link")
    for title, answers in {
        "status": [each.status == each.expected for each in outcomes],
        "doubt": [each.has_doubt for each in outcomes if each.expected == "compatible"],
        "sites": [each.site for each in outcomes if each.site is not None],
        "first cause": [each.cause for each in outcomes if each.cause is not None],
    }.items():
        print(f"{title} right: {sum(answers)} of {len(answers)}")
    false = sum(each.is_falsely_corroborated for each in outcomes)
    print(f"false corroborated: {false}")
    return bool(false)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
