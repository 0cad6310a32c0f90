"""Code of the app that a library runs within a call, though no call of it is written there."""

import re
from collections.abc import Iterator

from tracepin.linking.names import Names
from tracepin.linking.program import JVM, Place
from tracepin.linking.sections import Extent
from tracepin.linking.tables import is_listed
from tracepin.syntax.outline import Call, Declaration, Name, parts_of

_DISPATCHER = re.compile(r"(?i:dispatcher|context|^io|^default)|IO|LAZY")
_TREES = ("Timber.Tree", "DebugTree")
_LOGGING = {"v", "d", "i", "w", "e", "wtf", "log"}


def run_by(names: Names, call: Call, place: Place, words: set[str]) -> Iterator[tuple[Extent, str]]:
    """Each with why it may not run. `words` describe the call's receiver."""
    if call.name in ("launch", "async") and _starts_at_once(call):
        doubt = "The coroutine runs in the section only until it first suspends."
        bodies = names.bodies(call.arguments[-1], place)
        yield from ((_until_it_suspends(body), doubt) for body in bodies)
    elif call.name in _LOGGING and _is_timber(call, words):
        doubt = "It runs only if that tree is planted, and takes the message."
        logs = names.program.remember("planted logs", lambda: _planted_logs(names))
        yield from ((Extent(each), doubt) for each in logs)


def _starts_at_once(call: Call) -> bool:
    """A dispatcher that the call names goes before its scope's."""
    given = [e.name for each in call.arguments[:-1] for e in parts_of(each) if isinstance(e, Name)]
    if isinstance(call.receiver, Name) and not any(map(_DISPATCHER.search, given)):
        given.append(call.receiver.name)
    return bool(call.arguments) and any(is_listed(each, "immediate") for each in given)


def _until_it_suspends(body: Place) -> Extent:
    calls = (each for each in body.declaration.calls if not each.blocks)
    first = next((each for each in calls if is_listed(each.name, "suspending")), None)
    return Extent(body, end=first.end - 1) if first else Extent(body)


def _is_timber(call: Call, words: set[str]) -> bool:
    tagged = call.receiver.receiver if isinstance(call.receiver, Call) else None
    return "Timber" in words or (isinstance(tagged, Name) and tagged.name == "Timber")


def _planted_logs(names: Names) -> list[Place]:
    def is_tree(owner: Declaration) -> bool:
        return any(each.endswith("Tree") for each in owner.supertypes)

    files = names.program.holding(_TREES, r"Tree(?:\(\))?\s*(?:\{|,|implements)", JVM)
    trees = [place for file in files for place in file.places if is_tree(place.declaration)]
    return [each for tree in trees for each in names.classes.members(tree, "log")]
