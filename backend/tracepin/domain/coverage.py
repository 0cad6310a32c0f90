"""A source file that a search could not see into, so that finding nothing proves less."""

from typing import Literal

from pydantic import ConfigDict, Field

from tracepin.domain.model import Model, is_none

GapReason = Literal["unreadable", "file_too_large", "encoding_guessed"]


class Gap(Model):
    model_config = ConfigDict(frozen=True)

    codebase_id: str
    # A folder's ends in a slash.
    file_path: str
    reason: GapReason
    # The guess, under `encoding_guessed`.
    encoding: str | None = Field(None, exclude_if=is_none)

    @property
    def sentence(self) -> str:
        if self.reason == "encoding_guessed":
            return (
                f"{self.file_path} is not in UTF-8, and reading it as {self.encoding} was a guess. "
                "Save it as UTF-8."
            )
        if self.reason == "file_too_large":
            return f"{self.file_path} is larger than TRACEPIN_MAX_SOURCE_FILE_MIB allows."
        return f"{self.file_path} cannot be read as text."
