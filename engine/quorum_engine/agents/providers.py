"""What the CLIs that work with any model provider have in common."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from urllib.parse import urlsplit

from quorum_engine.agents.adapter import Access, Endpoint, Login, Seat
from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.credential import Api, Credential
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.session import MAIN, Failure
from quorum_engine.sandbox.spawn import Completed
from quorum_engine.trace.trace import Trace

KEY_VARIABLE = "QUORUM_MODEL_KEY"
"""A name that no SDK reads, so that code which the agent runs does not pick the key up."""
BEDROCK = "amazon-bedrock"

_BEDROCK_TOKEN = "AWS_BEARER_TOKEN_BEDROCK"
_HOME_URLS: dict[Api, str] = {
    "openai-chat": "https://api.openai.com/v1",
    "openai-responses": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
    "gemini": "https://generativelanguage.googleapis.com",
}
_CATALOGUED = {
    ("api.openai.com", "openai-responses"): "openai",
    ("api.anthropic.com", "anthropic"): "anthropic",
    ("generativelanguage.googleapis.com", "gemini"): "google",
    ("openrouter.ai", "openai-chat"): "openrouter",
}


def is_login(credential: Credential) -> bool:
    return credential.auth in ("oauth", "subscription")


def require_api(config: AgentConfig, credential: Credential, spoken: Collection[Api]) -> None:
    if credential.api not in spoken:
        raise ConfigError(f"{config.name} speaks the APIs {', '.join(spoken)}, not {credential.api}")


def catalogue_access(config: AgentConfig, credential: Credential, login: Login) -> Access:
    """For a CLI that speaks all four wire APIs and Bedrock, and keeps every provider's login in one file."""
    if is_login(credential):
        if not credential.provider:
            raise ConfigError(f"a login for {config.name} needs `provider`, the name under which the CLI signed in")
        return Access(logins=(login,), sign_in=f"{config.binary or config.name} auth login")
    require_api(config, credential, _HOME_URLS)
    usual = _BEDROCK_TOKEN if credential.auth == "bedrock-bearer" else config.api_key_env
    return Access(tuple(filter(None, [credential.api_key_env or usual])))


def operator_folder(operator: Mapping[str, str], variable: str, usual: str) -> Path:
    """The folder that `variable` names, or else `usual` in the operator's home."""
    return Path(operator.get(variable) or Path(operator.get("HOME") or Path.home(), usual)).expanduser()


def base_url(endpoint: Endpoint) -> str:
    return (endpoint.url or _HOME_URLS[endpoint.api]).rstrip("/")


def real_host(credential: Credential) -> str:
    return urlsplit(credential.base_url or _HOME_URLS.get(credential.api, "")).hostname or ""


def provider_name(credential: Credential) -> str | None:
    """The provider's name in Pi's and OpenCode's catalogues, which hold each model's limits and quirks.

    Behind the gateway a CLI cannot tell the provider from the URL.
    """
    if credential.auth == "bedrock-bearer":
        return BEDROCK
    return credential.provider or _CATALOGUED.get((real_host(credential), credential.api))


def key_variables(seat: Seat) -> dict[str, str]:
    credential, endpoint = seat.arm.credential, seat.endpoint
    if credential is None or endpoint is None:
        return {}
    if credential.auth != "bedrock-bearer":
        return {KEY_VARIABLE: endpoint.key}
    return {_BEDROCK_TOKEN: endpoint.key, "AWS_REGION": credential.region or "us-east-1"}


def refusal_to_start(result: Completed, trace: Trace, signed_out: re.Pattern[str]) -> Failure | None:
    """A CLI's complaint that it is not signed in. Once the agent has acted, stderr may hold what a tool printed."""
    if result.ok or trace.is_evidence:
        return None
    lines = result.stderr.decode(errors="replace").splitlines()
    return next((Failure(MAIN, None, line.strip(), 401) for line in lines if signed_out.search(line)), None)
