"""What the loop needs of a provider. Each keeps the conversation in its own wire format."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar
from urllib.parse import urlsplit

from tracepin.agent.desk import Json, well_formed
from tracepin.agent.providers.delivery import Delivery
from tracepin.agent.tool import Tool
from tracepin.domain.analysis import Usage
from tracepin.domain.errors import BadInput, Failed, TracepinError

_RATE_LIMIT = ("PROVIDER_RATE_LIMIT", "Wait, or check the account's quota.")
_REDIRECT = ("PROVIDER_ERROR", "A redirect is not followed: set {prefix}_BASE_URL to its target.")
# An HTTP status, an error's name in both SDKs, or its code in a stream: ours, and the next step.
_FAILURES: dict[int | str, tuple[str, str]] = {
    "APIConnectionError": ("PROVIDER_UNREACHABLE", "Check the network and {prefix}_BASE_URL."),
    401: ("PROVIDER_AUTH", "Check {prefix}_API_KEY."),
    403: ("PROVIDER_AUTH", "Check that {prefix}_API_KEY may use this model."),
    404: ("MODEL_NOT_FOUND", "Check the model's name and {prefix}_BASE_URL."),
    **dict.fromkeys([429, "rate_limit_exceeded", "insufficient_quota"], _RATE_LIMIT),
    **dict.fromkeys([301, 302, 307, 308], _REDIRECT),
}
_MAX_DETAIL_CHARS = 300
STREAM_CUT = "MODEL_STREAM_CUT"


@dataclass
class Call:
    id: str
    name: str
    arguments: str


@dataclass
class Reply:
    calls: list[Call] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    # Why it is not whole. Its calls are then not run.
    problem: Failed | None = None

    @property
    def has_ended(self) -> bool:
        return not self.problem or self.problem.code != STREAM_CUT


# A call, its result, and whether it succeeded.
Returned = tuple[Call, str, bool]


class Provider(ABC):
    name: ClassVar[str]
    default_url: ClassVar[str]
    # The key of the request that holds the conversation.
    turns_key: ClassVar[str] = "messages"

    def __init__(self, model: str) -> None:
        self.model = model
        self.turns: list[Json] = []
        # The next request, as it will be sent. It only grows, so that providers can cache it.
        self.body: Json = {"model": model, self.turns_key: self.turns, "stream": True}
        # Of the request under way.
        self.delivery = Delivery()
        self._client: Any = None
        self._prefix = self.name.upper()
        self._key = os.environ.get(f"{self._prefix}_API_KEY", "").strip()
        self._base_url = os.environ.get(f"{self._prefix}_BASE_URL", "").strip()

    @property
    def is_configured(self) -> bool:
        return bool(self._key or self._base_url)

    @property
    def host(self) -> str:
        """With its port, and without the password or the key that an address may hold."""
        try:
            return urlsplit(self._base_url or self.default_url).netloc.rpartition("@")[2].lower()
        except ValueError:
            return ""

    def require(self) -> None:
        if not self.is_configured:
            raise BadInput(
                f"{self.model} needs {self._prefix}_API_KEY, or {self._prefix}_BASE_URL for a "
                "server of your own. Set one, or run without a model.",
                code="PROVIDER_NOT_CONFIGURED",
            )
        if not self.host:
            raise BadInput(
                f"Set {self._prefix}_BASE_URL to a whole address, as in http://localhost:8080/v1.",
                code="BAD_SETTING",
            )
        output_cap()

    @abstractmethod
    def begin(self, system: str, tools: Sequence[Tool[Any]]) -> None: ...

    def add_text(self, text: str) -> None:
        self.turns.append({"role": "user", "content": text})

    @abstractmethod
    def add_results(self, results: Sequence[Returned]) -> None: ...

    @abstractmethod
    def ask(self, on_text: Callable[[str], None]) -> Reply:
        """Sends the body, and adds the model's reply to it. The SDK retries what is worth it."""

    def close(self) -> None:
        if self._client:
            self._client.close()

    def explain(self, error: Exception) -> TracepinError:
        """Ours, for anything that `ask` raised: a server may send whatever it likes."""
        if isinstance(error, TracepinError):
            return error
        kind = getattr(error, "status_code", type(error).__name__)
        return self._failed(str(error) or type(error).__name__, kind)

    def _failed(self, detail: str, kind: int | str) -> Failed:
        detail = " ".join(detail.split())
        detail = detail.replace(self._key, "[key]") if len(self._key) > 3 else detail
        code, step = _FAILURES.get(kind, ("PROVIDER_ERROR", "Check {prefix}_BASE_URL, or retry."))
        return Failed(
            f"The request to {self.model} failed: {well_formed(detail)[:_MAX_DETAIL_CHARS]} "
            + step.format(prefix=self._prefix),
            code=code,
        )

    def _connection(self, http_client: Callable[..., object]) -> Json:
        hooks = {
            "request": [lambda request: self.delivery.on_request(request)],
            "response": [lambda response: self.delivery.on_response(response)],
        }
        return {
            # A redirect would take the text to a host that the audit does not name.
            "http_client": http_client(event_hooks=hooks, follow_redirects=False),
            # A local server wants no key, but the SDKs refuse to work without one.
            "api_key": self._key or "none",
            "base_url": self._base_url or self.default_url,
            # The loop keeps the deadline: an SDK's timeout is only for one read.
            "timeout": None,
        }

    def _cut(self) -> Failed:
        return Failed(
            f"The reply of {self.model} broke off before its end. Retry, and check that "
            f"{self._prefix}_BASE_URL names an API.",
            code=STREAM_CUT,
        )

    def _too_long(self) -> Failed:
        return Failed(
            f"{self.model} reached its limit on output or context. Raise or unset "
            "OPENAI_MAX_OUTPUT_TOKENS, or use a model with more room.",
            code="MODEL_OUTPUT_LIMIT",
        )

    def _refused(self) -> Failed:
        return Failed(
            f"{self.model} refused to answer. Reword the question, or use another model.",
            code="MODEL_REFUSED",
        )


def output_cap() -> int | None:
    text = os.environ.get("OPENAI_MAX_OUTPUT_TOKENS", "").strip()
    if text and not (text.isdecimal() and int(text)):
        raise BadInput("Set OPENAI_MAX_OUTPUT_TOKENS to a number above 0.", code="BAD_SETTING")
    return int(text) if text else None
