"""Anthropic Messages."""

from anthropic import AsyncAnthropic
from httpx2 import AsyncClient
from pydantic_ai.models import Model
from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
from pydantic_ai.providers.anthropic import AnthropicProvider

from quorum_engine.gateway.tap import Tap

_MAX_TOKENS = 32_000
"""The default is the model's maximum, which leaves a long conversation less room."""


def model(tap: Tap, http: AsyncClient) -> Model:
    client = AsyncAnthropic(api_key=tap.token, base_url=tap.url, http_client=http, max_retries=0)
    _ = client.beta.messages  # loads on first use
    settings = AnthropicModelSettings(
        max_tokens=_MAX_TOKENS, anthropic_cache_instructions=True, anthropic_cache_messages=True
    )
    provider = AnthropicProvider(anthropic_client=client)
    return AnthropicModel(tap.route.credential.model, provider=provider, settings=settings)
