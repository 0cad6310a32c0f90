"""`tracepin locate`: from one name in a trace to its place in the source."""

from pathlib import Path

import click

from tracepin.cli import options
from tracepin.cli.present import format_option, present
from tracepin.cli.wiring import open_app


@click.command()
@click.argument("name")
@options.folders_option
@options.codebase_ids_option
@options.mapping_option
@format_option
def locate(
    name: str,
    folders: tuple[Path, ...],
    codebase_ids: tuple[str, ...],
    mapping: Path | None,
    output_format: str,
) -> None:
    """Find the code behind a section's NAME, or a stack frame as any tool prints it."""
    from tracepin.codebases.selection import open_access
    from tracepin.domain.anchor import Frame
    from tracepin.domain.errors import BadInput
    from tracepin.domain.model import new_id
    from tracepin.inputs.reports.frames import JAVA_MODULE, first_frame
    from tracepin.linking.linker import Linker

    if not folders and not codebase_ids:
        raise BadInput("There is no source to look in. Add --source DIR or --codebase-id ID.")
    if not name.strip():
        raise BadInput("The name is empty. Give a section's name or a frame, as the trace has it.")
    access = open_access(
        open_app().codebases, run_id=new_id("locate"), folders=folders, codebase_ids=codebase_ids
    )
    linker = Linker(access.scopes, mapping=mapping)
    link = linker.locate(name)
    if pasted := first_frame(name):
        module = None if pasted.module == JAVA_MODULE else pasted.module
        frame = Frame(function=pasted.function, module=module, file=pasted.file, line=pasted.line)
        as_frame = linker.locate_frame(frame)
        link = as_frame if as_frame.sites or not link.sites else link
    sites = [access.issue(each) for each in link.sites]
    causes = [access.issue(each) for each in link.causes if each not in link.sites]
    lines = []
    for ref in sites + causes:
        lines.append(f"{ref}  {ref.symbol or ''}".rstrip())
        if ref.snippet and ref.snippet_start_line:
            own = ref.snippet.split("\n")[ref.line_range.start - ref.snippet_start_line]
            lines.append(f"    {own.strip()}")
    doubts = [each.text for each in link.doubts]
    answer = {
        "name": name,
        "sites": sites,
        "causes": causes,
        "siteIsNamed": link.site_is_named,
        "reason": link.reason,
        "doubts": doubts,
        "sourceUseDecision": access.decision(),
    }
    present(output_format, answer, "\n".join([*lines, link.reason, *doubts]))
