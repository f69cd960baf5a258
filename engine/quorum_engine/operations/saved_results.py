"""The part of `--json` output from which results can be gated again, or serve as a baseline."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.sample import SAMPLES_VERSION, Group, Sample

KEY = "sample_set"

_SAMPLE_FIELDS = [field.name for field in fields(Sample)]


def saved(groups: Sequence[Group]) -> dict[str, Any]:
    """To be merged into a JSON document."""
    return {KEY: {"version": SAMPLES_VERSION, "groups": [_document(group) for group in groups]}}


def read_saved(path: Path, document: dict[str, Any]) -> list[Group]:
    from pydantic import TypeAdapter, ValidationError

    part = document[KEY] if isinstance(document[KEY], dict) else {}
    if isinstance(version := part.get("version"), int) and version > SAMPLES_VERSION:
        raise ConfigError(f"{path}: {KEY}: version {version} comes from a newer quorum; upgrade to read it")
    try:
        return TypeAdapter(list[Group]).validate_python(part.get("groups"))
    except ValidationError as error:
        first = error.errors()[0]
        raise ConfigError(f"{path}: {'.'.join(map(str, (KEY, 'groups', *first['loc'])))}: {first['msg']}") from error


def sample_document(sample: Sample) -> dict[str, Any]:
    """What is known of it."""
    return {name: value for name in _SAMPLE_FIELDS if (value := getattr(sample, name)) is not None}


def _document(group: Group) -> dict[str, Any]:
    samples = [sample_document(sample) for sample in group.samples]
    return {field.name: getattr(group, field.name) for field in fields(Group)} | {"samples": samples}
