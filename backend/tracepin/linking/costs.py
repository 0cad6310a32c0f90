"""Holds a call that leaves the source against `costly.toml`."""

from collections.abc import Collection, Iterator

from tracepin.linking.classes import PLATFORM
from tracepin.linking.names import Names
from tracepin.linking.program import JVM, NATIVE, Place
from tracepin.linking.tables import CostlyCall, costly_calls, is_listed, row_for
from tracepin.linking.types import Type
from tracepin.linking.values import MS_PER_UNIT, numbers, truth, unit_ms
from tracepin.syntax.outline import Call


def words_of(names: Names, call: Call, place: Place, receiver: Type) -> set[str]:
    """What describes its receiver."""
    words = receiver.words | {w for c in receiver.classes for w in names.classes.type_names(c)}
    words |= {"aidl" for word in words if _is_aidl(names, word)}
    return words | ({""} if call.receiver is None and place.file.family != JVM else set())


def cost_of(
    names: Names, call: Call, place: Place, receiver: Type, words: set[str]
) -> CostlyCall | None:
    """`words` are the receiver's, from `words_of`."""
    if call.name == "edit" and "commit" in call.keywords:
        is_sync = truth(names, call.arguments[call.keywords["commit"]], place) is not False
        return row_for(costly_calls("commit"), ["edit"]) if is_sync else None
    if call.name == "setContentView" and call.arguments:
        given = words_of(names, call, place, names.type_of(call.arguments[0], place))
        if any(word.endswith(("View", "Layout")) for word in given):
            return None  # It is made already.
    rows = costly_calls(call.name)
    if any(is_listed(word, "in_memory") for word in words):
        rows = [row for row in rows if not row.fits]
    row = row_for(rows, words)
    if row and row.on and row.fits and row.fits[0] == "binder" and "aidl" not in words:
        # Apps and libraries have an `AccountManager` of their own, too.
        lineage = [each for owner in receiver.classes for each in names.classes.lineage(owner)]
        own = {c.declaration.name for c in lineage if not PLATFORM.match(c.file.outline.package)}
        return None if receiver.is_library else row_for(rows, words - own)
    return row


def dispatches(name: str, receiver_words: Collection[str]) -> bool:
    return any(is_listed(f"{word}.{name}", "dispatching") for word in receiver_words)


def _is_aidl(names: Names, type_name: str) -> bool:
    return any(path.endswith(".aidl") for _, path in names.program.named(type_name))


def durations_ms(names: Names, call: Call, place: Place, cost: CostlyCall) -> list[float]:
    if not cost.unit or not call.arguments:
        return []
    amount, *rest = call.arguments
    # TimeUnit.SECONDS.sleep(1), await(1, SECONDS); and C's sleep(1), which counts seconds.
    units: Iterator[float | None] = map(unit_ms, (call.receiver, *rest))
    unit = next(filter(None, units), MS_PER_UNIT[cost.unit])
    if call.name == "sleep" and place.file.family == NATIVE:
        unit = MS_PER_UNIT["s"]
    return [each * unit for each in numbers(names, amount, place)]
