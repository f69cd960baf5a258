"""The part of `quorum check` that is not about scenarios: settings, agents, suites and credentials."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.scenario import Scenario
from quorum_engine.lab.agent_file import bundled_agent_files
from quorum_engine.lab.discovery import suite_files
from quorum_engine.lab.lab import Lab
from quorum_engine.sandbox import environ

_NEVER_PORTED = ("hermes",)
"""Families of the TypeScript quorum. A lab may keep their files for use there."""


@dataclass
class Item:
    """One thing that was checked. A note does not fail it."""

    name: str
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    scenario: Scenario | None = None
    """If the item is a scenario, and it loaded."""

    @contextmanager
    def collecting(self, where: str = "") -> Iterator[None]:
        try:
            yield
        except ConfigError as error:
            self.problems.append(f"{where}{error}")


def check_config(lab: Lab) -> list[Item]:
    """The files that there is something to say about, and then always `credentials`."""
    settings, env, credentials = Item("quorum.yaml"), Item(".env"), Item("credentials")
    items, agents = [settings, env], []
    grader = None
    with settings.collecting():
        grader = lab.settings.grader.credential
        _check_exposed(lab)
    with env.collecting():
        _ = lab.environment
    bundled = bundled_agent_files()
    for name, path in lab.agent_files.items():
        items.append(item := Item(f"{path.parent.name}/{path.name}"))
        with item.collecting():
            agents.append(agent := lab.agent(name))
            if path != bundled.get(name):
                _check_family(item, path, agent)
    for path in suite_files(lab.root).values():
        items.append(item := Item(f"suites/{path.name}"))
        with item.collecting():
            _check_suite(item, lab, path)
    with credentials.collecting():
        _ = lab.credentials
        if lab.credentials_file is None:
            _check_references(credentials, lab, agents, grader)
    return [*(item for item in items if item.problems or item.notes), credentials]


def _check_exposed(lab: Lab) -> None:
    if lab.settings.sandbox.expose or lab.settings.sandbox.expose_writable:
        from quorum_engine.runner.workshop import lab_view

        lab_view(lab.files(), environ.operator())


def _check_family(item: Item, path: Path, agent: AgentConfig) -> None:
    from quorum_engine.agents.registry import adapter_class, families, log_place

    if agent.runtime_family in _NEVER_PORTED and agent.runtime_family not in families():
        item.notes.append(f"the {agent.runtime_family} family is not supported, so this agent cannot run")
        return
    with item.collecting(f"{path}: runtime_family: "):
        adapter_class(agent.runtime_family)
    if agent.normalizer and not item.problems:
        with item.collecting(f"{path}: normalizer: "):
            adapter_class(agent.normalizer)
    if not item.problems:
        log_place(agent, Path("/home/agent"), None, None)


def _check_suite(item: Item, lab: Lab, path: Path) -> None:
    """Its credentials may come from a file that is named only when it runs, so they are not looked up."""
    from quorum_engine.lab.suite import load_suite

    suite = load_suite(lab.root, str(path))
    for name in filter(None, (*suite.scenarios, suite.after_smoke)):
        with item.collecting(f"{path}: "):
            lab.scenario_folder(Path(name).name)
    for name in dict.fromkeys((*suite.coding_agents, *(arm.agent for arm in suite.arms))):
        with item.collecting(f"{path}: "):
            lab.agent(name)


def _check_references(item: Item, lab: Lab, agents: list[AgentConfig], grader: str | None) -> None:
    bundled, unused = bundled_agent_files(), Item("bundled agents that the lab may never run")
    for agent in agents:
        path = lab.agent_files[agent.name]
        if agent.default_credential:
            with (unused if path == bundled.get(agent.name) else item).collecting(f"{path}: default_credential: "):
                _require_usable(lab, agent.default_credential, agent.runtime_family)
    item.notes += unused.problems
    if grader:
        with item.collecting(f"{lab.root / 'quorum.yaml'}: grader.credential: "):
            _require_usable(lab, grader, None)


def _require_usable(lab: Lab, name: str, family: str | None) -> None:
    credential = lab.credential(name)
    if family and family not in credential.harnesses:
        raise ConfigError(f"{name} does not list {family} in its harnesses")
    if credential.unfilled:
        raise ConfigError(f"{name} has a placeholder for its base_url; give the real one in credentials.yaml")
