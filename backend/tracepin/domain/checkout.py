"""Where a codebase stands in its repository, and an old line in today's file."""

from pydantic import ConfigDict, Field

from tracepin.domain.model import Model, is_none


class Checkout(Model):
    codebase_id: str
    # The codebase's root as seen from the top of its repository: empty, or ending in a slash.
    prefix: str = ""
    # The app's manifest or build file, from the root: the place for a finding that has no line.
    app_file: str | None = None
    # The commit that the user named.
    revision: str | None = Field(None, exclude_if=is_none)


class Today(Model):
    """What became of a line of an earlier revision."""

    model_config = ConfigDict(frozen=True)

    # That revision as people call it: a tag, or else a short id.
    since: str
    # Where the line is in the work tree, or else the nearest line to where it was.
    line: int
    has_changed: bool

    def __str__(self) -> str:
        if self.has_changed:
            return f"changed since {self.since}; that place is now near line {self.line}"
        return f"unchanged since {self.since}, now at line {self.line}"
