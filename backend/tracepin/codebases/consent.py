"""What may be looked at (the selection), and what may be sent (the grant)."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from pydantic import ConfigDict, Field

from tracepin.codebases.ignores import Ignores
from tracepin.codebases.kinds import KINDS
from tracepin.codebases.paths import Exclusions, Rules
from tracepin.codebases.project import Project
from tracepin.domain.model import Model


class Selection(Model):
    model_config = ConfigDict(frozen=True)

    # Folders or files below the root. None at all means the whole tree.
    path_filters: tuple[str, ...] = ()
    exclude_globs: tuple[str, ...] = ()

    def meets(self, other: "Selection") -> bool:
        """Whether the path filters of both, below one root, take in a common place."""
        ours, theirs = ([f"{p}/" for p in each.path_filters] or [""] for each in (self, other))
        return any(a.startswith(b) or b.startswith(a) for a in ours for b in theirs)

    def excluding(self, globs: tuple[str, ...]) -> Self:
        merged = tuple(dict.fromkeys(self.exclude_globs + globs))
        return self.model_copy(update={"exclude_globs": merged})


class Grant(Selection):
    """The selection and the languages as they were when the user agreed."""

    languages: tuple[str, ...]
    # Those of each `tracepin.toml` below the root, by its folder.
    exclude_globs_below: dict[str, tuple[str, ...]] = Field(
        default_factory=dict, exclude_if=lambda globs: not globs
    )


@dataclass(frozen=True)
class Consent:
    """One codebase's state at one moment. It is asked for again at every access."""

    kind: str
    chosen: Selection
    project: Project
    grant: Grant | None = None
    # Of the selection and of the grant.
    revisions: tuple[int, int] = (0, 0)
    # From registered codebases that an unregistered folder overlaps.
    borrowed: tuple[Exclusions, ...] = ()

    @cached_property
    def selection(self) -> Selection:
        """With the exclusions of each `tracepin.toml` at and above the root."""
        return self.chosen.excluding(self.project.globs)

    @cached_property
    def rules(self) -> Rules:
        """Enough for the paths of a listing. Any other path must pass `why_out`."""
        exclusions = (Exclusions(self.selection.exclude_globs), *self.borrowed)
        kept = tuple(each for each in exclusions if each.globs)
        return Rules(self.kind, self.selection.path_filters, kept, self.project.below)

    @cached_property
    def ignores(self) -> Ignores:
        return Ignores(self.project.root)

    def why_out(self, file_path: str) -> str | None:
        if why := self.rules.why_out(file_path):
            return why
        return "ignored" if self.ignores.hide(file_path, self.selection.path_filters) else None

    def may_send(self, file_path: str) -> bool:
        return (
            self.grant is not None
            and KINDS[self.kind].language_of(file_path) in self.grant.languages
            and not self.why_out(file_path)
            and not self._rules_of(self.grant).why_out(file_path)
            and not self.ignores.hide(file_path, self.grant.path_filters)
        )

    def granting(self, paths: Iterable[str]) -> Grant:
        """A grant for all that is selected. `paths` are the listing's, those left out too."""
        return Grant(
            **vars(self.selection),
            languages=tuple(KINDS[self.kind].languages),
            exclude_globs_below=self.project.over(paths),
        )

    @property
    def ungranted_languages(self) -> list[str]:
        granted = self.grant.languages if self.grant else ()
        return [name for name in KINDS[self.kind].languages if name not in granted]

    @property
    def grant_is_current(self) -> bool:
        """Whether the grant covers all that is selected."""
        if self.grant is None or self.ungranted_languages:
            return False
        below = self.project.over(f"{folder}/" for folder in self.grant.exclude_globs_below)
        pairs = [(globs, below.get(at, ())) for at, globs in self.grant.exclude_globs_below.items()]
        pairs.append((self.grant.exclude_globs, self.selection.exclude_globs))
        reaches = map(self._rules_of(self.grant).reaches, self.selection.path_filters or [""])
        return all(set(then) <= set(now) for then, now in pairs) and all(reaches)

    @property
    def state(self) -> str:
        """It changes with the selection and the grant."""
        return repr((self.kind, self.selection, self.grant, self.revisions, self.borrowed))

    def _rules_of(self, grant: Grant) -> Rules:
        below = grant.exclude_globs_below.items()
        exclusions = [Exclusions(globs, theirs_in_ours=f"{at}/") for at, globs in below]
        return Rules(self.kind, grant.path_filters, (Exclusions(grant.exclude_globs), *exclusions))
