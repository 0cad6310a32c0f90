"""Rewrites the tables of commands and settings at the end of docs/reference.md.

usage: python -m scripts.document_reference
"""

from pathlib import Path

import click

from scripts.snapshot import commands
from tracepin.app.settings import Settings

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"
MARK = "<!-- The rest is written by scripts/document_reference.py. -->"


def page():
    written = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return written + "\n".join([MARK, *_settings(), *_commands()]) + "\n"


def _settings():
    yield from ["", "| Setting | Default | Meaning |", "|---|---|---|"]
    for name, field in Settings.model_fields.items():
        default = f"{field.default:g}" if isinstance(field.default, int | float) else ""
        yield f"| `TRACEPIN_{name.upper()}` | {default} | {field.description} |"


def _commands():
    yield from ["", "## Commands", "", "`--help` after any of them explains its flags.", ""]
    yield from ["| Command | What it does | Flags |", "|---|---|---|"]
    for path, command in commands():
        arguments = command.collect_usage_pieces(click.Context(command))[1:]
        options = [each for each in command.params if isinstance(each, click.Option)]
        flags = " ".join(f"`{each.opts[0]}`" for each in options)
        name = " ".join([path.removeprefix("tracepin "), *arguments]).replace("|", "\\|")
        yield f"| `{name}` | {command.get_short_help_str(200)} | {flags} |"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
