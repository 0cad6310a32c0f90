"""A proposed change to source, and how far it was checked. Tracepin never applies one."""

from typing import Literal, Self

from pydantic import Field

from tracepin.domain.model import Model, is_none

_HEADINGS = {
    "verified": "applies and parses; not compiled or measured",
    "sketch": "a sketch",
    "unverified": "refused",
}


class Patch(Model):
    # The analysis's id, then `-p1`: enough for `tracepin patch`.
    id: str
    # `sketch`: it came with no edits, or the text was not delivered. `unverified`: a check failed.
    state: Literal["verified", "sketch", "unverified"]
    # The model's words.
    idea: str
    # Ours: what was checked and what was not, or why there is no diff.
    reason: str
    claim_id: str | None = None
    # The chunks that it edits.
    source_reference_ids: list[str] = Field(default_factory=list)
    # Source text, with paths from the codebase's root. Only a verified patch has one.
    diff: str | None = Field(None, exclude_if=is_none)
    # Names in its new lines that nothing in sight declares.
    unresolved_names: list[str] = Field(default_factory=list, exclude_if=lambda names: not names)
    # What would show the gain.
    compare_command: str | None = Field(None, exclude_if=is_none)

    @property
    def heading(self) -> str:
        """Its state for a reader, to whom "verified" would promise too much."""
        if self.diff and self.unresolved_names:
            return "applies and parses, but uses names that resolve to nothing"
        return _HEADINGS[self.state]

    def withdrawn(self, reason: str) -> Self:
        changes = {"state": "unverified", "reason": reason, "diff": None, "compare_command": None}
        return self.model_copy(update=changes)
