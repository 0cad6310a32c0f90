"""The Named proof for a heap path: the app's field on it, and the statement that stores there."""

import re
from collections.abc import Iterator

from tracepin.domain.anchor import Anchor
from tracepin.domain.source import Doubt, Link
from tracepin.linking.doubts import doubt
from tracepin.linking.judge.verdict import MAX_CAUSES
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.spelling import of_class
from tracepin.linking.resolve.users import callers
from tracepin.linking.stacks.heap import Change, Field, changes_of, classes_named, fields_named
from tracepin.syntax.outline import Expression, parts_of, spelled

# What an inner class or a lambda has captured.
_CAPTURE = re.compile(r"this\$\d+|val\$\w+|f\$\d+|\$\w+")
_WEAK = re.compile(r"\bWeak[A-Z]|\b(?:getA|a)pplicationContext\b")
_COLLECTION = re.compile(r"(?:List|Map|Set|Queue|Deque)\b")
_ONLY_VALUES = re.compile(r"\A[^<]*<(?:\s*(?:String|Int|Integer|Long)\s*,?)+>")
_TEARDOWN = re.compile(r"on(?:Destroy|DestroyView|Stop|Pause|Cleared|Detach\w*)")
# A singleton's own instance is meant to stay.
_INSTANCE = re.compile(r"(?i)[sm_]?instance")
_FIELD_FIX = (
    "Clear this reference when its owner is destroyed, bound the collection, or hold it weakly."
)
_CAPTURE_FIX = "Unregister or cancel it when its owner is destroyed, or do not capture the owner."


def heap_link(resolver: Resolver, anchor: Anchor) -> Link | None:
    path = [fields_named(resolver, each) for each in anchor.held_by]
    first = next((at for at, fields in enumerate(path) if fields), None)
    if first is None:
        return _without_field(resolver, anchor)
    # From the root, the app's own fields lead through its long-lived objects. The last of them,
    # before a collection or a library takes over, is the one that should have let go.
    last = next((at for at in range(first, len(path)) if not path[at]), len(path)) - 1
    field, *before = [fields[0] for fields in reversed(path[first : last + 1])]
    changes, symbol = changes_of(resolver, field), field.location.symbol
    stores = [each.location for each in changes if each.values]
    earlier = (each for each in before if not _INSTANCE.fullmatch(each.variable.name))
    rivals = stores[1:] + [
        c.location for each in earlier for c in changes_of(resolver, each) if c.values
    ]
    doubts = (
        [doubt("rival_store", each) for each in rivals[:1]]
        if stores
        else [doubt("no_store", symbol=symbol)]
    )
    is_collection = _COLLECTION.search(field.variable.type or "")
    for each in field.owner.declaration.members if is_collection else ():
        # Whoever is given a collection can store into it under another name.
        if "private" not in each.modifiers and field.variable.name in map(spelled, each.returns):
            doubts.append(doubt("handed_out", symbol=each.symbol, name=field.variable.name))
    one = ", and one statement stores into that field" * (len(stores) == 1)
    return Link(
        sites=[each.location for each in path[last]],
        calls=[each.location for each in reversed(before)],
        causes=[*stores[:1], *rivals][:MAX_CAUSES] or [field.location],
        related=[fields[0].location for fields in path[last + 1 :] if fields],
        site_is_named=True,
        proof="named",
        cause_basis="named",
        doubts=[*[*_lets_go(resolver, field, changes, anchor.name)][:1], *doubts],
        reason=f"The heap path shows {symbol} holding it{one}.",
        fix=_FIELD_FIX,
    )


def _lets_go(resolver: Resolver, field: Field, changes: list[Change], held: str) -> Iterator[Doubt]:
    """The usual fixes keep the field, and the statement that stores into it."""

    def words(values: list[Expression]) -> str:
        parts = [part for each in values for part in parts_of(each)]
        return " ".join(
            f"{getattr(p, 'name', '')}{getattr(p, 'type_arguments', '')}" for p in parts
        )

    symbol, stores = field.location.symbol, [each for each in changes if each.values]
    declared = field.variable.type or words(field.variable.values[:1])
    is_weak = _WEAK.search(f"{declared} {words(field.variable.values[:1])}")
    if is_weak or (stores and all(_WEAK.search(words(each.values)) for each in stores)):
        yield doubt("held_weakly", symbol=symbol)
    if _ONLY_VALUES.search(declared) and not re.match(r"java\.|byte|char", held):
        yield doubt("holds_values", symbol=symbol)
    for change in (each for each in changes if not each.values):
        after = [s for s in stores if s.place == change.place and s.line >= change.line]
        if change.is_emptying and after:
            yield doubt("emptied", after[0].location, symbol=symbol)
        function = next(each for each in change.place.around if each.declaration.kind != "lambda")
        users = callers(resolver, function) if function.declaration.kind == "function" else []
        for each in (function, *(place for _, place, _ in users or ())):
            if _TEARDOWN.fullmatch(each.declaration.name):
                yield doubt("let_go", symbol=symbol, function=each.declaration.symbol)


def _without_field(resolver: Resolver, anchor: Anchor) -> Link | None:
    """A library holds it, often through a listener or a task that the app handed over."""
    for qualified in anchor.held_by:
        class_name, _, name = qualified.rpartition(".")
        if _CAPTURE.fullmatch(name) and (found := classes_named(resolver, class_name)):
            sites = [place.location() for place in found]
            return Link(
                sites=sites,
                causes=sites[:MAX_CAUSES],
                site_is_named=not of_class(class_name).in_anonymous_class,
                cause_basis="fits",
                doubts=[doubt("no_store", symbol="the library's field")],
                reason=f"The heap path shows it captured by {class_name}, which a library holds.",
                fix=_CAPTURE_FIX,
            )
    sites = [place.location() for place in classes_named(resolver, anchor.name)]
    reason = "The class is the app's, but no field in this source is on the path that holds it."
    return Link(sites=sites, reason=reason, doubts=[doubt("inferred_site")]) if sites else None
