"""Anthropic's messages."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from tracepin import extras
from tracepin.agent.providers.provider import Call, Provider, Reply, Returned, output_cap
from tracepin.agent.tool import Tool
from tracepin.domain.analysis import Usage

# For a gateway that does not say how much its model can write.
_FALLBACK_OUTPUT_TOKENS = 32_000


class Anthropic(Provider):
    name = "anthropic"
    default_url = "https://api.anthropic.com"

    def require(self) -> None:
        super().require()
        extras.require("anthropic")

    def begin(self, system: str, tools: Sequence[Tool[Any]]) -> None:
        self.body["system"] = system
        self.body["cache_control"] = {"type": "ephemeral"}
        self.body["tools"] = [
            {"name": t.name, "description": t.description, "input_schema": t.schema} for t in tools
        ]
        if cap := output_cap():
            self.body["max_tokens"] = cap

    def add_results(self, results: Sequence[Returned]) -> None:
        blocks = [
            {"type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": not ok}
            for call, text, ok in results
        ]
        self.turns.append({"role": "user", "content": blocks})

    def ask(self, on_text: Callable[[str], None]) -> Reply:
        import anthropic

        self._client = self._client or anthropic.Anthropic(
            **self._connection(anthropic.DefaultHttpxClient)
        )
        # This API demands a cap, so it gets the model's own.
        if "max_tokens" not in self.body:
            own = None
            # A gateway may refuse this route in any way. A real fault meets the next request too.
            with suppress(anthropic.APIStatusError):
                own = getattr(self._client.models.retrieve(self.model), "max_tokens", None)
            self.body["max_tokens"] = own or _FALLBACK_OUTPUT_TOKENS

        message = None
        arguments = {key: value for key, value in self.body.items() if key != "stream"}
        with self._client.messages.stream(**arguments) as stream:
            for event in stream:
                if event.type == "text":
                    on_text(event.text)
                elif event.type == "message_stop":
                    message = event.message
        if not message:
            return Reply(problem=self._cut())

        blocks = [block.to_dict(exclude_none=True) for block in message.content]
        # The API may send a blank text block before a call, but refuses to be sent one.
        blocks = [block for block in blocks if block["type"] != "text" or block["text"].strip()]
        self.turns.append({"role": "assistant", "content": blocks})
        usage = message.usage
        cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
        problems = {
            None: self._cut,
            "refusal": self._refused,
            "max_tokens": self._too_long,
            "model_context_window_exceeded": self._too_long,
        }
        return Reply(
            calls=[
                Call(block["id"], block["name"], json.dumps(block["input"]))
                for block in blocks
                if block["type"] == "tool_use"
            ],
            # Its count of input leaves out what went through the cache. OpenAI's includes that.
            usage=Usage(
                input_tokens=usage.input_tokens + cached,
                output_tokens=usage.output_tokens,
                cached_tokens=usage.cache_read_input_tokens,
            ),
            problem=problems[message.stop_reason]() if message.stop_reason in problems else None,
        )
