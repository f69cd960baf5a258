"""Pass rates over scenarios with repeats, and how sure they are."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from statistics import fmean
from typing import NamedTuple

from quorum_engine.contracts.sample import Sample

Z = 1.959964
Interval = tuple[float, float]


class Count(NamedTuple):
    """The graded runs of one scenario."""

    passes: int
    runs: int

    @property
    def rate(self) -> float:
        return self.passes / self.runs


def count(samples: Iterable[Sample]) -> Count:
    statuses = Counter(sample.status for sample in samples)
    return Count(statuses["pass"], statuses["pass"] + statuses["fail"])


def counts(scenarios: Mapping[str, Iterable[Sample]]) -> dict[str, Count]:
    """For the scenarios that have a graded run."""
    return {name: one for name, samples in scenarios.items() if (one := count(samples)).runs}


def mean(values: Iterable[float | None]) -> float | None:
    """Of the values that are known."""
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def pass_at_k(one: Count, k: int) -> float | None:
    """The chance that at least one of k runs passes; unbiased, and undefined with fewer than k runs."""
    if one.runs < k:
        return None
    draws = math.comb(one.runs, k)
    return (draws - math.comb(one.runs - one.passes, k)) / draws


def pass_hat_k(one: Count, k: int) -> float | None:
    """The chance that all of k runs pass; unbiased, and undefined with fewer than k runs."""
    return None if one.runs < k else math.comb(one.passes, k) / math.comb(one.runs, k)


def wilson(rate: float, n: float, quantile: float = Z) -> Interval:
    if not n:
        return 0.0, 1.0
    pull = quantile**2 / n
    centre, reach = rate + pull / 2, math.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    return (centre - reach) / (1 + pull) if rate > 0 else 0.0, (centre + reach) / (1 + pull) if rate < 1 else 1.0


def t_quantile(degrees: int) -> float:
    """For a two-sided 95% interval."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees, 0.975))


def standard_error(values: Collection[float]) -> float | None:
    """Of their mean. Given the rate of each scenario, it is the clustered error of pass@1."""
    if len(values) < 2:
        return None
    if max(values) - min(values) < 1e-12:
        return 0.0
    centre = fmean(values)
    return math.sqrt(math.fsum((value - centre) ** 2 for value in values) / (len(values) - 1) / len(values))


def effective_n(scenarios: Collection[Count]) -> float:
    """How many independent runs these are worth: no fewer than the scenarios, no more than the runs."""
    rates, runs = [one.rate for one in scenarios], sum(one.runs for one in scenarios)
    error = standard_error(rates)
    if error is None:
        return runs
    rate = fmean(rates)
    return min(max(rate * (1 - rate) / error**2, len(rates)), runs) if error else len(rates)


def suite_interval(scenarios: Collection[Count]) -> Interval:
    """95% interval of pass@1 over scenarios like these. For a single scenario it is Wilson's over its runs."""
    quantile = t_quantile(len(scenarios) - 1) if len(scenarios) > 1 else Z
    return wilson(mean(one.rate for one in scenarios) or 0, effective_n(scenarios), quantile)
