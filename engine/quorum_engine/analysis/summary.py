"""Each arm's rates, intervals and spend, and the arms in order of merit."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from quorum_engine.analysis import estimators as e
from quorum_engine.analysis.judges import judges
from quorum_engine.contracts.sample import Group, Origin, Sample

USUAL_K = 5
_MODES = ("live", "imported", "rehearsed", "offline")


@dataclass(frozen=True)
class Rates:
    """`runs` are the graded ones. pass@k and pass^k are None for curtailed runs, which would bias them."""

    name: str
    runs: int
    passes: int
    indeterminate: int
    unfinished: int
    not_needed: int
    """Left out by a stopping rule."""
    pass_at_1: float | None
    pass_at_k: float | None
    pass_hat_k: float | None
    interval: e.Interval
    mean_score: float | None
    mean_cost_usd: float | None
    mean_tokens: float | None
    mean_seconds: float | None
    lower_bound: bool
    """A response was cut short, so costs and tokens may be higher."""


@dataclass(frozen=True)
class Summary(Rates):
    """`interval` allows for repeats of a scenario being alike; `wilson_interval` takes every run as independent."""

    label: str
    mode: Origin
    k: int
    curtailed: bool
    regraded: int
    wilson_interval: e.Interval
    clustered_se: float | None
    unclustered_se: float | None
    effective_n: float
    too_few_runs: list[str]
    """Scenarios with fewer than k graded runs, which are in neither pass@k nor pass^k."""
    unavailable: dict[str, str]
    changed_scenarios: list[str]
    judges: list[str]
    cost_usd: float | None
    """Of every attempt; None if any is unknown."""
    known_cost_usd: float
    cost_per_pass_usd: float | None
    tokens: int | None
    scenarios: list[Rates]


@dataclass(frozen=True)
class Standing:
    rank: int | None
    """Among the arms of its mode. Equal rates share a rank, and an arm with no graded run has none."""
    name: str
    label: str
    mode: Origin
    pass_at_1: float | None
    interval: e.Interval
    cost_per_pass_usd: float | None
    mean_seconds: float | None
    curtailed: bool
    lower_bound: bool


def default_k(groups: Iterable[Group]) -> int:
    """Five, or the number of repeats if that is less."""
    repeats = (n for group in groups for n in Counter(sample.scenario for sample in group.samples).values())
    return min(max(repeats, default=1), USUAL_K)


def summarise(group: Group, k: int | None = None) -> Summary:
    k, scenarios, curtailed = k or default_k([group]), group.by_scenario(), group.is_curtailed
    counts = e.counts(scenarios)
    usable_k, spend = None if curtailed else k, group.spend
    rates = _rates(group.name, group.samples, counts.values(), usable_k)
    cost = None if spend.unpriced else spend.usd
    return Summary(
        **vars(replace(rates, lower_bound=spend.uncounted is not None)),
        label=group.label,
        mode=group.mode,
        k=k,
        curtailed=curtailed,
        regraded=group.regraded,
        wilson_interval=e.wilson(rates.passes / (rates.runs or 1), rates.runs),
        clustered_se=e.standard_error([one.rate for one in counts.values()]),
        unclustered_se=e.standard_error([one.status == "pass" for one in group.samples if one.is_graded]),
        effective_n=e.effective_n(counts.values()),
        too_few_runs=[name for name in scenarios if name not in counts or counts[name].runs < k],
        unavailable=group.unavailable,
        changed_scenarios=[name for name, digests in group.digests.items() if len(digests) > 1],
        judges=judges(group.samples),
        cost_usd=cost,
        known_cost_usd=spend.usd,
        cost_per_pass_usd=cost / rates.passes if cost is not None and rates.passes else None,
        tokens=None if spend.unmetered else spend.tokens,
        scenarios=[
            _rates(name, samples, [counts[name]] if name in counts else [], usable_k)
            for name, samples in scenarios.items()
        ],
    )


def leaderboard(summaries: Sequence[Summary]) -> list[Standing]:
    """Live arms first; then by pass@1, then by cost per pass."""

    def place(one: Summary) -> tuple[int, float, float]:
        cost = float("inf") if one.cost_per_pass_usd is None else one.cost_per_pass_usd
        return _MODES.index(one.mode), -_merit(one), cost

    def rank(one: Summary) -> int | None:
        ahead = sum(other.mode == one.mode and _merit(other) > _merit(one) for other in summaries)
        return None if one.pass_at_1 is None else ahead + 1

    shared = [name for name in Standing.__annotations__ if name != "rank"]
    return [Standing(rank(one), *(getattr(one, name) for name in shared)) for one in sorted(summaries, key=place)]


def _merit(summary: Summary) -> float:
    return -1 if summary.pass_at_1 is None else round(summary.pass_at_1, 12)


def _rates(name: str, samples: Sequence[Sample], counts: Collection[e.Count], k: int | None) -> Rates:
    statuses = Counter(sample.status for sample in samples)
    graded = [sample for sample in samples if sample.is_graded]
    return Rates(
        name=name,
        runs=len(graded),
        passes=statuses["pass"],
        indeterminate=statuses["indeterminate"],
        unfinished=statuses["unfinished"],
        not_needed=statuses["settled"],
        pass_at_1=e.mean(one.rate for one in counts),
        pass_at_k=e.mean(e.pass_at_k(one, k) for one in counts) if k else None,
        pass_hat_k=e.mean(e.pass_hat_k(one, k) for one in counts) if k else None,
        interval=e.suite_interval(counts),
        mean_score=e.mean(sample.score for sample in graded),
        mean_cost_usd=e.mean(sample.cost_usd for sample in graded),
        mean_tokens=e.mean(sample.tokens for sample in graded),
        mean_seconds=e.mean(sample.seconds for sample in graded),
        lower_bound=any(sample.uncounted for sample in graded),
    )
