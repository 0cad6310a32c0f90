"""What became of one request, as the connection saw it. An SDK's error does not tell."""

import threading
from typing import TYPE_CHECKING, Any

from tracepin.codebases.audit import Outcome
from tracepin.domain.errors import Cancelled

if TYPE_CHECKING:
    import httpx2


class Delivery:
    """It spans the SDK's retries: a body that left once has left."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._has_left = False
        self._is_refused = False
        self._is_over = False

    def on_request(self, request: "httpx2.Request") -> None:
        self._is_refused = False
        request.extensions["trace"] = self._on_step

    def on_response(self, response: "httpx2.Response") -> None:
        self._is_refused = not response.is_success

    def end(self, *, is_answered: bool) -> Outcome | None:
        """None if nothing left. Nor will it, even if another thread is still connecting."""
        with self._lock:
            self._is_over = True
            if not self._has_left:
                return None
        return "answered" if is_answered else "refused" if self._is_refused else "interrupted"

    def _on_step(self, step: str, about: dict[str, Any]) -> None:
        # A proxy's CONNECT, and the question about a model's limits, hold nothing of ours.
        if step.endswith("send_request_body.started") and about["request"].method == b"POST":
            with self._lock:
                if self._is_over:
                    raise Cancelled("The run has ended.")
                self._has_left = True
