"""`quorum.yaml`. Every key is optional."""

from typing import Literal

from pydantic import Field

from quorum_engine.contracts.base import Authored
from quorum_engine.contracts.credential import Text, Variable

SandboxChoice = Literal["auto", "none"]
LOCAL, RAY = "local", "ray"
"""The two host names that do not mean SSH."""


class SandboxSettings(Authored):
    expose: tuple[Text, ...] = Field(default=(), description="More paths that agents may read.")
    expose_writable: tuple[Text, ...] = Field(
        default=(), description="Paths that agents may also write; runs share them."
    )
    pass_env: tuple[Variable, ...] = Field(
        default=(), description="Variables of yours that agents and checks also get."
    )


class TimeLimits(Authored):
    """Seconds. The agent's own limit comes from the story or the agent's file."""

    setup: float = Field(default=600, gt=0, description="For provisioning, and for setup.sh.")
    checks: float = Field(default=1800, gt=0, description="For pre(), and for post().")
    command: float = Field(default=300, gt=0, description="For one command-succeeds.")
    judge: float = Field(default=600, gt=0, description="For the judge.")
    stop_grace: float = Field(default=5, ge=0, description="Between the stop signal and SIGKILL.")


class GraderSettings(Authored):
    """The QA agent and the judge."""

    model: Text | None = Field(default=None, description="Their model, unless --grader-model is given.")
    credential: Text | None = Field(default=None, description="The entry of credentials.yaml that they use.")


class HostSettings(Authored):
    """One place where runs execute."""

    slots: int | None = Field(default=None, ge=1, le=10_000, description="The most runs that it has at once.")
    keys: Literal["send", "host"] = Field(
        default="send", description="`send`: the keys that are set here travel with each run. `host`: none does."
    )
    python: Text = Field(default="python3", description="Over SSH, the Python on the host; 3.11 or newer.")
    keepalive: float = Field(
        default=10, gt=0, description="Seconds between keepalives. After three unanswered ones the host is away."
    )
    patience: float = Field(default=600, ge=0, description="Seconds that it may be away before its runs are given up.")


class Settings(Authored):
    """A lab's settings."""

    sandbox: SandboxSettings = Field(default_factory=SandboxSettings)
    time_limits: TimeLimits = Field(default_factory=TimeLimits)
    grader: GraderSettings = Field(default_factory=GraderSettings)
    hosts: dict[Text, HostSettings] = Field(
        default={}, description="Where runs execute unless --host is given: SSH hosts, `ray` and `local`."
    )
    setup_helper_command: tuple[str, ...] = Field(
        default=(), description="Called with `run NAME` for an unknown helper."
    )

    def host(self, name: str) -> HostSettings:
        return self.hosts.get(name) or HostSettings()
