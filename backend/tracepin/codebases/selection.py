"""From a run's flags to its view of source: the modes, their defaults and their refusals."""

from collections.abc import Sequence
from pathlib import Path

from tracepin.codebases.access import SourceAccess
from tracepin.codebases.registry import Registry
from tracepin.codebases.scope import folder_scope, require_code
from tracepin.domain.errors import BadInput
from tracepin.domain.model import new_id
from tracepin.domain.source import SourceMode


def open_access(
    registry: Registry,
    *,
    run_id: str,
    folders: Sequence[Path | str] = (),
    codebase_ids: Sequence[str] = (),
    mode: SourceMode | None = None,
    send_to_provider: bool = False,
    with_model: bool = False,
) -> SourceAccess:
    """`send_to_provider` is the grant for `folders`. An MCP host counts as a model."""
    if send_to_provider and not folders:
        raise BadInput(
            "On a run, --send-to-provider applies only to a --source folder. For a registered "
            "codebase, use `tracepin codebase consent ID --send-to-provider`.",
            code="SOURCE_GRANT_MISPLACED",
        )
    if mode == "local" and with_model:
        raise BadInput(
            "The mode `local` keeps source on this machine, so it cannot be used with a model. "
            "Use --code-aware metadata_only or provider_send, or leave out the model.",
            code="SOURCE_MODE_CONFLICT",
        )
    if mode == "off" and (folders or codebase_ids):
        raise BadInput(
            "--code-aware off uses no source, but some was selected. Leave out one or the other.",
            code="SOURCE_MODE_CONFLICT",
        )

    scopes = {each: registry.scope(each) for each in codebase_ids}
    for folder in folders:
        scope = folder_scope(
            folder,
            registry.limits,
            send_to_provider=send_to_provider,
            borrow=registry.exclusions_over,
        )
        require_code(scope, scope.files())
        scope.facts_file = registry.facts_file(scope.codebase_id)
        scopes[scope.codebase_id] = scope

    if mode == "provider_send" and not any(scope.consent().grant for scope in scopes.values()):
        raise BadInput(
            "--code-aware provider_send also needs a grant. Add --send-to-provider for a --source "
            "folder, or run `tracepin codebase consent ID --send-to-provider`.",
            code="SOURCE_GRANT_MISSING",
        )
    default: SourceMode = "metadata_only" if codebase_ids or with_model else "local"
    return SourceAccess(
        registry, run_id, (mode or default) if scopes else "off", [*scopes.values()]
    )


def browse(registry: Registry, codebase_id: str, mode: SourceMode = "local") -> SourceAccess:
    """For a search or read outside any analysis. It is audited as a run of its own."""
    return open_access(registry, run_id=new_id("browse"), codebase_ids=[codebase_id], mode=mode)
