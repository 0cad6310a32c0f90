"""From a run's flags to its view of source: the modes, their defaults and their refusals."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from tracepin.codebases.access import SourceAccess
from tracepin.codebases.registry import Registry
from tracepin.codebases.scope import Scope, folder_scope, require_code
from tracepin.domain.checkout import Checkout
from tracepin.domain.errors import BadInput
from tracepin.domain.model import new_id
from tracepin.domain.source import SourceMode
from tracepin.domain.terminal import printable

_APP_FILES = ("AndroidManifest.xml", "build.gradle.kts", "build.gradle")


def open_access(
    registry: Registry,
    *,
    run_id: str,
    folders: Sequence[Path | str] = (),
    codebase_ids: Sequence[str] = (),
    mode: SourceMode | None = None,
    send_to_provider: bool = False,
    with_model: bool = False,
    revision: str | None = None,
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
        scope.facts_file = registry.facts_file(scope.codebase_id)
        scopes[scope.codebase_id] = scope

    _require_grant(mode, scopes.values())
    default: SourceMode = "metadata_only" if codebase_ids or with_model else "local"
    access = SourceAccess(
        registry, run_id, (mode or default) if scopes else "off", [*scopes.values()]
    )
    if revision is not None:
        access.name_revision(revision)
    listed: dict[str, Scope] = {}
    for scope in access.scopes:
        # Listing reads every `tracepin.toml`, so one that is not understood stops the run here.
        listing = scope.files(any_size=scope.codebase_id in codebase_ids)
        if scope.codebase_id not in codebase_ids:
            require_code(scope, listing)
        for path in listing.files if access.scopes[1:] else []:
            first = listed.setdefault(f"{scope._root.path}/{path}", scope)
            if first is not scope:
                raise BadInput(
                    f"'{first.name}' and '{scope.name}' both hold {printable(path)}, so each line "
                    "would be found twice. Select only one of them.",
                    code="SOURCE_SELECTED_TWICE",
                )
        past = access.named.get(scope.codebase_id)
        access.warnings += scope.idle_exclusions(listing)
        access.checkouts.append(
            Checkout(
                codebase_id=scope.codebase_id,
                prefix=printable(scope._root.in_checkout),
                app_file=_app_file(listing.files),
                revision=past.revision if past else None,
            )
        )
    return access


def browse(registry: Registry, codebase_id: str, mode: SourceMode = "local") -> SourceAccess:
    """For a search or read outside any analysis. It is audited as a run of its own."""
    scopes = [registry.scope(codebase_id)]
    _require_grant(mode, scopes)
    return SourceAccess(registry, new_id("browse"), mode, scopes)


def _require_grant(mode: SourceMode | None, scopes: Iterable[Scope]) -> None:
    if mode == "provider_send" and not any(scope.consent().grant for scope in scopes):
        raise BadInput(
            "--code-aware provider_send also needs a grant. Add --send-to-provider for a --source "
            "folder, or run `tracepin codebase consent ID --send-to-provider`.",
            code="SOURCE_GRANT_MISSING",
        )


def _app_file(paths: Sequence[str]) -> str | None:
    """By its path alone, so that it is the same in every run."""

    def rank(path: str) -> tuple[object, ...]:
        *folders, name = path.split("/")
        is_apps = any(folder.lower().endswith("app") for folder in folders)
        return _APP_FILES.index(name), "main" not in folders, not is_apps, len(folders), path

    fitting = (path for path in paths if path.rpartition("/")[2] in _APP_FILES)
    return min(fitting, key=rank, default=next(iter(paths), None))
