"""Finds the folders that ship beside the code: skills, the panel and the demo."""

from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).resolve().parent


def bundled(folder: Literal["skills", "frontend", "traces", "codebases"]) -> Path:
    """A wheel holds them inside the package; a checkout has them at its top."""
    in_wheel = _PACKAGE / "_bundled"
    return (in_wheel if in_wheel.is_dir() else _PACKAGE.parents[1]) / folder
