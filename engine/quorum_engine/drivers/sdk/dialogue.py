"""A conversation with tools on any wire API, through pydantic-ai."""

from collections.abc import Mapping
from importlib import import_module

from httpx2 import AsyncClient, Request
from pydantic import BaseModel
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import UnexpectedModelBehavior
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    SystemPromptPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from quorum_engine.contracts.credential import Api, Credential
from quorum_engine.gateway.tap import Tap
from quorum_engine.gateway.wires.registry import WIRES

_SDKS: dict[Api, str] = {
    "anthropic": "anthropic",
    "mantle": "anthropic",
    "openai-chat": "openai",
    "openai-responses": "openai",
    "gemini": "google",
}
_HEADERS = {"host", "accept", "content-type", "content-length", "user-agent", "anthropic-version", "anthropic-beta"}
_OAUTH_BETA = "oauth-2025-04-20"


class Dialogue:
    """Making one blocks: it imports an SDK."""

    def __init__(self, tap: Tap, instructions: str, tools: Mapping[str, type[BaseModel]]) -> None:
        self._tap = tap
        # It reaches only the gateway, over plain HTTP on loopback.
        self._http = AsyncClient(trust_env=False, verify=False, timeout=None, event_hooks={"request": [self._sign]})
        sdk = import_module(f"{__package__}.{_SDKS[tap.route.credential.api]}")
        self._model: Model = sdk.model(tap, self._http)
        self._parameters = ModelRequestParameters(function_tools=[_definition(*tool) for tool in tools.items()])
        self._history: list[ModelMessage] = []
        self._unsent: list[ModelRequestPart] = [SystemPromptPart(instructions)]

    def tell(self, text: str) -> None:
        self._unsent.append(UserPromptPart(text))

    def give(self, tool: str, call_id: str, text: str) -> None:
        self._unsent.append(ToolReturnPart(tool, text, call_id))

    async def reply(self) -> tuple[str, list[ToolCallPart]]:
        """After an error it can be called again. A response that holds nothing usable is an empty reply."""
        messages = [*self._history, ModelRequest(list(self._unsent))]
        try:
            response = await model_request(
                self._model, messages, model_request_parameters=self._parameters, instrument=False
            )
        except UnexpectedModelBehavior:
            if self._tap.trouble:
                raise
            return "", []
        if response.text or response.tool_calls:
            self._history, self._unsent = [*messages, response], []
        return response.text or "", response.tool_calls

    async def close(self) -> None:
        await self._http.aclose()

    async def _sign(self, request: Request) -> None:
        """The SDKs add headers from the process environment, and the gateway would pass those on."""
        headers, credential = request.headers, self._tap.route.credential
        for name in set(headers) - _HEADERS:
            del headers[name]
        name = _key_header(credential)
        headers[name] = f"Bearer {self._tap.token}" if name == "authorization" else self._tap.token
        if credential.auth == "oauth":
            headers["anthropic-beta"] = ",".join(filter(None, (headers.get("anthropic-beta"), _OAUTH_BETA)))


def _key_header(credential: Credential) -> str:
    is_bearer = credential.auth != "api-key" or (credential.api_key_env or "").endswith("ANTHROPIC_AUTH_TOKEN")
    return "authorization" if is_bearer else WIRES[credential.api][0].key_headers[0]


def _definition(name: str, tool: type[BaseModel]) -> ToolDefinition:
    schema = tool.model_json_schema()
    description = schema.pop("description")
    return ToolDefinition(name=name, description=description, parameters_json_schema=schema, strict=False)
