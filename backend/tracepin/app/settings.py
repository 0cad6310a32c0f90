"""Settings: `TRACEPIN_*` variables, then `config.toml` in the data folder, then defaults."""

import os
import tomllib
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import Field, SecretStr, ValidationError, field_validator

from tracepin.domain.errors import BadInput
from tracepin.domain.limits import Limits
from tracepin.domain.model import problems_of


class Settings(Limits):
    home: Path = Field(description="The data folder. Default: the platform's.")
    trace_processor: Path | None = Field(
        None, description="A native `trace_processor_shell` to use instead of the embedded engine."
    )
    compile_cache: Path = Field(
        default_factory=lambda: platformdirs.user_cache_path("tracepin", appauthor=False),
        description="Where the compiled embedded engine is kept. Default: the platform's cache.",
    )
    model: str | None = Field(None, description="The model for runs that name none.")
    max_cache_mib: int = Field(
        1024, ge=0, description="Size of cached query results; and of batch results."
    )
    max_uploads_mib: int = Field(8192, gt=0, description="Size of the server's copies of traces.")
    max_runs: int = Field(2, gt=0, description="Analyses, and SQL queries, that run at once.")
    max_waiting: int = Field(32, ge=0, description="Analyses, and SQL queries, that may wait.")
    api_key: SecretStr | None = Field(
        None, description="The key that the HTTP API asks for. Default: that of `tracepin key`."
    )
    folder_picker: bool = Field(
        True, description="Whether the panel may open this machine's folder picker."
    )
    codebase_roots: tuple[Path, ...] = Field(
        (), description="Folders under which one may be registered over HTTP, separated as in PATH."
    )

    @field_validator("codebase_roots", mode="before")
    @classmethod
    def _split_as_path(cls, value: object) -> object:
        return list(filter(None, value.split(os.pathsep))) if isinstance(value, str) else value

    @field_validator("trace_processor", "compile_cache")
    @classmethod
    def _from_the_users_folder(cls, path: Path | None) -> Path | None:
        """No shell expands `~` in a file."""
        if "\0" in str(path):
            raise ValueError("a path cannot hold NUL")
        return path and Path(os.path.expanduser(path))  # noqa: PTH111 (the other can raise)


def load_settings() -> Settings:
    variables = {
        name: value
        for name in Settings.model_fields
        if (value := os.environ.get(f"TRACEPIN_{name.upper()}"))
    }
    home = Path(variables.get("home") or platformdirs.user_data_dir("tracepin", appauthor=False))
    home = Path(os.path.expanduser(home)).absolute()  # noqa: PTH111
    named = os.environ.get("TRACEPIN_CONFIG")
    file = Path(named) if named else home / "config.toml"
    from_file = read_toml(file) if named or os.path.isfile(file) else {}  # noqa: PTH113
    if "home" in from_file:
        raise BadInput(
            f"{file.name} cannot move the data folder. Remove `home`, and set TRACEPIN_HOME.",
            code="BAD_SETTING",
        )
    try:
        return Settings.model_validate({**from_file, **variables, "home": home})
    except ValidationError as error:
        raise BadInput(
            f"A setting is wrong ({problems_of(error)}). "
            f"Correct its TRACEPIN_* variable, or its line in {file.name}.",
            code="BAD_SETTING",
        ) from error


def read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise BadInput(f"Cannot read {file.name}: {error.strerror}.", code="BAD_SETTING") from error
    except (ValueError, RecursionError) as error:
        raise BadInput(
            f"{file.name} is not valid TOML in UTF-8: {error}.", code="BAD_SETTING"
        ) from error
