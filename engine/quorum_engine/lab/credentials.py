"""`credentials.yaml`, and the snapshot of it that a batch keeps."""

import re
from collections.abc import Mapping
from pathlib import Path

import yaml
from pydantic import ConfigDict, RootModel

from quorum_engine.contracts.credential import Credential
from quorum_engine.lab.document import Document
from quorum_engine.lab.yaml_file import read_yaml

_NAME = re.compile(r"[a-z0-9_]+")
_RESERVED = ("__proto__", "constructor", "prototype")

_CAMPAIGN_HARNESS = "serf"
_CAMPAIGN_MODEL = re.compile(r"openrouter/@preset/[a-z0-9]+([-_.][a-z0-9]+)*")
_CAMPAIGN_PROFILE = {
    "api": "openai-chat",
    "base_url": "https://openrouter.ai/api/v1",
    "auth": "api-key",
    "api_key_env": "OPENROUTER_API_KEY",
}


class Registry(RootModel[dict[str, Credential]]):
    """Credentials by name."""

    model_config = ConfigDict(defer_build=True)


def load_credentials(path: Path, *, campaign: bool = False) -> dict[str, Credential]:
    """`campaign` is for a file given with --credentials-file, whose Serf entries must be labelled presets."""
    document = read_yaml(path)
    for name, entry in document.data.items() if isinstance(document.data, dict) else ():
        if not _NAME.fullmatch(name) or name in _RESERVED:
            raise document.error((name,), "a credential's name is made of a-z, 0-9 and _, and is not a reserved word")
        if entry is None:
            raise document.error((name,), "needs `model` and `harnesses`, indented under it")
    credentials = document.validate(Registry).root
    for name, credential in credentials.items():
        if campaign and _CAMPAIGN_HARNESS in credential.harnesses:
            _require_campaign_profile(document, name, credential)
    return credentials


def _require_campaign_profile(document: Document, name: str, credential: Credential) -> None:
    where = f"for a {_CAMPAIGN_HARNESS} credential in a file given with --credentials-file"
    if not _CAMPAIGN_MODEL.fullmatch(credential.model):
        raise document.error((name, "model"), f"must be openrouter/@preset/SLUG {where}")
    for key, value in _CAMPAIGN_PROFILE.items():
        if getattr(credential, key) != value:
            raise document.error((name, key), f"must be {value} {where}")
    if credential.labels is None:
        raise document.error((name, "labels"), f"is required {where}")


def snapshot(credentials: Mapping[str, Credential]) -> bytes:
    """A credentials file that loads to the same entries. Equal entries give equal bytes."""
    entries = {name: credentials[name].model_dump(mode="json", exclude_none=True) for name in sorted(credentials)}
    return yaml.safe_dump(entries, sort_keys=False, encoding="utf-8")
