"""Records what a release promises, in tests/promises/: flags, routes, tools, fields and codes.

usage: python scripts/snapshot.py

It only ever adds lines. A test fails when a recorded line no longer holds.
"""

import inspect
import os
import re
import tempfile
from pathlib import Path
from typing import get_args

import click

import tracepin
from tracepin.app.context import App
from tracepin.app.request import SourceRequest
from tracepin.app.settings import Settings
from tracepin.bundled import bundled
from tracepin.cli import tracepin as top_command
from tracepin.compare.causes import Batch
from tracepin.compare.spreadsheet import as_csv
from tracepin.domain.events import EventType
from tracepin.mcp.host import Host
from tracepin.server.api import create_api
from tracepin.server.context import Launch

FOLDER = Path(__file__).parent.parent / "tests" / "promises"
# After `code`, or in a row of a table of refusals.
_ERROR_CODE = re.compile(
    r'(?:\bcode(?:: str)? ?= ?"|"(?=(?:TRACE|SOURCE|INDEX|NOT_A|BAD|MODEL|PROVIDER)_))'
    r'([A-Z][A-Z_]+)"'
)


def commands(command=top_command, path="tracepin"):
    """Each command that can be run, with its whole name."""
    if not isinstance(command, click.Group) or (
        command.invoke_without_command and path != "tracepin"
    ):
        yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{path} {name}")


def needs(name, required):
    """One line for all, so that it no longer holds when another is needed."""
    return f"{name} needs only [{', '.join(sorted(required))}]"


def command_line():
    for path, command in commands():
        yield path
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
        yield needs(
            path,
            [each.opts[0] for each in command.params if each.required and each not in arguments],
        )
        for each in command.params:
            is_argument = each in arguments
            flags = [*each.opts, *each.secondary_opts]
            for name in [f"argument {arguments.index(each) + 1}"] if is_argument else flags:
                yield f"{path} {name}{'' if each.required else ' optional'}"
                choices = getattr(each.type, "choices", ())
                yield from (f"{path} {name} = {choice}" for choice in choices)


def schema_lines(name, schema):
    """A line for each field, type and allowed value. A named schema is listed on its own."""
    if "$ref" in schema:
        yield f"{name}: {schema['$ref'].rpartition('/')[2]}"
    elif schema.get("type") not in (None, "object", "array"):
        yield f"{name}: {schema['type']}"
    yield from (f"{name} = {value}" for value in schema.get("enum", ()))
    for option in schema.get("anyOf", ()):
        yield from schema_lines(name, option)
    for inner in (schema.get("items"), schema.get("additionalProperties")):
        yield from schema_lines(f"{name}[]", inner) if isinstance(inner, dict) else ()
    for field, inner in schema.get("properties", {}).items():
        yield from schema_lines(f"{name}.{field}", inner)


def needs_of(name, schema, named):
    """For what a program sends. `named` are the schemas that it may refer to."""
    schema = named[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    if "properties" in schema:
        yield needs(name, schema.get("required", ()))
    for field, inner in schema.get("properties", {}).items():
        yield from needs_of(f"{name}.{field}", inner, named)
    for inner in filter(None, [*schema.get("anyOf", ()), schema.get("items")]):
        yield from needs_of(name, inner, named)


def result():
    for model in (tracepin.Analysis, Batch):
        schema = model.model_json_schema(mode="serialization")
        for name, each in {model.__name__: schema, **schema["$defs"]}.items():
            yield from schema_lines(name, each)
    counts = dict.fromkeys(["trace_count", "resumed_count", "copy_count"], 0)
    header = as_csv(Batch(status="completed", causes=[], bad_traces=[], **counts))
    columns = header.strip("\ufeff\r\n").split(",")
    yield from (f"CSV column {number}: {name}" for number, name in enumerate(columns, 1))


def events_and_errors():
    yield from (f"event {name}" for name in get_args(EventType))
    for file in Path(tracepin.__file__).parent.rglob("*.py"):
        codes = _ERROR_CODE.findall(file.read_text(encoding="utf-8"))
        yield from (f"error {code}" for code in codes)


def openapi():
    document = create_api(App(), Launch()).openapi()
    named = document["components"]["schemas"]
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            route = f"{method.upper()} {path}"
            yield route
            parameters = operation.get("parameters", ())
            yield needs(
                route, [p["name"] for p in parameters if p["required"] and p["in"] != "path"]
            )
            for body in operation.get("requestBody", {}).get("content", {}).values():
                yield from needs_of(f"{route} takes", body.get("schema", {}), named)
            for each in parameters:
                yield from schema_lines(f"{route} {each['name']}", each["schema"])
            sides = {"takes": operation.get("requestBody", {}), **operation["responses"]}
            for side in sides.keys() & {"takes", "200"}:
                for body in sides[side].get("content", {}).values():
                    yield from schema_lines(f"{route} {side}", body.get("schema", {}))
    in_result = set(result())
    for name, schema in named.items():
        yield from (line for line in schema_lines(name, schema) if line not in in_result)


def mcp_tools():
    source = SourceRequest(folders=[bundled("codebases") / "demo-shop"])
    for tool in Host(App(), source=source).tools():
        yield tool.name
        yield from schema_lines(tool.name, tool.schema)
        yield from needs_of(tool.name, tool.schema, tool.schema.get("$defs"))


def python_and_settings():
    yield from (f"tracepin.{name}" for name in tracepin.__all__)
    yield from (f"analyze({name})" for name in inspect.signature(tracepin.analyze).parameters)
    yield from (f"TRACEPIN_{name.upper()}" for name in Settings.model_fields)


SURFACES = [command_line, openapi, mcp_tools, result, events_and_errors, python_and_settings]


def recorded(surface):
    file = FOLDER / f"{surface.__name__}.txt"
    return set(file.read_text(encoding="utf-8").splitlines()) if file.exists() else set()


def broken(surface):
    """The recorded lines that no longer hold. To need less than before breaks nothing."""

    def needed(line):
        *name, listed = line.partition(" needs only ")
        return tuple(name), set(re.findall(r"[^\[\], ]+", listed))

    now = dict(map(needed, surface()))
    return {
        line
        for line, (name, then) in ((each, needed(each)) for each in recorded(surface))
        if name not in now or now[name] - then
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["TRACEPIN_HOME"]:
        for each in SURFACES:
            lines = "".join(f"{line}\n" for line in sorted({*recorded(each), *each()}))
            (FOLDER / f"{each.__name__}.txt").write_text(lines, encoding="utf-8")
