"""Finds a tree's files with ripgrep, else git, else a bounded walk.

All three obey the checkout's `.gitignore` files and no other ignore file, and follow no link, so
that they agree. They only propose paths: the scope decides which of them are in.
"""

import os
import re
import shutil
import subprocess
import tempfile
import time
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from tracepin.codebases.ignores import Ignores
from tracepin.codebases.paths import NOISE_FOLDERS, SENSITIVE_FOLDERS, Rules
from tracepin.codebases.root import Root
from tracepin.domain.errors import BadInput, NotFound

Backend = Literal["ripgrep", "git", "walk"]

MAX_WALK_ENTRIES = 500_000
_PRUNED = SENSITIVE_FOLDERS | NOISE_FOLDERS
_RIPGREP_FLAGS = (
    *("--no-config", "--hidden", "--null", "--path-separator=/", "--no-require-git"),
    *(f"--no-ignore-{which}" for which in ("dot", "exclude", "global", "parent", "messages")),
    *(f"--glob=!{name}/" for name in sorted(_PRUNED)),
)
_RIPGREP_SEARCH = ("--no-unicode", "--file=-", "--text", "--encoding=none", "--with-filename")
# With a count for every file, one pass gives both the matches and the population.
_RIPGREP_COUNT = ("--count", "--include-zero", "--max-count=1")
# How ripgrep and git name a path that they could not read.
_COMPLAINT = re.compile(r"^(?:rg: )?\./(.*?): |could not open directory '(.*?)(?:/'|$)")


@dataclass(frozen=True)
class Wanted:
    """Fixed strings, any of which nominates a file. So do bytes that may spell one differently."""

    texts: Sequence[bytes]  # in UTF-8
    endings: Sequence[str]
    # ripgrep then gives the lines that match, and names no other file.
    with_lines: bool

    @cached_property
    def is_ascii(self) -> bool:
        return all(text.isascii() for text in self.texts)

    def may_hide_in(self, content: bytes) -> bool:
        """Only UTF-16 and UTF-32 spell ASCII in other bytes, and they pad it with NULs."""
        return b"\0" in content or not (self.is_ascii or content.isascii())

    @property
    def patterns(self) -> list[bytes]:
        """For ripgrep: fixed strings if `is_ascii`, and else regular expressions."""
        if self.is_ascii:
            return [*self.texts, b"\0"]
        spelled = (b"".join(rb"\x%02x" % byte for byte in text) for text in self.texts)
        return [*spelled, rb"[\x00\x80-\xff]"]


@dataclass
class Pass:
    """One pass over a tree."""

    root: Root
    rules: Rules
    ignores: Ignores
    deadline: float  # on the clock of `time.monotonic`
    backend: Backend = "walk"
    reasons: set[str] = field(default_factory=set)
    # The files that hold a wanted text, with its lines if those are wanted. Only ripgrep knows;
    # the others leave it to the caller.
    matched: dict[str, list[bytes]] = field(default_factory=dict, repr=False)
    # Files, and folders with a closing slash, that could not be read.
    unreadable: set[str] = field(default_factory=set)
    _entries: int = 0

    def run(self, wanted: Wanted | None = None) -> list[str]:
        starts = list(self._starts())
        if ripgrep := shutil.which("rg"):
            with suppress(OSError):
                self.backend = "ripgrep"
                return self._unignored(self._ripgrep(ripgrep, starts, wanted))
        top = self.root.path
        if (git := shutil.which("git")) and any((p / ".git").exists() for p in (top, *top.parents)):
            with suppress(OSError):
                self.backend = "git"
                return self._unignored([p for s in starts for p in self._git(git, s)])
        self.backend = "walk"
        return list(dict.fromkeys(path for start in starts for path in self._walk(start)))

    def is_late(self) -> bool:
        if time.monotonic() > self.deadline:
            self.reasons.add("timeout")
        return "timeout" in self.reasons

    def is_ignored(self, path: str) -> bool:
        """A folder's path must end in a slash."""
        return self.ignores.hide(path, self.rules.path_filters)

    def _starts(self) -> Iterator[str]:
        if not self.rules.path_filters:
            yield ""
        for path_filter in self.rules.path_filters:
            try:
                # ripgrep would follow a link, or wait on a FIFO, that it is given by name.
                start = self.root.locate(path_filter)
                if start.is_dir() or start.is_file():
                    yield path_filter
            except NotFound:
                pass
            except BadInput:
                self.unreadable.add(path_filter)

    def _ripgrep(self, program: str, starts: list[str], wanted: Wanted | None) -> list[str]:
        if not starts:
            return []
        places = ["--", *(f"./{start}" for start in starts)]
        if wanted is None or not wanted.texts:
            listed = self._output([program, *_RIPGREP_FLAGS, "--files", *places], self.root.path)
            return [path.removeprefix("./") for path in os.fsdecode(listed).split("\0")[:-1]]
        # Unlike a glob, a type does not override the ignore files.
        flags = [f"--type-add=wanted:*{_in_any_case(ending)}" for ending in wanted.endings]
        flags += ["--type=wanted", *(() if wanted.with_lines else _RIPGREP_COUNT)]
        flags += ["--fixed-strings"] if wanted.is_ascii else []
        command = [program, *_RIPGREP_FLAGS, *_RIPGREP_SEARCH, *flags, *places]
        output = self._output(command, self.root.path, wanted)
        if wanted.with_lines:
            for path, line in re.findall(rb"\./([^\0]+)\0(.*)\n", output):
                self.matched.setdefault(os.fsdecode(path), []).append(line)
            return list(self.matched)
        counts = re.findall(r"\./([^\0]+)\0(\d+)\r?\n", os.fsdecode(output))
        self.matched = {path: [] for path, count in counts if count != "0"}
        return [path for path, _ in counts]

    def _git(self, program: str, start: str) -> Iterator[str]:
        if (self.root.path / start).is_file():
            yield start
            return
        prefix = f"{start}/" if start else ""
        # To an empty repository every file is new. It also keeps git from reading the checkout's
        # own configuration, which can name programs to run.
        with tempfile.TemporaryDirectory() as empty:
            for name in ("objects", "refs"):
                Path(empty, name).mkdir()
            Path(empty, "HEAD").write_bytes(b"ref: refs/heads/none\n")
            command = [program, f"--git-dir={empty}", "--work-tree=.", "ls-files", "-z", "--others"]
            command += ["--exclude-per-directory=.gitignore"]
            command += [f"--exclude={name}/" for name in _PRUNED]
            listed = self._output(command, self.root.path / start, prefix=prefix)
        for path in os.fsdecode(listed).split("\0")[:-1]:
            if path.endswith("/"):  # a repository within this one
                yield from self._git(program, prefix + path[:-1])
            else:
                yield prefix + path

    def _walk(self, start: str) -> Iterator[str]:
        if (self.root.path / start).is_file():
            yield start
            return
        waiting = [f"{start}/" if start else ""]
        while waiting and not self.is_late():
            folder = waiting.pop()
            try:
                with os.scandir(self.root.path / folder) as found:
                    entries = {entry.name: entry for entry in found}
            except OSError:
                self._could_not_read(folder.rstrip("/"))
                continue
            self._entries += len(entries)
            if self._entries > MAX_WALK_ENTRIES:
                self.reasons.add("file_limit")
                return
            for name, entry in entries.items():
                if not entry.is_dir(follow_symlinks=False):
                    if not self.is_ignored(folder + name):
                        yield folder + name
                elif name not in _PRUNED and not self.is_ignored(f"{folder}{name}/"):
                    waiting.append(f"{folder}{name}/")

    def _unignored(self, paths: list[str]) -> list[str]:
        """Applies the ignore files above where the program began, which it does not read."""
        has_unread = bool(self.rules.path_filters or self.ignores.above)
        with suppress(BadInput):
            # Unlike git, ripgrep can miss a first pattern that follows a BOM.
            has_unread |= self.root.read(".gitignore", max_mib=1).startswith(BOM_UTF8)
        return [p for p in dict.fromkeys(paths) if not self.is_ignored(p)] if has_unread else paths

    def _output(
        self, command: list[str], cwd: Path, wanted: Wanted | None = None, prefix: str = ""
    ) -> bytes:
        """Raises OSError if the program does not work, so that the next rung is tried."""
        environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}
        # ripgrep writes each file's line by itself, and a pipe would wake us for every one.
        # Lines of source, though, stay off the disk.
        with tempfile.TemporaryFile() as file:
            try:
                done = subprocess.run(
                    command,
                    cwd=cwd,
                    input=b"\n".join(wanted.patterns if wanted else ()),
                    stdout=subprocess.PIPE if wanted and wanted.with_lines else file,
                    stderr=subprocess.PIPE,
                    timeout=max(self.deadline - time.monotonic(), 0),
                    env=environment | {"LC_ALL": "C"},
                )
            except subprocess.TimeoutExpired as late:
                self.reasons.add("timeout")
                done = subprocess.CompletedProcess(command, 0, late.output, b"")
            file.seek(0)
            output: bytes = done.stdout or file.read()
        complaints = list(
            filter(None, map(_COMPLAINT.search, os.fsdecode(done.stderr).split("\n")))
        )
        if done.returncode not in (0, 1) and not (done.returncode == 2 and complaints):
            raise OSError(f"{self.backend} failed")
        for complaint in complaints:
            self._could_not_read(prefix + (complaint[1] or complaint[2] or ""))
        return output

    def _could_not_read(self, path: str) -> None:
        if not self.rules.why_folder_is_out(path):
            self.unreadable.add(path + "/" * os.path.isdir(self.root.path / path))  # noqa: PTH112


def _in_any_case(ending: str) -> str:
    return "".join(f"[{c}{c.upper()}]" if c.isalpha() else c for c in ending)
