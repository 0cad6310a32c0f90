"""`tracepin lesson`: what a fix gained, kept for the next time."""

from typing import TYPE_CHECKING

import click

from tracepin.cli.present import format_option, present
from tracepin.cli.wiring import open_app

if TYPE_CHECKING:
    from tracepin.domain.knowledge import Lesson

id_argument = click.argument("lesson_id", metavar="ID")


@click.group()
def lesson() -> None:
    """Keep what a fix gained. It is shown at like findings in any app."""


@lesson.command()
@click.argument("before_id")
@click.argument("after_id")
@click.option("--fix", required=True, help="The change, in your words.")
@format_option
def draft(before_id: str, after_id: str, fix: str, output_format: str) -> None:
    """Draft a lesson from the analyses before and after a fix. It is not shown until approved."""
    app = open_app()
    drafted = app.library.lessons.draft(
        app.analyses.get(before_id), app.analyses.get(after_id), fix
    )
    next_step = f"To use it: tracepin lesson approve {drafted.id}"
    present(output_format, drafted, f"{_described(drafted)}\n{next_step}")


@lesson.command("list")
@format_option
def list_lessons(output_format: str) -> None:
    """List lessons and drafts."""
    lessons = open_app().library.lessons.all()
    approved = sum(each.approved for each in lessons)
    lines = [*map(_described, lessons), f"{approved} of {len(lessons)} lessons are approved."]
    present(output_format, {"lessons": lessons}, "\n".join(lines))


@lesson.command()
@id_argument
@format_option
def approve(lesson_id: str, output_format: str) -> None:
    """Let a draft be shown at findings, and given to a model."""
    approved = open_app().library.lessons.approve(lesson_id)
    present(output_format, approved, _described(approved))


@lesson.command()
@id_argument
@format_option
def delete(lesson_id: str, output_format: str) -> None:
    """Delete a lesson or a draft."""
    open_app().library.lessons.delete(lesson_id)
    present(output_format, {"deleted": lesson_id}, f"Deleted {lesson_id}.")


def _described(each: "Lesson") -> str:
    return f"{each.id}  {'approved' if each.approved else 'draft'}  {each.signals}\n    {each}"
