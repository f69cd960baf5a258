"""Exact tests of two arms that ran the same scenarios."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING

from quorum_engine.analysis.estimators import Count

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Masses = NDArray[np.float64]

Pair = tuple[Count, Count]
"""A's and B's runs of one scenario."""

_NEGLIGIBLE = 1e-150
"""Chances below this are dropped: the convolution stays short, and no product of two is denormal."""
_MOST_FLIP_STEPS = 200_000_000
_FLIP_DRAWS = 20_000


@dataclass(frozen=True)
class Null:
    """The distribution of B's passes if the arms are equal, given how many runs of each scenario passed."""

    first: int
    masses: "Masses"
    expected: float

    def p_value(self, passes: int) -> float:
        at = passes - self.first
        tail = min(self.masses[: max(at + 1, 0)].sum(), self.masses[max(at, 0) :].sum())
        return _tidy(min(1.0, 2 * max(float(tail), _NEGLIGIBLE)))

    def least_shift(self, alpha: float) -> float | None:
        """How far from the expected B's passes must be for a p-value of at most `alpha`, if they can be that far."""
        half = alpha / 2 * (1 + 1e-10)
        low, high = (int((masses.cumsum() <= half).sum()) for masses in (self.masses, self.masses[::-1]))
        shifts = [self.expected - (self.first + low - 1)] if low else []
        shifts += [self.first + len(self.masses) - high - self.expected] if high else []
        return min(shifts, default=None)


def null_of(pairs: Sequence[Pair]) -> Null:
    import numpy as np

    first, masses = 0, np.ones(1)
    for a, b in pairs:
        start, shares = _hypergeometric(a.passes + b.passes, a.runs, b.runs)
        first, masses = _trimmed(first + start, np.convolve(masses, shares))
    return Null(first, masses, math.fsum((a.passes + b.passes) * b.runs / (a.runs + b.runs) for a, b in pairs))


def stratified_p(pairs: Sequence[Pair]) -> float:
    """Do the arms differ on these scenarios? Fisher's test for one scenario, exact McNemar for one repeat."""
    return null_of(pairs).p_value(sum(b.passes for _, b in pairs))


def sign_flip_p(pairs: Sequence[Pair]) -> float:
    """Would the arms differ on new scenarios like these? Sampled, with a fixed seed, only where counting is slow."""
    import numpy as np

    gaps = [gap for a, b in pairs if (gap := Fraction(b.passes, b.runs) - Fraction(a.passes, a.runs))]
    scale = math.lcm(*(gap.denominator for gap in gaps))
    sizes = sorted(int(abs(gap) * scale) for gap in gaps)
    if sum(sizes) * max(len(sizes), 50) > _MOST_FLIP_STEPS:
        return _sampled_flip_p([float(gap) for gap in gaps])
    lesser = (sum(sizes) - int(abs(sum(gaps, Fraction())) * scale)) // 2
    masses = np.zeros(lesser + 1)
    masses[0] = 1
    for size in sizes:
        masses[size:] = masses[size:] + masses[:-size]
        masses /= 2
    return _tidy(min(1.0, 2 * max(float(masses.sum()), _NEGLIGIBLE)))


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values adjusted for being several, in the order given."""
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = adjusted[index] = max(floor, _tidy(min(1.0, p_values[index] * (len(p_values) - rank))))
    return adjusted


@lru_cache(maxsize=4096)
def _hypergeometric(passes: int, a_runs: int, b_runs: int) -> "tuple[int, Masses]":
    """The least of `passes` that can be B's, and the chance of each number from there."""
    import numpy as np

    least = max(0, passes - a_runs)
    ours = np.arange(least, min(passes, b_runs), dtype=float)
    steps = np.log((b_runs - ours) * (passes - ours) / ((ours + 1) * (a_runs - passes + ours + 1)))
    logs = np.concatenate(([0.0], steps.cumsum()))
    weights = np.exp(logs - logs.max())
    return _trimmed(least, weights / weights.sum())


def _trimmed(first: int, masses: "Masses") -> "tuple[int, Masses]":
    kept = (masses >= _NEGLIGIBLE).nonzero()[0]
    return first + int(kept[0]), masses[kept[0] : kept[-1] + 1]


def _sampled_flip_p(gaps: list[float]) -> float:
    import numpy as np

    random, values, observed = np.random.default_rng(0), np.array(gaps), abs(math.fsum(gaps)) - 1e-9
    hits = sum(
        int((np.abs(random.choice((-1.0, 1.0), (100, len(gaps))) @ values) >= observed).sum())
        for _ in range(_FLIP_DRAWS // 100)
    )
    return (hits + 1) / (_FLIP_DRAWS + 1)


def _tidy(chance: float) -> float:
    """Without the rounding error that would put a p-value of exactly 0.05 on the wrong side."""
    return float(f"{chance:.11g}")
