"""A codebase's records as text for the terminal."""

from typing import TYPE_CHECKING

from tracepin.cli.present import table
from tracepin.domain.units import counted

if TYPE_CHECKING:
    from tracepin.codebases.audit import AuditEvent
    from tracepin.codebases.consent import Selection
    from tracepin.codebases.records import Codebase, Preview

_SUGGESTIONS_SHOWN = 20


def preview(found: "Preview") -> str:
    how = f"{found.backend}, {found.fidelity}; {coverage(found.incomplete_reasons)}"
    parts = [f"{found.name}: {counted(found.file_count, 'source file')} ({how})"]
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
    return "\n\n".join([*parts, *found.warnings])


def codebase(found: "Codebase") -> str:
    origin = found.provenance
    facts = {
        "Kind": found.kind,
        "Vendor": found.vendor,
        "License": found.license_tag,
        "Build": found.build_id,
        "Stated commit": found.commit,
        "Folder": root(found),
        "Registered at": f"commit {origin.revision[:12]}{', with changes' * bool(origin.dirty)}"
        if origin.revision
        else f"content {origin.content_fingerprint:.12} ({origin.git_unavailable_reason})",
        "Selection": f"{_selection_text(found.selection)} (revision {found.selection_revision})",
        "Sending": f"{grant(found)} (revision {found.grant_revision})",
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


def root(found: "Codebase") -> str:
    if found.deleting:
        return "being deleted"
    return "available" if found.root_available else "moved, unmounted or replaced"


def grant(found: "Codebase") -> str:
    if not found.grant:
        return "not allowed"
    return "allowed" if found.provider_grant_scope_current else "allowed in part"


def _selection_text(chosen: "Selection") -> str:
    excepted = f", except {', '.join(chosen.exclude_globs)}" if chosen.exclude_globs else ""
    return (", ".join(chosen.path_filters) or "the whole tree") + excepted


def event(found: "AuditEvent") -> list[str | None]:
    when = f"{found.at.astimezone():%Y-%m-%d %H:%M:%S}"
    return [when, found.codebase_id, found.run_id, found.action, _detail(found)]


def _detail(found: "AuditEvent") -> str:
    if lines := found.line_range:
        return f"{found.file_path}:{lines.start}-{lines.end}{found.destination}"
    chosen = found.selection or found.grant
    return f"revision {found.revision}" + (f": {_selection_text(chosen)}" if chosen else "")


def coverage(reasons: list[str]) -> str:
    return f"incomplete: {', '.join(reasons)}" if reasons else "complete"


def _some(paths: list[str]) -> str:
    return ", ".join(paths[:3]) + (f" and {len(paths) - 3:,} more" if len(paths) > 3 else "")
