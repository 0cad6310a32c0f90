"""A codebase as it was at an earlier commit, read from git's objects and never checked out.

Only the files of today's selection can be read, and only by today's path.
"""

import re
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from tracepin.codebases.git import NoHistory, checkout_of, commit_named, moved_line
from tracepin.codebases.ladder import Pass, Wanted
from tracepin.codebases.paths import refusal
from tracepin.codebases.root import Folders
from tracepin.codebases.scope import Listing, Scope
from tracepin.domain.checkout import Today
from tracepin.domain.errors import BadInput, NotFound
from tracepin.domain.limits import MIB
from tracepin.domain.terminal import printable

if TYPE_CHECKING:
    import pygit2

MAX_COMMITS = 20_000
MAX_VERSIONS = 1000
# Of the versions that lack some clue, so many are worth parsing.
_MAX_NEAR_MISSES = 10
_VERSION = re.compile(r"\d+(?:[._]\d+)+|\d+")


class Clue(NamedTuple):
    """A word that the version which ran likely has on a line of a file."""

    file_name: str
    line: int
    word: str


class History:
    """Raises `NoHistory` for a folder that git does not know."""

    def __init__(self, scope: Scope) -> None:
        self.today = scope
        self._repository, self._prefix = checkout_of(scope)
        self._scopes: dict[str, PastScope] = {}

    def at(self, revision: str) -> "PastScope":
        """Raises `BadInput` if there is no such revision."""
        commit = commit_named(self._repository, revision)
        if (commit_id := str(commit.id)) not in self._scopes:
            self._scopes[commit_id] = PastScope(self, commit)
        return self._scopes[commit_id]

    def search(
        self, paths: Collection[str], version: str | None, clues: Collection[Clue] = ()
    ) -> "Versions":
        deadline = time.monotonic() + self.today.limits.search_timeout_s
        return Versions(self, sorted(paths), version or "", clues, deadline)

    @cached_property
    def listing(self) -> Listing:
        return self.today.files(any_size=True)

    @cached_property
    def tags(self) -> "list[tuple[str, pygit2.Commit]]":
        """Newest first."""
        import pygit2

        found = []
        for name in self._repository.raw_listall_references():
            if name.startswith(b"refs/tags/"):
                with suppress(pygit2.GitError, KeyError, ValueError):  # it may name no commit
                    commit = self._repository.references[name.decode()].peel(pygit2.Commit)
                    found.append((printable(name.decode().removeprefix("refs/tags/")), commit))
        return sorted(found, key=lambda tag: (-tag[1].commit_time, tag[0]))

    def blob(self, commit: "pygit2.Commit", path: str) -> "pygit2.Object | None":
        """None unless it was a regular file."""
        from pygit2.enums import FileMode

        try:
            entry = commit.tree[self._prefix + path]
        except KeyError:
            return None
        return entry if entry.filemode in (FileMode.BLOB, FileMode.BLOB_EXECUTABLE) else None

    def paths_in(self, commit: "pygit2.Commit") -> set[str]:
        import pygit2

        index = pygit2.Index()
        index.read_tree(commit.tree)
        paths = (str(entry.path) for entry in index)
        return {path.removeprefix(self._prefix) for path in paths if path.startswith(self._prefix)}


@dataclass
class Versions:
    """One commit for each state that some files have been in, the likeliest build first."""

    history: History
    paths: list[str]
    # The app's, as a report gives it.
    version: str
    clues: Collection[Clue]
    deadline: float
    count: int = 0
    # Why there may be more, to follow "The search of git's history stopped".
    cut: str | None = None
    _borne_out: dict[tuple[str, object], set[Clue]] = field(default_factory=dict)

    def __iter__(self) -> Iterator["PastScope"]:
        """Looking for the clues takes a hundredth as long as parsing a version does."""
        names = {path.rpartition("/")[2] for path in self.paths}
        wanted = {clue for clue in self.clues if clue.file_name in names}
        near_misses = []
        for commit, found in self._each():
            if found == wanted:
                yield self.history.at(str(commit.id))
            else:
                near_misses.append((len(found), str(commit.id)))
        near_misses.sort(key=lambda each: -each[0])
        yield from (self.history.at(each) for _, each in near_misses[:_MAX_NEAR_MISSES])

    def _each(self) -> Iterator[tuple["pygit2.Commit", set[Clue]]]:
        import pygit2

        seen: set[tuple[object, ...]] = set()
        try:
            for commit in self._commits():
                blobs = {path: self.history.blob(commit, path) for path in self.paths}
                state = tuple(None if blob is None else blob.id for blob in blobs.values())
                if time.monotonic() > self.deadline:
                    self.cut = "when TRACEPIN_SEARCH_TIMEOUT_S ran out"
                    return
                if any(state) and state not in seen:
                    if self.count == MAX_VERSIONS:
                        self.cut = f"after {MAX_VERSIONS:,} versions of these files"
                        return
                    seen.add(state)
                    self.count += 1
                    yield commit, {clue for each in blobs.items() for clue in self._clues_in(*each)}
        except (pygit2.GitError, KeyError, OSError):
            self.cut = "at an object that this clone lacks"

    def _clues_in(self, path: str, blob: "pygit2.Object | None") -> set[Clue]:
        """The bytes are not redacted, and serve only to order the versions."""
        clues = [clue for clue in self.clues if clue.file_name == path.rpartition("/")[2]]
        if blob is None or not clues:
            return set()
        if (path, blob.id) not in self._borne_out:
            lines = blob.read_raw().splitlines()
            self._borne_out[path, blob.id] = {
                c for c in clues if c.word.encode() in b"".join(lines[c.line - 1 : c.line])
            }
        return self._borne_out[path, blob.id]

    def _commits(self) -> Iterator["pygit2.Commit"]:
        wanted = _numbers(self.version)

        def nearness(tag: tuple[str, object]) -> tuple[bool, bool, int]:
            numbers = _numbers(tag[0])
            pairs = zip(wanted, numbers, strict=False)
            shared = next((n for n, (ours, its) in enumerate(pairs) if ours != its), len(wanted))
            is_spelled_so = bool(wanted) and tag[0].endswith(self.version.split()[0])
            return numbers == wanted, is_spelled_so, min(shared, len(numbers))

        tags = self.history.tags
        tags = sorted(tags, key=nearness, reverse=True) if wanted else tags
        yield from (commit for name, commit in tags if wanted and _numbers(name) == wanted)
        if wanted[1:]:
            yield from (c for c in self._log() if _numbers(_subject_of(c)) == wanted)
        yield from (commit for _, commit in tags)
        yield from self._log()

    def _log(self) -> Iterator["pygit2.Commit"]:
        repository = self.history._repository
        walker = repository.walk(repository.head.target)
        yield from islice(walker, MAX_COMMITS)
        if next(walker, None) is not None:
            self.cut = f"after {MAX_COMMITS:,} commits"
        elif repository.is_shallow:
            self.cut = "where this shallow clone ends (`git fetch --unshallow --tags` has the rest)"


class PastScope(Scope):
    def __init__(self, history: History, commit: "pygit2.Commit") -> None:
        today = history.today
        super().__init__(today.codebase_id, today.name, today._root, today.limits, today._ask)
        self.revision = str(commit.id)
        self._history, self._commit = history, commit

    @cached_property
    def label(self) -> str:
        """What people call the commit."""
        tags = (name for name, commit in self._history.tags if commit.id == self._commit.id)
        return next(tags, str(self._commit.id)[:10])

    @cached_property
    def lacks_files(self) -> bool:
        """Whether it had source that is gone or has moved, and so cannot be read."""
        rules = self.consent().rules
        gone = self._paths.difference(self._history.listing.files)
        return any(not rules.why_out(path) for path in gone)

    def only(self, paths: Collection[str]) -> "PastScope":
        """As if it had no other files, so that a look at one version costs no more than those."""
        narrow = PastScope(self._history, self._commit)
        narrow._paths = {
            path for path in paths if self._history.blob(self._commit, path) is not None
        }
        return narrow

    def files(self, *, any_size: bool = False) -> Listing:
        listing = self._history.listing
        return replace(listing, files=[path for path in listing.files if path in self._paths])

    def today(self, file_path: str, line: int) -> Today:
        then, now = self.load(file_path), self._history.today.load(file_path)
        line_now, has_changed = moved_line(then.lines, now.lines, line)
        return Today(since=self.label, line=line_now, has_changed=has_changed)

    @cached_property
    def _paths(self) -> set[str]:
        return self._history.paths_in(self._commit)

    def _proposed(self, found: Pass, wanted: Wanted) -> list[str]:
        found.backend = "git"
        return self.files().files

    def _read(self, path: str, folders: Folders | None = None) -> bytes:
        # It raises for what today's selection would not list: a link, or a file that is gone.
        self._root.open(path, folders).close()
        return self._read_listed(path)

    def _read_listed(self, path: str) -> bytes:
        import pygit2

        blob = self._history.blob(self._commit, path)
        if blob is None:
            raise NotFound(f"There was no {path} at {self.label}.", code="SOURCE_FILE_NOT_FOUND")
        try:
            content = blob.read_raw()
        except (pygit2.GitError, KeyError, OSError):
            raise refusal(path, "unreadable") from None
        if len(content) > self.limits.max_source_file_mib * MIB:
            raise refusal(path, "file_too_large")
        return content


def named(scopes: Collection[History], revision: str) -> dict[str, PastScope]:
    """By codebase. One that lacks the revision, such as the platform's source, stays as it is."""
    found = {}
    for history in scopes:
        with suppress(BadInput):
            found[history.today.codebase_id] = history.at(revision)
    if not found:
        raise BadInput(
            f"No selected source is a git checkout with the revision '{printable(revision)}'. "
            "Fetch it with `git fetch --tags`, or name another.",
            code="UNKNOWN_REVISION",
        )
    return found


def history_of(scope: Scope) -> History | None:
    try:
        return History(scope)
    except NoHistory:
        return None


def _numbers(text: str) -> tuple[int, ...]:
    """Of the likeliest version in a text: (4, 12) for `k9-v4.12.0 (512)`."""
    found = max(_VERSION.findall(text[:200]), key=lambda each: not each.isdigit(), default="")
    numbers = [int(part) for part in re.findall(r"\d+", found)]
    while numbers[2:] and not numbers[-1]:
        numbers.pop()
    return tuple(numbers)


def _subject_of(commit: "pygit2.Commit") -> str:
    return commit.raw_message.partition(b"\n")[0].decode(errors="replace")
