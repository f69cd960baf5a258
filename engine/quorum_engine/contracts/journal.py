"""`journal.jsonl`: every change in a batch's state, one event a line."""

import time
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from quorum_engine.contracts.base import Shape
from quorum_engine.contracts.credential import Labels
from quorum_engine.contracts.errors import Cause, Stage
from quorum_engine.contracts.sample import StopRule
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.contracts.verdict import Final, Mode

JOURNAL_VERSION = 1
MAX_RUNS = 1_000_000

Phase = Literal["setup", "agent", "checks", "judge"]
Exclusion = Literal["directive", "os", "draft", "tier", "harness", "unavailable"]
"""Why a cell is not in the plan."""
Holdup = Literal["stopped", "rate-limited", "auth", "budget", "smoke", "settled", "no-host"]
"""Why a planned run was not started."""
HostStatus = Literal["connecting", "installing", "up", "away", "lost"]
"""A host is `away` while it is waited for, and `lost` once it has stayed away too long."""
Seconds = Annotated[float, Field(gt=-1e12, lt=1e12)]
"""Below zero only if the clock was set back."""


class Ticket(NamedTuple):
    """One slot of one cell."""

    scenario: str
    arm: str
    slot: NonNegativeInt


class ScenarioInfo(Shape):
    name: str
    title: str = ""
    tags: tuple[str, ...] = ()
    tier: str = "full"
    digest: str | None = None


class ArmInfo(Shape):
    name: str
    agent: str
    credential: str | None = None
    plugin: str | None = None
    mode: Mode = "live"
    limiter: str = ""
    labels: Labels | None = None


class Excluded(Shape):
    scenario: str
    arm: str
    reason: Exclusion
    detail: str = ""


class Spending(Shape):
    """What one run has spent so far. The dollars are a lower bound when `unpriced` is set."""

    agent_usd: float | None = None
    qa_usd: float | None = None
    tokens: Tokens | None = None
    qa_tokens: Tokens | None = None
    unpriced: bool = False

    @property
    def usd(self) -> float:
        return (self.agent_usd or 0) + (self.qa_usd or 0)


Triage = Literal[
    "judge caught it",
    "a check caught it",
    "a check caught what the judge missed",
    "out of scope",
    "ran out of its limit",
    "environment missing",
    "check broken",
    "judge errored",
    "judge unsure",
    "provider trouble",
    "agent crashed",
    "capture failed",
    "stopped",
    "host lost",
    "quorum broke",
]


class Outcome(Shape):
    """The part of a verdict that views and statistics need."""

    final: Final
    reason: str
    stage: Stage | None = None
    cause: Cause | None = None
    triage: Triage | None = None
    score: float | None = None
    spending: Spending = Field(default_factory=Spending)
    turns: int | None = None
    changed_files: int | None = None
    diff_lines: int | None = None
    seconds: Seconds | None = None
    agent_seconds: Seconds | None = None
    regraded_by: str | None = None
    """The digest of the scenario that a regrade used."""


class _Event(Shape):
    at: float = Field(default_factory=time.time)


class Opened(_Event):
    event: Literal["opened"] = "opened"
    version: int = JOURNAL_VERSION
    batch_id: str
    title: str = ""
    scenarios: tuple[ScenarioInfo, ...]
    arms: tuple[ArmInfo, ...]
    excluded: tuple[Excluded, ...] = ()
    repeat: PositiveInt = 1
    jobs: PositiveInt = 1
    budget_usd: float | None = None
    baseline: str | None = None
    stop_rule: StopRule | None = None

    @model_validator(mode="after")
    def _is_a_grid(self) -> Self:
        scenarios, arms = {one.name for one in self.scenarios}, {one.name for one in self.arms}
        if len(scenarios) * len(arms) * self.repeat > MAX_RUNS:
            raise ValueError(f"it plans more than {MAX_RUNS:,} runs")
        if any(cell.scenario not in scenarios or cell.arm not in arms for cell in self.excluded):
            raise ValueError("it excludes a cell that it does not have")
        return self


class EngineChanged(_Event):
    """`lost` is never written: a client adds it when it finds that the engine died."""

    event: Literal["engine"] = "engine"
    status: Literal["up", "down", "lost"]
    pid: int | None = None


class Queued(_Event):
    """A ticket one past a cell's last slot adds an extra slot."""

    event: Literal["queued"] = "queued"
    tickets: tuple[Ticket, ...]


class Skipped(_Event):
    event: Literal["skipped"] = "skipped"
    tickets: tuple[Ticket, ...]
    reason: Holdup
    detail: str = ""


class Started(_Event):
    event: Literal["started"] = "started"
    ticket: Ticket
    run_id: str
    host: str = "local"


class Entered(_Event):
    event: Literal["entered"] = "entered"
    run_id: str
    phase: Phase | Literal["stopping"]


class Spent(_Event):
    event: Literal["spent"] = "spent"
    run_id: str
    spending: Spending


class Finished(_Event):
    event: Literal["finished"] = "finished"
    run_id: str
    outcome: Outcome


class Regraded(_Event):
    event: Literal["regraded"] = "regraded"
    run_id: str
    outcome: Outcome


class Collected(_Event):
    """A lost host came back with the results of a run that had been given up."""

    event: Literal["collected"] = "collected"
    run_id: str
    outcome: Outcome


class Leased(_Event):
    """The most that a remote run may have spent by its end. It is written before the run is allowed more."""

    event: Literal["leased"] = "leased"
    run_id: str
    usd: float


class HostChanged(_Event):
    event: Literal["host"] = "host"
    host: str
    status: HostStatus
    detail: str = ""


class Adjusted(_Event):
    event: Literal["adjusted"] = "adjusted"
    jobs: PositiveInt | None = None
    paused: bool | None = None
    budget_usd: float | None = None


class Cooling(_Event):
    """Nothing starts on this limiter before `until`."""

    event: Literal["cooling"] = "cooling"
    limiter: str
    until: float


class Noted(_Event):
    event: Literal["noted"] = "noted"
    run_id: str
    text: str


Event = Annotated[
    Opened
    | EngineChanged
    | Queued
    | Skipped
    | Started
    | Entered
    | Spent
    | Finished
    | Regraded
    | Collected
    | Leased
    | HostChanged
    | Adjusted
    | Cooling
    | Noted,
    Field(discriminator="event"),
]
