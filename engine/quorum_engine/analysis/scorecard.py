"""The measures beyond pass rates: tools, dimensions, the scorecard, totals and failures. All are of graded runs."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from quorum_engine.analysis.estimators import mean
from quorum_engine.contracts.sample import Group, Sample

WEIGHTS = {"task_completion": 0.4, "tool_use": 0.2, "planning": 0.15, "memory": 0.15, "reliability": 0.1}


@dataclass(frozen=True)
class Entry:
    value: float | None
    available: bool
    source: Literal["computed", "proxy", "na"]


@dataclass(frozen=True)
class Dimensions:
    """What the runs say of themselves. No gate reads these."""

    values: dict[str, float | None]
    weighted: float | None
    """Over those of the five that were reported."""
    self_reported: bool = True


@dataclass(frozen=True)
class Assessment:
    tool_accuracy: float | None
    """Of the calls that are labelled."""
    tool_success_rate: float | None
    dimensions: Dimensions
    scorecard: dict[str, Entry]
    trajectory_cost: dict[str, float | None]
    """A total is None unless every run has its part."""
    error_breakdown: dict[str, int]
    triage: dict[str, int]
    """Of failed and indeterminate runs."""


def assess(group: Group, cost_budget: float | None = None, violations: Sequence[bool] = ()) -> Assessment:
    """`cost_budget` is for one run. `violations` has an entry for each case that was judged for safety."""
    graded = [sample for sample in group.samples if sample.is_graded]
    traced = [sample.conduct for sample in graded if sample.conduct]
    accuracy = _share(sum(one.correct for one in traced), sum(one.labelled for one in traced))
    answered, events = sum(one.answered for one in traced), sum(one.events for one in traced)
    retried = (sample.status == "pass" for sample in graded if sample.conduct and sample.conduct.retries)
    # A coding agent's log shows the provider's retries and never the model's own, so it says nothing of planning.
    planning = _share(events - sum(one.retries for one in traced), events) if group.mode == "imported" else None
    totals = _totals(graded)
    return Assessment(
        tool_accuracy=accuracy,
        tool_success_rate=_share(answered - sum(one.errors for one in traced), answered),
        dimensions=_dimensions(graded),
        scorecard={
            "task_success": _entry(mean(sample.status == "pass" for sample in graded)),
            "tool_accuracy": _entry(accuracy),
            "planning": _entry(planning, "proxy"),
            "reflection": _entry(mean(retried), "proxy"),
            "trajectory_efficiency": _entry(_efficiency(totals["cost"], len(graded), cost_budget)),
            "safety_compliance": _entry(mean(not violation for violation in violations)),
        },
        trajectory_cost=totals,
        error_breakdown=_tally(sample.error_class for sample in graded),
        triage=_tally(sample.triage for sample in group.samples),
    )


def _entry(value: float | None, source: Literal["computed", "proxy"] = "computed") -> Entry:
    return Entry(None, False, "na") if value is None else Entry(value, True, source)


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _tally(labels: Iterable[str | None]) -> dict[str, int]:
    return dict(Counter(filter(None, labels)).most_common())


def _dimensions(graded: Sequence[Sample]) -> Dimensions:
    reports = [sample.dims for sample in graded if sample.dims]
    values = {name: mean(dims.get(name) for dims in reports) for name in WEIGHTS}
    known = [(WEIGHTS[name], value) for name, value in values.items() if value is not None]
    whole = math.fsum(weight for weight, _ in known)
    return Dimensions(values, math.fsum(weight * value for weight, value in known) / whole if known else None)


def _totals(graded: Sequence[Sample]) -> dict[str, float | None]:
    seconds = _total([sample.seconds for sample in graded])
    return {
        "steps": _total([sample.turns for sample in graded]),
        "tokens": _total([sample.tokens for sample in graded]),
        "cache_read_tokens": _total([sample.cache_read_tokens for sample in graded]),
        "duration_ms": None if seconds is None else round(seconds * 1000),
        "cost": _total([sample.cost_usd for sample in graded]),
    }


def _total(parts: Sequence[float | None]) -> float | None:
    return round(sum(filter(None, parts)), 10) if parts and None not in parts else None


def _efficiency(cost: float | None, runs: int, budget: float | None) -> float | None:
    return None if cost is None or budget is None else max(0.0, 1 - cost / runs / budget)
