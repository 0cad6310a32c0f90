"""`tracepin verify`: check a result against its trace and source."""

from pathlib import Path

import click

from tracepin.cli import options
from tracepin.cli.present import format_option, present
from tracepin.cli.wiring import open_app
from tracepin.domain.units import counted


@click.command()
@click.argument("result", type=options.PATH, metavar="RESULT.json")
@click.option("--trace", type=options.PATH, required=True, help="The trace that was analysed.")
@options.folders_option
@options.codebase_ids_option
@options.mapping_option
@options.skills_option
@format_option
def verify(
    result: Path,
    trace: Path,
    folders: list[Path],
    codebase_ids: list[str],
    mapping: Path | None,
    skill_folders: list[Path],
    output_format: str,
) -> int:
    """Check a result's numbers and lines again. Exits with 1 if any has changed."""
    from tracepin.app import verification
    from tracepin.app.request import SourceRequest

    claimed = verification.read_result(result)
    source = SourceRequest(folders=folders, codebase_ids=codebase_ids)
    found = verification.verify(open_app(), claimed, trace, source, mapping, skill_folders)
    lines = found.problems or [
        f"It holds: {counted(found.claims_checked, 'claim')}, "
        f"{counted(found.evidence_checked, 'table')} of evidence and "
        f"{counted(found.references_checked, 'source reference')} were checked again."
    ]
    if found.not_checked:
        lines = [*lines, found.not_checked]
    if found.references_unchecked:
        lines = [*lines, f"Not checked: {found.references_unchecked} references. Add --source DIR."]
    present(output_format, found, "\n".join(lines))
    return 0 if found.ok else 1
