"""Forms the name that each trace call of a real app would write, and sees if `locate` comes back.

    python benchmarks/linking/round_trip.py FOLDER [--wrappers REGEX]

The calls are found with regular expressions that share nothing with the linker. `--wrappers` names
the app's own tracing functions, for this script only: the linker is told nothing. A part of a label
that only the running app knows is written as 7. A call whose label has no literal word is left out,
and counted.
"""

import argparse
import re
import time
from collections import defaultdict
from pathlib import Path

from tracepin.codebases.scope import folder_scope
from tracepin.domain.languages import is_test
from tracepin.domain.limits import Limits
from tracepin.linking.linker import Linker

CALLS = r"begin(?:Async)?Section|ATrace_beginSection|ATRACE_(?:NAME|BEGIN)|(?<![.\w])trace"
TAGGED_CALLS = r"traceBegin|asyncTraceBegin|TRACE_EVENT\d?"
STRING = r'"(?:\\.|\$\{[^}]*\}|[^"\\\n])*"'
ARGUMENT = rf"(?:{STRING}|\((?:{STRING}|\([^()]*\)|[^()\"])*\)|[^(),\"])+"
ENDINGS = (".java", ".kt", ".c", ".cc", ".cpp", ".h")


def without_comments(text):
    def blank(found):
        return found[0] if found[0][0] in "\"'" else "\n" * found[0].count("\n")

    return re.sub(rf"'\\?.'|{STRING}|//.*|/\*(?s:.*?)\*/", blank, text)


def spelled_out(argument, text, is_kotlin):
    def value(piece):
        piece = piece.strip()
        if re.fullmatch(f"{STRING}|'.'", piece):
            inside = piece[1:-1].replace('\\"', '"')
            holes = r"\$\{([^}]*)\}|\$(\w+)" if is_kotlin else "(?!)"
            return re.sub(holes, lambda hole: value(hole[1] or hole[2]), inside)
        if own_name := re.fullmatch(r"(\w+)(?:\.class|::class(?:\.java)?)\.\w*impleName\W*", piece):
            return own_name[1]
        constant = re.fullmatch(r"[A-Z_\d]+", piece) and re.search(
            rf"\b{piece}(?:: String)?\s*=\s*({STRING}|[\w.:]+impleName\S*)\s*[;\n]", text
        )
        return value(constant[1]) if constant else "7"

    pieces = re.findall(rf"(?:{STRING}|\([^()]*\)|[^+\"])+", argument)
    return "".join(map(value, pieces)).replace("|", " ").strip()[:127]


def written_names(scope, folder, wrappers):
    calls = "|".join(filter(None, (CALLS, wrappers)))
    pattern = re.compile(rf"\b(?:(?:{calls})\(|(?:{TAGGED_CALLS})\([^,()]+,)\s*({ARGUMENT})")
    names, left_out = defaultdict(set), 0
    for path in scope.files().files:
        if path.endswith(ENDINGS) and not is_test(path):
            text = without_comments((folder / path).read_text("utf-8", "replace"))
            for call in pattern.finditer(text):
                name = spelled_out(call[1], text, path.endswith(".kt"))
                name = name if path.endswith((".java", ".kt")) else re.sub(r"%l*[ds]", "7", name)
                if re.search("[A-Za-z]{3}", name):
                    names[name].add(f"{path}:{text.count(chr(10), 0, call.start()) + 1}")
                else:
                    left_out += 1
    return names, left_out


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--wrappers", default="")
    given = parser.parse_args()
    scope = folder_scope(given.folder, Limits())
    names, left_out = written_names(scope, given.folder, given.wrappers)
    linker, started = Linker([scope]), time.perf_counter()
    first = exact = 0
    for name, expected in names.items():
        found = [str(site) for site in linker.locate(name).sites]
        first += bool(found) and found[0] in expected
        exact += set(found) == expected
        if set(found) != expected:
            print(f"{name!r}: expected {sorted(expected)}, found {found}")
    print(
        f"{given.folder.name}: {len(scope.files().files):,} files, {len(names)} names "
        f"({left_out} matches without a literal left out); first site right {first}, "
        f"exactly the right sites {exact}; {time.perf_counter() - started:.1f} s"
    )


if __name__ == "__main__":
    main()
