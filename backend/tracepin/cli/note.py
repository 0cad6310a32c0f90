"""`tracepin note`: remarks pinned to code."""

from typing import TYPE_CHECKING

import click

from tracepin.cli.present import format_option, present
from tracepin.cli.wiring import open_app

if TYPE_CHECKING:
    from tracepin.domain.knowledge import Note
    from tracepin.knowledge.notes import Notes


@click.group()
def note() -> None:
    """Pin remarks to code. They appear on findings there, for as long as the code is the same."""


@note.command()
@click.argument("text")
@click.option("--codebase-id", required=True, metavar="ID")
@click.option("--at", required=True, metavar="PATH:LINE", help="Or PATH:FIRST-LAST.")
@click.option("--accept", is_flag=True, help="Fold away a finding here. Its cost still shows.")
@format_option
def add(text: str, codebase_id: str, at: str, accept: bool, output_format: str) -> None:
    """Pin a note."""
    added = _notes().add(codebase_id, at, text, accepts=accept)
    present(output_format, added, _described(added))


@note.command("list")
@click.option("--codebase-id", "codebase_ids", multiple=True, metavar="ID")
@format_option
def list_notes(codebase_ids: tuple[str, ...], output_format: str) -> None:
    """List notes, each checked against its code."""
    app = open_app()
    for codebase_id in codebase_ids:
        app.codebases.get(codebase_id)
    notes = app.library.notes.all(codebase_ids or None)
    current = sum(each.state == "current" for each in notes)
    lines = [*map(_described, notes), f"{current} of {len(notes)} notes are current."]
    present(output_format, {"notes": notes}, "\n".join(lines))


@note.command()
@click.argument("note_id", metavar="ID")
@click.option("--reason", required=True)
@format_option
def retract(note_id: str, reason: str, output_format: str) -> None:
    """Take a note back. It is kept, but never shown on a finding."""
    retracted = _notes().retract(note_id, reason)
    present(output_format, retracted, _described(retracted))


@note.command()
@click.argument("note_id", metavar="ID")
@format_option
def approve(note_id: str, output_format: str) -> None:
    """Approve a note that a model suggested."""
    approved = _notes().approve(note_id)
    present(output_format, approved, _described(approved))


def _notes() -> "Notes":
    return open_app().library.notes


def _described(each: "Note") -> str:
    marks = [each.state, "accepts" * each.accepts, "awaits approval" * (not each.approved)]
    heading = (
        f"{each.id}  {each.file_path}:{each.line_range.start}  {', '.join(filter(None, marks))}"
    )
    return "\n    ".join(filter(None, [heading, each.text, each.reason]))
