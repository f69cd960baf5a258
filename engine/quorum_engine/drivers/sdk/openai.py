"""OpenAI Responses and Chat Completions, which cache prompts by themselves."""

from httpx2 import AsyncClient
from openai import AsyncOpenAI
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

from quorum_engine.gateway.tap import Tap


def model(tap: Tap, http: AsyncClient) -> Model:
    client = AsyncOpenAI(api_key=tap.token, base_url=tap.url, http_client=http, max_retries=0)
    credential, provider = tap.route.credential, OpenAIProvider(openai_client=client)
    if credential.api == "openai-responses":
        _ = client.responses  # loads on first use
        return OpenAIResponsesModel(credential.model, provider=provider)
    _ = client.chat.completions
    return OpenAIChatModel(credential.model, provider=provider)
