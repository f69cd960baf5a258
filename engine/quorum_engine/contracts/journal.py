"""`journal.jsonl`: every change in a batch's state, one event a line."""

import time
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, field

from quorum_engine.contracts.errors import Cause, Stage
from quorum_engine.contracts.record import Record
from quorum_engine.contracts.terms import Candidate, Final, Mode, StopRule
from quorum_engine.contracts.tokens import Tokens, Uncounted

JOURNAL_VERSION = 2
MAX_RUNS = 1_000_000

Phase = Literal["setup", "agent", "checks", "judge"]
Exclusion = Literal["directive", "os", "draft", "tier", "harness", "unavailable"]
"""Why a cell is not in the plan."""
Holdup = Literal["stopped", "rate-limited", "auth", "budget", "smoke", "settled", "no-host"]
"""Why a planned run was not started."""
HostStatus = Literal["connecting", "installing", "up", "away", "lost"]
"""A host is `away` while it is waited for, and `lost` once it has stayed away too long."""
Seconds = Annotated[float, Meta(gt=-1e12, lt=1e12)]
"""Below zero only if the clock was set back."""
PositiveInt = Annotated[int, Meta(gt=0)]


class Ticket(NamedTuple):
    """One slot of one cell."""

    scenario: str
    arm: str
    slot: Annotated[int, Meta(ge=0)]


class ScenarioInfo(Record, frozen=True, kw_only=True):
    name: str
    title: str = ""
    tags: tuple[str, ...] = ()
    tier: str = "full"
    digest: str | None = None


class ArmInfo(Record, frozen=True, kw_only=True):
    name: str
    agent: str
    credential: str | None = None
    plugin: str | None = None
    mode: Mode = "live"
    limiter: str = ""
    labels: Candidate | None = None


class Excluded(Record, frozen=True, kw_only=True):
    scenario: str
    arm: str
    reason: Exclusion
    detail: str = ""


class Spending(Record, frozen=True, kw_only=True):
    """What one run has spent so far."""

    agent_usd: float | None = None
    qa_usd: float | None = None
    tokens: Tokens | None = None
    qa_tokens: Tokens | None = None
    unpriced: bool = False
    """A response has no known price, so no budget can be kept."""
    uncounted: Uncounted | None = None
    qa_uncounted: Uncounted | None = None

    @property
    def is_lower_bound(self) -> bool:
        return self.unpriced or bool(self.uncounted or self.qa_uncounted)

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


class Outcome(Record, frozen=True, kw_only=True):
    """The part of a verdict that views and statistics need."""

    final: Final
    reason: str
    stage: Stage | None = None
    cause: Cause | None = None
    triage: Triage | None = None
    score: float | None = None
    spending: Spending = Spending()
    turns: int | None = None
    changed_files: int | None = None
    diff_lines: int | None = None
    seconds: Seconds | None = None
    agent_seconds: Seconds | None = None
    regraded_by: str | None = None
    """The digest of the scenario that a regrade used."""
    judge: str | None = None
    """The model that judged it."""


class _Event(Record, frozen=True, kw_only=True, tag_field="event"):
    at: float = field(default_factory=time.time)

    @property
    def event(self) -> str:
        return str(self.__struct_config__.tag)


class Opened(_Event, frozen=True, kw_only=True, tag="opened"):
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

    def __post_init__(self) -> None:
        scenarios, arms = {one.name for one in self.scenarios}, {one.name for one in self.arms}
        if len(scenarios) * len(arms) * self.repeat > MAX_RUNS:
            raise ValueError(f"it plans more than {MAX_RUNS:,} runs")
        if any(cell.scenario not in scenarios or cell.arm not in arms for cell in self.excluded):
            raise ValueError("it excludes a cell that it does not have")


class EngineChanged(_Event, frozen=True, kw_only=True, tag="engine"):
    """`lost` is never written: a client adds it when it finds that the engine died."""

    status: Literal["up", "down", "lost"]
    pid: int | None = None


class Queued(_Event, frozen=True, kw_only=True, tag="queued"):
    """A ticket one past a cell's last slot adds an extra slot."""

    tickets: tuple[Ticket, ...]


class Skipped(_Event, frozen=True, kw_only=True, tag="skipped"):
    tickets: tuple[Ticket, ...]
    reason: Holdup
    detail: str = ""


class Started(_Event, frozen=True, kw_only=True, tag="started"):
    ticket: Ticket
    run_id: str
    host: str = "local"


class Entered(_Event, frozen=True, kw_only=True, tag="entered"):
    run_id: str
    phase: Phase | Literal["stopping"]


class Spent(_Event, frozen=True, kw_only=True, tag="spent"):
    run_id: str
    spending: Spending


class Finished(_Event, frozen=True, kw_only=True, tag="finished"):
    run_id: str
    outcome: Outcome


class Regraded(_Event, frozen=True, kw_only=True, tag="regraded"):
    run_id: str
    outcome: Outcome


class Collected(_Event, frozen=True, kw_only=True, tag="collected"):
    """A lost host came back with the results of a run that had been given up."""

    run_id: str
    outcome: Outcome


class Reopened(_Event, frozen=True, kw_only=True, tag="reopened"):
    """A finished run is running again: it was found at work on a host that had been lost, or is only `grading`."""

    run_id: str
    grading: bool = False


class Leased(_Event, frozen=True, kw_only=True, tag="leased"):
    """The most that a remote run may have spent by its end. It is written before the run is allowed more."""

    run_id: str
    usd: float


class HostChanged(_Event, frozen=True, kw_only=True, tag="host"):
    host: str
    status: HostStatus
    detail: str = ""


class Adjusted(_Event, frozen=True, kw_only=True, tag="adjusted"):
    jobs: PositiveInt | None = None
    paused: bool | None = None
    budget_usd: float | None = None


class Cooling(_Event, frozen=True, kw_only=True, tag="cooling"):
    """Nothing starts on this limiter before `until`."""

    limiter: str
    until: float


class Rationed(_Event, frozen=True, kw_only=True, tag="rationed"):
    """Whether a free job stays idle because the runs in flight will probably need the rest of the budget."""

    waiting: bool


class Noted(_Event, frozen=True, kw_only=True, tag="noted"):
    run_id: str
    text: str


Event = (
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
    | Reopened
    | Leased
    | HostChanged
    | Adjusted
    | Cooling
    | Rationed
    | Noted
)
