"""Which sampled or traced functions own their time.

A finding should be as deep as it can be while it still holds much of the time, and in code that
the app's team can change. So the search goes down from the heaviest of the app's functions for as
long as one callee keeps a third of it. A call that many of them make is one finding instead.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tracepin.analysis.breakdown.account import Branch
from tracepin.analysis.breakdown.tracks import Name
from tracepin.analysis.wording import is_dispatcher

_MOST_FUNCTIONS = 6
# Only an app has such classes, so their package is the app's own.
_COMPONENT = re.compile(r"(?:Activity|Application|App|Fragment|ViewModel)(?:\$[^.]*)?\.[^.]+$")


class _Stack(NamedTuple):
    # Outermost first: the functions that may own it.
    ours: tuple[str, ...]
    # The innermost of ours, however light.
    last: str | None
    # The same as `ours`, on a stack with none of the app's code.
    others: tuple[str, ...]
    # Where our code calls other people's for the last time, as (caller, callee).
    exits: tuple[tuple[str, str], ...]
    functions: frozenset[str]


def stacks_of(branches: Iterable[Branch]) -> Counter[tuple[Name, ...]]:
    """The time of each call stack. That of a blocked thread's sample is its section's."""
    weights: Counter[tuple[Name, ...]] = Counter()
    paths: dict[Branch | None, tuple[Name, ...]] = {}
    for branch in branches:  # each comes after its parent
        if branch.name.kind == "function":
            paths[branch] = path = (*paths.get(branch.parent, ()), branch.name)
            if not branch.is_blocked_stack:
                weights[path] += branch.own.total() + branch.waited.total()
    return +weights


def home_of(process: str | None, weights: Counter[tuple[Name, ...]]) -> str | None:
    """The vendor of the app's own packages, such as `com.example`."""
    vendors: Counter[str | None] = Counter()
    components: Counter[str | None] = Counter()
    for name in {name.text for path in weights for name in path if name.origin == "app"}:
        vendors[_vendor(name)] += 1
        components[_vendor(name)] += bool(_COMPONENT.search(name))
    if (named := _vendor(f"{process}.A.a")) and named in vendors:
        return named
    return max(sorted(filter(None, +components)), key=components.__getitem__, default=None)


def owners_of(
    weights: Counter[tuple[Name, ...]], home: str | None, least: float, least_other: float | None
) -> Iterator[str]:
    """Each has at least `least` nanoseconds that no earlier one has. Then come the stacks with
    none of the app's code, if `least_other` says how much one of those needs."""
    stacks = _reduced(weights, home, least)
    totals = _totals((stack.functions, ns) for stack, ns in stacks.items())
    for _ in range(_MOST_FUNCTIONS):
        found = [*_deepest(_ours(stacks, totals), least), *_shared(stacks, least)]
        if least_other and not found:
            found += _others(stacks, totals, least, least_other)
        if not found:
            return
        _, function = max(found, key=lambda each: each[0])
        yield function
        stacks = {stack: ns for stack, ns in stacks.items() if function not in stack.functions}


def _reduced(
    weights: Counter[tuple[Name, ...]], home: str | None, least: float
) -> dict[_Stack, int]:
    """Without the functions that are too light to matter, few stacks differ."""
    totals: Counter[Name] = Counter()
    for path, ns in weights.items():
        for name in set(path):
            totals[name] += ns
    heavy = {name for name, ns in totals.items() if ns >= least}
    is_home = {name: name.origin == "app" and _vendor(name.text) in (home, None) for name in totals}
    stacks: dict[_Stack, int] = defaultdict(int)
    for path, ns in weights.items():
        apps = [at for at, name in enumerate(path) if name.origin == "app"]
        homes = [at for at in apps if home and is_home[path[at]]]
        # The platform's calls, such as `inflate` and `sleep`, do another thing for each caller.
        exits = tuple(
            (path[at].text, path[at + 1].text)
            for at in sorted({*apps[-1:], *homes[-1:]})
            if path[at + 1 :] and path[at + 1] in heavy and path[at + 1].origin != "platform"
        )
        ours = tuple(dict.fromkeys(path[at].text for at in homes or apps if path[at] in heavy))
        functions = tuple(dict.fromkeys(name.text for name in path if name in heavy))
        last = path[(homes or apps)[-1]].text if apps else None
        stacks[_Stack(ours, last, () if apps else functions, exits, frozenset(functions))] += ns
    return stacks


def _ours(stacks: dict[_Stack, int], totals: Counter[str]) -> list[tuple[tuple[str, ...], int]]:
    """What a caller has left after other findings is one too, unless that is many small calls."""
    left = _totals((stack.ours, ns) for stack, ns in stacks.items())
    direct = _totals(([stack.last or ""], ns) for stack, ns in stacks.items())
    fit = {name for name, ns in left.items() if 2 * ns > totals[name] or 2 * direct[name] >= ns}
    return [(tuple(filter(fit.__contains__, stack.ours)), ns) for stack, ns in stacks.items()]


def _others(
    stacks: dict[_Stack, int], totals: Counter[str], least: float, least_whole: float
) -> Iterator[tuple[int, str]]:
    """It may be a part of work that has `least_whole`, but holds no other finding's code."""
    left = _totals((stack.others, ns) for stack, ns in stacks.items())
    fit = {name for name, ns in left.items() if ns >= 0.8 * totals[name]}
    if any(left[name] >= least_whole for name in fit):
        fit = {name for name in fit if not is_dispatcher(name)}
        paths = [(tuple(filter(fit.__contains__, s.others)), ns) for s, ns in stacks.items()]
        yield from _deepest(paths, max(least, least_whole / 2))


def _deepest(below: list[tuple[tuple[str, ...], int]], least: float) -> Iterator[tuple[int, str]]:
    totals = _totals(below)
    enough, found = max(least, max(totals.values(), default=0) / 3), None
    # Of equals, `most_common` gives the outermost.
    while (callees := _totals(below).most_common(1)) and callees[0][1] >= enough:
        found = callees[0][0]
        below = [(path[path.index(found) + 1 :], ns) for path, ns in below if found in path]
    if found:
        yield totals[found], found


def _shared(stacks: dict[_Stack, int], least: float) -> Iterator[tuple[int, str]]:
    callers: dict[str, Counter[str]] = defaultdict(Counter)
    for stack, ns in stacks.items():
        for caller, callee in stack.exits:
            callers[callee][caller] += ns
    totals = _totals((stack.functions, ns) for stack, ns in stacks.items())
    for callee, by_caller in callers.items():
        ns = by_caller.total()
        # A function such as `View.measure` mostly leads to other code, and is no cause.
        if ns >= max(least, 0.8 * totals[callee]) and max(by_caller.values()) <= ns / 2:
            yield ns, callee


def _totals(paths: Iterable[tuple[Iterable[str], int]]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for path, ns in paths:
        for name in path:
            totals[name] += ns
    return totals


def _vendor(function: str) -> str | None:
    """None for native and obfuscated code, which may be anyone's."""
    words = function.partition("(")[0].rpartition(" ")[2].split(".")
    return ".".join(words[:2]) if words[3:] and "::" not in function else None
