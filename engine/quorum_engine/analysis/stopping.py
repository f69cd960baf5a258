"""The two rules that end a batch once its question is settled. The engine, `gate` and `compare` all use these."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from quorum_engine.contracts.sample import Status

Decision = Literal["better", "worse", "undecided"]

EVIDENCE_TO_STOP = 100
"""Equal arms ever reach it at most 1% of the time."""
LAST_ROUND_ALPHA = 0.04
"""With that 1%, false winners stay within 5%."""


def at_least(value: float, limit: float) -> bool:
    """A value equal to its limit meets it, whatever rounding did to either."""
    return value >= limit or math.isclose(value, limit, rel_tol=1e-12, abs_tol=1e-12)


class Reach:
    """The lowest and the highest pass@1 that an arm can still end with."""

    def __init__(self, planned: Mapping[str, int]) -> None:
        self._scenarios = {name: (0, 0, runs) for name, runs in planned.items()}
        """Passes, failures, and the runs that are not known to be indeterminate."""
        self._live = len(planned)
        self._passed = self._failed = Fraction()

    def add(self, scenario: str, status: Status) -> None:
        passes, failures, runs = self._scenarios[scenario]
        self._weigh(-passes, -failures, runs)
        now = passes + (status == "pass"), failures + (status == "fail"), runs - (status == "indeterminate")
        self._scenarios[scenario] = now
        self._live -= not now[2]
        self._weigh(*now)

    @property
    def bounds(self) -> tuple[float, float] | None:
        return (float(self._passed / self._live), float(1 - self._failed / self._live)) if self._live else None

    def meets(self, limit: float) -> bool | None:
        """None while the runs to come could make it either."""
        if not (bounds := self.bounds):
            return None
        return True if at_least(bounds[0], limit) else None if at_least(bounds[1], limit) else False

    def _weigh(self, passes: int, failures: int, runs: int) -> None:
        if runs:
            self._passed += Fraction(passes, runs)
            self._failed += Fraction(failures, runs)


def evidence(wins: int, losses: int) -> float:
    """Against equal arms: the likelihood ratio of a Beta(2, 2) mixture, which is a martingale if they are equal."""
    pairs = wins + losses
    log = pairs * math.log(2) + math.lgamma(wins + 2) + math.lgamma(losses + 2) - math.lgamma(pairs + 4)
    return 6 * math.exp(min(log, 700))


@dataclass
class Contest:
    """B against A, a round at a time. Whatever comes after a decision is ignored."""

    rounds: int
    played: int = 0
    wins: int = 0
    losses: int = 0
    decision: Decision | None = None
    """None after the last round leaves it to the exact test, at LAST_ROUND_ALPHA."""

    def play(self, pairs: Iterable[tuple[Status, Status]]) -> bool:
        """Takes A's and B's result on each scenario. False, with nothing counted, if it is too early or too late."""
        outcomes = list(pairs)
        if self.decision or any(status in ("unfinished", "settled") for pair in outcomes for status in pair):
            return False
        self.played += 1
        self.wins += outcomes.count(("fail", "pass"))
        self.losses += outcomes.count(("pass", "fail"))
        if evidence(self.wins, self.losses) >= EVIDENCE_TO_STOP:
            self.decision = "better" if self.wins > self.losses else "worse"
        elif self.rounds / 2 <= self.played < self.rounds and self._is_close:
            self.decision = "undecided"
        return True

    @property
    def _is_close(self) -> bool:
        return (self.wins - self.losses) ** 2 < max(self.wins + self.losses, 1)
