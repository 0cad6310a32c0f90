"""Runs the whole product on small apps with a planted fault, and reports how often it is right.

    python benchmarks/linking/planted.py [PART OF A CASE'S NAME]

A case is a table in `planted/*.toml`. Its keys with a dot are source files, in which `// cause`
marks the line that the first claim must give first. `expect` is that claim's status, and `fix` a
word of its advice, unless the cause is only a suspect. `trace` is what the main thread did, a step
a line: see `play`. Each of `revisions` replaces one text by another, after which the same trace
must corroborate nothing. The answers are model-labelled.
"""

import os
import re
import sys
import tempfile
import textwrap
import tomllib
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "traces"))

import tracepin
from scenes import Scene
from scenes.frames import frame, frames
from scenes.system import spawn

MARK = " // cause"
CASES = {
    f"{file.stem}: {name}": case
    for file in sorted(Path(__file__).with_name("planted").glob("*.toml"))
    for name, case in tomllib.loads(file.read_text("utf-8")).items()
}


def play(app, script, main):
    """A step is a verb of `scenes`, its amount and its text. What it holds is indented under it."""
    steps = re.findall(r"^(\w+) ?([\d.]*) ?(.*)((?:\n .*)*)", textwrap.dedent(script), re.MULTILINE)
    for verb, amount, text, inside in steps:
        if verb in ("times", "frames"):
            for _ in range(int(amount)):
                with frame(app) if verb == "frames" else nullcontext():
                    play(app, inside, main)
        elif verb in ("launch", "section"):
            with app.launch(text) if verb == "launch" else main.section(text):
                play(app, inside, main)
        elif verb == "wait":
            worker = app.thread(text).until(main.ts).run(float(amount))
            main.wait(float(amount), woken_by=worker)
        elif verb == "reply":  # from a thread of system_server, with no binder events recorded
            replier = app.scene.system.thread(text or "binder:900_1").until(main.ts)
            main.wait(float(amount), woken_by=replier.run(float(amount)))
        elif verb == "on":
            play(app, inside, app.thread(text).until(main.ts))
        elif verb == "lock":
            main.lock(float(amount), owner=app.thread("worker").run(float(amount)), at=text)
        elif verb == "gc":
            with app.thread("HeapTaskDaemon").until(main.ts).section(text) as collector:
                collector.run(float(amount))
        elif verb == "spawn":
            spawn(main, f"Thread-{len(app.scene.threads)}", run_ms=float(amount))
        else:
            getattr(main, verb)(float(amount), *filter(None, [text]))


def first_claim(trace, files, folder):
    """It, its binding, and its first cause."""
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text.replace(MARK, ""), "utf-8")
    analysis = tracepin.analyze(trace, source=folder)
    claim = analysis.claims[0]
    binding = analysis.binding_of(claim)
    lines = {r.id: f"{r.file_path}:{r.line_range.start}" for r in analysis.source_references}
    return claim, binding, next((lines[each] for each in binding.cause_reference_ids), None)


def run(name, case, folder, *, verbose):
    scene = Scene()
    app = scene.app("com.example.shop")
    play(app, case["trace"], app.main)
    frames(app, 3)
    trace = scene.write(folder / "scene.pftrace")
    files = {path: text for path, text in case.items() if "." in path}
    marked = {
        f"{path}:{number}"
        for path, text in files.items()
        for number, line in enumerate(text.splitlines(), 1)
        if line.endswith(MARK)
    }
    claim, binding, cause = first_claim(trace, files, folder / "recorded")
    status = binding.mechanism_status
    advice = "Find out" if binding.cause_basis == "guess" else case.get("fix", "")
    checks = {
        "first cause right": cause in marked or not marked,
        "status right": status == case["expect"],
        "advice right": advice in (claim.suggestion or ""),
    }
    tally = Counter(checks, cases=1, right=all(checks.values()))
    is_true = case["expect"] == "corroborated" and cause in marked
    tally["false corroborated"] = status == "corroborated" and not is_true
    if verbose or not tally["right"]:
        print(f"{name}: {status} at {cause}; expected {case['expect']} at", *marked)
        print(f"  {claim.text}\n  {binding.reason}\n  {claim.suggestion}")
    for number, (old, new) in enumerate(case.get("revisions", [])):
        revised = {path: text.replace(MARK, "").replace(old, new) for path, text in files.items()}
        assert any(old in text for text in files.values()), f"{name} has no {old}"
        _, binding, cause = first_claim(trace, revised, folder / str(number))
        tally["revisions"] += 1
        if binding.mechanism_status == "corroborated":
            tally["false corroborated"] += 1
            print(f"{name}: FALSELY corroborated at {cause} after: {new}")
    return tally


def main(wanted=""):
    tally = Counter()
    with tempfile.TemporaryDirectory() as home:
        os.environ["TRACEPIN_HOME"] = home
        for name, case in CASES.items():
            if re.search(wanted, name):
                folder = Path(tempfile.mkdtemp(dir=home))
                tally.update(run(name, case, folder, verbose=bool(wanted)))
    print(*(f"{title}: {count:d}" for title, count in tally.items()), sep="\n")
    return bool(tally["false corroborated"])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
