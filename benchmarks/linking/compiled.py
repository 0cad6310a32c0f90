"""Holds the linker's view of a Java library's calls against the compiler's.

    python benchmarks/linking/compiled.py FOLDER [--classpath PATH] [--verbose]

It compiles FOLDER with `javac`, and reads each call's target with `javap`. Of the calls that the
linker resolves to one declaration, it counts those where the compiler has the same. Of the
compiler's calls into FOLDER, it counts those that the linker neither follows nor doubts. It leaves
out what the compiler writes by itself: bridges, the members of enums, the constructors of
anonymous classes, and an implied `super()`.
"""

import argparse
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from tracepin.codebases.scope import folder_scope
from tracepin.domain.limits import Limits
from tracepin.linking.facts.facts import Facts
from tracepin.linking.resolve.calls import callees
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.walk.edges import use_of

METHOD = re.compile(
    r"^  \S[^\n]*?(?:([\w$.]+)\([^\n]*|\{\});\n    descriptor: (\S+)\n    flags: ([^\n]*)"
    r"((?:\n    [^\n]*)*)",
    re.MULTILINE,
)
CALL = re.compile(r'(\d+): invoke(?!dynamic).*// \w*Method (?:([\w/$]+)\.)?"?([\w$<>]+)"?:(\S+)')
# A chain of calls may get the line of any of its parts.
NEARBY_LINES = 2


@dataclass
class Method:
    file: str
    owner: str
    name: str
    descriptor: str
    is_written: bool
    lines: list[int]
    calls: list[tuple[int, str, str, str]] = field(default_factory=list)

    def is_at(self, place):
        body = place.declaration
        if not place.file.path.endswith(self.file):
            return False
        if self.name == "<init>" and not body.constructors and body.kind == "class":
            return bool(re.search(rf"[/$]\d*{body.name or '[0-9]'}$", self.owner))
        if self.name != ("<init>" if body.kind == "constructor" else body.name):
            return False
        if self.lines:
            return any(body.start_line <= line <= body.end_line for line in self.lines)
        types = re.findall(r"\[*(?:L[^;]+;|\w)", self.descriptor.partition(")")[0])
        return self.owner.endswith(body.owner.name) and len(types) == len(body.parameters)


def compiled(folder, classpath):
    """Each class's methods, and its supertypes."""
    sources = [each for each in folder.rglob("*.java") if each.name != "module-info.java"]
    with tempfile.TemporaryDirectory() as out:
        options = ["-g", "-nowarn", "-proc:none", "-cp", classpath, "-d", out]
        subprocess.run(["javac", *options, *sources], check=True)
        listing = subprocess.check_output(["javap", "-v", "-p", *Path(out).rglob("*.class")])
    methods, parents = {}, {}
    for text in listing.decode().split("Classfile ")[1:]:
        owner = re.search(r"this_class: \S+ +// (\S+)", text)[1]
        file = f"{owner.rpartition('/')[0]}/" + re.search(r'Compiled from "(.+)"', text)[1]
        header = re.sub(r"<.*?>+", "", re.search(r"Compiled from .*\n(.*)", text)[1])
        parents[owner] = [each.replace(".", "/") for each in re.findall(r"\w+\.[\w.$]+", header)][
            1:
        ]
        for name, descriptor, flags, code in METHOD.findall(text):
            name = "<init>" if "." in name else name or "<clinit>"
            table = [(int(at), int(line)) for line, at in re.findall(r" line (\d+): (\d+)", code)]
            is_added = "ACC_SYNTHETIC" in flags and not name.startswith("lambda$")
            is_added |= "ACC_ENUM" in text.partition("this_class")[0] and name[:5] == "value"
            is_added |= name == "<init>" and owner.rpartition("$")[2].isdigit()
            method = Method(file, owner, name, descriptor, not is_added, [n for _, n in table])
            for at, target, *member in CALL.findall(code):
                line = max(each for each in table if each[0] <= int(at))[1]
                method.calls.append((line, target or owner, *member))
            methods[owner, name, descriptor] = method
    return methods, parents


def calls_by_file(methods, parents):
    """Each call's line, its name, and the method that it links to. None is one outside."""
    found = defaultdict(list)
    for caller in (each for each in methods.values() if each.is_written):
        for line, owner, name, descriptor in caller.calls:
            owners = [owner]
            for each in owners:
                owners += parents.get(each, ()) if name != "<init>" else ()
            keys = ((each, name, descriptor) for each in owners)
            target = next((methods[key] for key in keys if key in methods), None)
            is_upward = caller.name == name == "<init>" and owner in parents[caller.owner]
            if not target or target.is_written:
                found[caller.file].append((line, name, target, is_upward))
    return found


def measure(folder, given):
    theirs, tally = calls_by_file(*compiled(folder, given.classpath)), Counter()
    resolver = Resolver(facts := Facts([folder_scope(folder, Limits())]))

    def note(what, where):
        tally[what] += 1
        if given.verbose and what in ("wrong", "missed"):
            print(what, *where)

    for file in facts.open(facts.code_paths, ["java"]):
        calls = next((theirs[name] for name in theirs if file.path.endswith(name)), [])
        ours = []
        for place in file.places:
            for call in (*place.declaration.calls, *place.declaration.implied):
                resolver.start_over()
                found, members = callees(resolver, call, place), resolver.members(call, place)[0]
                is_made = call.is_new or call.name in ("this", "super", "<init>")
                name = "<init>" if is_made else call.name
                span = range(call.line - NEARBY_LINES, call.end_line + NEARBY_LINES + 1)
                ours.append((name, span, use_of(resolver, call, place), members))
                targets = [t for line, each, t, _ in calls if each == name and line in span]
                is_anonymous = any(
                    each.name == "<init>" and each.line == call.line
                    for each in place.declaration.implied
                )
                if found.is_certain and found.places and targets and not (is_made and is_anonymous):
                    meant = found.places if is_made else members + found.places
                    is_same = any(t and t.is_at(each) for t in targets for each in meant)
                    note("right" if is_same else "wrong", (file.path, call.line, call.name))
        for line, name, target, is_upward in (each for each in calls if each[2]):
            same = [
                (use, members) for each, span, use, members in ours if each == name and line in span
            ]
            near = [use for _, span, use, _ in ours if line in span]
            known = [e.body for use in near for e in use.edges] + [m for _, ms in same for m in ms]
            if any(map(target.is_at, known)):
                note("followed", ())
            elif any(use.is_unread for use in [use for use, _ in same] or near):
                note("doubted", ())
            elif not is_upward or any(use.call.name == "super" for use, _ in same):
                note("missed", (file.path, line, target.owner, name))
    print(
        f"Resolved calls right: {tally['right']} of {tally['right'] + tally['wrong']}. "
        f"Of the compiler's calls into the source: followed {tally['followed']}, doubted "
        f"{tally['doubted']}, missed with no doubt {tally['missed']}."
    )


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    options.add_argument("folder", type=Path)
    options.add_argument("--classpath", default="")
    options.add_argument("--verbose", action="store_true")
    given = options.parse_args()
    measure(given.folder, given)
