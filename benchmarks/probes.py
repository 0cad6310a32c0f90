"""Probes every function of a Java or Kotlin source tree, and compiles the result.

    python benchmarks/probes.py SOURCE [--classpath JARS] [--share 0.3] [--run ARGS]

A copy of SOURCE gets the diff by `git apply`, and is compiled by the `javac` and `kotlinc` on PATH.
Loops are no reason to skip a statement here: this tries what can be wrapped, not what is worth it.
`--run` gives `java` its arguments, such as a runner of the library's own tests, with the probed
classes before `--classpath`. It fails unless they pass, and `git apply -R` gives the source back.
"""

import argparse
import os
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tracepin.codebases.scope import folder_scope
from tracepin.domain.limits import Limits
from tracepin.domain.probe import without_probes
from tracepin.domain.source import LineRange
from tracepin.linking.linker import Linker
from tracepin.linking.probing import Probing
from tracepin.probe.code import Code

STAND_IN = Path(__file__).parents[1] / "tests/probe/jvm/android/os/Trace.java"


def probed(folder, share=1.0):
    """The diff, the functions that got a section, and each statement's fate."""
    scope = folder_scope(folder, Limits())
    code, chance = Code(scope, Probing(Linker([scope]))), random.Random(1)
    diff, functions, fates = b"", set(), Counter()
    for path in (each for each in scope.files().files if each.endswith((".java", ".kt"))):
        source = scope.load(path)
        file = code.file(source.location(LineRange.at(1)))
        if isinstance(file, str):
            fates[f"whole files: {file}"] += 1
            continue
        spans = {(each.function.start.line, each.function.end_line) for each in file.statements}
        bodies = [source.location(LineRange(start=a, end=b)) for a, b in sorted(spans)]
        code.read(bodies)
        steps = {step.statement: step for body in bodies for step in code.steps(body)}
        for statement, step in steps.items():
            if not step.does_work or file.has_section(statement) or chance.random() > share:
                continue
            fates[(refusal := code.refusal(step)) or "wrapped"] += 1
            if not refusal:
                file.wrap(statement)
                functions.add((path, statement.function.start))
        diff += file.patch.diff()
    return diff, len(functions), fates


def compile_all(folder, classes, classpath, kotlinc_options=()):
    path = f"{classes}{os.pathsep}{classpath}"
    javac = ["javac", "-nowarn", "-encoding", "UTF-8", "-cp", path, "-d", classes]
    subprocess.run([*javac, STAND_IN], check=True)
    java = [each for each in folder.rglob("*.java") if each.name != "module-info.java"]
    if any(folder.rglob("*.kt")):
        kotlinc = ["kotlinc", "-nowarn", "-cp", path, "-d", classes, *kotlinc_options]
        subprocess.run([*kotlinc, folder], check=True)
    if java:
        subprocess.run([*javac, *java], check=True)


def contents(folder):
    return {
        each.relative_to(folder): each.read_bytes()
        for each in folder.rglob("*.*")
        if each.is_file()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("source", type=Path)
    parser.add_argument("--classpath", default=".")
    parser.add_argument("--kotlinc-options", type=shlex.split, default=[])
    parser.add_argument("--share", type=float, default=1, help="of the statements, at random")
    parser.add_argument("--run", type=shlex.split, metavar="ARGS")
    asked = parser.parse_args()

    diff, functions, fates = probed(asked.source, asked.share)
    wrapped = fates.pop("wrapped", 0)
    print(f"{functions:,} functions: {wrapped:,} statements wrapped, {fates.total():,} skipped")
    for reason, count in fates.most_common():
        print(f"  {count:6,} {reason}", flush=True)
    with tempfile.TemporaryDirectory() as temporary:
        copy, classes = Path(temporary, "source"), str(Path(temporary, "classes"))
        shutil.copytree(asked.source, copy)
        subprocess.run(["git", "apply", "--whitespace=nowarn"], input=diff, cwd=copy, check=True)
        for path, content in contents(asked.source).items():
            if without_probes((copy / path).read_bytes().decode("latin-1")) != content.decode(
                "latin-1"
            ):
                sys.exit(f"Read without its probes, {path} is not what it was.")
        compile_all(copy, classes, asked.classpath, asked.kotlinc_options)
        print("All compile.", flush=True)
        if asked.run:
            path = f"{classes}{os.pathsep}{asked.classpath}"
            subprocess.run(["java", "-cp", path, *asked.run], check=True)
        subprocess.run(
            ["git", "apply", "-R", "--whitespace=nowarn"], input=diff, cwd=copy, check=True
        )
        if contents(copy) != contents(asked.source):
            sys.exit("`git apply -R` did not give the source back.")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.cmd[0]} failed.")
