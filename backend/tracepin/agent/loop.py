"""The model analyst: ask, run the tools that it calls, and ask again until it answers."""

import json
import queue
import threading
import time
from collections.abc import Callable
from contextlib import closing

from tracepin.agent.briefing import briefing
from tracepin.agent.claim_tools import give_answer
from tracepin.agent.desk import Desk, well_formed
from tracepin.agent.prompts import prompt
from tracepin.agent.providers.delivery import Delivery
from tracepin.agent.providers.provider import Call, Provider, Reply
from tracepin.agent.tool import Tool
from tracepin.agent.tools import offered
from tracepin.domain.analysis import Budget, Usage
from tracepin.domain.errors import BadInput, Cancelled, Failed, TracepinError
from tracepin.domain.events import Event, progress

# Calls and seconds.
_BUDGETS: dict[Budget, tuple[int, float]] = {"fast": (4, 120), "auto": (12, 360), "full": (30, 900)}


def begin(desk: Desk, provider: Provider) -> dict[str, Tool[Desk]]:
    """Builds the first request, and sends nothing."""
    tools = offered(desk)
    question = desk.investigation.result.question or prompt("question")
    provider.begin(prompt("system"), list(tools.values()))
    provider.add_text(well_formed(f"{desk.told(briefing(desk))}\n\nQuestion: {question}"))
    return tools


def consult(desk: Desk, provider: Provider) -> None:
    """Raises for whatever stops it early. What the result holds by then is kept."""
    investigation, result = desk.investigation, desk.investigation.result
    calls, seconds = _BUDGETS[result.mode]
    calls, seconds = desk.limits.max_model_calls or calls, desk.limits.model_timeout_s or seconds
    deadline = time.monotonic() + seconds

    def stop_if_due() -> None:
        investigation.stop_if_cancelled()
        if time.monotonic() > deadline:
            raise _spent(f"{seconds:g} s", "TRACEPIN_MODEL_TIMEOUT_S")

    tools = begin(desk, provider)
    with closing(provider):
        for number in range(1, calls + 1):
            stop_if_due()
            # Every request repeats the text that earlier ones held.
            if desk.consent_now() != desk.fingerprint:
                raise Failed(
                    "A selection or grant changed during the run, so nothing more was sent. "
                    "Run it again.",
                    code="CONSENT_CHANGED",
                )
            if number == calls:
                provider.add_text(prompt("last_call"))
            investigation.emit(progress(f"Asking {desk.model}"))
            desk.dispatch(provider.host)
            result.usage.calls = number
            reply = _ask(desk, provider, stop_if_due)
            if not reply.calls:
                return
            results = []
            for call in reply.calls:
                stop_if_due()
                results.append((call, *_run(desk, tools, call)))
            is_handed_in = any(call.name == "submit_claims" and ok for call, _, ok in results)
            if result.answer and is_handed_in and (not desk.to_repair or number == calls):
                investigation.emit(Event(type="text", data={"text": result.answer.text}))
                return
            provider.add_results(results)
    raise _spent(f"{calls} calls", "TRACEPIN_MAX_MODEL_CALLS")


def _ask(desk: Desk, provider: Provider, stop_if_due: Callable[[], None]) -> Reply:
    """One request. It is read on another thread, since a blocked read cannot be interrupted."""
    arrivals: queue.SimpleQueue[str | Reply | Exception] = queue.SimpleQueue()

    def read() -> None:
        try:
            arrivals.put(provider.ask(arrivals.put))
        except Exception as error:
            arrivals.put(error)

    provider.delivery = Delivery()
    threading.Thread(target=read, daemon=True).start()
    text, reply = "", None
    try:
        while not reply:
            stop_if_due()
            try:
                arrived = arrivals.get(timeout=0.05)
            except queue.Empty:
                continue
            if isinstance(arrived, Exception):
                raise provider.explain(arrived) from arrived
            if isinstance(arrived, Reply):
                reply = arrived
            else:
                text += arrived
                desk.investigation.emit(Event(type="text", data={"text": well_formed(arrived)}))
    finally:
        # Words before a tool call are not the answer. Those of a broken stream are all there is.
        is_answer = not reply.calls if reply else not desk.investigation.result.answer
        if is_answer and text.strip():
            give_answer(desk, well_formed(text))
        desk.settle(provider.delivery.end(is_answered=bool(reply and reply.has_ended)))
    _count(desk.investigation.result.usage, reply.usage)
    if reply.problem:
        raise reply.problem
    if not (reply.calls or desk.investigation.result.answer):
        raise Failed(f"{desk.model} replied with nothing. Try again.", code="MODEL_EMPTY_REPLY")
    return reply


def _run(desk: Desk, tools: dict[str, Tool[Desk]], call: Call) -> tuple[str, bool]:
    """What the model gets back, and whether the call succeeded."""
    try:
        if call.name not in tools:
            raise BadInput(f"There is no such tool. Use: {', '.join(tools)}.", code="UNKNOWN_TOOL")
        tool = tools[call.name]
        about = {"tool": tool.name, "summary": tool.summary}
        desk.investigation.emit(Event(type="tool_call", data=about))
        try:
            arguments = json.loads(call.arguments or "{}")
        except (ValueError, RecursionError) as error:
            raise BadInput("The arguments are not valid JSON.", code="BAD_ARGUMENTS") from error
        return desk.told(tool.call(desk, arguments)), True
    except Cancelled:
        raise
    except TracepinError as error:
        return desk.told(error.as_json()), False


def _count(total: Usage, more: Usage) -> None:
    for name, tokens in more:
        if tokens is not None:
            setattr(total, name, (getattr(total, name) or 0) + tokens)


def _spent(budget: str, setting: str) -> Failed:
    return Failed(
        f"The model used its {budget} without finishing. Choose a larger --mode, or set {setting}.",
        code="MODEL_BUDGET_SPENT",
    )
