"""Every failure that a user may meet. A message names the cause and the next step."""

from typing import ClassVar


class TracepinError(Exception):
    """The CLI turns it into an exit status, and the server into an HTTP reply."""

    code: str = "FAILED"
    exit_status: ClassVar[int] = 3
    http_status: ClassVar[int] = 500

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        if code:
            self.code = code

    def as_json(self) -> dict[str, dict[str, str]]:
        return {"error": {"code": self.code, "message": self.message}}


class Failed(TracepinError):
    """The input was fine, but the work could not be done."""


class Cancelled(TracepinError):
    code = "CANCELLED"


class Busy(TracepinError):
    code = "BUSY"
    http_status = 429


class BadInput(TracepinError):
    code = "BAD_INPUT"
    exit_status = 2
    http_status = 400


class Forbidden(BadInput):
    """Outside the selection, the grant or the allowed folders."""

    code = "FORBIDDEN"
    http_status = 403


class NotFound(BadInput):
    code = "NOT_FOUND"
    http_status = 404


class Conflict(BadInput):
    """The request is sound, but not in the present state."""

    code = "CONFLICT"
    http_status = 409


class NotRecorded(BadInput):
    """The trace lacks the data that a question needs."""

    code = "NOT_RECORDED"
