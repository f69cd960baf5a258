"""Everything that a host needs to execute one run. It holds no secret."""

from pathlib import Path

from pydantic import Field

from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.base import Authored, Shape
from quorum_engine.contracts.credential import Credential
from quorum_engine.contracts.scenario import DriverName, Scenario
from quorum_engine.contracts.settings import SandboxChoice, Settings
from quorum_engine.contracts.terms import Mode


class Plugin(Shape):
    """A snapshot of the plugin under test."""

    name: str
    """From its manifest, else its folder."""
    label: str
    path: Path
    revision: str | None = None
    dirty: bool | None = None


class Arm(Shape):
    name: str
    agent: AgentConfig
    mode: Mode = "live"
    credential_name: str | None = None
    credential: Credential | None = None
    plugin: Plugin | None = None
    args: tuple[str, ...] = ()
    cli_version: str | None = None
    takes_turns: bool = False
    """Its login can serve only one run at a time."""

    def driver(self, scenario: Scenario, chosen: DriverName | None) -> DriverName:
        return "script" if self.mode == "offline" else chosen or scenario.driver

    def is_admitted_by(self, scenario: Scenario) -> bool:
        return self.mode == "offline" or scenario.coding_agents is None or self.agent.name in scenario.coding_agents

    @property
    def words(self) -> tuple[str, ...]:
        """What its files put on the command line."""
        return (*self.agent.command, *self.agent.args, *self.args)

    @property
    def model(self) -> str | None:
        return self.credential.model if self.credential else self.agent.model

    @property
    def max_concurrency(self) -> float:
        stated = self.credential.max_concurrency if self.credential else None
        return stated or (1 if self.takes_turns else float("inf"))

    @property
    def goes_direct(self) -> bool:
        """It spends money that only its log can show."""
        return self.mode == "live" and self.credential is not None and not self.credential.uses_gateway

    @property
    def is_paid(self) -> bool:
        return self.mode == "live" and self.credential is not None

    @property
    def limiter_key(self) -> str:
        if self.credential is None or self.credential_name is None:
            return self.agent.name
        return self.credential.limiter_key(self.credential_name)


class Caps(Authored):
    """The agent's own limits in one run."""

    max_turns: int | None = Field(default=None, ge=1)
    max_tokens: int | None = Field(default=None, ge=1)
    max_run_cost_usd: float | None = Field(default=None, gt=0)


class Grader(Shape):
    credential_name: str
    credential: Credential


class LabFiles(Shape):
    """The parts of a lab that a run uses besides its scenario."""

    root: Path
    fixtures: tuple[Path, ...] = ()
    """Folders to search in order: the lab's, then the bundled one."""
    setup_helpers: Path | None = None
    agents: Path | None = None
    """The folder of the agent files, if it is not the lab's own."""
    private: tuple[Path, ...] = ()
    """Folders that an agent must never see, even where they lie inside its toolchain."""
    settings: Settings = Field(default_factory=Settings)
    revision: str | None = None


class Conditions(Shape):
    """What all runs of a batch share."""

    lab: LabFiles
    driver: DriverName | None = None
    """Overrides the stories."""
    sandbox: SandboxChoice = "auto"
    caps: Caps = Field(default_factory=Caps)
    grader: Grader | None = None
    pace_seconds: float = 0
    """How long an offline agent lingers on each step, so that a person can watch."""


class RunSpec(Shape):
    run_id: str
    run_dir: Path
    batch_id: str
    scenario: Scenario
    scenario_digest: str | None = None
    arm: Arm
    conditions: Conditions

    @property
    def driver(self) -> DriverName:
        return self.arm.driver(self.scenario, self.conditions.driver)
