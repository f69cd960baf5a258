"""Where Kimi keeps a login, and the configuration that makes it use one."""

import hashlib

import orjson

from quorum_engine.agents.providers import real_host
from quorum_engine.contracts.credential import Credential

SERVICE = "https://api.kimi.com/coding/v1"
_PROVIDER = "managed:kimi-code"


def login_file(credential: Credential) -> str:
    """Relative to Kimi's folder."""
    return f"credentials/{_name(credential)}.json"


def login_config(credential: Credential) -> str:
    import tomli_w

    alias = f"kimi-code/{credential.model}"
    oauth = {"storage": "file", "key": f"oauth/{_name(credential)}", "oauth_host": _oauth_host(credential)}
    provider = {"type": "kimi", "base_url": _url(credential), "api_key": "", "oauth": oauth}
    model = {
        "provider": _PROVIDER,
        "model": credential.model,
        "max_context_size": 262_144,
        "capabilities": ["thinking", "image_in", "tool_use"],
    }
    return tomli_w.dumps({"default_model": alias, "providers": {_PROVIDER: provider}, "models": {alias: model}})


def _name(credential: Credential) -> str:
    """The login for any other service has a name that is derived from its addresses."""
    if _url(credential) == SERVICE:
        return "kimi-code"
    addresses = orjson.dumps({"oauthHost": _oauth_host(credential), "baseUrl": _url(credential)})
    return f"kimi-code-env-{hashlib.sha256(addresses).hexdigest()[:16]}"


def _url(credential: Credential) -> str:
    return (credential.base_url or SERVICE).rstrip("/")


def _oauth_host(credential: Credential) -> str:
    return "https://auth.kimi.ai" if real_host(credential) == "api.kimi.ai" else "https://auth.kimi.com"
