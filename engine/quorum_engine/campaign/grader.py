"""Which model plays the user and judges."""

import shutil
from collections.abc import Collection, Mapping

from pydantic import ValidationError

from quorum_engine.contracts.credential import Api, Credential
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.run import Grader
from quorum_engine.contracts.scenario import DriverName
from quorum_engine.contracts.suite import Suite
from quorum_engine.lab.lab import Lab
from quorum_engine.runner.keys import NotSignedIn, grader_key
from quorum_engine.sandbox import environ

DEFAULT_MODEL = "claude-sonnet-5"
_MODE = "QUORUM_GRADER_SOURCE_MODE"
_OAUTH = "CLAUDE_CODE_OAUTH_TOKEN"
_KEYS = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY")
_USUAL_KEYS: dict[Api, str] = {
    "anthropic": "ANTHROPIC_API_KEY",
    "mantle": "AWS_BEARER_TOKEN_BEDROCK",
    "openai-chat": "OPENAI_API_KEY",
    "openai-responses": "OPENAI_API_KEY",
    "gemini": "GEMINI_API_KEY",
}


def choose_grader(lab: Lab, suite: Suite, drivers: Collection[DriverName], *, here: bool = True) -> Grader:
    """The model of quorum.yaml goes with its credential, so it does not apply to another one. Raises ConfigError."""
    settings, operator = lab.settings.grader, lab.environment
    name = suite.grader_credential or settings.credential
    model = suite.grader_model or (settings.model if name == settings.credential else None)
    credential = _named(name, lab.credential(name), suite.rehearse) if name else _default(operator, drivers)
    if model is not None and model != credential.model:
        if not (model.strip() and model.isprintable()):
            raise ConfigError("--grader-model: must be one line of visible text")
        credential = credential.model_copy(update={"model": model, "prices": None, "labels": None, "answers_as": ()})
    grader = Grader(credential_name=name or "grader", credential=credential)
    if "gauntlet" in drivers and credential.api != "anthropic":
        raise ConfigError(f"grader credential {name}: gauntlet speaks only the anthropic API, not {credential.api}")
    if here:  # else the hosts are asked
        refuse_unusable(grader, drivers, operator, rehearse=suite.rehearse)
    return grader


def refuse_unusable(
    grader: Grader, drivers: Collection[DriverName], operator: Mapping[str, str], *, rehearse: bool
) -> None:
    if "gauntlet" in drivers and not shutil.which("gauntlet", path=environ.search_path(operator)):
        raise ConfigError("gauntlet is not on PATH; install it, or use the built-in QA agent with --driver qa")
    try:
        if not rehearse:
            grader_key(grader, operator)
    except NotSignedIn as error:
        raise ConfigError(f"{error}, or choose another with --grader-credential") from error


def _default(operator: Mapping[str, str], drivers: Collection[DriverName]) -> Credential:
    """Anthropic may refuse a subscription's token outside Claude Code, so our own QA agent takes it last."""
    mode = operator.get(_MODE, "")
    if mode not in ("", "appliance-scoped"):
        raise ConfigError(f"{_MODE}: must be appliance-scoped, or unset")
    prefix = "QUORUM_GRADER_" if mode else ""
    names = (*_KEYS, _OAUTH) if "qa" in drivers else (_OAUTH, *_KEYS)
    key = next((name for name in names if operator.get(prefix + name, "").strip()), _KEYS[-1])
    try:
        return Credential(
            model=DEFAULT_MODEL,
            harnesses=("grader",),
            api="anthropic",
            auth="oauth" if key == _OAUTH else "api-key",
            api_key_env=prefix + key,
            base_url=operator.get(f"{prefix}ANTHROPIC_BASE_URL", "").strip() or None,
        )
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise ConfigError(f"{prefix}ANTHROPIC_BASE_URL: {cause}") from None


def _named(name: str, credential: Credential, rehearse: bool) -> Credential:
    kind = credential.api, credential.auth
    if not rehearse and credential.unfilled:
        raise ConfigError(f"grader credential {name} has a placeholder base_url; fill it in in credentials.yaml")
    if credential.auth != "api-key" and kind not in (("anthropic", "oauth"), ("mantle", "bedrock-bearer")):
        raise ConfigError(f"grader credential {name}: the QA agent needs a key, and cannot use {credential.auth}")
    usual = _OAUTH if credential.auth == "oauth" else _USUAL_KEYS[credential.api]
    regional = f"https://bedrock-mantle.{credential.region}.api.aws/anthropic" if credential.api == "mantle" else None
    return credential.model_copy(
        update={"api_key_env": credential.api_key_env or usual, "base_url": credential.base_url or regional}
    )
