"""Reads a suite file, and lays command-line choices over it."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.suite import Suite
from quorum_engine.lab.discovery import suite_files
from quorum_engine.lab.names import hint
from quorum_engine.lab.yaml_file import load_yaml

_CROSSED = ("coding_agents", "credentials", "plugins")


def load_suite(lab_root: Path, name_or_path: str) -> Suite:
    known = suite_files(lab_root)
    path = next((path for path in (Path(name_or_path), lab_root / name_or_path) if path.is_file()), None)
    if not (path := path or known.get(name_or_path)):
        raise ConfigError(f"{name_or_path}: no such suite file{hint(name_or_path, known)}")
    suite = load_yaml(path, Suite)
    return suite if suite.title else suite.model_copy(update={"title": path.stem})


def with_flags(suite: Suite, flags: Mapping[str, object]) -> Suite:
    """`flags` holds Suite fields; None stands for a flag that was not given."""
    given = {key: value for key, value in flags.items() if value is not None}
    if suite.arms and (clash := next((key for key in _CROSSED if key in given), None)):
        raise ConfigError(f"{_flag(clash)}: the suite {suite.title} names its arms; change them there")
    try:
        return Suite.model_validate(suite.model_dump(exclude_unset=True) | given)
    except ValidationError as error:
        first = error.errors()[0]
        raise ConfigError(f"{_flag(str(first['loc'][0])) if first['loc'] else 'options'}: {first['msg']}") from error


def _flag(field: str) -> str:
    return {"plugins": "--plugin", "hosts": "--host", "max_tokens": "--max-tokens-per-task"}.get(
        field, f"--{field.replace('_', '-')}"
    )
