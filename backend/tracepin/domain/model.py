"""The base of everything that is stored or sent: snake_case in Python, camelCase in JSON."""

import secrets
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, PlainSerializer, ValidationError
from pydantic.alias_generators import to_camel

# Nanosecond timestamps pass 2^53, so JSON carries them as strings.
Nanos = Annotated[int, PlainSerializer(str, return_type=str, when_used="json")]


class Model(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        # Building a schema takes a millisecond or two; most commands use few of them.
        defer_build=True,
    )

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def is_none(value: object) -> bool:
    """For `Field(exclude_if=...)`: leaves the key out instead of writing null."""
    return value is None


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(6)}"


def now() -> datetime:
    return datetime.now(UTC)


def problems_of(error: ValidationError) -> str:
    """One line for a user: which field is wrong and why. It never repeats the value."""
    return "; ".join(
        f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}".removeprefix(": ")
        for problem in error.errors()
    )
