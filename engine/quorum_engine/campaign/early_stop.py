"""Applies a batch's stopping rule as its runs finish. Each slot is counted once, in launch order."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from quorum_engine.analysis.gates import is_high_risk, is_named
from quorum_engine.analysis.stopping import Contest, Decision, Reach
from quorum_engine.campaign.samples import baseline_of, group_of, status_of
from quorum_engine.campaign.state import BatchState, Slot
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.gates import Gates
from quorum_engine.contracts.suite import Suite

_Cells = dict[str, list[Slot]]
"""An arm's planned slots, by scenario."""


class _Settlement(NamedTuple):
    scenarios: Iterable[str]
    """Those whose remaining runs are not needed."""
    detail: str


def refuse_ruleless(suite: Suite, arms: Collection[str]) -> None:
    """`arms` are those that have something to run."""
    if suite.stop_rule != "race":
        return
    if suite.gates.given:
        raise ConfigError("--stop-early: only --min-pass-rate can be settled early; the gates given need every run")
    if len(arms) < 2 or (len(arms) > 2 and suite.baseline is None):
        raise ConfigError("--stop-early needs a question: --min-pass-rate, two arms, or a suite with a baseline")
    if suite.baseline not in (None, *arms):
        raise ConfigError(f"--stop-early: the baseline, {suite.baseline}, has nothing to run")
    if suite.repeat < 2:
        raise ConfigError("--stop-early compares arms round by round, so it needs --repeat 2 or more")


class _Gate:
    """One arm against the least pass rate."""

    def __init__(self, cells: _Cells, limit: float, tolerant: bool) -> None:
        """Unless it is `tolerant` of indeterminate runs, they stay open, as they do for the gate itself."""
        self._limit, self._tolerant = limit, tolerant
        self._reach = Reach({name: len(slots) for name, slots in cells.items()})
        self._waiting = deque(slot for row in zip(*cells.values(), strict=True) for slot in row)
        self._met: bool | None = None

    def advance(self, counted: set[j.Ticket]) -> bool | None:
        while self._met is None and self._waiting and _has_ended(self._waiting[0]):
            slot = self._waiting.popleft()
            counted.add(slot.ticket)
            if self._tolerant or status_of(slot) != "indeterminate":
                self._reach.add(slot.ticket.scenario, status_of(slot))
            self._met = self._reach.meets(self._limit) if status_of(slot) != "indeterminate" else None
        return self._met


class _Race:
    """One arm against the baseline."""

    def __init__(self, baseline: _Cells, cells: _Cells, rounds: int) -> None:
        self._contest = Contest(rounds)
        self._cells = [(baseline[name], slots) for name, slots in cells.items() if name in baseline]
        self._ready = 0
        """Scenarios of the current round that have both results."""

    def advance(self, counted: set[j.Ticket]) -> Decision | None:
        while self._cells and not self._contest.decision and (turn := self._contest.played) < self._contest.rounds:
            if self._ready == len(self._cells):
                self._ready = 0
                self._contest.play((status_of(a[turn]), status_of(b[turn])) for a, b in self._cells)
            elif all(_has_ended(slots[turn]) for slots in self._cells[self._ready]):
                counted.update(slots[turn].ticket for slots in self._cells[self._ready])
                self._ready += 1
            else:
                break
        return self._contest.decision


class EarlyStop:
    """It keeps nothing that the state does not hold, so a resumed batch carries on where it was."""

    def __init__(self, state: BatchState, gates: Gates) -> None:
        self._state = state
        self._gates = gates
        self._cells: dict[str, _Cells] = {}
        for (scenario, arm), cell in state.cells.items() if state.opened.stop_rule else ():
            if cell.slots:
                self._cells.setdefault(arm, {})[scenario] = cell.slots[: state.opened.repeat]
        self._done = {slot.ticket.arm for slot in state.slots() if slot.holdup == "settled"}
        self._start_counting()

    def follow(self, event: j.Event) -> None:
        """A result that was counted is about to change, or has."""
        if isinstance(event, j.Regraded | j.Collected | j.Reopened) or (
            isinstance(event, j.Queued) and self._counted.intersection(event.tickets)
        ):
            self._start_counting()

    def skips(self) -> Iterator[j.Skipped]:
        """The runs that have ceased to be needed since the last call."""
        for arm in self._cells:
            if arm not in self._done and (settlement := self._settlement(arm)):
                self._done.add(arm)
                slots = (slot for name in settlement.scenarios for slot in self._cells[arm][name])
                if tickets := tuple(one.ticket for one in slots if one.status != "running" and not _has_ended(one)):
                    yield j.Skipped(tickets=tickets, reason="settled", detail=settlement.detail)

    def reopen(self) -> list[j.Ticket]:
        """The runs that were left out and are needed after all, since a rerun or a regrade changed a result."""
        needed = []
        for arm in [arm for arm in self._cells if arm in self._done]:
            settlement = self._settlement(arm)
            spared = set(settlement.scenarios if settlement else ())
            slots = (slot for name, slots in self._cells[arm].items() if name not in spared for slot in slots)
            needed += [slot.ticket for slot in slots if status_of(slot) == "settled"]
            self._done.remove(arm)
        return needed

    def _start_counting(self) -> None:
        state, limit = self._state, self._gates.min_pass_rate
        self._counted: set[j.Ticket] = set()
        self._baseline = baseline_of(state)
        self._pass_rates = {
            arm: _Gate(cells, limit, self._gates.max_indeterminate is not None)
            for arm, cells in self._cells.items()
            if limit is not None and is_named(group_of(state.arms[arm]), self._gates.budget_agents)
        }
        self._races = {
            arm: _Race(self._cells[self._baseline], cells, state.opened.repeat)
            for arm, cells in self._cells.items()
            if limit is None and arm != self._baseline
        }

    def _settlement(self, arm: str) -> _Settlement | None:
        if gate := self._pass_rates.get(arm):
            met = gate.advance(self._counted)
            return None if met is None else self._gate_settlement(arm, met)
        if race := self._races.get(arm):
            decision = race.advance(self._counted)
            verb = "shows no clear difference from" if decision == "undecided" else f"is {decision} than"
            return _Settlement(self._cells[arm], f"{arm} {verb} {self._baseline}") if decision else None
        if self._races and all(race.advance(self._counted) for race in self._races.values()):
            return _Settlement(self._cells[arm], "every comparison is settled")
        return None

    def _gate_settlement(self, arm: str, met: bool) -> _Settlement:
        """A miss is final. A pass spares only the runs that could not fail the arm in some other way."""
        rate = f"a pass rate of {self._gates.min_pass_rate:g}"
        if not met:
            return _Settlement(self._cells[arm], f"{arm} cannot reach {rate}")
        alone = self._gates.given.keys() <= {"min_pass_rate", "budget_agents"}
        spared = [name for name in self._cells[arm] if alone and not is_high_risk(self._state.scenarios[name].tags)]
        return _Settlement(spared, f"{arm} is sure to reach {rate}")


def _has_ended(slot: Slot) -> bool:
    return status_of(slot) not in ("unfinished", "settled")
