"""What a run tells its listener while it works. No event holds source text or a raw payload."""

from collections.abc import Callable
from typing import Any, Literal

from pydantic import Field

from tracepin.domain.model import Model

EventType = Literal[
    "progress",  # message, and fraction while loading
    "claim",  # claim, and binding if source was selected
    "tool_call",  # tool, summary
    "text",  # text: the next piece of a model's answer
    "analysis_completed",
    "analysis_failed",
    "analysis_cancelled",
]


class Event(Model):
    type: EventType
    data: dict[str, Any] = Field(default_factory=dict)


Emit = Callable[[Event], None]


def ignore(event: Event) -> None:
    """For a run that nobody watches."""


def progress(message: str, fraction: float | None = None) -> Event:
    return Event(type="progress", data={"message": message, "fraction": fraction})
