"""A codebase's folder, and the one way to open a file below it."""

import os
import stat
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Self

from tracepin.codebases.birth import born_ns
from tracepin.codebases.paths import SENSITIVE_FOLDERS, refusal
from tracepin.domain.errors import BadInput, Conflict, NotFound
from tracepin.domain.limits import MIB
from tracepin.domain.terminal import printable

# The folders that one batch of reads has checked: where each is, and the names in it.
Folders = dict[str, tuple[Path, set[str]]]


@dataclass(frozen=True)
class Root:
    path: Path = field(repr=False)
    # Tells the folder from another put in its place. The device's number changes with each mount.
    inode: int
    # Of a registered folder only. A container's first write to a folder can change it, and that
    # must not end a run whose grant lasts no longer than the run.
    born_ns: int | None = None

    @classmethod
    def at(cls, folder: Path | str) -> Self:
        name = printable(Path(folder).name)
        try:
            # An unset shell variable must not select the working folder.
            path = (
                Path(os.path.realpath(Path(folder).expanduser(), strict=True)) if folder else None
            )
            if path is None or not path.is_dir():
                raise BadInput(
                    f"'{name}' is not a folder. Name the folder that holds the source.",
                    code="SOURCE_NOT_A_FOLDER",
                )
            os.scandir(path).close()
        except (OSError, ValueError, RuntimeError) as error:
            cause = getattr(error, "strerror", None) or "not a valid path"
            raise BadInput(
                f"The source folder '{name}' cannot be opened: {cause}. Check its path.",
                code="SOURCE_FOLDER_UNAVAILABLE",
            ) from None
        if SENSITIVE_FOLDERS.intersection(part.lower() for part in path.parts):
            raise refusal(name, "sensitive")
        return cls(path, path.stat().st_ino)

    @property
    def name(self) -> str:
        return printable(self.path.name) or "root"

    @property
    def in_checkout(self) -> str:
        """Its path from the top of the git checkout around it: empty, or ending in a slash."""
        folders = (self.path, *self.path.parents)
        top = next((each for each in folders if os.path.lexists(each / ".git")), self.path)
        return "".join(f"{part}/" for part in self.path.relative_to(top).parts)

    def is_available(self) -> bool:
        try:
            found = self.path.lstat()
        except OSError:
            return False
        is_as_old = self.born_ns is None or born_ns(self.path) in (None, self.born_ns)
        return stat.S_ISDIR(found.st_mode) and found.st_ino == self.inode and is_as_old

    def require(self, name: str, codebase_id: str) -> None:
        if not self.is_available():
            raise Conflict(
                f"The folder of '{name}' was moved, unmounted or replaced. Put it back, or, if it "
                f"is registered, say where it is now: `tracepin codebase move {codebase_id} DIR`.",
                code="ANALYSIS_CONTEXT_CODEBASE_ROOT_UNAVAILABLE",
            )

    def locate(self, path: str, folders: Folders | None = None) -> Path:
        """Follows no link, and takes only the spelling on disk, whatever the file system allows."""
        folders = {} if folders is None else folders
        parts = path.split("/")
        above = ["/".join(parts[:depth]) for depth in range(len(parts))]
        checked = max((depth for depth, each in enumerate(above) if each in folders), default=0)
        here = folders[above[checked]][0] if checked else self.path
        try:
            for folder, part in zip(above[checked:], parts[checked:], strict=True):
                if folder not in folders:
                    folders[folder] = here, set(os.listdir(here))  # noqa: PTH208 (much faster)
                if part not in folders[folder][1]:
                    raise FileNotFoundError
                here /= part
                found = here.lstat()
                if stat.S_ISLNK(found.st_mode) or _is_junction(found):
                    raise refusal(path, "symlink")
        except (FileNotFoundError, NotADirectoryError):
            raise NotFound(
                f"There is no {path} in the codebase. Paths start at its root, and case matters.",
                code="SOURCE_FILE_NOT_FOUND",
            ) from None
        except OSError:
            raise refusal(path, "unreadable") from None
        return here

    def open(self, file_path: str, folders: Folders | None = None) -> BinaryIO:
        path = self.locate(file_path, folders)
        # Opening a FIFO would wait for ever.
        if not path.is_file():
            raise refusal(file_path, "not_a_file")
        try:
            return path.open("rb")
        except OSError:
            raise refusal(file_path, "unreadable") from None

    def read(self, file_path: str, max_mib: int, folders: Folders | None = None) -> bytes:
        with self.open(file_path, folders) as file:
            if os.fstat(file.fileno()).st_size > max_mib * MIB:
                raise refusal(file_path, "file_too_large")
            return file.read()


def _is_junction(found: os.stat_result) -> bool:
    """Windows' other kind of link to a folder."""
    return getattr(found, "st_reparse_tag", 0) == 0xA0000003
