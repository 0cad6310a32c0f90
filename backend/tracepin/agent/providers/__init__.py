"""The services that run a model, each through its own SDK."""

from tracepin.agent.providers.anthropic import Anthropic
from tracepin.agent.providers.openai import ChatCompletions
from tracepin.agent.providers.provider import Provider
from tracepin.agent.providers.responses import Responses

PROVIDERS: dict[str, type[Provider]] = {
    "openai": ChatCompletions,
    "responses": Responses,
    "anthropic": Anthropic,
}


def provider_for(model: str) -> Provider:
    """A prefix such as `openai:` names the protocol. Else the name and the address decide."""
    prefix, _, name = model.partition(":")
    if prefix in PROVIDERS and name:
        return PROVIDERS[prefix](name)
    if model.startswith("claude"):
        return Anthropic(model)
    # OpenAI's newest models take tools only on Responses, which many other servers lack.
    chat = ChatCompletions(model)
    return Responses(model) if chat.is_at_openai else chat
