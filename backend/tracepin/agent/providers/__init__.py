"""The services that run a model, each through its own SDK."""

from tracepin.agent.providers.anthropic import Anthropic
from tracepin.agent.providers.openai import OpenAI
from tracepin.agent.providers.provider import Provider

PROVIDERS: dict[str, type[Provider]] = {"openai": OpenAI, "anthropic": Anthropic}


def provider_for(model: str) -> Provider:
    """The name alone decides where a request goes: `openai:NAME` or `anthropic:NAME` says so."""
    prefix, _, name = model.partition(":")
    if prefix in PROVIDERS and name:
        return PROVIDERS[prefix](name)
    return Anthropic(model) if model.startswith("claude") else OpenAI(model)
