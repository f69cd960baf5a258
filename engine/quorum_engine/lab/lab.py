"""A lab: a folder of scenarios and configuration. Bundled agents, credentials and fixtures fill what it lacks."""

import os
from functools import cached_property
from pathlib import Path

from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.credential import Credential
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.run import LabFiles
from quorum_engine.contracts.scenario import Scenario
from quorum_engine.contracts.settings import Settings
from quorum_engine.lab.agent_file import agent_files, anchored, bundled_agent_files, load_agent
from quorum_engine.lab.bundled import bundled_root
from quorum_engine.lab.credentials import load_credentials
from quorum_engine.lab.discovery import scenario_names, scenarios_folder
from quorum_engine.lab.names import hint
from quorum_engine.lab.scenario import load_scenario
from quorum_engine.lab.text_file import entries, find
from quorum_engine.lab.yaml_file import load_yaml
from quorum_engine.sandbox import environ


class Lab:
    """Each file is read when it is first needed. Every mistake in one raises ConfigError."""

    def __init__(
        self,
        root: Path,
        *,
        scenarios_root: Path | None = None,
        coding_agents_dir: Path | None = None,
        credentials_file: Path | None = None,
    ) -> None:
        self.root = root.resolve()
        self.scenarios_root = scenarios_folder(root, scenarios_root)
        self.credentials_file = credentials_file and credentials_file.resolve()
        self._coding_agents_dir = coding_agents_dir and coding_agents_dir.resolve()
        for folder in (self.root, self._coding_agents_dir):
            if folder and not os.path.isdir(folder):
                raise ConfigError(f"{folder}: no such folder")

    def _own(self, name: str) -> Path | None:
        return find(self.root, name, entries(self.root))

    def scenario_names(self) -> list[str]:
        return scenario_names(self.scenarios_root)

    def scenario_folder(self, name_or_path: str | Path) -> Path:
        """Text that holds a `/` is a path from the working directory."""
        name = str(name_or_path)
        if isinstance(name_or_path, Path) or "/" in name or name in (".", ".."):
            if not os.path.isdir(name):
                raise ConfigError(f"{name}: no such scenario folder")
            return Path(os.path.abspath(name))
        if not name or not os.path.isdir(self.scenarios_root / name):
            raise ConfigError(f"unknown scenario {name!r} in {self.scenarios_root}{hint(name, self.scenario_names())}")
        return self.scenarios_root / name

    def scenario(self, name_or_path: str | Path) -> Scenario:
        return load_scenario(self.scenario_folder(name_or_path))

    @cached_property
    def agents_dir(self) -> Path:
        if self._coding_agents_dir:
            return self._coding_agents_dir
        found = [folder for folder in map(self._own, ("coding_agents", "coding-agents")) if folder]
        if len({folder.resolve() for folder in found}) > 1:
            raise ConfigError(f"{self.root}: has both coding_agents/ and coding-agents/; keep one")
        return found[0] if found else self.root / "coding_agents"

    @cached_property
    def agent_files(self) -> dict[str, Path]:
        return dict(sorted((bundled_agent_files() | agent_files(self.agents_dir)).items()))

    def agent_names(self) -> list[str]:
        return list(self.agent_files)

    def agent(self, name: str) -> AgentConfig:
        own = find(self.agents_dir, f"{name}.yaml", entries(self.agents_dir)) if self.agents_dir.is_dir() else None
        path = own or self.agent_files.get(name)
        if path is None:
            raise ConfigError(f"unknown coding agent {name!r}{hint(name, self.agent_files)}")
        return load_agent(path, self.root)

    @cached_property
    def credentials(self) -> dict[str, Credential]:
        """A file given by name replaces both the lab's and the bundled ones."""
        if self.credentials_file:
            return load_credentials(self.credentials_file, campaign=True)
        paths = dict.fromkeys([bundled_root() / "credentials.yaml", self._own("credentials.yaml")])
        return {name: entry for path in paths if path for name, entry in load_credentials(path).items()}

    def credential(self, name: str) -> Credential:
        if name not in self.credentials:
            where = f" in {self.credentials_file}" if self.credentials_file else ""
            raise ConfigError(f"unknown credential {name!r}{where}{hint(name, self.credentials)}")
        return self.credentials[name]

    @cached_property
    def settings(self) -> Settings:
        path = self._own("quorum.yaml")
        if path is None:
            return Settings()
        settings = load_yaml(path, Settings)
        return settings.model_copy(update={"setup_helper_command": anchored(settings.setup_helper_command, self.root)})

    @cached_property
    def environment(self) -> dict[str, str]:
        """`.env` under the process's environment, in which an empty variable counts as unset."""
        process = environ.operator()
        path = self._own(".env")
        if path is None or path.is_dir():  # a virtual environment often has this name
            return process
        from quorum_engine.lab.env_file import load_env

        return process | {name: value for name, value in load_env(path).items() if not process.get(name)}

    def files(self) -> LabFiles:
        fixtures = dict.fromkeys([self.root / "fixtures", bundled_root() / "fixtures"])
        return LabFiles(
            root=self.root,
            fixtures=tuple(filter(os.path.isdir, fixtures)),
            setup_helpers=self._own("setup-helpers"),
            agents=self._coding_agents_dir,
            private=tuple(dict.fromkeys([self.scenarios_root, bundled_root() / "scenarios"])),
            settings=self.settings,
        )
