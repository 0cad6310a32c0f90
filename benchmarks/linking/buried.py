"""Buries a slow statement below the sections of a real app, and sees if the linker digs it up.

    python benchmarks/linking/buried.py FOLDER [--wrappers REGEX] [--cases N] [--seed N]

A case starts at one of the app's labels, or at an activity's `onCreate`, and follows one to four
calls at random. It takes only calls of long names that have one body in the whole tree, so the way
is known without the linker's name resolution. (A library's namesake still gets in now and then, and
counts as a miss.) The fault goes at the top of the last function, in a copy of the tree: by turns a
sleep, and a binder call that the trace names. Where it is corroborated, the same statement is also
put in other functions below that start, after which it must not be. Exits 1 if it is.
"""

import argparse
import random
import re
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

from known import anchor_of, status_of
from round_trip import written_names

from tracepin.codebases.scope import folder_scope
from tracepin.domain.languages import is_test
from tracepin.domain.limits import Limits
from tracepin.linking.linker import Linker
from tracepin.syntax.outline import Declaration, Name, parts_of
from tracepin.syntax.parser import outlines

DEPTHS, RARE_NAME_CHARS, RIVALS_A_CASE = (1, 2, 3, 4), 12, 6
TRANSACTION = {"method": "IAccountManager::getPreviousName", "count": 1, "wait_ms": 137}
# A statement, and what a trace of it shows.
FAULTS = [
    ("Thread.sleep(137);", {"activity": "sleep", "ms": 137}),
    (
        "android.accounts.AccountManager.get(null).getPreviousName(null);",
        {"activity": "binder", "ms": 137, "binder_calls": [TRANSACTION]},
    ),
]
BEGIN, END = re.compile(r"begin(?!Async)\w*Section\w*|trace\w*"), re.compile("endSection|traceEnd")
# From the line of a function's name to the brace that ends its header.
HEADER = re.compile(r"[^{;]*?\)[^=(){;]*\{(?=\r?\n)")


class App:
    def __init__(self, folder):
        self.folder, self.scope = folder, folder_scope(folder, Limits())
        self.scope.facts_file = folder.with_name("facts.sqlite")
        paths = [p for p in self.scope.files().files if p.endswith((".java", ".kt"))]
        sources = [self.scope.load(path) for path in paths if not is_test(path)]
        parsed = outlines([source.to_parse for source in sources], keep=False)
        self.outlines = {s.file_path: each for s, each in zip(sources, parsed, strict=True) if each}
        self.functions, self.path_of = defaultdict(list), {}
        for path, outline in self.outlines.items():
            for each in outline.declarations:
                self.path_of |= dict.fromkeys(each.calls, path)
                if each.kind == "function":
                    self.functions[each.name].append(each)
                    self.path_of[each] = path

    def starts(self, wrappers):
        """Each slice, with the calls that are written in it."""
        for name, places in written_names(self.scope, self.folder, wrappers)[0].items():
            path, _, line = min(places).rpartition(":")
            if len(places) == 1 and path in self.outlines:
                yield {"name": name}, _inside(self.outlines[path], int(line))
        for each in self.functions["onCreate"]:
            if each.owner.name.endswith("Activity") and "abstract" not in each.owner.modifiers:
                package = self.outlines[self.path_of[each]].package
                name = f"performCreate:{package}.{each.owner.name}"
                yield {"name": name, "is_app_label": False}, each.calls

    def levels(self, calls):
        """The functions at each depth, each at the least by which it is reached."""
        seen = set()
        for _ in DEPTHS:
            level = [each for each in dict.fromkeys(map(self._target, calls)) if each]
            level = [each for each in level if each not in seen]
            seen.update(level)
            yield [each for each in level if self._opening(each)]
            calls = [call for each in level for call in each.calls]

    @contextmanager
    def holding(self, statement, function):
        """Gives the statement's place. No line moves."""
        file, at = self.folder / self.path_of[function], self._opening(function)
        text = self._text(function)
        file.write_bytes(f"{text[:at]} {statement}{text[at:]}".encode("latin-1"))
        yield self.path_of[function], text.count("\n", 0, at) + 1
        file.write_bytes(text.encode("latin-1"))

    def link(self, anchor):
        return Linker([self.scope]).link_all([anchor])[0]

    def _target(self, call):
        declared = self.functions.get(call.name, [])
        bodies = [each for each in declared if each.has_body]
        is_plain = len(call.name) >= RARE_NAME_CHARS and not BEGIN.fullmatch(call.name)
        if len(bodies) != 1 or not is_plain or not _may_run(call):
            return None
        (body,) = bodies
        marks = {*body.modifiers, *(each.name.lower() for each in body.annotations)}
        is_a_librarys = "override" in marks and len(declared) == 1
        is_hidden = "private" in marks and self.path_of[body] != self.path_of[call]
        fits = len(body.parameters) == len(call.arguments)
        return body if fits and not is_a_librarys and not is_hidden else None

    def _text(self, function):
        return (self.folder / self.path_of[function]).read_bytes().decode("latin-1")

    def _opening(self, function):
        text = self._text(function)
        start = sum(len(line) + 1 for line in text.split("\n")[: function.line - 1])
        found = HEADER.match(text, start)
        is_own = found and function.line + found[0].count("\n") < function.end_line
        return found.end() if is_own else 0


def _inside(outline, line):
    calls = [c for each in outline.declarations for c in each.calls if c.line == line]
    begin = next((call for call in calls if BEGIN.fullmatch(call.name)), None)
    if not begin:
        return []
    if isinstance(body := begin.arguments[-1], Declaration):
        return body.calls
    later = [call for call in outline.declaration_at(line).calls if call.start > begin.end]
    end = next((at for at, call in enumerate(later) if END.fullmatch(call.name)), 0)
    return later[:end]


def _may_run(call):
    """Not if it takes an exception, or if a constant may switch it off."""
    subjects = [part for block in call.blocks for part in parts_of(block.subject)]
    is_switched = any(isinstance(each, Name) and each.name.isupper() for each in subjects)
    return not is_switched and all(block.kind != "catch" for block in call.blocks)


def cases(app, given):
    """As many of each depth, as far as the app has them."""
    chance, by_depth = random.Random(given.seed), defaultdict(list)
    for start, calls in app.starts(given.wrappers):
        levels = list(app.levels(calls))
        for depth, level in zip(DEPTHS, levels, strict=True):
            if level:
                target = chance.choice(level)
                others = [each for level in levels for each in level if each is not target]
                rivals = chance.sample(others, min(len(others), RIVALS_A_CASE))
                by_depth[depth].append((start, target, rivals))
    for depth, found in sorted(by_depth.items()):
        for case in chance.sample(found, min(len(found), given.cases // len(DEPTHS))):
            yield depth, *case


def measure(app, given):
    tallies = {shown["activity"]: Counter() for _, shown in FAULTS}
    for (depth, start, target, rivals), (fault, shown) in zip(cases(app, given), cycle(FAULTS)):
        anchor, tally = anchor_of(**start, **shown), tallies[shown["activity"]]
        with app.holding(fault, target) as place:
            link = app.link(anchor)
            is_right = place in [(c.file_path, c.line_range.start) for c in link.causes[:1]]
            is_sure = status_of(link) == "corroborated"
            tally.update(cases=1, right=is_right)
            tally["corroborated" if is_right else "false"] += is_sure
            if not is_right:
                print(f"{anchor.name}: {status_of(link)}, and missed {target.symbol}, {depth} deep")
            elif not is_sure and given.verbose:
                print(f"{anchor.name}, {anchor.activity} in {target.symbol}:", *link.doubts)
            for rival in rivals[: given.rivals] if is_right and is_sure else ():
                tally["rivals"] += 1
                with app.holding(fault, rival):
                    if status_of(app.link(anchor)) == "corroborated":
                        print(f"{anchor.name}: overlooked the rival in {rival.symbol}")
                        tally["false"] += 1
    for activity, tally in tallies.items():
        print(
            f"{given.folder.name}, {activity}: first cause right {tally['right']} of "
            f"{tally['cases']}; corroborated {tally['corroborated']}; rivals tried "
            f"{tally['rivals']}; false corroborated {tally['false']}"
        )
    return any(tally["false"] for tally in tallies.values())


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    options.add_argument("folder", type=Path)
    options.add_argument("--wrappers", default="")
    options.add_argument("--cases", type=int, default=40)
    options.add_argument("--seed", type=int, default=1)
    options.add_argument("--rivals", type=int, default=RIVALS_A_CASE, help="at most, for a case")
    options.add_argument("--verbose", action="store_true", help="say what withholds each proof")
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(given.folder, Path(scratch, "tree"), symlinks=True)
        sys.exit(measure(App(copy), given))
