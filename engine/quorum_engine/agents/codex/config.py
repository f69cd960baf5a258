"""Codex's `config.toml` for one run."""

import tomllib
from typing import Any

from quorum_engine.agents.adapter import Seat
from quorum_engine.agents.providers import base_url
from quorum_engine.contracts.errors import RunError

KEY_VARIABLE = "CODEX_PROVIDER_API_KEY"
BEDROCK_KEY_VARIABLE = "AWS_BEARER_TOKEN_BEDROCK"
SCENARIO_FILE = "codex.config.toml"
_PLACEHOLDER_MODEL = "gpt-4o"
"""Labs from the TypeScript quorum give it for a subscription, which does not serve it."""

Table = dict[str, Any]

_DEFAULTS: Table = {
    "check_for_update_on_startup": False,
    "analytics": {"enabled": False},
    "allow_login_shell": False,  # /etc/profile would replace the run's PATH
    "features": {
        "unbounded_connection_retries": False,
        "fast_mode": False,  # for some models the UI picks the priority tier, which costs more than the listed price
    },
}


def build(seat: Seat, plugin_id: str | None) -> Table:
    """The scenario's file overrides the defaults, but nothing that makes the arm what it is."""
    arm: Table = {"cli_auth_credentials_store": "file", **_provider(seat)}
    if seat.model and (seat.endpoint or seat.model != _PLACEHOLDER_MODEL):
        arm["model"] = seat.model
    if plugin_id:
        arm = merged(arm, {"features": {"plugins": True}, "plugins": {plugin_id: {"enabled": True}}})
    return merged(merged(_DEFAULTS, _scenario_settings(seat)), arm)


def merged(base: Table, over: Table) -> Table:
    both = (key for key in base.keys() & over.keys() if isinstance(base[key], dict) and isinstance(over[key], dict))
    return base | over | {key: merged(base[key], over[key]) for key in both}


def on_bedrock(seat: Seat) -> bool:
    return seat.arm.credential is not None and seat.arm.credential.api == "mantle"


def _provider(seat: Seat) -> Table:
    endpoint, credential = seat.endpoint, seat.arm.credential
    if endpoint is None or credential is None:
        return {}
    if on_bedrock(seat):
        name = "amazon-bedrock"
        provider: Table = {"aws": {"region": credential.region}, **({"base_url": endpoint.url} if endpoint.url else {})}
    else:
        name, url = "quorum", base_url(endpoint)
        provider = {"name": name, "base_url": url, "env_key": KEY_VARIABLE, "wire_api": "responses"}
    return {"model_provider": name, "model_providers": {name: provider}}


def _scenario_settings(seat: Seat) -> Table:
    path = seat.spec.scenario.path / SCENARIO_FILE
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise RunError("setup", "setup-failed", f"{path}: {error}") from error
