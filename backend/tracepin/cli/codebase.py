"""`tracepin codebase`: register source folders, and say what may be looked at and sent."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from tracepin.cli import index
from tracepin.cli.present import format_option, present, table

if TYPE_CHECKING:
    from tracepin.codebases.audit import AuditEvent
    from tracepin.codebases.consent import Selection
    from tracepin.codebases.records import Codebase, Preview
    from tracepin.codebases.registry import Registry
    from tracepin.domain.source import SourceMode

_SUGGESTIONS_SHOWN = 20

_id_argument = click.argument("codebase_id", metavar="ID")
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
_mode_option = click.option(
    "--code-aware",
    "mode",
    type=click.Choice(["local", "metadata_only", "provider_send"]),
    default="local",
    show_default=True,
    help="Show what a run in this mode would get. Nothing is sent.",
)


def _registration_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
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
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.group(commands=index.COMMANDS)
def codebase() -> None:
    """Register source folders, and control what may be looked at and sent."""


@codebase.command()
@_registration_options
def preview(folder: str, output_format: str, **fields: Any) -> None:
    """Show what registering DIR would take in. Stores nothing."""
    from tracepin.codebases.records import Registration

    found = _registry().preview(folder, Registration(**fields))
    present(output_format, found, _preview_text(found))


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
        found = _registry().preview(folder, asked)
        require_fields(asked)
        present(output_format, found, f"{_preview_text(found)}\n\nNothing was stored.")
    else:
        added = _registry().register(folder, asked)
        next_step = f"Use it with: tracepin run TRACE --codebase-id {added.codebase_id}"
        present(output_format, added, f"{_codebase_text(added)}\n\n{next_step}")


@codebase.command("list")
@format_option
def list_codebases(output_format: str) -> None:
    """List the registered codebases."""
    found = _registry().all()
    rows = [(c.codebase_id, c.name, c.kind, _root_text(c), _grant_text(c)) for c in found]
    text = table(["ID", "NAME", "KIND", "FOLDER", "SENDING"], rows)
    none = "No codebase is registered. Add one with `tracepin codebase register DIR`."
    present(output_format, {"codebases": found}, text if rows else none)


@codebase.command()
@_id_argument
@format_option
def show(codebase_id: str, output_format: str) -> None:
    """Show a codebase's selection, grant and provenance."""
    found = _registry().get(codebase_id)
    present(output_format, found, _codebase_text(found))


@codebase.command()
@_id_argument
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
    found = _registry().select(
        codebase_id,
        path_filters if path_filters or clear_path_filters else None,
        exclude_globs if exclude_globs or clear_exclude_globs else None,
    )
    present(output_format, found, _codebase_text(found))


@codebase.command()
@_id_argument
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
    registry = _registry()
    if send_to_provider:
        found = registry.grant(codebase_id)
    elif new_languages:
        found = registry.grant_new_languages(codebase_id)
    else:
        found = registry.revoke(codebase_id) if revoke else registry.get(codebase_id)
    present(output_format, found, _codebase_text(found))


@codebase.command()
@_id_argument
@click.argument("text")
@click.option("--path-prefix", metavar="PATH", help="Only hits in this folder or file.")
@_mode_option
@format_option
def search(
    codebase_id: str, text: str, path_prefix: str | None, mode: "SourceMode", output_format: str
) -> None:
    """Find TEXT, exactly as written. Put `--` before one that begins with `-`."""
    from tracepin.codebases.selection import browse

    found = browse(_registry(), codebase_id, mode).search(text, path_prefix=path_prefix)
    lines = []
    for hit in found.hits:
        lines.append(f"{hit.file_path}:{hit.line}  {hit.symbol or ''}".rstrip())
        lines += [f"    {hit.text}"] if hit.text else []
    count = f"{_count(len(found.hits), 'hit')} in {_count(found.files_searched, 'file')}"
    lines.append(f"{count} ({found.backend}; {_coverage_text(found.incomplete_reasons)})")
    present(output_format, found, "\n".join(lines))


@codebase.command()
@_id_argument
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

    found = browse(_registry(), codebase_id, mode).read(file_path, start_line, end_line)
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


@codebase.command()
@click.argument("codebase_id", metavar="[ID]", required=False)
@click.option("--run", "run_id", metavar="ANALYSIS_ID", help="Only what this run used.")
@click.option("--limit", type=click.IntRange(1), default=200, show_default=True)
@format_option
def audit(codebase_id: str | None, run_id: str | None, limit: int, output_format: str) -> None:
    """Show changes of consent, and which lines each run located, read and sent."""
    found = _registry().audit(codebase_id, run_id=run_id, limit=limit)
    rows = [
        (f"{e.at.astimezone():%Y-%m-%d %H:%M:%S}", e.codebase_id, e.run_id, e.action, _detail(e))
        for e in found.events
    ]
    text = table(["WHEN", "CODEBASE", "RUN", "WHAT", "DETAIL"], rows)
    if found.total > len(rows):
        text += f"\nThe latest {len(rows):,} of {found.total:,} events. Raise --limit for more."
    present(output_format, found, text if rows else "No events are recorded.")


@codebase.command()
@_id_argument
@format_option
def delete(codebase_id: str, output_format: str) -> None:
    """Revoke the grant and forget the codebase and its index. The folder is not touched."""
    from tracepin.app.context import App

    done = App().delete_codebase(codebase_id)
    text = f"Deleted {codebase_id}. Stored analyses keep the lines that they quote."
    present(output_format, done, text)


def _registry() -> "Registry":
    from tracepin.app.context import App

    return App().codebases


def _preview_text(found: "Preview") -> str:
    how = f"{found.backend}, {found.fidelity}; {_coverage_text(found.incomplete_reasons)}"
    parts = [f"{found.name}: {_count(found.file_count, 'source file')} ({how})"]
    if found.files_by_language:
        parts.append(table(["LANGUAGE", "FILES"], [*found.files_by_language.items()]))
    if found.left_out:
        rows = [(e.count, e.explanation, ", ".join(e.examples[:2])) for e in found.left_out]
        parts.append(table(["LEFT OUT", "BECAUSE IT", "SUCH AS"], rows))
    if scopes := found.suggested_scopes:
        shown = [s for s in scopes if s.kind == "group"][: _SUGGESTIONS_SHOWN // 2]
        shown += [s for s in scopes if s.kind == "project"][: _SUGGESTIONS_SHOWN - len(shown)]
        suggested = [(s.kind, s.name, _some(s.path_filters)) for s in shown]
        parts.append(table(["SCOPE", "NAME", "PATH FILTERS"], suggested))
        if len(shown) < len(scopes):
            parts.append(f"--format json lists all {len(scopes):,} suggested scopes.")
    if found.manifest_unavailable_reason:
        parts.append(f"No scopes from .repo/manifest.xml: {found.manifest_unavailable_reason}.")
    return "\n\n".join(parts)


def _codebase_text(found: "Codebase") -> str:
    origin = found.provenance
    facts = {
        "Kind": found.kind,
        "Vendor": found.vendor,
        "License": found.license_tag,
        "Build": found.build_id,
        "Stated commit": found.commit,
        "Folder": _root_text(found),
        "Registered at": f"commit {origin.revision[:12]}{', with changes' * bool(origin.dirty)}"
        if origin.revision
        else f"content {origin.content_fingerprint:.12} ({origin.git_unavailable_reason})",
        "Selection": f"{_selection_text(found.selection)} (revision {found.selection_revision})",
        "Sending": f"{_grant_text(found)} (revision {found.grant_revision})",
        "Grant": found.grant and _selection_text(found.grant),
        "Not granted": ", ".join(found.ungranted_languages),
    }
    lines = [f"{found.codebase_id}  {found.name}"]
    lines += [f"  {label:<14} {value}" for label, value in facts.items() if value]
    if found.grant and not found.provider_grant_scope_current:
        lines.append(
            "What is selected but not granted stays metadata_only. To allow it: "
            f"tracepin codebase consent {found.codebase_id} --send-to-provider"
        )
    return "\n".join(lines)


def _root_text(found: "Codebase") -> str:
    if found.deleting:
        return "being deleted"
    return "available" if found.root_available else "moved, unmounted or replaced"


def _grant_text(found: "Codebase") -> str:
    if not found.grant:
        return "not allowed"
    return "allowed" if found.provider_grant_scope_current else "allowed in part"


def _selection_text(chosen: "Selection") -> str:
    excepted = f", except {', '.join(chosen.exclude_globs)}" if chosen.exclude_globs else ""
    return (", ".join(chosen.path_filters) or "the whole tree") + excepted


def _detail(event: "AuditEvent") -> str:
    if lines := event.line_range:
        to = f" to {event.provider}" if event.provider else ""
        return f"{event.file_path}:{lines.start}-{lines.end}{to}"
    chosen = event.selection or event.grant
    return f"revision {event.revision}" + (f": {_selection_text(chosen)}" if chosen else "")


def _coverage_text(reasons: list[str]) -> str:
    return f"incomplete: {', '.join(reasons)}" if reasons else "complete"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _some(paths: list[str]) -> str:
    return ", ".join(paths[:3]) + (f" and {len(paths) - 3:,} more" if len(paths) > 3 else "")
