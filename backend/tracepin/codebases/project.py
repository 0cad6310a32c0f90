"""The `tracepin.toml` files committed with an app. They may name no model, program or consent.

Each excludes for its own folder, wherever the source is entered: above it, at it or below it.
One that cannot be understood stops the work, since it may have excluded something.
"""

import os
import re
import time
import tomllib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tracepin.codebases.paths import (
    NOISE_FOLDERS,
    SENSITIVE_FOLDERS,
    Exclusions,
    checked_globs,
    seen_from_below,
)
from tracepin.codebases.root import Root
from tracepin.domain.errors import BadInput
from tracepin.domain.model import problems_of
from tracepin.domain.terminal import printable

PROJECT_FILE = "tracepin.toml"
# Where absolute paths begin on machines other than this one.
_HOMES = frozenset({"Users", "Volumes", "home"})
_LOOK_FOR_A_MATCH_S = 1.0


class ProjectFile(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    process: str | None = None
    mapping: str | None = None
    exclude: list[str] = Field(default_factory=list)
    # Skill: its parameters.
    thresholds: dict[str, dict[str, float]] = Field(default_factory=dict)


@dataclass(frozen=True)
class Project:
    """The files around one root. Each is read once, so make a new one for each access."""

    root: Root
    _below: dict[str, tuple[Exclusions, ...]] = field(default_factory=dict, repr=False)

    @property
    def own(self) -> ProjectFile | None:
        """The root's. Only it gives the process, the mapping and the thresholds."""
        return _read(self.root.path, PROJECT_FILE)

    @cached_property
    def globs(self) -> tuple[str, ...]:
        """Those of the files at and above the root, as if all were written at the root."""
        return tuple(
            seen
            for folder, _, globs in self._at_and_above()
            for glob in globs
            for seen in seen_from_below(glob, self.root.path.relative_to(folder).parts)
        )

    def below(self, folder: str) -> tuple[Exclusions, ...]:
        """Those of the files on the way down from the root to a folder, and of its own."""
        if folder and folder not in self._below:
            found = _read(f"{self.root.path}/{folder}", f"{folder}/{PROJECT_FILE}")
            own = [Exclusions(tuple(found.exclude), theirs_in_ours=f"{folder}/")] if found else []
            self._below[folder] = (*self.below(folder.rpartition("/")[0]), *own)
        return self._below.get(folder, ())

    def over(self, paths: Iterable[str]) -> dict[str, tuple[str, ...]]:
        """The globs of the files below the root that bear on these paths, by folder."""
        folders = sorted({path.rpartition("/")[0] for path in paths})
        found = (each for folder in folders for each in self.below(folder) if each.globs)
        return {each.theirs_in_ours.removesuffix("/"): each.globs for each in found}

    def idle(self, selected: Sequence[str], paths: Iterable[str]) -> list[str]:
        """A sentence for each exclusion that matches nothing. `selected` are the user's own."""
        inner = self.over(paths).items()
        written = [(self.root.path, "the selection", tuple(selected)), *self._at_and_above()]
        written += [(self.root.path / at, f"{at}/{PROJECT_FILE}", globs) for at, globs in inner]
        return [
            printable(f"The exclusion `{glob}` of {where} matches nothing. Check its spelling.")
            for folder, where, globs in written
            for glob in _unmatched(folder, globs)
        ]

    def _at_and_above(self) -> Iterator[tuple[Path, str, tuple[str, ...]]]:
        for height, folder in enumerate((self.root.path, *self.root.path.parents)):
            name = "../" * height + PROJECT_FILE
            if found := _read(folder, name):
                yield folder, name, tuple(found.exclude)


def globs_for(folder: Path, globs: Iterable[str]) -> tuple[str, ...]:
    """As `checked_globs`. An absolute path would be read as starting at `folder`, and so miss."""
    checked = checked_globs(globs)
    if any(glob.startswith("/") and _is_absolute(glob, folder) for glob in checked):
        raise BadInput(
            "An exclusion is an absolute path. Write it from the folder that it is for, as "
            "`app/internal/`, and leave out the path of that folder itself.",
            code="BAD_EXCLUDE_GLOB",
        )
    return checked


def _is_absolute(glob: str, folder: Path) -> bool:
    """To git, a leading slash means the folder itself, and that is how it is read otherwise."""
    parts = PurePosixPath(re.split(r"[*?\[]", glob)[0]).parts[1:]
    if Path(os.path.realpath(glob)).is_relative_to(folder):
        return True
    if len(parts) < 2 or os.path.lexists(folder / parts[0]):
        return False
    ends = (folder.joinpath(*parts[start:]) for start in range(1, len(parts)))
    return parts[0] in _HOMES or folder.name in parts or any(map(os.path.lexists, ends))


def _read(folder: Path | str, name: str) -> ProjectFile | None:
    """`name` is what to call it, with no absolute path."""
    if not os.path.lexists(f"{folder}/{PROJECT_FILE}"):
        return None
    try:
        found = _parsed(Root(Path(folder), 0).read(PROJECT_FILE, max_mib=1))
        return found.model_copy(update={"exclude": list(globs_for(Path(folder), found.exclude))})
    except UnicodeDecodeError:
        cause, code = "it is not in UTF-8. Save it as UTF-8.", "BAD_PROJECT_FILE"
    except ValidationError as error:
        keys = "It may set only `process`, `mapping`, `exclude` and `thresholds`."
        cause, code = f"{problems_of(error)}. {keys}", "BAD_PROJECT_FILE"
    except (ValueError, RecursionError) as error:
        cause, code = f"{error}. Correct it, or remove it.", "BAD_PROJECT_FILE"
    except BadInput as error:
        cause, code = error.message, error.code
    raise BadInput(printable(f"{name} is not valid: {cause}"), code=code)


@lru_cache(maxsize=64)
def _parsed(content: bytes) -> ProjectFile:
    # TOML is UTF-8 by its standard, and a wrong guess would change what a pattern matches.
    return ProjectFile.model_validate(tomllib.loads(content.decode("utf-8-sig")))


def _unmatched(top: Path, globs: Sequence[str]) -> list[str]:
    """Among all that is on disk, selected or not. None, if that cannot be told in a moment."""
    left = {glob: Exclusions((glob,)) for glob in globs}
    waiting, deadline = deque([""]), time.monotonic() + _LOOK_FOR_A_MATCH_S
    while left and waiting:
        folder = waiting.popleft()
        if time.monotonic() > deadline:
            return []
        _, folders, files = next(os.walk(top / folder), ("", [], []))
        paths = [*(f"{folder}{name}/" for name in folders), *(folder + name for name in files)]
        left = {glob: each for glob, each in left.items() if not any(map(each.match, paths))}
        waiting += (
            f"{folder}{name}/"
            for name in folders
            if not (top / folder / name).is_symlink() and _is_worth_entering(name, left)
        )
    return list(left)


def _is_worth_entering(name: str, globs: Iterable[str]) -> bool:
    return name not in SENSITIVE_FOLDERS | NOISE_FOLDERS or any(name in glob for glob in globs)
