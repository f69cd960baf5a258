"""`opencode.json` for one run."""

from quorum_engine.agents import providers
from quorum_engine.agents.adapter import Endpoint, Seat
from quorum_engine.contracts.credential import Api, Credential

_SDKS: dict[Api, tuple[str, str]] = {
    "openai-chat": ("@ai-sdk/openai-compatible", ""),
    "openai-responses": ("@ai-sdk/openai", ""),
    "anthropic": ("@ai-sdk/anthropic", "/v1"),
    "gemini": ("@ai-sdk/google", "/v1beta"),
}
"""The bundled package that speaks each API, and what it wants after the base URL."""


def configuration(seat: Seat) -> dict[str, object]:
    settings: dict[str, object] = {
        "$schema": "https://opencode.ai/config.json",
        "autoupdate": False,
        "share": "disabled",
        "snapshot": False,  # a second repository in the home, for /undo
        "agent": {"title": {"disable": True}},  # its tokens are logged nowhere
        "experimental": {"disable_paste_summary": True},  # a summarised paste is trimmed, and gains a space
    }
    if seat.plugin:
        settings["skills"] = {"paths": [str(seat.plugin.path / "skills")]}
    credential = seat.arm.credential
    if credential is None:
        return {**settings, "model": seat.model} if seat.model else settings
    name = _provider_name(credential)
    entry: dict[str, object] = {"models": {credential.model: _model_entry(credential)}}
    if seat.endpoint and name != providers.BEDROCK:
        entry |= _connection(name, seat.endpoint)
    elif credential.base_url:
        entry["options"] = {"baseURL": credential.base_url.rstrip("/") + _SDKS.get(credential.api, ("", ""))[1]}
    model = f"{name}/{credential.model}"
    return {**settings, "model": model, "small_model": model, "enabled_providers": [name], "provider": {name: entry}}


def max_tokens_field(credential: Credential) -> str | None:
    """The name to use in place of `max_tokens`, which OpenAI refuses for its reasoning models."""
    if credential.api != "openai-chat" or credential.auth != "api-key":
        return None
    usual = "max_completion_tokens" if providers.real_host(credential) == "api.openai.com" else None
    field = credential.compat.max_tokens_field or usual
    return None if field == "max_tokens" else field


def _provider_name(credential: Credential) -> str:
    name = providers.provider_name(credential)
    # Under the name `openai`, OpenCode uses the Responses API whatever the package.
    clashes = name == "openai" and credential.api != "openai-responses" and credential.auth == "api-key"
    return "quorum" if name is None or clashes else name


def _connection(name: str, endpoint: Endpoint) -> dict[str, object]:
    sdk, version = _SDKS[endpoint.api]
    options = {"baseURL": providers.base_url(endpoint) + version, "apiKey": f"{{env:{providers.KEY_VARIABLE}}}"}
    has_own_sdk = (name, endpoint.api) == ("openrouter", "openai-chat")
    return {"options": options} if has_own_sdk else {"options": options, "npm": sdk}


def _model_entry(credential: Credential) -> dict[str, object]:
    if credential.compat.thinking_format == "zai" and credential.api == "openai-chat":
        return {"reasoning": True, "options": {"thinking": {"type": "enabled", "clear_thinking": False}}}
    return {}
