"""`tracepin codebase`: register source folders, and say what may be looked at and sent."""

from typing import Any

import click

from tracepin.cli.codebase import browse, describe, index
from tracepin.cli.options import codebase_argument, together
from tracepin.cli.present import format_option, present, table
from tracepin.cli.wiring import open_app

_filter_option = click.option(
    "--path-filter",
    "path_filters",
    multiple=True,
    metavar="PATH",
    help="Take only this folder or file, given from the root. Repeatable.",
)
_exclude_option = click.option(
    "--exclude-glob",
    "exclude_globs",
    multiple=True,
    metavar="GLOB",
    help="Leave out what matches this .gitignore pattern. Repeatable.",
)


_registration_options = together(
    click.argument("folder", metavar="DIR"),
    click.option("--name", help="Default: the folder's."),
    click.option(
        "--kind",
        default="app_source",
        show_default=True,
        help="app_source, aosp, kernel_source or oem_sdk.",
    ),
    _filter_option,
    _exclude_option,
    click.option("--vendor", help="Needed for kernel_source and oem_sdk."),
    click.option("--license-tag", help="Needed for aosp and oem_sdk."),
    click.option("--build-id", help="The build that this source belongs to."),
    click.option("--commit", help="Kept as you state it. The checkout is asked as well."),
    format_option,
)


@click.group(commands=[*browse.COMMANDS, *index.COMMANDS])
def codebase() -> None:
    """Register source folders, and control what is read and sent."""


@codebase.command()
@_registration_options
def preview(folder: str, output_format: str, **fields: Any) -> None:
    """Show what registering DIR would take in. Stores nothing."""
    from tracepin.codebases.records import Registration

    found = open_app().codebases.preview(folder, Registration(**fields))
    present(output_format, found, describe.preview(found))


@codebase.command()
@_registration_options
@click.option("--send-to-provider", is_flag=True, help="Allow its text to be sent to a model.")
@click.option("--dry-run", is_flag=True, help="Check and preview, but store nothing.")
def register(folder: str, dry_run: bool, output_format: str, **fields: Any) -> None:
    """Register DIR. No run sees it until one selects it with --codebase-id."""
    from tracepin.codebases.records import Registration
    from tracepin.codebases.registry import require_fields

    asked = Registration(**fields)
    if dry_run:
        found = open_app().codebases.preview(folder, asked)
        require_fields(asked)
        present(output_format, found, f"{describe.preview(found)}\n\nNothing was stored.")
    else:
        added = open_app().codebases.register(folder, asked)
        next_step = f"Use it with: tracepin run TRACE --codebase-id {added.codebase_id}"
        present(output_format, added, f"{describe.codebase(added)}\n\n{next_step}")


@codebase.command("list")
@format_option
def list_codebases(output_format: str) -> None:
    """List the registered codebases."""
    found = open_app().codebases.all()
    rows = [(c.codebase_id, c.name, c.kind, describe.root(c), describe.grant(c)) for c in found]
    text = table(["ID", "NAME", "KIND", "FOLDER", "SENDING"], rows)
    none = "No codebase is registered. Add one with `tracepin codebase register DIR`."
    present(output_format, {"codebases": found}, text if rows else none)


@codebase.command()
@codebase_argument
@format_option
def show(codebase_id: str, output_format: str) -> None:
    """Show a codebase's selection, grant and provenance."""
    found = open_app().codebases.get(codebase_id)
    present(output_format, found, describe.codebase(found))


@codebase.command()
@codebase_argument
@_filter_option
@_exclude_option
@click.option("--clear-path-filters", is_flag=True, help="Take the whole tree.")
@click.option("--clear-exclude-globs", is_flag=True, help="Drop every exclusion.")
@format_option
def selection(
    codebase_id: str,
    path_filters: tuple[str, ...],
    exclude_globs: tuple[str, ...],
    clear_path_filters: bool,
    clear_exclude_globs: bool,
    output_format: str,
) -> None:
    """Replace the path filters, the exclusions or both. This never widens the grant."""
    found = open_app().codebases.select(
        codebase_id,
        path_filters if path_filters or clear_path_filters else None,
        exclude_globs if exclude_globs or clear_exclude_globs else None,
    )
    present(output_format, found, describe.codebase(found))


@codebase.command()
@codebase_argument
@click.option("--send-to-provider", is_flag=True, help="Allow sending all that is selected now.")
@click.option("--new-languages", is_flag=True, help="Add newly supported languages to the grant.")
@click.option("--revoke", is_flag=True, help="Stop all sending, also in runs under way.")
@format_option
def consent(
    codebase_id: str, send_to_provider: bool, new_languages: bool, revoke: bool, output_format: str
) -> None:
    """Give, renew or revoke the grant to send text to a model."""
    if send_to_provider + new_languages + revoke > 1:
        raise click.UsageError("Give only one of --send-to-provider, --new-languages and --revoke.")
    registry = open_app().codebases
    if send_to_provider:
        found = registry.grant(codebase_id)
    elif new_languages:
        found = registry.grant_new_languages(codebase_id)
    else:
        found = registry.revoke(codebase_id) if revoke else registry.get(codebase_id)
    present(output_format, found, describe.codebase(found))


@codebase.command()
@codebase_argument
@click.argument("folder", metavar="DIR")
@format_option
def move(codebase_id: str, folder: str, output_format: str) -> None:
    """Say where a codebase's folder is now. Its notes and audit stay; its grant does not."""
    registry = open_app().codebases
    had_grant = registry.get(codebase_id).send_to_provider
    found = registry.move(codebase_id, folder)
    text = describe.codebase(found)
    if had_grant and not found.send_to_provider:
        text += (
            "\n\nThe grant was for the old folder. To allow sending from this one: "
            f"tracepin codebase consent {codebase_id} --send-to-provider"
        )
    present(output_format, found, text)


@codebase.command()
@click.argument("codebase_id", metavar="[ID]", required=False)
@click.option("--run", "run_id", metavar="ANALYSIS_ID", help="Only what this run used.")
@click.option("--limit", type=click.IntRange(1), default=200, show_default=True)
@format_option
def audit(codebase_id: str | None, run_id: str | None, limit: int, output_format: str) -> None:
    """Show changes of consent, and which lines each run located, read and sent."""
    found = open_app().codebases.audit(codebase_id, run_id=run_id, limit=limit)
    rows = list(map(describe.event, found.events))
    text = table(["WHEN", "CODEBASE", "RUN", "WHAT", "DETAIL"], rows)
    if found.total > len(rows):
        text += f"\nThe latest {len(rows):,} of {found.total:,} events. Raise --limit for more."
    present(output_format, found, text if rows else "No events are recorded.")


@codebase.command()
@codebase_argument
@format_option
def delete(codebase_id: str, output_format: str) -> None:
    """Revoke the grant and forget the codebase and its index. The folder is not touched."""
    done = open_app().delete_codebase(codebase_id)
    text = f"Deleted {codebase_id}. Stored analyses keep the lines that they quote."
    present(output_format, done, text)
