"""Links a retained class to the app's field that holds it, and to what stores into that field."""

import re
from dataclasses import dataclass

from tracepin.domain.anchor import Anchor
from tracepin.domain.source import Location
from tracepin.linking.found import Link
from tracepin.linking.names import Names
from tracepin.linking.program import JVM, File, Place
from tracepin.linking.reach import holds
from tracepin.linking.site import Site
from tracepin.linking.stacks.declarations import declared_as
from tracepin.linking.stacks.frames import files_of_class
from tracepin.linking.stacks.spelling import of_class
from tracepin.syntax.outline import Name, Variable, spelled

_STORING = re.compile(r"(?:add|put|push|offer|register|insert|append|compute|getOrPut|set)\w*")
# What an inner class or a lambda has captured.
_CAPTURE = re.compile(r"this\$\d+|val\$\w+|f\$\d+|\$\w+")
_WEAK = re.compile(r"\bWeak[A-Z]|\b(?:getA|a)pplicationContext\b")
_COLLECTION = re.compile(r"(?:List|Map|Set|Queue|Deque)\b")
_ONLY_VALUES = re.compile(r"\A[^<]*<(?:\s*(?:String|Int|Integer|Long)\s*,?)+>")
_VALUE = re.compile(r"java\.|byte|char")
_TEARDOWN = re.compile(r"on(?:Destroy|DestroyView|Stop|Pause|Cleared|Detach\w*)")
_FIELD_FIX = (
    "Clear this reference when its owner is destroyed, bound the collection, or hold it weakly."
)
_CAPTURE_FIX = "Unregister or cancel it when its owner is destroyed, or do not capture the owner."


@dataclass(frozen=True)
class _Field:
    owner: Place
    variable: Variable

    @property
    def location(self) -> Location:
        symbol = f"{self.owner.declaration.symbol}.{self.variable.name}".lstrip(".")
        return self.owner.location(self.variable.line).model_copy(update={"symbol": symbol})


def heap_link(names: Names, anchor: Anchor) -> list[Site] | Link:
    if anchor.type != "heap_class":
        return []
    path = [_fields(names, each) for each in anchor.held_by]
    first = next((at for at, fields in enumerate(path) if fields), None)
    if first is None:
        return _without_field(names, anchor)
    # From the root, the app's own fields lead through its long-lived objects. The last of them,
    # before a collection or a library takes over, is the one that should have let go.
    last = next((at for at in range(first, len(path)) if not path[at]), len(path)) - 1
    holders = [fields[0] for fields in reversed(path[first : last + 1])]
    stores = _stores(names, holders[0])
    rivals = [store for holder in holders[1:] for store in _stores(names, holder, repeated=True)]
    reason = f"The heap dump shows {holders[0].location.symbol} holding it"
    if len(stores) == 1:
        reason += ", and one statement stores into that field."
    else:
        reason += f", and {len(stores) or 'no'} statements were found that store into that field."
    return Link(
        sites=[each.location for each in path[last]],
        calls=[holder.location for holder in reversed(holders[1:])],
        causes=[*stores, *rivals][:3] or [holders[0].location],
        related=[fields[0].location for fields in path[last + 1 :] if fields],
        site_is_named=True,
        cause_is_singled_out=len(stores) == 1 and not rivals,
        doubts=[*_lets_go(names, holders[0], stores, anchor.name), *_handed_out(holders[0])],
        reason=reason + " A field before it on the path may also be at fault." * bool(rivals),
        fix=_FIELD_FIX,
    )


def _lets_go(names: Names, held: _Field, stores: list[Location], held_name: str) -> list[str]:
    """The usual fixes keep the field, and the statement that stores into it."""
    symbol, variable = held.location.symbol, held.variable
    files = _users(names, held)
    texts = [
        file.source.lines[each.line_range.start - 1].partition("//")[0]
        for each in stores
        for file in files
        if file.path == each.file_path
    ]
    declared = held.owner.file.source.lines[variable.line - 1].partition("//")[0]
    is_weak = _WEAK.search(f"{variable.type} {declared}")
    if is_weak or (texts and all(map(_WEAK.search, texts))):
        return [f"In this source {symbol} holds it weakly, or holds the application instead."]
    if _ONLY_VALUES.search(variable.type or declared) and not _VALUE.match(held_name):
        return [f"In this source {symbol} holds only texts or numbers."]
    name = re.escape(variable.name)
    clearing = re.compile(rf"^[^/]*\b{name}\b[!?]*\s*(?:=\s*null\b|-=|\.(?:clear|remove\w*)\()")
    places = [place for file in files for place in file.places]
    clearers = {
        place.declaration.name
        for place in places
        if place.declaration.kind == "function" and any(map(clearing.search, _lines_of(place)))
    }
    if storing := [each for each in stores if _is_cleared_first(each, places, variable.name)]:
        return [f"This source empties {symbol} before it stores at {storing[0]}."]
    calling = [f"{each}(" for each in clearers if not _TEARDOWN.fullmatch(each)]
    owner = held.owner.declaration.name
    callers = names.program.holding(calling, rf"\b{owner}\b", JVM) if calling and owner else []
    for place in [*places, *(place for file in callers for place in file.places)]:
        body = place.declaration
        called = {body.name, *(call.name for call in body.calls if call.name != body.name)}
        if _TEARDOWN.fullmatch(body.name) and called & clearers:
            return [f"This source lets go of {symbol} in {body.symbol}."]
    return []


def _is_cleared_first(store: Location, places: list[Place], name: str) -> bool:
    return any(
        call.name == "clear" and spelled(call.receiver) == name and not call.blocks
        for place in places
        if holds(place, store) and place.declaration.kind == "function"
        for call in place.declaration.calls
        if call.line <= store.line_range.start
    )


def _handed_out(held: _Field) -> list[str]:
    """Whoever is given a collection can store into it under another name."""
    is_collection = _COLLECTION.search(held.variable.type or "")
    return [
        f"{each.symbol} hands {held.variable.name} out, so other statements may store into it."
        for each in held.owner.declaration.members
        if is_collection and each.kind == "function" and "private" not in each.modifiers
        if held.variable.name in map(spelled, each.returns)
    ]


def _lines_of(place: Place) -> list[str]:
    return place.file.source.lines[place.declaration.start_line - 1 : place.declaration.end_line]


def _users(names: Names, held: _Field) -> list[File]:
    files = [held.owner.file]
    if "private" not in held.variable.modifiers:
        name = held.variable.name
        storing = rf"\b{re.escape(name)}\b[!?]*\s*(?:\[.*\]\s*)?(?:[-+]?=[^=]|\.\w)"
        files += names.program.holding([name], storing, JVM)
    return list(dict.fromkeys(files))


def _classes(names: Names, class_name: str) -> list[Place]:
    # A static field belongs to the class's own object.
    name = of_class(re.sub(r"^java\.lang\.Class<(.*)>$", r"\1", class_name))
    return [
        Place(file, declaration)
        for file in files_of_class(names, name)
        if file.scope.kind == "app_source"
        for declaration in declared_as(name, file.source, file.outline)
    ]


def _fields(names: Names, qualified: str) -> list[_Field]:
    class_name, _, name = qualified.rpartition(".")
    found = []
    for owner in _classes(names, class_name):
        companions = [each for each in owner.declaration.members if "companion" in each.modifiers]
        found += [
            _Field(owner.at(holder), variable)
            for holder in (owner.declaration, *companions)
            for variable in (*holder.variables, *holder.parameters)
            if variable.name == name.removesuffix("$delegate")
        ]
    return found


def _stores(names: Names, held: _Field, *, repeated: bool = False) -> list[Location]:
    """With `repeated`, leaves out a singleton's own instance, which is meant to stay."""
    variable = held.variable
    if repeated and re.fullmatch(r"(?i)[sm_]?instance", variable.name):
        return []
    found = []
    for place in (place for file in _users(names, held) for place in file.places):
        body, lines = place.declaration, place.file.source.lines
        written = [
            (name, name.line)
            for name in body.writes
            if not re.search(rf"\b{re.escape(name.name)}\s*(?:=\s*null\b|-=)", lines[name.line - 1])
        ]
        filled = [
            (call.receiver, call.line) for call in body.calls if _STORING.fullmatch(call.name)
        ]
        for target, line in (*written, *filled):
            if isinstance(target, Name) and target.name == variable.name:
                meant = names.variable(target, place)
                if meant and meant[0] is variable:
                    found.append(place.location(line))
    return list(dict.fromkeys(found))


def _without_field(names: Names, anchor: Anchor) -> list[Site] | Link:
    """A library holds it, often through a listener or a task that the app handed over."""
    for qualified in anchor.held_by:
        class_name, _, name = qualified.rpartition(".")
        if _CAPTURE.fullmatch(name) and (found := _classes(names, class_name)):
            sites = [place.location() for place in found]
            return Link(
                sites=sites,
                causes=sites[:3],
                site_is_named=not of_class(class_name).in_anonymous_class,
                reason=f"The heap dump shows it captured by {class_name}, which a library holds.",
                fix=_CAPTURE_FIX,
            )
    sites = [place.location() for place in _classes(names, anchor.name)]
    reason = "The class is the app's, but no field in this source is on the path that holds it."
    return Link(sites=sites, reason=reason) if sites else []
