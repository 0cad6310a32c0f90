"""`tracepin patch`: a checked patch, byte for byte as `git apply` takes it."""

import sys

import click

from tracepin.cli.present import echo, say
from tracepin.cli.wiring import open_app
from tracepin.domain.errors import Conflict, NotFound
from tracepin.domain.terminal import printable


@click.command()
@click.argument("patch_id", metavar="ID")
def patch(patch_id: str) -> None:
    """Print a patch for `git apply`. Apply it in the codebase's folder.

    ID is a patch's, or that of an analysis with one patch that applies.
    """
    analysis = open_app().analyses.get(patch_id.partition("-")[0])
    named = [each for each in analysis.patches if patch_id in (each.id, analysis.id)]
    if not named:
        raise NotFound(
            f"{patch_id} names no patch. A model proposes them, given source and "
            f"--code-aware provider_send. `tracepin show {analysis.id}` lists any.",
            code="PATCH_NOT_FOUND",
        )
    chosen, *others = [each for each in named if each.diff] or named[:1]
    if others:
        ids = ", ".join(each.id for each in (chosen, *others))
        raise Conflict(
            f"It has several patches that apply. Name one: {ids}.", code="PATCH_AMBIGUOUS"
        )
    if not chosen.diff:
        raise Conflict(
            f"{chosen.id} has no diff, since its state is {chosen.state}. {chosen.reason}",
            code="PATCH_NOT_VERIFIED",
        )
    is_terminal = sys.stdout.isatty()
    shown = printable(chosen.diff.replace("\r\n", "\n")) if is_terminal else chosen.diff.encode()
    echo(shown, nl=False)
    say(f"{chosen.reason} To see the gain, record again and run: {chosen.compare_command}")
