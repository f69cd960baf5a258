"""`coding_agents/NAME.yaml`, laid over the bundled file of its family."""

import os
from pathlib import Path
from typing import Any

from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.lab.bundled import bundled_root
from quorum_engine.lab.document import Document
from quorum_engine.lab.durations import seconds
from quorum_engine.lab.names import nearest
from quorum_engine.lab.text_file import entries
from quorum_engine.lab.yaml_file import read_yaml

_LOG_FACTS = {"session_log_dir", "session_log_glob", "normalizer"}
"""Where a CLI logs is a fact about its adapter. Files from the TypeScript quorum point at that tool's own exports."""


def agent_files(folder: Path) -> dict[str, Path]:
    names = entries(folder) if os.path.isdir(folder) else []
    return {name.removesuffix(".yaml"): folder / name for name in names if name.endswith(".yaml") and name[0] != "."}


def bundled_agent_files() -> dict[str, Path]:
    return agent_files(bundled_root() / "coding_agents")


def load_agent(path: Path, lab_root: Path) -> AgentConfig:
    document = read_yaml(path)
    config = _read(document, lab_root)
    family_file = bundled_agent_files().get(config.runtime_family)
    if family_file is None or family_file == path:
        return config
    bundled = _read(read_yaml(family_file), bundled_root())
    if config.model and bundled.default_credential and "default_credential" not in config.model_fields_set:
        raise document.error(
            ("model",),
            f"would lose to the credential {bundled.default_credential}; "
            "put the model in credentials.yaml and name that entry as default_credential",
        )
    own = {key: getattr(config, key) for key in config.model_fields_set - _LOG_FACTS - {"runtime_family"}}
    return bundled.model_copy(update=own | {"env": bundled.env | config.env})


def _read(document: Document, lab_root: Path) -> AgentConfig:
    if isinstance(document.data, dict):
        _refuse_misspelt_keys(document)
        document.data.setdefault("runtime_family", document.path.stem)
    config = document.validate(AgentConfig)
    if config.name != document.path.stem:
        raise document.error(("name",), f"must equal the file's name, {document.path.stem}")
    try:
        seconds(config.max_time)
    except ValueError as error:
        raise document.error(("max_time",), str(error)) from None
    return config.model_copy(update=_absolute_paths(document, config, lab_root))


def _refuse_misspelt_keys(document: Document) -> None:
    """Other unknown keys are ignored, as the TypeScript quorum ignores them."""
    for key in document.data:
        if key not in AgentConfig.model_fields and (near := nearest(key, AgentConfig.model_fields)):
            raise document.error((key,), f"unknown key; did you mean {near}?")


def _absolute_paths(document: Document, config: AgentConfig, lab_root: Path) -> dict[str, Any]:
    folders = (lab_root, document.path.parent)
    paths: dict[str, Any] = {}
    if config.command:
        paths["command"] = anchored(config.command, *folders)
    if config.binary and "/" in config.binary:
        (paths["binary"],) = anchored((config.binary,), *folders)
    if config.project_prompt:
        paths["project_prompt"] = document.path.parent / config.project_prompt
        if not os.path.isfile(paths["project_prompt"]):
            raise document.error(("project_prompt",), f"there is no file {paths['project_prompt']}")
    return paths


def anchored(argv: tuple[str, ...], *folders: Path) -> tuple[str, ...]:
    """Words that name a file in one of the folders become absolute, since the command runs elsewhere."""

    def anchor(word: str) -> str:
        paths = (os.path.join(folder, word) for folder in folders)
        return next((os.path.normpath(path) for path in paths if os.path.isfile(path)), word)

    return tuple(map(anchor, argv))
