"""`quorum.yaml`. Every key is optional."""

from typing import Literal

from pydantic import Field

from quorum_engine.contracts.base import Authored
from quorum_engine.contracts.credential import Text, Variable

SandboxChoice = Literal["auto", "none"]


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


class Settings(Authored):
    """A lab's settings."""

    sandbox: SandboxSettings = SandboxSettings()
    time_limits: TimeLimits = TimeLimits()
    grader: GraderSettings = GraderSettings()
    setup_helper_command: tuple[str, ...] = Field(
        default=(), description="Called with `run NAME` for an unknown helper."
    )
