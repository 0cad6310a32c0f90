"""Turns a typed function into a tool: a schema for the model, and checked arguments for us."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Concatenate, Generic, TypeVar

from pydantic import ConfigDict, ValidationError, create_model

from tracepin.agent.desk import Json, well_formed
from tracepin.domain.errors import BadInput
from tracepin.domain.model import Model, problems_of

Context = TypeVar("Context")

_LIMITS = ("minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength")
_KEPT = ("type", "description", "enum", "required", *_LIMITS)


class _Arguments(Model):
    model_config = ConfigDict(extra="forbid")


@dataclass
class Tool(Generic[Context]):
    function: Callable[Concatenate[Context, ...], Json]
    # What progress shows while it runs. Never its arguments or its result.
    summary: str
    is_offered: Callable[[Context], bool] = lambda context: True
    # It adds to the data folder. No tool changes the source, deletes anything or uses the network.
    stores: bool = False

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @property
    def schema(self) -> Json:
        schema = self._arguments.model_json_schema()
        plain: Json = _plain(schema, schema.get("$defs", {}))
        return plain

    @property
    def as_function(self) -> Json:
        return {"name": self.name, "description": self.description, "parameters": self.schema}

    def call(self, context: Context, arguments: object) -> Json:
        try:
            given = self._arguments.model_validate(_tidied(arguments))
        except ValidationError as error:
            takes = ", ".join(self.schema["properties"]) or "no arguments"
            raise BadInput(
                f"Wrong arguments ({problems_of(error)}). {self.name} takes: {takes}.",
                code="BAD_ARGUMENTS",
            ) from error
        return self.function(context, **dict(given))

    @cached_property
    def _arguments(self) -> type[_Arguments]:
        _, *parameters = inspect.signature(self.function, eval_str=True).parameters.values()
        fields: Json = {
            each.name: (each.annotation, ... if each.default is each.empty else each.default)
            for each in parameters
        }
        return create_model(self.name, __base__=_Arguments, **fields)


def _plain(schema: Json, definitions: Json) -> Json:
    """The subset of JSON Schema that every provider takes: no references and no unions."""
    if "$ref" in schema:
        return _plain(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    kept = {k: v for k, v in schema.items() if k in _KEPT}
    if "anyOf" in schema:
        return _plain(schema["anyOf"][0], definitions) | kept
    if "items" in schema:
        kept["items"] = _plain(schema["items"], definitions)
    if "properties" in schema:
        kept["properties"] = {k: _plain(v, definitions) for k, v in schema["properties"].items()}
    return kept


def _tidied(value: Any) -> Any:
    """Strict models fill the arguments that they mean to leave out with "" or "null"."""
    if isinstance(value, str):
        return well_formed(value)
    if isinstance(value, dict):
        return {k: _tidied(v) for k, v in value.items() if v not in (None, "", "null")}
    return [_tidied(each) for each in value] if isinstance(value, list) else value
