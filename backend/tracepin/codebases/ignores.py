"""What the `.gitignore` files of a checkout hide, at, below and above a codebase's root."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from tracepin.codebases.root import Root
from tracepin.domain.errors import BadInput


class _File(NamedTuple):
    spec: GitIgnoreSpec
    # Its folder as seen from the root, or the root as seen from it: empty, or ending in a slash.
    below: str = ""
    above: str = ""


@dataclass(frozen=True)
class Ignores:
    """Each file is read once, so make a new one for each access."""

    root: Root
    _files: dict[str, tuple[_File, ...]] = field(default_factory=dict, repr=False)
    _hidden: dict[tuple[str, int], bool] = field(default_factory=dict, repr=False)

    def hide(self, path: str, path_filters: Sequence[str] = ()) -> bool:
        """A folder's path must end in a slash. A filter opens the hidden place that it names."""
        named = (each for each in path_filters if f"{path}/".startswith(f"{each}/"))
        start = max(named, key=len, default="")
        if start and (path == start or self._hides(f"{start}/", 0)):
            return path != start and self._hides(path, len(start) + 1)
        return self._hides(path, 0)

    @cached_property
    def above(self) -> tuple[_File, ...]:
        """Those of the checkout around the root, unless they hide the root that the user named."""
        found: list[_File] = []
        for height in range(self.root.in_checkout.count("/"), 0, -1):
            if spec := _spec_in(self.root.path.parents[height - 1]):
                found.append(_File(spec, above="/".join(self.root.path.parts[-height:]) + "/"))
        return () if _says_hidden("", found) else tuple(found)

    def _hides(self, path: str, start: int) -> bool:
        """Only by the files of the folders whose paths are at least `start` long."""
        if len(path) <= start:
            return False
        if (path, start) not in self._hidden:
            folder = path[: path.rstrip("/").rfind("/") + 1]
            files = [each for each in self._over(folder) if len(each.below) >= start]
            # As in git, nothing below a hidden folder can be brought back.
            self._hidden[path, start] = self._hides(folder, start) or _says_hidden(path, files)
        return self._hidden[path, start]

    def _over(self, folder: str) -> tuple[_File, ...]:
        """Outermost first. A repository within another starts afresh."""
        if folder not in self._files:
            here = f"{self.root.path}/{folder}"
            if not folder:
                outer = self.above
            elif os.path.lexists(f"{here}.git"):
                outer = ()
            else:
                outer = self._over(folder[: folder.rstrip("/").rfind("/") + 1])
            spec = _spec_in(here)
            self._files[folder] = (*outer, _File(spec, below=folder)) if spec else outer
        return self._files[folder]


def _says_hidden(path: str, files: Sequence[_File]) -> bool:
    for file in reversed(files):
        verdict = file.spec.check_file(file.above + path.removeprefix(file.below)).include
        if verdict is not None:
            return verdict
    return False


def _spec_in(folder: Path | str) -> GitIgnoreSpec | None:
    if os.path.lexists(f"{folder}/.gitignore"):
        with suppress(BadInput):
            return _parsed(Root(Path(folder), 0).read(".gitignore", max_mib=1))
    return None


@lru_cache(maxsize=1024)
def _parsed(content: bytes) -> GitIgnoreSpec:
    patterns: list[GitIgnoreSpecPattern] = []
    for line in content.decode("utf-8-sig", "replace").splitlines():
        with suppress(ValueError, re.error):  # git, too, passes over a line that it cannot read
            patterns += GitIgnoreSpec.from_lines([line], backend="simple").patterns
    return GitIgnoreSpec(patterns)
