"""Holds a call that leaves the source against `effects.toml`."""

from tracepin.linking.facts.files import JVM, NATIVE, Place
from tracepin.linking.resolve.classes import PLATFORM
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.types import Type
from tracepin.linking.resolve.values import MS_PER_UNIT, numbers, truth, unit_ms
from tracepin.linking.tables import Effect, ancestry, effects, is_listed, row_for
from tracepin.syntax.outline import Call, Declaration, Name


def words_of(resolver: Resolver, receiver: Type) -> set[str]:
    words = {*receiver.words, *(w for each in receiver.classes for w in resolver.type_names(each))}
    words |= {above.rpartition(".")[2] for each in receiver.outside for above in ancestry(each)}
    paths = (path for word in words for _, path in resolver.facts.named(word))
    return words | {"aidl" for path in paths if path.endswith(".aidl")}


def effect_of(
    resolver: Resolver, call: Call, place: Place, receiver: Type, words: set[str]
) -> Effect | None:
    name = place.file.unaliased(call.name)
    if name == "edit" and "commit" in call.keywords:
        is_sync = truth(resolver, call.arguments[call.keywords["commit"]], place) is not False
        return row_for(effects("commit"), ["edit"]) if is_sync else None
    if not (rows := effects(name)):
        return None
    if name == "setContentView" and call.arguments:
        given = words_of(resolver, resolver.type_of(call.arguments[0], place))
        if any(word.endswith(("View", "Layout")) for word in given):
            return None  # It is made already.
    if any(is_listed(word, "in_memory") for word in words):
        rows = [row for row in rows if not row.fits]
    words = words | {"timed" for each in call.arguments[1:] if _is_unit(resolver, each, place)}
    row = row_for(
        rows, words | ({""} if call.receiver is None and place.file.family != JVM else set())
    )
    if row and row.on and row.fits and row.fits[0] == "binder" and "aidl" not in words:
        # Apps and libraries have an `AccountManager` of their own, too.
        lineage = [each for owner in receiver.classes for each in resolver.lineage(owner)]
        own = {c.declaration.name for c in lineage if not PLATFORM.match(c.file.outline.package)}
        return None if receiver.is_library else row_for(rows, words - own)
    return row


def durations_ms(
    resolver: Resolver, call: Call, place: Place, effect: Effect
) -> list[float] | None:
    """None if the call has no duration or timeout. Empty if the source does not fix it."""
    given = [each for each in call.arguments if not isinstance(each, Declaration)]
    if not effect.unit or not given[effect.at :]:
        return None
    # TimeUnit.SECONDS.sleep(1), offer(row, 1, SECONDS); and C's sleep(1), which counts seconds.
    amount, unit = given[effect.at], unit_ms(call.receiver) or MS_PER_UNIT[effect.unit]
    if given[1:] and _is_unit(resolver, given[-1], place):
        amount, unit = given[-2], unit_ms(given[-1]) or 0
    elif call.name == "sleep" and place.file.family == NATIVE:
        unit = MS_PER_UNIT["s"]
    elif "sleep" not in effect.fits and resolver.type_of(amount, place).words & _AWAITED:
        return None
    return [each * unit for each in numbers(resolver, amount, place, far=True) if unit]


_AWAITED = {"Task", "Future", "ListenableFuture", "CountDownLatch", "List", "Collection"}


def _is_unit(resolver: Resolver, argument: object, place: Place) -> bool:
    if not isinstance(argument, Name):
        return False
    return bool(unit_ms(argument)) or "TimeUnit" in resolver.type_of(argument, place).words
