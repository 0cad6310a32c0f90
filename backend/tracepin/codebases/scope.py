"""One codebase under its current selection. All source is listed, searched and loaded here."""

import hashlib
import os
import re
import stat
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, Literal

from tracepin.codebases.consent import Consent, Selection
from tracepin.codebases.kinds import KINDS
from tracepin.codebases.ladder import Backend, Pass, Wanted
from tracepin.codebases.paths import Exclusions, Rules, is_sensitive, refusal, relative
from tracepin.codebases.project import Project, ProjectFile, globs_for
from tracepin.codebases.redaction import redact
from tracepin.codebases.root import Folders, Root
from tracepin.domain.coverage import Gap, GapReason
from tracepin.domain.errors import BadInput
from tracepin.domain.limits import MIB, Limits
from tracepin.domain.source import LineRange, Location
from tracepin.domain.terminal import printable
from tracepin.domain.text import Decoded, decode

Fidelity = Literal["exact", "degraded"]

# Gradle modules lie at most this deep in the apps that we know, and a full walk would be slow.
_MODULE_DEPTH = 3
_MINIFIED_LINE_CHARS = 500
_GAP_BY_CODE: dict[str, GapReason] = {
    "SOURCE_UNREADABLE": "unreadable",
    "SOURCE_FILE_TOO_LARGE": "file_too_large",
}


@dataclass(frozen=True)
class Listing:
    files: list[str]  # relative, sorted
    backend: Backend
    # Why files may be missing: `timeout`, `file_limit`, and the reasons of `gaps`.
    reasons: list[str]
    gaps: list[Gap]
    # Files that the ladder proposed and the scope refused, by the codes of `paths.WHY_OUT`.
    left_out: dict[str, list[str]]

    @property
    def complete(self) -> bool:
        return not self.reasons

    @property
    def all_paths(self) -> list[str]:
        return [*self.files, *self.left_out.get("excluded", [])]

    @property
    def fidelity(self) -> Fidelity:
        return "degraded" if self.backend == "walk" else "exact"


@dataclass(frozen=True)
class Nomination(Listing):
    """Files that may hold a text. It may lie in a secret, so match again in loaded text."""

    searched: list[str]
    rules: Rules

    @property
    def files_searched(self) -> int:
        return sum(not self.rules.why_out(path) for path in self.searched)


@dataclass(frozen=True)
class SourceFile:
    codebase_id: str
    file_path: str
    language: str
    text: str = field(repr=False)  # redacted, with "\n" line ends and no BOM
    content_hash: str  # of the raw bytes
    redacted_lines: frozenset[int]
    encoding: str = "utf_8"
    is_encoding_guessed: bool = False
    revision: str | None = None  # None is the work tree

    @cached_property
    def lines(self) -> list[str]:
        # `splitlines` would also break at a form feed, which no editor does.
        return self.text.removesuffix("\n").split("\n")

    @property
    def is_minified(self) -> bool:
        """A bundle: it is dear to parse, and its lines and names tell nobody anything."""
        is_script = self.language in ("javascript", "typescript")
        return is_script and len(self.text) > _MINIFIED_LINE_CHARS * (len(self.lines) + 10)

    @property
    def to_parse(self) -> tuple[str, str | None]:
        return self.text, None if self.is_minified else self.language

    def location(self, line_range: LineRange, symbol: str | None = None) -> Location:
        return Location(
            codebase_id=self.codebase_id,
            file_path=self.file_path,
            line_range=line_range,
            symbol=symbol,
            content_hash=self.content_hash,
            revision=self.revision,
        )


@dataclass
class Use:
    """What was asked of a scope, for the run's `sourceUseDecision`."""

    was_queried: bool = False
    was_searched: bool = False
    incomplete_reasons: set[str] = field(default_factory=set)
    gaps: set[Gap] = field(default_factory=set)
    # Of the files that were read. Each is a gap only for text beyond ASCII.
    guessed: set[Gap] = field(default_factory=set)


class Scope:
    def __init__(
        self, codebase_id: str, name: str, root: Root, limits: Limits, ask: Callable[[], Consent]
    ) -> None:
        self.codebase_id = codebase_id
        self.name = name
        self.limits = limits
        self.use = Use()
        # The commit whose text it gives; see `history.py`. None is the work tree.
        self.revision: str | None = None
        # Where the linker may keep what it learns of the files. None: only in memory.
        self.facts_file: Path | None = None
        # For this package alone: absolute paths do not leave it.
        self._root = root
        self._ask = ask
        self.kind = self.consent().kind

    def consent(self) -> Consent:
        """The state right now. Raises if the root or the codebase is gone, or cannot be trusted."""
        self._root.require(self.name, self.codebase_id)
        consent = self._ask()
        consent.selection  # noqa: B018 (it reads the project files)
        return consent

    def files(self, *, any_size: bool = False) -> Listing:
        """`any_size` is faster, and may list files that `load` refuses as too large."""
        found = self._new_pass()
        paths = found.run()
        # ripgrep lists only regular files.
        is_vetted = any_size and found.backend == "ripgrep"
        files, left_out = self._admitted(found, paths, is_vetted=is_vetted)
        gaps = self.gaps("unreadable", [*found.unreadable, *left_out.get("unreadable", [])])
        return Listing(files, found.backend, _reasons(found, gaps), gaps, left_out)

    @cached_property
    def has_oversized_file(self) -> bool:
        return "file_too_large" in self.files().left_out

    def has_files_under(self, prefix: str) -> bool:
        """`prefix` is a folder or a file, and ends in a slash. In doubt, it has."""
        listing = self.files(any_size=True)
        return not listing.complete or any(f"{path}/".startswith(prefix) for path in listing.files)

    def nominate(self, texts: Sequence[str]) -> Nomination:
        """The files that hold any of the texts within one line, found in one pass."""
        self.use.was_queried = True
        return self._search(self._new_pass(), texts, with_lines=False)

    def raw_lines(self, texts: Sequence[str]) -> tuple[dict[str, bytes], list[str]]:
        """As `nominate`, but gives each file's matching lines, and why files may be missing.

        The lines are unredacted, so only to tell which file holds which text.
        """
        self.use.was_queried = True
        found = self._new_pass()
        hits = self._search(found, texts, with_lines=True)
        return {path: b"\n".join(found.matched[path]) for path in hits.files}, hits.reasons

    def load(self, file_path: str) -> SourceFile:
        """Reads afresh. Raises `BadInput` for a file that is missing, or out for any reason."""
        self.use.was_queried = True
        file_path = relative(file_path)
        try:
            content = self.raw(file_path)
        except BadInput as error:
            self._note_refusal(file_path, error)
            raise
        decoded = self._decoded(file_path, content)
        if decoded is None:
            raise refusal(file_path, "binary")
        text, redacted_lines = redact(decoded.text.replace("\r\n", "\n").replace("\r", "\n"))
        return SourceFile(
            self.codebase_id,
            file_path,
            KINDS[self.kind].language_of(file_path) or "",
            text,
            hashlib.sha256(content).hexdigest(),
            redacted_lines,
            decoded.encoding,
            decoded.is_guessed,
            self.revision,
        )

    def raw(self, file_path: str) -> bytes:
        """The bytes as they are, secrets and all: for hashes and diffs, never for showing."""
        file_path = relative(file_path)
        if why := self.consent().why_out(file_path):
            raise refusal(file_path, why)
        return self._read(file_path)

    def takes_in(self, real_path: Path) -> bool:
        if not real_path.is_relative_to(self._root.path):
            return False
        return not self.consent().why_out(real_path.relative_to(self._root.path).as_posix())

    def without_root(self, text: str) -> str:
        """A build file may spell out the folder that it lies in, with either kind of slash."""
        root = r"[/\\]+".join(map(re.escape, self._root.path.as_posix().split("/")))
        return re.sub(rf"(?<![\w.-]){root}(?![\w-])", "[ROOT]", text)

    def texts(self, file_paths: Iterable[str]) -> Iterator[tuple[str, str, str | None]]:
        """Each path, its hash and its unredacted text: only to choose which files to load.

        It is much faster than `load` of each. A file that `load` would refuse has no text.
        """
        for path, content in self.contents(file_paths):
            if content is None:
                yield path, "", None
            else:
                decoded = self._decoded(path, content)
                yield path, hashlib.sha256(content).hexdigest(), decoded.text if decoded else None

    def contents(self, file_paths: Iterable[str]) -> Iterator[tuple[str, bytes | None]]:
        """As `raw` of each path of a listing, but faster. One that is refused has None."""
        self.use.was_queried = True
        rules = self.consent().rules
        folders: Folders = {}
        for path in file_paths:
            content = None
            try:
                if not rules.why_out(relative(path)):
                    content = self._read(relative(path), folders)
            except BadInput as error:
                self._note_refusal(path, error)
            yield path, content

    def raw_of_each(self, file_paths: Iterable[str]) -> list[bytes]:
        return [(text or "").encode(errors="replace") for _, _, text in self.texts(file_paths)]

    def project_file(self) -> ProjectFile | None:
        """The `tracepin.toml` at the root. It is not source, and is never sent."""
        return self.consent().project.own

    def idle_exclusions(self, listing: Listing) -> list[str]:
        """A sentence for each exclusion that matches nothing, and so may be a slip."""
        consent = self.consent()
        return consent.project.idle(consent.chosen.exclude_globs, listing.all_paths)

    def mapping_files(self) -> list[str]:
        """R8's mappings where `tracepin.toml` says or Gradle writes them. They are never sent."""
        top, project = self._root.path, self.project_file()
        if project and project.mapping and self._can_open_mapping(project.mapping):
            return [relative(project.mapping)]
        found = [
            file.relative_to(top).as_posix()
            for depth in range(_MODULE_DEPTH + 1)
            for file in top.glob("*/" * depth + "build/outputs/mapping/**/mapping.txt")
        ]
        return sorted(filter(self._can_open_mapping, found))

    def open_mapping(self, relative_path: str) -> BinaryIO:
        path = relative(relative_path)
        if is_sensitive(path):
            raise refusal(path, "sensitive")
        if self.consent().rules.excludes(path):
            raise refusal(path, "excluded")
        return self._root.open(path)

    def _can_open_mapping(self, path: str) -> bool:
        try:
            self.open_mapping(path).close()
        except BadInput:
            return False
        return True

    def _read(self, path: str, folders: Folders | None = None) -> bytes:
        return self._root.read(path, self.limits.max_source_file_mib, folders)

    def _read_listed(self, path: str) -> bytes:
        """Faster, for a path that a pass has vetted."""
        return (self._root.path / path).read_bytes()

    def _proposed(self, found: Pass, wanted: Wanted) -> list[str]:
        return found.run(wanted)

    def _new_pass(self) -> Pass:
        deadline = time.monotonic() + self.limits.search_timeout_s
        consent = self.consent()
        return Pass(self._root, consent.rules, consent.ignores, deadline)

    def _search(self, found: Pass, texts: Sequence[str], *, with_lines: bool) -> Nomination:
        in_a_line = (text for text in set(texts) if text and set(text).isdisjoint("\r\n\0"))
        wanted = Wanted(
            [text.encode(errors="replace") for text in in_a_line],
            [ending for endings in KINDS[self.kind].languages.values() for ending in endings],
            with_lines,
        )
        searched = self._proposed(found, wanted)
        if found.backend == "ripgrep":
            # It has read them all, so only its matches need a closer look.
            nominees, left_out = self._admitted(found, found.matched.keys() & searched)
        else:
            searched, left_out = self._admitted(found, searched)
            nominees = searched
        gaps: list[Gap] = []
        files = [path for path in nominees if self._holds(path, wanted, found, gaps)]
        gaps += self.gaps("unreadable", [*found.unreadable, *left_out.get("unreadable", [])])
        gaps += self.gaps("file_too_large", left_out.get("file_too_large", []))
        reasons = _reasons(found, gaps)
        self.use.was_searched = True
        self.use.incomplete_reasons.update(reasons)
        self.use.gaps.update(gaps)
        return Nomination(files, found.backend, reasons, gaps, left_out, searched, found.rules)

    def _admitted(
        self, found: Pass, paths: Iterable[str], *, is_vetted: bool = False
    ) -> tuple[list[str], dict[str, list[str]]]:
        files = []
        left_out: dict[str, list[str]] = {}
        for path in paths:
            if why := found.rules.why_out(path) or self._why_unfit(path, is_vetted):
                left_out.setdefault(why, []).append(path)
            else:
                files.append(path)
        return sorted(files), left_out

    def _why_unfit(self, path: str, is_vetted: bool) -> str | None:
        # No result could name such a file: JSON has no such text, and a backslash reads as a slash.
        if "\\" in path or not (path.isascii() or path.encode(errors="replace").decode() == path):
            return "unreadable"
        if is_vetted:
            return None
        try:
            found = os.lstat(f"{self._root.path}/{path}")
        except OSError:
            return "unreadable"
        if not stat.S_ISREG(found.st_mode):
            return "symlink" if stat.S_ISLNK(found.st_mode) else "not_a_file"
        return "file_too_large" if found.st_size > self.limits.max_source_file_mib * MIB else None

    def _holds(self, path: str, wanted: Wanted, found: Pass, gaps: list[Gap]) -> bool:
        seen = found.matched.get(path)
        if seen is not None and wanted.is_ascii and not wanted.may_hide_in(b"".join(seen)):
            return True
        if found.is_late():
            return False
        try:
            content = self._read_listed(path)
        except (OSError, BadInput):
            found.unreadable.add(path)
            return False
        if wanted.may_hide_in(content):
            decoded = self._decoded(path, content)
            content = _in_utf8(decoded)
            if decoded is None:
                found.unreadable.add(path)
            elif decoded.is_guessed and any(
                not text.isascii() and text not in content for text in wanted.texts
            ):
                gaps += self.gaps("encoding_guessed", [path], decoded.encoding)
        held = [text for text in wanted.texts if text in content]
        lines = content.split(b"\n") if held and wanted.with_lines else []
        found.matched[path] = [line for text in held for line in lines if text in line]
        return bool(held)

    def _decoded(self, path: str, content: bytes) -> Decoded | None:
        decoded = decode(content)
        if decoded and decoded.is_guessed:
            self.use.guessed.update(self.gaps("encoding_guessed", [path], decoded.encoding))
        # Text that is padded with NULs was misread, and redaction would not know its secrets.
        if decoded and "\0" not in decoded.text[:8192]:
            return decoded
        self._note(self.gaps("unreadable", [path]))
        return None

    def _note_refusal(self, path: str, error: BadInput) -> None:
        if reason := _GAP_BY_CODE.get(error.code):
            self._note(self.gaps(reason, [path]))

    def _note(self, gaps: list[Gap]) -> None:
        self.use.incomplete_reasons.update(gap.reason for gap in gaps)
        self.use.gaps.update(gaps)

    def gaps(
        self, reason: GapReason, paths: Iterable[str], encoding: str | None = None
    ) -> list[Gap]:
        return [
            Gap(codebase_id=self.codebase_id, file_path=path, reason=reason, encoding=encoding)
            for path in sorted(set(map(printable, paths)))
        ]


def _reasons(found: Pass, gaps: Iterable[Gap]) -> list[str]:
    return sorted(found.reasons | {gap.reason for gap in gaps})


def _in_utf8(decoded: Decoded | None) -> bytes:
    return decoded.text.encode(errors="replace") if decoded else b""


def folder_scope(
    path: Path | str,
    limits: Limits,
    exclude_globs: Iterable[str] = (),
    *,
    send_to_provider: bool = False,
    borrow: Callable[[Root], tuple[Exclusions, ...]] = lambda root: (),
) -> Scope:
    """A folder that is not registered. `borrow` gives the exclusions of those that it overlaps."""
    root = Root.at(path)
    chosen, grant = Selection(exclude_globs=globs_for(root.path, exclude_globs)), None

    def ask() -> Consent:
        return Consent("app_source", chosen, Project(root), grant, borrowed=borrow(root))

    # With the inode in it, the id cannot be used to confirm a guess at the path.
    digest = hashlib.sha256(b"%d:%b" % (root.inode, os.fsencode(root.path))).hexdigest()
    scope = Scope(f"cb_{digest[:12]}", root.name, root, limits, ask)
    if send_to_provider:
        grant = scope.consent().granting(scope.files(any_size=True).all_paths)
    return scope


def require_code(scope: Scope, listing: Listing) -> None:
    if listing.complete and not listing.files:
        left_out = ", ".join(f"{len(paths):,} {why}" for why, paths in listing.left_out.items())
        raise BadInput(
            f"'{scope.name}' holds no file that can be read as source"
            f"{f' (left out: {left_out})' if left_out else ''}. "
            "Name the project's top folder, or check its path filters and exclusions.",
            code="SOURCE_HAS_NO_CODE",
        )
