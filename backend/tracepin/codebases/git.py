"""What a checkout says about its files. pygit2 only reads, and runs no hook or filter."""

import hashlib
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from tracepin.codebases.records import Provenance
from tracepin.codebases.scope import Listing, Scope
from tracepin.domain.errors import BadInput
from tracepin.domain.source import Commit, LastChange

if TYPE_CHECKING:
    import pygit2


class _NoHistory(Exception):
    """Carries a fixed code, since libgit2's own messages hold absolute paths."""


def provenance(scope: Scope, listing: Listing, hashes: dict[str, str] | None = None) -> Provenance:
    """`hashes` are the listing's, from a caller that has them already."""
    import pygit2

    try:
        repository, prefix = _checkout(scope)
        rules = scope.consent().rules
        index = repository.index
        head = repository.head.peel(pygit2.Commit)
        tracked = {entry.path for entry in index}
        if not any(prefix + path in tracked for path in listing.files):
            raise _NoHistory("not_tracked")
        changed = repository.status(untracked_files="no")
        below = (path.removeprefix(prefix) for path in changed if path.startswith(prefix))
        new = (prefix + path for path in listing.files if prefix + path not in tracked)
        submodules = _submodules(repository)
        dirty = any(not rules.why_out(path) or f"{prefix}{path}/" in submodules for path in below)
        dirty = dirty or any(not path.startswith(submodules) for path in new)
        return Provenance(source="git", revision=str(head.id), dirty=dirty)
    except _NoHistory as error:
        reason = str(error)
    except (pygit2.GitError, OSError, KeyError, ValueError):
        reason = "unreadable_repository"
    return Provenance(
        source="content",
        content_fingerprint=content_fingerprint(hashes or content_hashes(scope, listing)),
        git_unavailable_reason=reason,
    )


def content_hashes(scope: Scope, listing: Listing) -> dict[str, str]:
    """By path. A file that cannot be read has none."""
    hashes = {}
    for path in listing.files:
        with suppress(OSError), open(f"{scope._root.path}/{path}", "rb", buffering=0) as file:  # noqa: PTH123
            hashes[path] = hashlib.sha256(file.read()).hexdigest()
    return hashes


def content_fingerprint(hashes: dict[str, str]) -> str:
    entries = (path.encode() + b"\0" + bytes.fromhex(hashes[path]) for path in sorted(hashes))
    return hashlib.sha256(b"".join(entries)).hexdigest()


def last_change(scope: Scope, file_path: str, line: int, since: str | None = None) -> LastChange:
    """The commit that last changed a line of the work tree, and whether `since` lacks it."""
    import pygit2

    source = scope.load(file_path)
    if not 1 <= line <= len(source.lines):
        raise BadInput(f"{source.file_path} has {len(source.lines)} lines, so no line {line}.")
    try:
        repository, prefix = _checkout(scope)
        base = _commit_named(repository, since) if since else None
        path = prefix + source.file_path
        tree = repository.head.peel(pygit2.Tree)
        committed = tree[path].peel(pygit2.Blob).data if path in tree else b""
        if path.startswith(_submodules(repository)):
            raise _NoHistory("in_submodule")
        old_line = _line_in(committed, scope.raw(file_path), line)
        if old_line is None:
            return LastChange(state="uncommitted", changed_since=True if base else None)
        hunk = repository.blame(path, min_line=old_line, max_line=old_line).for_line(old_line)
        commit = repository[hunk.final_commit_id].peel(pygit2.Commit)
        # A shallow clone's oldest commit seems to have written everything.
        if repository.is_shallow and (hunk.boundary or not commit.parent_ids):
            raise _NoHistory("shallow_clone")
        in_base = base and (base.id == commit.id or repository.descendant_of(base.id, commit.id))
        return LastChange(
            state="committed",
            commit=Commit(
                id=str(commit.id),
                author=commit.author.raw_name.decode(errors="replace"),
                committed_at=datetime.fromtimestamp(commit.commit_time, UTC),
                subject=commit.raw_message.decode(errors="replace").partition("\n")[0],
            ),
            changed_since=not in_base if base else None,
        )
    except _NoHistory as error:
        return LastChange(state="unknown", reason=str(error))
    except (pygit2.GitError, OSError, KeyError, ValueError, IndexError):
        return LastChange(state="unknown", reason="unreadable_repository")


def _checkout(scope: Scope) -> tuple["pygit2.Repository", str]:
    """The repository, and the root's place in it: empty, or ending in a slash."""
    import pygit2

    root = scope._root.path
    found = pygit2.discover_repository(str(root))
    repository = pygit2.Repository(found) if found else None
    if repository is None or repository.is_bare:
        raise _NoHistory("not_a_checkout")
    if repository.head_is_unborn:
        raise _NoHistory("no_commits")
    parts = root.relative_to(Path(repository.workdir).resolve()).parts
    return repository, "".join(f"{part}/" for part in parts)


def _submodules(repository: "pygit2.Repository") -> tuple[str, ...]:
    return tuple(f"{path}/" for path in repository.listall_submodules())


def _commit_named(repository: "pygit2.Repository", revision: str) -> "pygit2.Commit":
    import pygit2

    try:
        # These search commit messages, which a model could then spell out.
        if revision.startswith(":") or "{/" in revision:
            raise ValueError
        return repository.revparse_single(revision).peel(pygit2.Commit)
    except (KeyError, ValueError, pygit2.GitError):
        raise BadInput(
            f"The checkout has no revision '{revision}'. Fetch it, or name another.",
            code="UNKNOWN_REVISION",
        ) from None


def _line_in(committed: bytes, current: bytes, line: int) -> int | None:
    """Where a line of the work tree stands in HEAD, which is all that blame reads."""
    import pygit2

    # A checkout may convert line ends, and that changes no line.
    old, new = (b"\n".join(each.splitlines()) + b"\n" for each in (committed, current))
    shift = 0
    for hunk in pygit2.Patch.create_from(old, new, context_lines=0).hunks:
        if hunk.new_start <= line < hunk.new_start + hunk.new_lines:
            return None
        if hunk.new_start < line:
            shift += hunk.old_lines - hunk.new_lines
    return line + shift if committed else None
