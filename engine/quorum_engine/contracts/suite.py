"""`suites/*.yaml`: what a campaign runs. The flags of `run-all` fill in the same fields."""

from typing import Literal, Self

from pydantic import Field, model_validator

from quorum_engine.contracts.base import Authored
from quorum_engine.contracts.control import MAX_JOBS
from quorum_engine.contracts.gates import Gates
from quorum_engine.contracts.journal import MAX_RUNS
from quorum_engine.contracts.run import Caps
from quorum_engine.contracts.scenario import DriverName, Tier
from quorum_engine.contracts.terms import StopRule


class ArmChoice(Authored):
    name: str = Field(min_length=1, description="The column's heading.")
    agent: str
    credential: str | None = Field(default=None, description="Defaults to the agent's.")
    plugin: str | None = Field(default=None, description="DIR, DIR@GITREF or none; relative to the lab.")
    args: tuple[str, ...] = Field(default=(), description="Added to the CLI's command line.")


class Suite(Caps):
    title: str = ""
    scenarios: tuple[str, ...] = Field(default=(), description="Names. With no names and no tags, all of them.")
    tags: tuple[str, ...] = Field(default=(), description="Keeps the scenarios that have one of these tags.")
    tier: Tier | None = None
    include_drafts: bool = False
    coding_agents: tuple[str, ...] = Field(default=(), description="Crossed with credentials and plugins.")
    credentials: tuple[str, ...] = ()
    plugins: tuple[str, ...] = Field(default=(), description="Each is DIR, DIR@GITREF or none; relative to the lab.")
    arms: tuple[ArmChoice, ...] = Field(default=(), description="Named arms, in place of the three lists above.")
    baseline: str | None = Field(default=None, description="The arm that the others are compared with.")
    repeat: int = Field(default=1, ge=1, le=MAX_RUNS)
    jobs: int = Field(default=8, ge=1, le=MAX_JOBS)
    hosts: tuple[str, ...] = Field(default=(), description="Where runs execute, in place of quorum.yaml's hosts.")
    budget_usd: float | None = Field(default=None, gt=0, description="Agent and QA spend together, across resumes.")
    driver: DriverName | None = Field(default=None, description="Overrides the stories.")
    rehearse: bool = Field(default=False, description="Use the scripted model, which costs nothing.")
    after_smoke: str | None = Field(default=None, description="A scenario that an arm must pass before the rest.")
    retries: int = Field(default=0, ge=0, le=20, description="Further attempts after an infrastructure failure.")
    on_rate_limit: Literal["skip", "wait"] = "skip"
    grader_model: str | None = None
    grader_credential: str | None = None
    gates: Gates = Field(default_factory=Gates, description="Limits that decide the exit status.")
    stop_early: bool = Field(default=False, description="Skip the rest once the gate, or the comparison, is settled.")

    @model_validator(mode="after")
    def _names_arms_one_way(self) -> Self:
        if self.arms and (self.coding_agents or self.credentials or self.plugins):
            raise ValueError("give either arms, or coding_agents, credentials and plugins")
        if len({arm.name for arm in self.arms}) < len(self.arms):
            raise ValueError("two arms have the same name")
        return self

    @property
    def stop_rule(self) -> StopRule | None:
        return None if not self.stop_early else "race" if self.gates.min_pass_rate is None else "gate"

    @property
    def caps(self) -> Caps:
        return Caps(**self.model_dump(include=set(Caps.model_fields)))
