"""The command line: parse, call, present.

A command's module imports only `click` and this package at its top, and the rest inside the
command, so that `--help` stays instant.
"""

import atexit
import gc
import importlib
import io
import json
import os
import sys
from itertools import pairwise
from typing import NoReturn

import click

from tracepin import __version__
from tracepin.cli.present import echo, say
from tracepin.domain.errors import BadInput, Cancelled, Failed, TracepinError

# In the order of `--help`: each module of this package, with the commands that it defines.
_MODULES = {
    "run": "run demo",
    "record": "record",
    "probe": "probe",
    "serve": "serve key",
    "compare": "compare",
    "batch": "batch",
    "ask": "ask",
    "history": "history show delete",
    "verify": "verify",
    "query": "query",
    "skill": "skill",
    "locate": "locate",
    "codebase": "codebase",
    "knowledge": "knowledge",
    "note": "note",
    "lesson": "lesson",
    "patch": "patch",
    "mcp": "mcp",
    "eval": "eval",
    "machine": "doctor engine",
    "clean": "clean",
}
_COMMANDS = {name: module for module, names in _MODULES.items() for name in names.split()}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = importlib.import_module(f"{__name__}.{_COMMANDS[cmd_name]}")
        commands = (each for each in vars(module).values() if isinstance(each, click.Command))
        return next(command for command in commands if command.name == cmd_name)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="tracepin")
def tracepin() -> None:
    """From a Perfetto trace and the app's source to the line that made it slow."""


def main() -> NoReturn:
    """A command returns its exit status, or nothing for 0."""
    arguments = sys.argv[1:]
    # Imports make many objects and no garbage, and at exit the system takes the memory back anyway.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows a redirected stream would be in the local code page.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        sys.exit(tracepin.main(arguments, prog_name="tracepin", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        echo(error.format_message())
        sys.exit(BadInput.exit_status)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "tracepin"
        _fail(BadInput(f"{error.format_message()} See `{command} --help`."), arguments)
    except click.Abort:
        _fail(Cancelled("Interrupted."), arguments)
    except TracepinError as error:
        _fail(error, arguments)
    except OSError as error:
        about = f" ({os.fsdecode(error.filename)})" if error.filename else ""
        _fail(Failed(f"{error.strerror or error}{about}.", code="SYSTEM_ERROR"), arguments)
    except Exception:
        # Python's own exit status would be 1, which to CI means a regression.
        sys.excepthook(*sys.exc_info())
        message = "Tracepin failed in a way that it should not. The traceback has the details."
        _fail(Failed(message, code="INTERNAL_ERROR"), arguments)


def _fail(error: TracepinError, arguments: list[str]) -> NoReturn:
    # Read from the raw arguments, since parsing them may be what failed.
    if "--format=json" in arguments or ("--format", "json") in pairwise(arguments):
        echo(json.dumps(error.as_json()))
    else:
        say(error.message)
    sys.exit(error.exit_status)
