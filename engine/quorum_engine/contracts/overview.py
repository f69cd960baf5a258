"""What `show` and `costs` print of a batch, as plain data that needs no validation."""

from typing import Any, TypedDict

OVERVIEW = "overview"
COSTS = "costs"


class Heading(TypedDict):
    id: str
    title: str
    scenarios: int
    repeat: int
    jobs: int
    modes: dict[str, str]
    """By arm."""


class Standing(TypedDict):
    """Where a batch stands, in counts."""

    modes: dict[str, str]
    tallies: dict[str, dict[str, int]]
    """By arm: planned slots by status."""
    unavailable: list[tuple[str, str, int]]
    """Arm, why, and for how many scenarios."""
    spent_usd: float
    budget_usd: float | None
    unpriced_runs: int
    extra: dict[str, int]
    regraded: int
    not_run: dict[str, int]


class Fault(TypedDict):
    run_id: str
    final: str
    triage: str | None
    reason: str


class Overview(TypedDict):
    heading: Heading
    standing: Standing
    matrix: dict[str, list[str | list[list[str]]]]
    """By scenario, for each arm: why it is excluded, or the statuses of its planned slots and of its extra ones.

    The status `unknown` is an indeterminate run that has no readable verdict."""
    faults: list[Fault]
    """The first few runs that did not pass."""
    more_faults: int


class CostSheet(TypedDict):
    columns: dict[str, Any]
    """For each field of a cost row, a list with an entry for each run. `coding` and `gauntlet` hold such columns."""
    aggregate: dict[str, Any]
