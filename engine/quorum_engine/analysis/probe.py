"""Pass rates by bucket or tag, and whether they differ by more than chance."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import pstdev

from quorum_engine.analysis import estimators as e
from quorum_engine.analysis.compare import ALPHA
from quorum_engine.analysis.stopping import at_least
from quorum_engine.contracts.sample import Group, Sample

EVERY_RUN = "_all"
CONSISTENT = 0.9
_DRAWS = 4000
_DRAWS_AT_ONCE = 200


@dataclass(frozen=True)
class Bucket:
    n: int
    pass_rate: float
    efficiency_rate: float | None
    delta_vs_baseline: float


@dataclass(frozen=True)
class Probe:
    baseline: float
    buckets: dict[str, Bucket]
    sd: float
    p_value: float | None
    """That results dealt out at random spread the buckets as widely."""
    stable_variance_ok: bool
    consistency_min: float | None
    consistent: bool | None


def probe(group: Group, baseline: float | None = None) -> Probe | None:
    """A run is in its own bucket if it names one, else in one for each tag of its scenario."""
    placed = [(_buckets(group, sample), sample) for sample in group.samples if sample.is_graded]
    if not placed:
        return None
    members: dict[str, list[Sample]] = {}
    for names, sample in placed:
        for name in names:
            members.setdefault(name, []).append(sample)
    pooled = e.count(group.samples)
    baseline = pooled.rate if baseline is None else baseline
    buckets = {name: _bucket(members[name], baseline) for name in sorted(members)}
    spread = pstdev(one.pass_rate for one in buckets.values())
    p_value = _shuffled_p(Counter(names for names, _ in placed), pooled.passes, spread) if len(buckets) > 1 else None
    gaps = [abs(one.pass_rate - one.efficiency_rate) for one in buckets.values() if one.efficiency_rate is not None]
    least = 1 - max(gaps) if gaps else None
    consistent = None if least is None else at_least(least, CONSISTENT)
    return Probe(baseline, buckets, spread, p_value, p_value is None or p_value > ALPHA, least, consistent)


def _buckets(group: Group, sample: Sample) -> tuple[str, ...]:
    tags = dict.fromkeys(tag.casefold() for tag in group.tags.get(sample.scenario, ()))
    return (sample.bucket,) if sample.bucket else tuple(tags) or (EVERY_RUN,)


def _bucket(samples: Sequence[Sample], baseline: float) -> Bucket:
    rate = e.count(samples).rate
    return Bucket(len(samples), rate, e.mean(sample.efficiency for sample in samples), rate - baseline)


def _shuffled_p(kinds: Counter[tuple[str, ...]], passes: int, spread: float) -> float:
    """Runs that are in the same buckets are interchangeable, so a shuffle is one draw of passes for each kind."""
    import numpy as np

    columns: dict[str, list[int]] = {}
    for column, names in enumerate(kinds):
        for name in names:
            columns.setdefault(name, []).append(column)
    order = np.concatenate(list(columns.values()))
    starts = np.cumsum([0, *map(len, columns.values())])[:-1]
    sizes, random, hits = np.array(list(kinds.values())), np.random.default_rng(0), 0
    for _ in range(_DRAWS // _DRAWS_AT_ONCE):
        dealt = random.multivariate_hypergeometric(sizes, passes, _DRAWS_AT_ONCE)
        rates = np.add.reduceat(dealt[:, order], starts, axis=1) / np.add.reduceat(sizes[order], starts)
        hits += int((rates.std(axis=1) >= spread - 1e-12).sum())
    return (hits + 1) / (_DRAWS + 1)
