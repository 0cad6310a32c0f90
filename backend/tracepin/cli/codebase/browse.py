"""The subcommands of `tracepin codebase` that show its text as a run would get it."""

from typing import TYPE_CHECKING

import click

from tracepin.cli.codebase import describe
from tracepin.cli.options import codebase_argument
from tracepin.cli.present import format_option, present
from tracepin.cli.wiring import open_app
from tracepin.domain.units import counted

if TYPE_CHECKING:
    from tracepin.domain.source import SourceMode

_mode_option = click.option(
    "--code-aware",
    "mode",
    type=click.Choice(["local", "metadata_only", "provider_send"]),
    default="local",
    show_default=True,
    help="Show what a run in this mode would get. Nothing is sent.",
)


@click.command()
@codebase_argument
@click.argument("text")
@click.option("--path-prefix", metavar="PATH", help="Only hits in this folder or file.")
@_mode_option
@format_option
def search(
    codebase_id: str, text: str, path_prefix: str | None, mode: "SourceMode", output_format: str
) -> None:
    """Find TEXT, exactly as written. Put `--` before one that begins with `-`."""
    from tracepin.codebases.selection import browse

    found = browse(open_app().codebases, codebase_id, mode).search(text, path_prefix=path_prefix)
    lines = []
    for hit in found.hits:
        lines.append(f"{hit.file_path}:{hit.line}  {hit.symbol or ''}".rstrip())
        lines += [f"    {hit.text}"] if hit.text else []
    count = f"{counted(len(found.hits), 'hit')} in {counted(found.files_searched, 'file')}"
    lines.append(f"{count} ({found.backend}; {describe.coverage(found.incomplete_reasons)})")
    present(output_format, found, "\n".join([*lines, *(gap.sentence for gap in found.gaps)]))


@click.command()
@codebase_argument
@click.argument("file_path", metavar="PATH")
@click.option("--start-line", type=click.IntRange(1), default=1)
@click.option("--end-line", type=click.IntRange(1))
@_mode_option
@format_option
def read(
    codebase_id: str,
    file_path: str,
    start_line: int,
    end_line: int | None,
    mode: "SourceMode",
    output_format: str,
) -> None:
    """Show lines of a file, with its secrets redacted."""
    from tracepin.codebases.selection import browse

    found = browse(open_app().codebases, codebase_id, mode).read(file_path, start_line, end_line)
    start, end = found.line_range.start, found.line_range.end
    lines = [f"{found.file_path}, lines {start} to {end} of {found.total_lines}"]
    if found.text is None:
        lines.append("Its text is withheld in this mode.")
    else:
        numbered = enumerate(found.text.split("\n"), start)
        lines += [f"{number:>{len(str(end))}}  {line}" for number, line in numbered]
    if found.truncated:
        lines.append(f"That is the most for one read. Go on with --start-line {end + 1}.")
    present(output_format, found, "\n".join(lines))


COMMANDS = [search, read]
