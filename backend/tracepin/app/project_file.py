"""Which `tracepin.toml` gives a run its process and thresholds."""

from collections.abc import Sequence

from tracepin.codebases.project import ProjectFile
from tracepin.codebases.scope import Scope


def project_file_of(scopes: Sequence[Scope]) -> ProjectFile:
    """That of the first codebase to have one."""
    return next(filter(None, (scope.project_file() for scope in scopes)), ProjectFile())
