"""OpenAI's Responses API. Nothing is stored there, so each request holds all that went before."""

from collections.abc import Callable, Sequence
from typing import Any

from tracepin.agent.desk import Json, well_formed, with_each_text
from tracepin.agent.providers.openai import OPENAI_URL, arguments_to_keep
from tracepin.agent.providers.provider import Call, Provider, Reply, Returned, output_cap
from tracepin.agent.tool import Tool
from tracepin.domain.analysis import Usage
from tracepin.domain.errors import Failed

_ENDINGS = ("response.completed", "response.incomplete", "response.failed")


class Responses(Provider):
    name = "openai"
    default_url = OPENAI_URL
    turns_key = "input"

    def begin(self, system: str, tools: Sequence[Tool[Any]]) -> None:
        self.body["instructions"] = system
        self.body["store"] = False
        # The model's reasoning, sealed, so that it can be passed back.
        self.body["include"] = ["reasoning.encrypted_content"]
        self.body["tools"] = [
            # Strict, which is the default here, would make every optional argument a required one.
            {"type": "function", **tool.as_function, "strict": False}
            for tool in tools
        ]
        if cap := output_cap():
            self.body["max_output_tokens"] = cap

    def add_results(self, results: Sequence[Returned]) -> None:
        self.turns.extend(
            {"type": "function_call_output", "call_id": call.id, "output": text}
            for call, text, _ in results
        )

    def ask(self, on_text: Callable[[str], None]) -> Reply:
        items: list[Json] = []
        response: Json | None = None
        has_spoken = False
        with self._stream() as stream:
            for event in (each.to_dict(exclude_none=True, warnings=False) for each in stream):
                kind = event.get("type")
                if kind == "response.output_text.delta":
                    has_spoken = True
                    on_text(event["delta"])
                elif kind == "response.output_item.done":
                    items.append(event["item"])
                elif kind in _ENDINGS:
                    response = {"status": kind.removeprefix("response."), **event["response"]}
                elif kind == "error":
                    response = {"status": "failed", "error": event}
        # The SDK raises nothing for a stream that ends early, nor for a web page.
        if response is None:
            return Reply(problem=self._cut())

        # Some gateways stream nothing but the end.
        items = with_each_text(well_formed, items or response.get("output", []))
        parts = [p for item in items if item["type"] == "message" for p in item.get("content", [])]
        if not has_spoken and (text := "".join(part.get("text", "") for part in parts)):
            on_text(text)
        reply = Reply(usage=_usage(response.get("usage", {})))
        reply.problem = self._problem_with(response, parts)
        for item in items:
            if item["type"] == "function_call":
                reply.calls.append(Call(item["call_id"], item["name"], item.get("arguments", "")))
                item["arguments"] = arguments_to_keep(reply.calls[-1].arguments)
        self.turns.extend(items)
        return reply

    def _stream(self) -> Any:
        import openai

        self._client = self._client or openai.OpenAI(**self._connection(openai.DefaultHttpxClient))
        try:
            return self._client.responses.create(**self.body)
        except openai.BadRequestError as error:
            # A model that does not reason refuses to be asked for its reasoning.
            if error.param != "include" or not self.body.pop("include", None):
                raise
        return self._client.responses.create(**self.body)

    def _problem_with(self, response: Json, parts: list[Json]) -> Failed | None:
        reason = response.get("incomplete_details", {}).get("reason")
        if reason == "content_filter" or any(part["type"] == "refusal" for part in parts):
            return self._refused()
        if reason == "max_output_tokens":
            return self._too_long()
        if error := response.get("error"):
            if error.get("code") == "context_length_exceeded":
                return self._too_long()
            return self._failed(error.get("message", ""), error.get("code", ""))
        return None if response["status"] == "completed" else self._cut()


def _usage(reported: Json) -> Usage:
    return Usage(
        input_tokens=reported.get("input_tokens"),
        output_tokens=reported.get("output_tokens"),
        cached_tokens=reported.get("input_tokens_details", {}).get("cached_tokens"),
    )
