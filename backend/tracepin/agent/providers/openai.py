"""OpenAI's chat completions, which most other servers speak too."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from tracepin.agent.desk import Json, well_formed
from tracepin.agent.providers.provider import Call, Provider, Reply, Returned, output_cap
from tracepin.agent.tool import Tool
from tracepin.domain.analysis import Usage

OPENAI_URL = "https://api.openai.com/v1"


class ChatCompletions(Provider):
    name = "openai"
    default_url = OPENAI_URL

    @property
    def is_at_openai(self) -> bool:
        """Its regions have addresses such as eu.api.openai.com."""
        return f".{self.host.removesuffix(':443')}".endswith(".api.openai.com")

    def begin(self, system: str, tools: Sequence[Tool[Any]]) -> None:
        self.turns.append({"role": "system", "content": system})
        self.body["stream_options"] = {"include_usage": True}
        self.body["tools"] = [{"type": "function", "function": tool.as_function} for tool in tools]
        if cap := output_cap():
            # OpenAI refuses the old name for its newer models. Many others know only that one.
            is_theirs = ".openai." in self.host
            self.body["max_completion_tokens" if is_theirs else "max_tokens"] = cap

    def add_results(self, results: Sequence[Returned]) -> None:
        self.turns.extend(
            {"role": "tool", "tool_call_id": call.id, "content": text} for call, text, _ in results
        )

    def ask(self, on_text: Callable[[str], None]) -> Reply:
        import openai

        self._client = self._client or openai.OpenAI(**self._connection(openai.DefaultHttpxClient))
        reply, ending = Reply(), None
        said = dict.fromkeys(["content", "refusal", "reasoning_content"], "")
        calls: list[Json] = []
        by_index: dict[int | None, Json] = {}
        with self._client.chat.completions.create(**self.body) as stream:
            for chunk in (each.to_dict(warnings=False) for each in stream):
                reply.usage = _usage(chunk["usage"]) if chunk.get("usage") else reply.usage
                for choice in chunk.get("choices") or []:
                    delta, ending = choice.get("delta") or {}, choice.get("finish_reason") or ending
                    for key in said:
                        said[key] += delta.get(key) or ""
                    if delta.get("content"):
                        on_text(delta["content"])
                    for piece in delta.get("tool_calls") or []:
                        _join(piece, calls, by_index)

        message: Json = {"role": "assistant", "content": well_formed(said["content"])}
        if said["reasoning_content"]:  # DeepSeek wants it back
            message["reasoning_content"] = well_formed(said["reasoning_content"])
        for number, call in enumerate(calls):
            call["id"] = call["id"] or f"call_{len(self.turns)}_{number}"
            function = call["function"]
            arguments = well_formed(function["arguments"]) or "{}"
            reply.calls.append(Call(call["id"], function["name"], arguments))
            function["arguments"] = arguments_to_keep(arguments)
        self.turns.append(message | ({"tool_calls": calls} if calls else {}))

        if said["refusal"] or ending == "content_filter":
            reply.problem = self._refused()
        elif ending == "length":
            reply.problem = self._too_long()
        # The SDK raises nothing for a stream that ends early, nor for a web page.
        elif ending in (None, "error", "abort", "insufficient_system_resource"):
            reply.problem = self._cut()
        return reply


def _join(piece: Json, calls: list[Json], by_index: dict[int | None, Json]) -> None:
    """Some servers leave out `index`, or give every call the same: a new id then starts one."""
    call, function = by_index.get(piece.get("index")), piece.get("function") or {}
    is_another = piece["id"] != call["id"] if call and piece.get("id") else function.get("name")
    if call is None or (is_another and function.get("name") and call["function"]["arguments"]):
        call = {"id": "", "type": "function", "function": {"name": "", "arguments": ""}}
        calls.append(call)
        by_index[piece.get("index")] = call
    call["id"] = call["id"] or piece.get("id") or ""
    call["function"]["name"] = function.get("name") or call["function"]["name"]
    call["function"]["arguments"] += function.get("arguments") or ""
    if piece.get("extra_content"):  # Gemini wants its `thought_signature` back
        call["extra_content"] = piece["extra_content"]


def arguments_to_keep(text: str) -> str:
    """Some servers refuse a conversation that holds arguments which they cannot parse."""
    try:
        return text if isinstance(json.loads(text), dict) else "{}"
    except (ValueError, RecursionError):
        return "{}"


def _usage(reported: Json) -> Usage:
    return Usage(
        input_tokens=reported.get("prompt_tokens"),
        output_tokens=reported.get("completion_tokens"),
        cached_tokens=(reported.get("prompt_tokens_details") or {}).get("cached_tokens"),
    )
