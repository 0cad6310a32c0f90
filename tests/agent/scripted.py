"""A provider on loopback that records what it is sent, and replies from a script.

It speaks OpenAI's two protocols and Anthropic's. Its replies test our code, and no model's quality.
"""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    text: str = ""
    calls: tuple = ()
    # stop, length, refusal; or None for a stream that just ends.
    ending: str | None = "stop"


@dataclass
class Raw:
    body: str
    status: int = 200
    content_type: str = "text/event-stream"
    location: str | None = None


def call(tool, **arguments):
    return Reply(calls=((tool, json.dumps(arguments)),))


def together(*replies):
    return Reply(calls=tuple(each for reply in replies for each in reply.calls))


def chunks(*deltas, ending):
    """OpenAI's stream, for a test that spells out the deltas."""
    choices = [{"delta": delta} for delta in deltas] + [{"delta": {}, "finish_reason": ending}]
    usage = {"prompt_tokens": 100, "completion_tokens": 7}
    usage["prompt_tokens_details"] = {"cached_tokens": 40}
    events = [*({"choices": [each]} for each in choices), {"choices": [], "usage": usage}]
    return Raw("".join(f"data: {json.dumps(each)}\n\n" for each in events))


def named_events(*events):
    return Raw("".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events))


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        # Each is a reply, or a function of the provider that gives one. The last one repeats.
        self.script = [Reply("Done.")]
        self.bodies = []
        self.is_closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def requests(self):
        return [json.loads(body) for body in self.bodies]

    @property
    def sent(self):
        return b"".join(self.bodies).decode()

    @property
    def turns(self):
        return self.requests[-1].get("input") or self.requests[-1]["messages"]

    @property
    def briefing(self):
        first = next(turn for turn in self.turns if turn["role"] == "user")
        return json.loads(first["content"].partition("\n")[0])

    @property
    def results(self):
        """What the tools returned, as the last request holds it."""
        found = []
        for turn in self.turns:
            blocks = turn["content"] if isinstance(turn.get("content"), list) else []
            found += [turn["content"]] if turn.get("role") == "tool" else []
            found += [turn["output"]] if turn.get("type") == "function_call_output" else []
            found += [each["content"] for each in blocks if each["type"] == "tool_result"]
        return [json.loads(each) for each in found]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(Raw('{"id": "claude-test", "max_tokens": 64000}', 200, "application/json"))

    def do_POST(self):
        provider = self.server
        provider.bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
        reply = provider.script.pop(0) if provider.script[1:] else provider.script[0]
        reply = reply(provider) if callable(reply) else reply
        if isinstance(reply, Reply):
            reply = _ENCODINGS[self.path.rpartition("/")[2]](reply, len(provider.bodies))
        if reply:
            self._send(reply)

    def _send(self, raw):
        self.send_response(raw.status)
        self.send_header("Content-Type", raw.content_type)
        self.send_header("Retry-After-Ms", "1")
        if raw.location:
            self.send_header("Location", raw.location)
        self.end_headers()
        self.wfile.write(raw.body.encode())

    def log_message(self, *_):
        pass


def _halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]] if text else []


def _as_openai(reply, turn):
    deltas = [{"content": half} for half in _halves(reply.text)]
    for index, (tool, arguments) in enumerate(reply.calls):
        pieces = [{"id": f"t{turn}_{index}", "function": {"name": tool}}]
        pieces += [{"function": {"arguments": half}} for half in _halves(arguments)]
        deltas += [{"tool_calls": [{"index": index, **piece}]} for piece in pieces]
    return chunks(*deltas, ending={"refusal": "content_filter"}.get(reply.ending, reply.ending))


def _as_anthropic(reply, turn):
    usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 1}
    message = {"id": "m", "type": "message", "role": "assistant", "content": [], "usage": usage}
    events = [{"type": "message_start", "message": message}]
    blocks = [({"type": "text", "text": ""}, "text_delta", "text", reply.text)] * bool(reply.text)
    for index, (tool, arguments) in enumerate(reply.calls):
        block = {"type": "tool_use", "id": f"t{turn}_{index}", "name": tool, "input": {}}
        blocks.append((block, "input_json_delta", "partial_json", arguments))
    for index, (block, kind, key, text) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        for half in _halves(text):
            delta = {"type": kind, key: half}
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    if reply.ending:
        stop = "tool_use" if reply.calls else "end_turn"
        delta = {"stop_reason": {"stop": stop, "length": "max_tokens"}.get(reply.ending, "refusal")}
        events.append({"type": "message_delta", "delta": delta, "usage": {"output_tokens": 7}})
        events.append({"type": "message_stop"})
    return named_events(*events)


def _as_responses(reply, turn):
    events = [{"type": "response.output_text.delta", "delta": half} for half in _halves(reply.text)]
    parts = [{"type": "output_text", "text": reply.text, "annotations": []}] * bool(reply.text)
    parts += [{"type": "refusal", "refusal": "No."}] * (reply.ending == "refusal")
    items = [
        {"type": "reasoning", "id": f"rs_{turn}", "summary": [], "encrypted_content": "sealed"}
    ]
    items += [{"type": "message", "role": "assistant", "content": parts}] * bool(parts)
    for index, (tool, arguments) in enumerate(reply.calls):
        named = {"id": f"fc_{turn}_{index}", "call_id": f"t{turn}_{index}", "name": tool}
        items.append({"type": "function_call", **named, "arguments": arguments})
    events += [{"type": "response.output_item.done", "item": item} for item in items]
    usage = {"input_tokens": 100, "output_tokens": 7, "input_tokens_details": {"cached_tokens": 40}}
    response = {"status": "completed", "output": items, "usage": usage, "error": None}
    if reply.ending == "length":
        response |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    if reply.ending:
        events.append({"type": f"response.{response['status']}", "response": response})
    return named_events(*events)


_ENCODINGS = {"completions": _as_openai, "messages": _as_anthropic, "responses": _as_responses}
