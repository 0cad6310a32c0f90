"""What a checkout says about its files. pygit2 only reads, and runs no hook or filter."""

import hashlib
from collections.abc import Sequence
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


class NoHistory(Exception):
    """Carries a fixed code, since libgit2's own messages hold absolute paths."""


def provenance(scope: Scope, listing: Listing, hashes: dict[str, str] | None = None) -> Provenance:
    """`hashes` are the listing's, from a caller that has them already."""
    import pygit2

    try:
        repository, prefix = checkout_of(scope)
        rules = scope.consent().rules
        index = repository.index
        head = repository.head.peel(pygit2.Commit)
        tracked = {entry.path for entry in index}
        if not any(prefix + path in tracked for path in listing.files):
            raise NoHistory("not_tracked")
        changed = repository.status(untracked_files="no")
        below = (path.removeprefix(prefix) for path in changed if path.startswith(prefix))
        new = (prefix + path for path in listing.files if prefix + path not in tracked)
        submodules = _submodules(repository)
        dirty = any(not rules.why_out(path) or f"{prefix}{path}/" in submodules for path in below)
        dirty = dirty or any(not path.startswith(submodules) for path in new)
        return Provenance(source="git", revision=str(head.id), dirty=dirty)
    except NoHistory as error:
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
        repository, prefix = checkout_of(scope)
        base = commit_named(repository, since) if since else None
        path = prefix + source.file_path
        tree = repository.head.peel(pygit2.Tree)
        committed = tree[path].peel(pygit2.Blob).data if path in tree else b""
        if path.startswith(_submodules(repository)):
            raise NoHistory("in_submodule")
        # Blame reads only HEAD, so it needs the line's place there.
        now, then = (each.splitlines() for each in (scope.raw(file_path), committed))
        old_line, has_changed = _followed(now, then, line)
        if has_changed or not committed:
            return LastChange(state="uncommitted", changed_since=True if base else None)
        hunk = repository.blame(path, min_line=old_line, max_line=old_line).for_line(old_line)
        commit = repository[hunk.final_commit_id].peel(pygit2.Commit)
        # A shallow clone's oldest commit seems to have written everything.
        if repository.is_shallow and (hunk.boundary or not commit.parent_ids):
            raise NoHistory("shallow_clone")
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
    except NoHistory as error:
        return LastChange(state="unknown", reason=str(error))
    except (pygit2.GitError, OSError, KeyError, ValueError, IndexError):
        return LastChange(state="unknown", reason="unreadable_repository")


def checkout_of(scope: Scope) -> tuple["pygit2.Repository", str]:
    """The repository, and the root's place in it: empty, or ending in a slash."""
    import pygit2

    root = scope._root.path
    try:
        found = pygit2.discover_repository(str(root))
        repository = pygit2.Repository(found) if found else None
        if repository is None or repository.is_bare:
            raise NoHistory("not_a_checkout")
        if repository.head_is_unborn:
            raise NoHistory("no_commits")
        parts = root.relative_to(Path(repository.workdir).resolve()).parts
    except (pygit2.GitError, OSError, KeyError, ValueError):
        raise NoHistory("unreadable_repository") from None
    return repository, "".join(f"{part}/" for part in parts)


def _submodules(repository: "pygit2.Repository") -> tuple[str, ...]:
    return tuple(f"{path}/" for path in repository.listall_submodules())


def commit_named(repository: "pygit2.Repository", revision: str) -> "pygit2.Commit":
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


def moved_line(then: Sequence[str], now: Sequence[str], line: int) -> tuple[int, bool]:
    """Where a line is now, or else the nearest to where it was; and whether it has changed."""
    old, new = ([each.strip().encode(errors="replace") for each in text] for text in (then, now))
    # To a diff, a line that moved far was deleted.
    if old.count(old[line - 1]) == new.count(old[line - 1]) == 1:
        return new.index(old[line - 1]) + 1, False
    return _followed(old, new, line)


def _followed(old: Sequence[bytes], new: Sequence[bytes], line: int) -> tuple[int, bool]:
    import pygit2

    shift, texts = 0, (b"\n".join(each) + b"\n" for each in (old, new))
    flag = pygit2.enums.DiffOption.FORCE_TEXT
    for hunk in pygit2.Patch.create_from(
        next(texts), next(texts), flag=flag, context_lines=0
    ).hunks:
        if hunk.old_start <= line < hunk.old_start + hunk.old_lines:
            return max(
                hunk.new_start + min(line - hunk.old_start, max(hunk.new_lines - 1, 0)), 1
            ), True
        if hunk.old_start < line:
            shift += hunk.new_lines - hunk.old_lines
    return line + shift, False
