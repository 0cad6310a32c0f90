"""What a finder reports, before it becomes a Link."""

from pydantic import Field

from tracepin.domain import source
from tracepin.domain.anchor import Anchor
from tracepin.domain.model import Model
from tracepin.domain.source import Doubt, Location


class Link(Model):
    sites: list[Location] = Field(default_factory=list)
    calls: list[Location] = Field(default_factory=list)
    causes: list[Location] = Field(default_factory=list)
    related: list[Location] = Field(default_factory=list)
    site_is_named: bool = False
    cause_is_singled_out: bool = False
    doubts: list[str] = Field(default_factory=list)
    reason: str = ""
    fix: str | None = None

    def typed(self, anchor: Anchor, mismatch: str | None) -> source.Link:
        is_named = self.cause_is_singled_out and bool(anchor.stacks or anchor.locks)
        ran = anchor.activity in ("cpu", "runnable", "gc", "unknown")
        kept = ("sites", "calls", "causes", "related", "site_is_named", "reason", "fix")
        return source.Link(
            **{name: getattr(self, name) for name in kept},
            proof="named" if is_named else "only_one" if self.cause_is_singled_out else None,
            cause_basis="named" if is_named else "guess" if ran else "fits",
            no_source=None if self.sites else "other_app" if mismatch else "not_in_source",
            doubts=[
                Doubt(kind="other_app" if text == mismatch else "unread_code", text=text)
                for text in self.doubts
            ],
        )
