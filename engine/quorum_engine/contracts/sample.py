"""What statistics and gates work on, whether it came from a batch, from saved results or from a runs file."""

from dataclasses import dataclass, field
from typing import Literal

from quorum_engine.contracts.terms import Mode
from quorum_engine.contracts.tokens import Uncounted

SAMPLES_VERSION = 1

Status = Literal["pass", "fail", "indeterminate", "unfinished", "settled"]
"""`unfinished` is queued, running, skipped or cut short. `settled` was left out by a stopping rule."""
Origin = Mode | Literal["imported"]


@dataclass(frozen=True, slots=True)
class Conduct:
    """Counts from one run's trace."""

    calls: int = 0
    labelled: int = 0
    """Calls that someone marked as right or wrong."""
    correct: int = 0
    answered: int = 0
    """Calls whose result is known."""
    errors: int = 0
    events: int = 0
    retries: int = 0
    """The model's own second tries. A provider's are not among them."""


@dataclass(slots=True)
class Sample:
    """One planned attempt at a scenario. What is unknown is None."""

    scenario: str
    status: Status
    run_id: str | None = None
    score: float | None = None
    turns: int | None = None
    changed_files: int | None = None
    diff_lines: int | None = None
    tokens: int | None = None
    """Cache reads apart."""
    cache_read_tokens: int | None = None
    cost_usd: float | None = None
    seconds: float | None = None
    triage: str | None = None
    error_class: str | None = None
    conduct: Conduct | None = None
    bucket: str | None = None
    efficiency: float | None = None
    dims: dict[str, float] | None = None
    regraded: Literal[True] | None = None
    judge: str | None = None
    """The model that judged it."""
    uncounted: Uncounted | None = None

    @property
    def is_graded(self) -> bool:
        return self.status in ("pass", "fail")


@dataclass(frozen=True, slots=True)
class Spend:
    """What the agent used in every attempt, retries and extras included. Sums are of what is known."""

    usd: float = 0
    tokens: int = 0
    unpriced: int = 0
    """Attempts whose cost is unknown."""
    unmetered: int = 0
    """Attempts whose tokens are unknown."""
    uncounted: Uncounted | None = None

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(
            round(self.usd + other.usd, 10),
            self.tokens + other.tokens,
            self.unpriced + other.unpriced,
            self.unmetered + other.unmetered,
            Uncounted.total((self.uncounted, other.uncounted)) if other.uncounted else self.uncounted,
        )

    @classmethod
    def of(cls, usd: float | None, tokens: int | None, uncounted: Uncounted | None = None) -> "Spend":
        return cls(usd or 0, tokens or 0, int(usd is None), int(tokens is None), uncounted)


@dataclass(frozen=True, slots=True)
class Race:
    """Says that a group ran under the sequential A/B rule, in `batch`, where every arm raced `baseline`."""

    batch: str
    baseline: str


@dataclass(slots=True)
class Group:
    """The samples of one arm. Those of one scenario are in the order of their repeats."""

    name: str
    mode: Origin = "live"
    agent: str | None = None
    credential: str | None = None
    plugin: str | None = None
    samples: list[Sample] = field(default_factory=list)
    spend: Spend = Spend()
    unavailable: dict[str, str] = field(default_factory=dict)
    """Scenarios that were asked for and could not be run, with the reason."""
    tags: dict[str, tuple[str, ...]] = field(default_factory=dict)
    digests: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By scenario. Several mean that it changed between pooled batches, or for a regrade of some runs."""
    race: Race | None = None

    @property
    def label(self) -> str:
        return f"{self.name} ({self.mode})" if self.mode in ("offline", "rehearsed") else self.name

    @property
    def is_curtailed(self) -> bool:
        return any(sample.status == "settled" for sample in self.samples)

    @property
    def regraded(self) -> int:
        return sum(bool(sample.regraded) for sample in self.samples)

    def is_comparable_with(self, other: "Group") -> bool:
        """Runs from a runs file are taken for live ones."""
        return self.mode == other.mode or {self.mode, other.mode} == {"live", "imported"}

    def by_scenario(self) -> dict[str, list[Sample]]:
        scenarios: dict[str, list[Sample]] = {}
        for sample in self.samples:
            scenarios.setdefault(sample.scenario, []).append(sample)
        return scenarios
