"""What a run will probably cost, so that no more runs start than the budget can see to their verdicts."""

from collections import defaultdict
from dataclasses import dataclass

from quorum_engine.campaign.state import BatchState, CellKey, Run
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.plan import Plan

UNKNOWN_RUN_USD = 5.0
"""A dear run of a large model. It halves with each scenario that shows what the arm really costs."""

_Kind = tuple[str, str | None, str]
"""Agent, credential and mode: arms that differ only in plugin or arguments cost much the same."""


@dataclass(slots=True)
class _Mean:
    count: int = 0
    total: float = 0

    @property
    def usd(self) -> float:
        return self.total / (self.count or 1)

    def add(self, usd: float) -> None:
        self.count, self.total = self.count + 1, self.total + usd


class Forecast:
    def __init__(self, state: BatchState, plan: Plan) -> None:
        self._state = state
        self._earlier = plan.earlier_usd
        self._unknown = min(UNKNOWN_RUN_USD, plan.conditions.caps.max_run_cost_usd or UNKNOWN_RUN_USD)
        self._kinds = {name: (arm.agent, arm.credential, arm.mode) for name, arm in state.arms.items()}
        self._of_cell = defaultdict[CellKey, _Mean](_Mean)
        self._of_kind = defaultdict[_Kind, _Mean](_Mean)
        self._of_scenario = defaultdict[_Kind, dict[str, _Mean]](dict)
        self._most = defaultdict[CellKey, float](float)
        for run in state.runs.values():
            self._learn(run)

    def follow(self, event: j.Event) -> None:
        if isinstance(event, j.Spent | j.Finished | j.Collected):
            self._learn(self._state.runs[event.run_id])

    def can_afford(self, ticket: j.Ticket) -> bool:
        """A run that would take the money that those in flight need waits for them, or the budget cuts them all."""
        state = self._state
        if state.budget_usd is None or not state.running:
            return True
        needed = sum(max(self._usd(run.ticket) - run.spending.usd, 0) for run in state.running.values())
        return round(state.spent_usd + state.forfeited_usd + needed + self._usd(ticket), 9) <= state.budget_usd

    def _usd(self, ticket: j.Ticket) -> float:
        """Until a cell has a verdict, its dearest run is taken to have been half done."""
        if known := self._of_cell.get(ticket[:2]):
            return known.usd
        return max(self._guess(ticket), 2 * self._most.get(ticket[:2], 0))

    def _guess(self, ticket: j.Ticket) -> float:
        kind = self._kinds[ticket.arm]
        scenarios = self._of_scenario[kind]
        if alike := scenarios.get(ticket.scenario):
            return alike.usd
        if (earlier := self._earlier.get(ticket.arm, {}).get(ticket.scenario)) is not None:
            return earlier
        unknown = self._unknown * 0.5 ** len(scenarios) if self._state.arms[ticket.arm].mode == "live" else 0
        return max(self._of_kind[kind].usd, unknown)

    def _learn(self, run: Run) -> None:
        cell, kind, usd = run.ticket[:2], self._kinds[run.ticket.arm], run.spending.usd
        if run.outcome and run.outcome.final != "indeterminate":
            alike = self._of_scenario[kind].setdefault(run.ticket.scenario, _Mean())
            for mean in (self._of_cell[cell], self._of_kind[kind], alike):
                mean.add(usd)
        elif usd:
            self._most[cell] = max(self._most[cell], usd)
