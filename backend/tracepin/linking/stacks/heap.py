"""The fields on a heap path, and the statements that store into them."""

import re
from dataclasses import dataclass

from tracepin.domain.source import Location
from tracepin.linking.facts.files import Place
from tracepin.linking.resolve.declarations import declared_as, files_of_class
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.spelling import of_class
from tracepin.linking.resolve.users import mentions
from tracepin.linking.tables import is_listed
from tracepin.syntax.outline import NULL, Call, Expression, Variable

_EMPTYING = re.compile(r"clear|remove\w*|minusAssign|evictAll")


@dataclass(frozen=True)
class Field:
    owner: Place
    variable: Variable

    @property
    def location(self) -> Location:
        symbol = f"{self.owner.declaration.symbol}.{self.variable.name}".lstrip(".")
        return self.owner.location(self.variable.line).model_copy(update={"symbol": symbol})


@dataclass(frozen=True)
class Change:
    """A statement that stores into a field, or takes out of it."""

    place: Place
    line: int
    values: list[Expression]  # that it stores; none if it lets go
    is_emptying: bool = False  # of all that the field holds, whenever its function runs

    @property
    def location(self) -> Location:
        return self.place.location(self.line)


def classes_named(resolver: Resolver, class_name: str) -> list[Place]:
    # A static field belongs to the class's own object.
    name = of_class(re.sub(r"^java\.lang\.Class<(.*)>$", r"\1", class_name))
    files = (file for file in files_of_class(resolver, name) if file.scope.kind == "app_source")
    return [Place(file, each) for file in files for each in declared_as(name, file)]


def fields_named(resolver: Resolver, qualified: str) -> list[Field]:
    class_name, _, name = qualified.rpartition(".")
    for owners in zip(*map(resolver.lineage, classes_named(resolver, class_name)), strict=False):
        found = [
            Field(owner.at(holder), variable)
            for owner in owners
            for holder in (owner.declaration, *owner.declaration.companions)
            for variable in holder.variables_named.get(name.removesuffix("$delegate"), ())[:1]
        ]
        if found:  # A leak trace names an inherited field after the object's own class.
            return found
    return []


def changes_of(resolver: Resolver, field: Field) -> list[Change]:
    found = []
    for use, place in mentions(resolver, field.variable, field.owner) or ():
        body = place.declaration
        stored = [value for target, value in body.assignments if target is use]
        stored += use.arguments if isinstance(use, Call) and use.name.startswith("set") else ()
        calls = [call for call in (*body.calls, *body.implied) if call.receiver is use]
        if stored == [NULL] or any(_EMPTYING.fullmatch(call.name) for call in calls):
            is_all = any(call.name == "clear" and not call.blocks for call in calls)
            found.append(Change(place, use.line, [], is_all))
        elif stored:
            found.append(Change(place, use.line, stored))
        else:
            storing = (call for call in calls if is_listed(call.name, "storing"))
            found += [Change(place, call.line, call.arguments or [None]) for call in storing]
    return list({(each.location, bool(each.values)): each for each in found}.values())
