"""Puts values into SQL. The engine has no bind variables, so each becomes a checked literal."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, FiniteFloat, TypeAdapter, ValidationError

from tracepin.domain.errors import BadInput
from tracepin.domain.model import problems_of
from tracepin.skills.skill import ParameterType, Skill

Value = bool | int | float | str | list[int] | None

# What every skill may use without declaring it; see `Focus`.
IMPLICIT = (
    "upid", "process", "is_one_process", "start_ts", "end_ts", "section", "only_tid", "selected",
    "is_narrowed",
)  # fmt: skip

_Int64 = Annotated[int, Field(ge=-(2**63), lt=2**63)]
_TYPES: dict[ParameterType, Any] = {
    "int": _Int64,
    "float": FiniteFloat,
    "bool": bool,
    "text": str,
    "ids": Annotated[
        list[_Int64], BeforeValidator(lambda ids: ids.split(",") if isinstance(ids, str) else ids)
    ],
}
# Strings and comments are matched too, so that a `$name` inside one is passed over.
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|\$(\w+)""", re.DOTALL)


def used_in(sql: str) -> set[str]:
    return set(_TOKEN.findall(sql)) - {""}


def bind(sql: str, values: Mapping[str, Value]) -> str:
    return _TOKEN.sub(lambda at: literal(values[at[1]]) if at[1] in values else at[0], sql)


def literal(value: Value) -> str:
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).upper()
        case str() if "\0" in value:
            raise BadInput("A value for SQL holds a NUL character. Remove it.")
        case str():
            return "'" + value.replace("'", "''") + "'"
        case list():
            return ", ".join(map(literal, value))
    # After a minus sign, a bare negative number would open a comment.
    return f"({value!r})" if repr(value).startswith("-") else repr(value)


def values_for(skill: Skill, given: Mapping[str, object]) -> dict[str, Value]:
    """Each declared parameter's value: the given one, of its declared type, or its default."""
    if unknown := given.keys() - skill.parameters.keys():
        takes = ", ".join(skill.parameters) or "none"
        raise BadInput(f"{skill.id} has no parameter `{min(unknown)}`. It takes: {takes}.")
    values: dict[str, Value] = {}
    for name, parameter in skill.parameters.items():
        value = parameter.default if given.get(name) is None else given[name]
        if value is None and not parameter.optional:
            raise BadInput(f"{skill.id} needs the parameter `{name}`: {parameter.description}")
        try:
            values[name] = (
                None if value is None else _adapter(parameter.type).validate_python(value)
            )
        except ValidationError as error:
            raise BadInput(f"`{name}` of {skill.id} is wrong: {problems_of(error)}.") from error
    return values


@cache
def _adapter(kind: ParameterType) -> TypeAdapter[Value]:
    return TypeAdapter(_TYPES[kind])
