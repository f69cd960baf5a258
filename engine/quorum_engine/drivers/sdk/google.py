"""The Gemini API, which caches prompts by itself."""

from google.genai import Client
from google.genai.types import HttpOptions, HttpRetryOptions
from httpx2 import AsyncClient
from pydantic_ai.models import Model
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.providers.google import GoogleProvider

from quorum_engine.gateway.tap import Tap


def model(tap: Tap, http: AsyncClient) -> Model:
    options = HttpOptions(
        base_url=tap.url, api_version="v1beta", httpx_async_client=http, retry_options=HttpRetryOptions(attempts=1)
    )
    client = Client(vertexai=False, api_key=tap.token, http_options=options)
    return GoogleModel(tap.route.credential.model, provider=GoogleProvider(client=client))
