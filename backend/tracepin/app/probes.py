"""A probe for a stored finding, under the consent of the request that asks for it."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tracepin.app.context import App
from tracepin.app.record.plan import PROCESS_NAME
from tracepin.codebases.access import SourceAccess
from tracepin.codebases.scope import folder_scope
from tracepin.codebases.selection import open_access
from tracepin.domain.analysis import Analysis
from tracepin.domain.claim import Claim
from tracepin.domain.errors import BadInput, Conflict, Forbidden, NotFound
from tracepin.domain.model import new_id
from tracepin.domain.probe import DEFAULT_SECTIONS, Probe, Skipped, is_about_time
from tracepin.domain.source import Link, Location
from tracepin.linking.linker import Linker
from tracepin.linking.probing import Probing
from tracepin.probe.code import Code
from tracepin.probe.draft import Draft

_SKIPS_NAMED = 10
_RECORDED_SCENES = ("startup", "frames", "anr", "io")


def probe(
    app: App,
    analysis: Analysis,
    access: SourceAccess,
    claim_id: str | None = None,
    *,
    max_sections: int = DEFAULT_SECTIONS,
    mapping: Path | None = None,
) -> Probe:
    """Whoever passes it on to a model audits `Probe.shown` as sent."""
    _require_text(access)
    linker = Linker(access.scopes, mapping=mapping)
    claim, link, sites = _finding(analysis, claim_id, linker)
    anchor = claim.anchors[0]
    code = Code(access.scope(sites[0].codebase_id), Probing(linker))
    draft = Draft(code, anchor, max_sections, access.delivers_text)
    rivals = [each.location for each in link.doubts if each.location and each.remedy == "probe"]
    draft.cover(sites, [*link.causes, *rivals, *link.calls])
    if not (diff := draft.diff):
        raise _nothing_to_probe(claim, draft.skipped)
    access.record_read(shown := draft.shown)
    # Only latin-1 gives every byte a character.
    is_utf8 = diff.decode(errors="ignore").encode() == diff
    revision = [each.text for each in link.doubts if each.kind == "other_revision"]
    return Probe(
        analysis_id=analysis.id,
        claim_id=claim.id,
        diff=diff.decode("utf-8" if is_utf8 else "latin-1"),
        diff_encoding="utf-8" if is_utf8 else "latin-1",
        shown=shown,
        sections=draft.sections,
        skipped=draft.skipped,
        warnings=[*revision, *draft.warnings],
        record_command=_record_command(claim),
    )


def local_access(
    app: App, analysis: Analysis, folders: Sequence[Path], codebase_ids: Sequence[str]
) -> SourceAccess:
    """By default, what the analysis had: its registered codebases, or the working folder."""
    if not folders and not codebase_ids:
        selected = analysis.source_use_decision.selected_codebase_ids
        codebase_ids = [
            each.codebase_id for each in app.codebases.all() if each.codebase_id in selected
        ]
        with suppress(BadInput):
            if folder_scope(Path.cwd(), app.settings).codebase_id in selected:
                folders = [Path.cwd()]
    return open_access(
        app.codebases,
        run_id=new_id("probe"),
        folders=folders,
        codebase_ids=codebase_ids,
        mode="local",
    )


def _require_text(access: SourceAccess) -> None:
    if not access.scopes:
        raise BadInput(
            "A probe is a diff of the app's source. Add --source DIR or --codebase-id ID.",
            code="PROBE_NEEDS_SOURCE",
        )
    if access.mode not in ("local", "provider_send"):
        raise Forbidden(
            f"A diff is source text, which the mode {access.mode} does not give out. Run "
            "`tracepin probe` on this machine, or use provider_send with a grant for the files.",
            code="PROBE_NEEDS_TEXT",
        )


def _finding(
    analysis: Analysis, claim_id: str | None, linker: Linker
) -> tuple[Claim, Link, list[Location]]:
    """It is linked again, since the source may have changed, or the run may have had none."""
    reasons = []
    for claim in _claims(analysis, claim_id):
        if not is_about_time(claim):
            reasons.append(f"{claim.id} is not about time spent in code.")
            continue
        anchor = claim.anchors[0]
        if mismatch := linker.mismatch(anchor.process):
            raise Conflict(f"{mismatch} Give the app's own source.", code="PROBE_OTHER_APP")
        [link] = linker.link_all([anchor])
        if sites := Probing(linker).site_lines(anchor) or link.causes:
            return claim, link, sites
        reasons.append(f"{claim.id} leads to no code in this source. {link.reason}")
    raise Conflict(
        f"There is nothing to probe. {' '.join(reasons[:3])}".strip(), code="NOTHING_TO_PROBE"
    )


def _claims(analysis: Analysis, claim_id: str | None) -> list[Claim]:
    ids = ", ".join(claim.id for claim in analysis.claims)
    if not ids:
        raise Conflict(f"{analysis.id} has no finding to probe.", code="NOTHING_TO_PROBE")
    if claim_id:
        if named := [claim for claim in analysis.claims if claim.id == claim_id]:
            return named
        raise NotFound(
            f"{analysis.id} has no {claim_id}. Choose from {ids}.", code="CLAIM_NOT_FOUND"
        )
    proven = {
        each.claim_id
        for each in analysis.source_claim_bindings
        if each.mechanism_status == "corroborated"
    }
    if unproven := [claim for claim in analysis.claims if claim.id not in proven]:
        return unproven
    raise Conflict(
        f"Every finding of {analysis.id} is corroborated. To look inside one all the same, name "
        f"it with --claim: {ids}.",
        code="NOTHING_TO_PROBE",
    )


def _nothing_to_probe(claim: Claim, skipped: Sequence[Skipped]) -> BadInput:
    why = [f"{each.location}: {each.reason}" for each in skipped[:_SKIPS_NAMED]]
    rest = "Each that could take time has one already."
    message = " ".join([f"No statement of {claim.id} can get a new section.", *(why or [rest])])
    if any(each.code == "outside_grant" for each in skipped):
        return Forbidden(message, code="PROBE_OUTSIDE_GRANT")
    return Conflict(message, code="NOTHING_TO_PROBE")


def _record_command(claim: Claim) -> str:
    anchor = claim.anchors[0]
    scene = claim.scene if claim.scene in _RECORDED_SCENES else "threads"
    if claim.startup_ms:
        scene = "startup"
    # A method trace does not name its app.
    package = anchor.process if PROCESS_NAME.fullmatch(anchor.process or "") else None
    return shlex.join(["tracepin", "record", "--scene", scene, "--package", package or "PACKAGE"])
