"""The `tracepin.toml` that is committed with an app. It may name no model, program or consent."""

import tomllib
from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tracepin.codebases.scope import Scope
from tracepin.domain.errors import BadInput
from tracepin.domain.model import problems_of


class ProjectFile(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    process: str | None = None
    # `codebases` itself acts on these two, since they name paths.
    mapping: str | None = None
    exclude: list[str] = Field(default_factory=list)
    # Skill: its parameters.
    thresholds: dict[str, dict[str, float]] = Field(default_factory=dict)


def project_file_of(scopes: Sequence[Scope]) -> ProjectFile:
    """That of the first codebase to have one."""
    text = next(filter(None, (scope.project_file() for scope in scopes)), "")
    try:
        return ProjectFile.model_validate(tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        problem = problems_of(error) if isinstance(error, ValidationError) else error
        raise BadInput(
            f"tracepin.toml is wrong ({problem}). "
            "It may set only `process`, `mapping`, `exclude` and `thresholds`.",
            code="BAD_SETTING",
        ) from error
