"""Who plays the user in a run, and who judges it."""

import time
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from quorum_engine.agents.adapter import Adapter
from quorum_engine.contracts.errors import RunError
from quorum_engine.contracts.run import RunSpec
from quorum_engine.contracts.session import Failure
from quorum_engine.contracts.tokens import Charge
from quorum_engine.contracts.verdict import Judgement, Limit
from quorum_engine.sandbox.spawn import Sink
from quorum_engine.store.scrub import Scrubber
from quorum_engine.trace.capture import Capture

if TYPE_CHECKING:
    from quorum_engine.gateway.scripted.neutral import Responder
    from quorum_engine.gateway.tap import Tap


class AgentClock:
    """The time that counts against the agent's limit."""

    def __init__(self) -> None:
        self._banked = 0.0
        self._since: float | None = None

    @property
    def seconds(self) -> float:
        return self._banked + (0 if self._since is None else time.monotonic() - self._since)

    def start(self) -> None:
        self._banked, self._since = self.seconds, time.monotonic()

    def stop(self) -> None:
        self._banked, self._since = self.seconds, None


class Provider(Protocol):
    def trouble(self, logged: Failure | None) -> RunError | None:
        """Why the agent's provider, and not the agent, ended a turn. `logged` is what the CLI itself recorded."""


class QaModel(Protocol):
    def tap(self, rehearsal: "Responder") -> AbstractAsyncContextManager["Tap"]:
        """A line to the grader's model for one conversation. In a rehearsal, `rehearsal` answers on it."""

    def charge(self, charge: Charge) -> None:
        """Books what was spent on no tap."""


@dataclass(frozen=True)
class Sitting:
    """A provisioned agent, ready for its first message."""

    spec: RunSpec
    adapter: Adapter
    capture: Capture
    logged: bool
    """Whether the agent writes a log that quorum can read."""
    provider: Provider
    clock: AgentClock
    on_output: Sink
    limit_seconds: float
    qa: QaModel
    scrubber: Scrubber
    operator: Mapping[str, str] = field(repr=False)


class Driver(Protocol):
    version: str | None
    """Of what plays the user and judges, once it has driven."""
    judges_afterwards: bool
    """Whether `judge` asks a model. If not, it only gives what the drive found."""

    async def drive(self, sitting: Sitting) -> None:
        """Holds the conversation. Raises RunError if it cannot; is cancelled at a limit or a stop."""

    async def judge(self, sitting: Sitting, trace_gap: str | None, limit: Limit | None) -> Judgement | None:
        """Called once the evidence is written. None if this driver grades by checks alone."""
