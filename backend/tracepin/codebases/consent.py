"""What may be looked at (the selection), and what may be sent (the grant)."""

from dataclasses import dataclass
from typing import Self

from pydantic import ConfigDict

from tracepin.codebases.kinds import KINDS
from tracepin.codebases.paths import Exclusions, Rules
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

    @classmethod
    def of(cls, selection: Selection, languages: tuple[str, ...]) -> Self:
        return cls(
            path_filters=selection.path_filters,
            exclude_globs=selection.exclude_globs,
            languages=languages,
        )


@dataclass(frozen=True)
class Consent:
    """One codebase's state at one moment. It is asked for again at every access."""

    kind: str
    selection: Selection
    grant: Grant | None = None
    # Of the selection and of the grant.
    revisions: tuple[int, int] = (0, 0)
    # From registered codebases that an unregistered folder overlaps.
    borrowed: tuple[Exclusions, ...] = ()

    @property
    def rules(self) -> Rules:
        return self._rules_of(self.selection)

    def may_send(self, file_path: str) -> bool:
        return (
            self.grant is not None
            and KINDS[self.kind].language_of(file_path) in self.grant.languages
            and not self.rules.why_out(file_path)
            and not self._rules_of(self.grant).why_out(file_path)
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
        granted = self._rules_of(self.grant)
        keeps_exclusions = set(self.grant.exclude_globs) <= set(self.selection.exclude_globs)
        return keeps_exclusions and all(map(granted.reaches, self.selection.path_filters or [""]))

    def _rules_of(self, selection: Selection) -> Rules:
        exclusions = (Exclusions(selection.exclude_globs), *self.borrowed)
        return Rules(self.kind, selection.path_filters, tuple(e for e in exclusions if e.globs))
