"""Records what a release promises, in tests/promises/: flags, routes, tools, fields and settings.

usage: python scripts/snapshot.py

It only ever adds lines. A test fails when a recorded line no longer holds.
"""

import inspect
import os
import tempfile
from pathlib import Path

import click

import tracepin
from tracepin.app.context import App
from tracepin.app.request import SourceRequest
from tracepin.app.settings import Settings
from tracepin.bundled import bundled
from tracepin.cli import tracepin as top_command
from tracepin.mcp.host import Host
from tracepin.server.api import create_api
from tracepin.server.context import Launch

FOLDER = Path(__file__).parent.parent / "tests" / "promises"


def commands(command=top_command, path="tracepin"):
    """Each command that can be run, with its whole name."""
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{path} {name}")
    else:
        yield path, command


def command_line():
    for path, command in commands():
        yield path
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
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


def result():
    schema = tracepin.Analysis.model_json_schema(mode="serialization")
    for name, each in {"Analysis": schema, **schema["$defs"]}.items():
        yield from schema_lines(name, each)


def openapi():
    document = create_api(App(), Launch()).openapi()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            route = f"{method.upper()} {path}"
            yield route
            for each in operation.get("parameters", ()):
                yield from schema_lines(f"{route} {each['name']}", each["schema"])
            sides = {"takes": operation.get("requestBody", {}), **operation["responses"]}
            for side in sides.keys() & {"takes", "200"}:
                for body in sides[side].get("content", {}).values():
                    yield from schema_lines(f"{route} {side}", body.get("schema", {}))
    in_result = set(result())
    for name, schema in document["components"]["schemas"].items():
        yield from (line for line in schema_lines(name, schema) if line not in in_result)


def mcp_tools():
    source = SourceRequest(folders=[bundled("codebases") / "demo-shop"])
    for tool in Host(App(), source=source).tools():
        yield tool.name
        yield from schema_lines(tool.name, tool.schema)


def python_and_settings():
    yield from (f"tracepin.{name}" for name in tracepin.__all__)
    yield from (f"analyze({name})" for name in inspect.signature(tracepin.analyze).parameters)
    yield from (f"TRACEPIN_{name.upper()}" for name in Settings.model_fields)


SURFACES = [command_line, openapi, mcp_tools, result, python_and_settings]


def recorded(surface):
    file = FOLDER / f"{surface.__name__}.txt"
    return set(file.read_text(encoding="utf-8").splitlines()) if file.exists() else set()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["TRACEPIN_HOME"]:
        for each in SURFACES:
            lines = "".join(f"{line}\n" for line in sorted({*recorded(each), *each()}))
            (FOLDER / f"{each.__name__}.txt").write_text(lines, encoding="utf-8")
