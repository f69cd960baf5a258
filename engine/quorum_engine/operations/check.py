"""`quorum check`: every mistake in a lab that can be found without running anything."""

import os
from collections.abc import Sequence
from pathlib import Path

from quorum_engine.checks.lint import Finding, lint, syntax_errors
from quorum_engine.checks.manifest import write_manifest
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.run import LabFiles
from quorum_engine.contracts.scenario import Scenario
from quorum_engine.lab.discovery import RUBRIC, STORY
from quorum_engine.lab.lab import Lab
from quorum_engine.lab.names import nearest
from quorum_engine.lab.scenario import DIRECTIVE_LINES, late_directives, load_scenario
from quorum_engine.lab.story import story_omissions
from quorum_engine.lab.text_file import entries
from quorum_engine.operations.check_config import Item, check_config


async def check_lab(lab: Lab, names: Sequence[str], *, fix: bool = False, update_manifests: bool = False) -> list[Item]:
    """An item for each named scenario, or for all, and then those for the lab's configuration."""
    folders = list(dict.fromkeys(map(lab.scenario_folder, names))) or _all_folders(lab)
    config = check_config(lab)
    files = _files(lab)
    items = [Item(folder.name) for folder in folders]
    for item, folder in zip(items, folders, strict=True):
        with item.collecting():
            if fix:
                _make_executable(folder / "setup.sh")
            item.scenario = load_scenario(folder)
    # Scenarios that are given by path can share a name.
    syntax = await syntax_errors(
        item.scenario.model_copy(update={"name": str(index)}) for index, item in enumerate(items) if item.scenario
    )
    for index, item in enumerate(items):
        if item.scenario:
            _check_story(item, item.scenario)
            _check_directives(item, item.scenario, lab.agent_names())
            _check_scripts(item, item.scenario, files, syntax.get(str(index)), update_manifests)
    return items + config


def _all_folders(lab: Lab) -> list[Path]:
    """With the folders that have parts of a scenario but no story, which a campaign would pass over in silence."""
    names = set(lab.scenario_names())
    return [
        lab.scenarios_root / name
        for name in entries(lab.scenarios_root)
        if name in names or any(os.path.exists(lab.scenarios_root / name / part) for part in ("checks.sh", "task.md"))
    ]


def _files(lab: Lab) -> LabFiles:
    """A broken quorum.yaml has an item of its own, and does not keep the scenarios from being checked."""
    try:
        return lab.files()
    except ConfigError:
        return LabFiles(root=lab.root, setup_helpers=lab.root / "setup-helpers")


def _make_executable(path: Path) -> None:
    try:
        if path.is_file() and not (mode := path.stat().st_mode) & 0o100:
            path.chmod(mode | (mode & 0o444) >> 2)
    except OSError as error:
        raise ConfigError(f"{path}: cannot be made executable: {error.strerror}") from None


def _check_story(item: Item, scenario: Scenario) -> None:
    if (story := scenario.path / STORY).exists():
        item.problems += story_omissions(story)
    if scenario.solutions and not scenario.turns:
        item.problems.append(f"{scenario.path / 'task.md'}: is missing, and the solutions answer its turns")


def _check_directives(item: Item, scenario: Scenario, agents: list[str]) -> None:
    path = scenario.path / "checks.sh"
    for line in late_directives(scenario.checks):
        item.notes.append(f"{path}:{line}: has no effect; a directive must be in the first {DIRECTIVE_LINES} lines")
    for name in scenario.coding_agents or ():
        if name in agents:
            continue
        if near := nearest(name, agents):
            item.problems.append(f"{path}: coding-agents: there is no agent named {name}; did you mean {near}?")
        else:
            item.notes.append(f"{path}: coding-agents: there is no agent named {name}")


def _check_scripts(item: Item, scenario: Scenario, files: LabFiles, syntax: Finding | None, update: bool) -> None:
    has_rubric = (scenario.path / RUBRIC).exists()
    if update and not syntax and not has_rubric:
        with item.collecting():
            write_manifest(scenario)
    for finding in [syntax] if syntax else lint(scenario, files):
        generated = has_rubric and finding.file == "checks.sh"
        problem = f"{scenario.path}/{f'{RUBRIC}: checkers: {finding.message}' if generated else finding}"
        if problem not in item.problems:
            item.problems.append(problem)
