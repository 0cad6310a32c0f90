"""What a selection takes in, and what it leaves out and why."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from tracepin.codebases.kinds import KINDS
from tracepin.codebases.ladder import Pass
from tracepin.codebases.manifest import ManifestUnavailable, suggested_scopes
from tracepin.codebases.paths import WHY_OUT
from tracepin.codebases.records import LeftOut, Preview
from tracepin.codebases.scope import Scope
from tracepin.domain.terminal import printable

_EXAMPLES = 5


def preview(scope: Scope) -> Preview:
    listing = scope.files()
    why_out = {path: why for why, paths in listing.left_out.items() for path in paths}
    why_out.update(_never_proposed(scope._new_pass(), {*listing.files, *why_out}))
    by_reason: dict[str, list[str]] = {why: [] for why in WHY_OUT}
    for path, why in sorted(why_out.items(), key=lambda each: (each[0].count("/"), each[0])):
        by_reason[why].append(path)
    result = Preview(
        name=scope.name,
        kind=scope.kind,
        file_count=len(listing.files),
        files_by_language=dict(
            Counter(KINDS[scope.kind].language_of(p) or "" for p in listing.files).most_common()
        ),
        left_out=[
            LeftOut(
                reason=why,
                explanation=WHY_OUT[why],
                count=len(paths),
                examples=[printable(path) for path in paths[:_EXAMPLES]],
            )
            for why, paths in by_reason.items()
            if paths
        ],
        backend=listing.backend,
        fidelity=listing.fidelity,
        coverage_complete=listing.complete,
        incomplete_reasons=listing.reasons,
        warnings=scope.idle_exclusions(listing),
    )
    if scope.kind == "aosp" or (scope._root.path / ".repo").exists():
        try:
            result.suggested_scopes = suggested_scopes(scope._root)
        except ManifestUnavailable as error:
            result.manifest_unavailable_reason = str(error)
    return result


def _never_proposed(found: Pass, proposed: set[str]) -> Iterator[tuple[str, str]]:
    """What the ladder passed over in silence, in the folders that it went through."""
    folders = {""}
    for path in proposed:
        while (path := path.rpartition("/")[0]) not in folders:
            folders.add(path)
    for folder in sorted(folders):
        if found.is_late():
            return
        with suppress(OSError), os.scandir(found.root.path / folder) as entries:
            for entry in entries:
                path = f"{folder}/{entry.name}".removeprefix("/")
                if path in proposed or path in folders:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    why = found.rules.why_folder_is_out(path)
                    path += "/"
                elif entry.is_file(follow_symlinks=False):
                    why = found.rules.why_out(path)
                else:
                    why = "symlink" if entry.is_symlink() else "not_a_file"
                if why or found.is_ignored(path):
                    yield path, why or "ignored"
