"""Batches with invented results, played through the real journal fold, stopping rule, comparison and gate."""

import random
from dataclasses import dataclass

from quorum_engine.analysis.compare import compare
from quorum_engine.analysis.gates import rule
from quorum_engine.campaign.actions import affected
from quorum_engine.campaign.early_stop import EarlyStop
from quorum_engine.campaign.samples import groups_of
from quorum_engine.campaign.state import BatchState
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.control import Start
from quorum_engine.contracts.gates import Gates

BASE_RATES = (0.2, 0.3, 0.4, 0.5, 0.5, 0.6, 0.6)
OUTCOMES = {final: j.Outcome(final=final, reason="") for final in ("pass", "fail", "indeterminate")}


class Batch:
    """An engine with no runs to wait for."""

    def __init__(self, scenarios, arms, repeat, gates=None, *, tags=None, baseline=None):
        self.gates = gates or Gates()
        opened = j.Opened(
            batch_id="batch",
            scenarios=[j.ScenarioInfo(name=name, tags=(tags or {}).get(name, ())) for name in scenarios],
            arms=[j.ArmInfo(name=name, agent=name) for name in arms],
            repeat=repeat,
            baseline=baseline,
            stop_rule="race" if self.gates.min_pass_rate is None else "gate",
        )
        self.state = BatchState(opened)
        self.resume()

    def resume(self):
        """As a new engine would, which knows nothing but the state."""
        self.rule = EarlyStop(self.state, self.gates)
        self.record(j.Queued(tickets=(*affected(self.state, Start(everything=True)), *self.rule.reopen())))
        self.settle()

    def record(self, event):
        self.state.apply(event)
        self.rule.follow(event)

    def settle(self):
        for skipped in self.rule.skips():
            self.record(skipped)

    def start(self, ticket=None):
        run_id = str(len(self.state.runs))
        self.record(j.Started(ticket=ticket or next(iter(self.state.queue)), run_id=run_id))
        return self.state.runs[run_id]

    def finish(self, run, final):
        self.record(j.Finished(run_id=run.id, outcome=OUTCOMES[final]))
        self.settle()

    def play(self, result_of, most=None):
        while self.state.queue and len(self.state.runs) != most:
            run = self.start()
            self.finish(run, result_of(run.ticket))
        return self

    @property
    def saved(self):
        return 1 - len(self.state.runs) / self.state.tally.total()

    @property
    def comparison(self):
        return compare(*groups_of(self.state)[:2])

    @property
    def ruling(self):
        return rule(groups_of(self.state), self.gates)


@dataclass
class Figures:
    saved: float
    """The mean share of runs not made."""
    said_yes: float
    """The share of experiments that declared a winner, or passed the gate."""


def races(rates, gain, experiments, rounds=20, seed=1):
    """B passes each scenario `gain` more often than A."""
    dice, chances = random.Random(seed), {f"s{number}": rate for number, rate in enumerate(rates)}

    def result_of(ticket):
        return "pass" if dice.random() < chances[ticket.scenario] + gain * (ticket.arm == "b") else "fail"

    batches = (Batch(chances, "ab", rounds).play(result_of) for _ in range(experiments))
    return _means((batch.saved, batch.comparison.decision != "undecided") for batch in batches)


def gates(rate, experiments, limit=0.8, runs=20, seed=1):
    dice = random.Random(seed)
    batches = (
        Batch(["s"], "a", runs, Gates(min_pass_rate=limit)).play(lambda _: "pass" if dice.random() < rate else "fail")
        for _ in range(experiments)
    )
    return _means((batch.saved, batch.ruling.passed) for batch in batches)


def _means(rows):
    return Figures(*(sum(column) / len(column) for column in zip(*rows, strict=True)))
