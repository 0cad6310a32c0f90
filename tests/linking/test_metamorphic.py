"""Changes to the source whose effect on a link is known, whatever the link was. All are seeded."""

import random
import re

import pytest

from benchmarks.linking.known import CASES, MARK, anchor_of, status_of
from tracepin.codebases.scope import folder_scope
from tracepin.domain.limits import Limits
from tracepin.linking.linker import Linker

OPENING = re.compile(r'beginSection\("Load feed"\);?|trace\("Load feed"\) \{')
UNREAD = ["com.vendor.Sdk.start();", "com.vendor.Sdk.shared().flush(1);"]
UNPROVEN = {
    name: {path: MARK.sub("", text) for path, text in case.items() if "." in path}
    for name, case in CASES.items()
    if case["expect"] != "corroborated" and OPENING.search(str(list(case.values())))
}
FAULTS = {"sleep": "Thread.sleep(500)", "io": 'new java.io.FileInputStream("a").read()'}


def link(root, anchor, excluded=()):
    scope = folder_scope(root, Limits(max_source_file_mib=1), excluded)
    return Linker([scope]).link_all([anchor_of(**anchor)])[0]


def sample(names, count=40):
    return random.Random(1).sample(sorted(names), count)


@pytest.mark.parametrize("name", sample(UNPROVEN))
def test_a_use_of_unread_code_never_raises_a_status(tree, name):
    added = random.Random(name).choice(UNREAD)
    files = {path: OPENING.sub(rf"\g<0>; {added}", text) for path, text in UNPROVEN[name].items()}
    files = {path: text.replace("{;", "{") for path, text in files.items()}
    assert status_of(link(tree(files), CASES[name].get("anchor", {}))) != "corroborated"


@pytest.mark.parametrize("name", sample(each for each in UNPROVEN if len(UNPROVEN[each]) > 1))
def test_a_file_that_cannot_be_read_never_raises_a_status(tree, name):
    files, anchor = UNPROVEN[name], CASES[name].get("anchor", {})
    lost = random.Random(name).choice([path for path in files if re.search("(java|kt)$", path)])
    excluded = link(tree(files, "excluded"), anchor, [lost])
    too_large = link(tree({**files, lost: files[lost] + "\n" * (1 << 20)}), anchor)
    assert "corroborated" not in (status_of(excluded), status_of(too_large))


def app(chance, activity, depth, prefix="", *, spaced=False):
    """A chain of so many classes, each with a namesake that the section does not call."""
    is_kotlin = [chance.random() < 0.5 for _ in range(8)]
    names = [f"{prefix}{chance.choice(['load', 'get', 'run', 'read'])}" for _ in range(8)]
    files = {}
    for at in range(depth + 1):
        is_last = at == depth
        work = (
            FAULTS[activity] if is_last else f"new {prefix.title()}Step{at + 1}().{names[at + 1]}()"
        )
        steps = ["Math.abs(1)", f"{work} /* cause */" if is_last else work]
        if not at:
            steps = ['Trace.beginSection("Load feed")', *steps, "Trace.endSection()"]
        for owner, body in {"Step": steps, "Decoy": [FAULTS[activity]]}.items():
            owner, gap = f"{prefix.title()}{owner}{at}", "\n\n  // note\n\t" if spaced else " "
            header = "fun" if is_kotlin[at] else "void"
            text = f"class {owner} {{{gap}{header} {names[at]}() {{{gap}"
            text += "".join(f"{each};\n{gap}" for each in body) + f"}}{gap}}}\n"
            text = f"package shop;\nimport android.os.Trace;\n{text}"
            files[f"{owner}.{'kt' if is_kotlin[at] else 'java'}"] = (
                text.replace("new ", "") if is_kotlin[at] else text
            )
    return files


@pytest.mark.parametrize("seed", range(12))
def test_renaming_reformatting_or_extracting_never_changes_the_cause(tree, seed):
    activity, depth = list(FAULTS)[seed % 2], seed % 4
    versions = {
        "first": app(random.Random(seed), activity, depth),
        "renamed": app(random.Random(seed), activity, depth, "other"),
        "reformatted": app(random.Random(seed), activity, depth, spaced=True),
        "extracted": app(random.Random(seed), activity, depth + 1),
    }
    for version, files in versions.items():
        found = link(tree(files, version), {"activity": activity})
        cause = found.causes[0]
        assert "/* cause */" in files[cause.file_path].split("\n")[cause.line_range.start - 1]
        assert status_of(found) == "corroborated", version
