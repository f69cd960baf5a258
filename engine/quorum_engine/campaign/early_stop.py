"""Applies a batch's stopping rule as its runs finish. Each slot is counted once, in launch order."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator

from quorum_engine.analysis.gates import is_high_risk, is_named
from quorum_engine.analysis.stopping import Contest, Reach
from quorum_engine.campaign.samples import baseline_of, group_of, status_of
from quorum_engine.campaign.state import BatchState, Slot
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.gates import Gates
from quorum_engine.contracts.suite import Suite

_SLOTS = dict[str, list[Slot]]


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

    def __init__(self, cells: _SLOTS, limit: float) -> None:
        self._limit = limit
        self._reach = Reach({name: len(slots) for name, slots in cells.items()})
        self._waiting = deque(slot for row in zip(*cells.values(), strict=True) for slot in row)
        self._met: bool | None = None

    def advance(self, counted: set[j.Ticket]) -> bool | None:
        while self._met is None and self._waiting and _has_ended(self._waiting[0]):
            slot = self._waiting.popleft()
            counted.add(slot.ticket)
            self._reach.add(slot.ticket.scenario, status_of(slot))
            self._met = self._reach.meets(self._limit) if status_of(slot) != "indeterminate" else None
        return self._met


class _Race:
    """One arm against the baseline."""

    def __init__(self, baseline: _SLOTS, cells: _SLOTS, rounds: int) -> None:
        self.contest = Contest(rounds)
        self._cells = [(baseline[name], slots) for name, slots in cells.items() if name in baseline]
        self._ready = 0
        """Scenarios of the current round that have both results."""

    def advance(self, counted: set[j.Ticket]) -> None:
        while self._cells and not self.contest.decision and (turn := self.contest.played) < self.contest.rounds:
            if self._ready == len(self._cells):
                self._ready = 0
                self.contest.play((status_of(a[turn]), status_of(b[turn])) for a, b in self._cells)
            elif all(_has_ended(slots[turn]) for slots in self._cells[self._ready]):
                counted.update(slots[turn].ticket for slots in self._cells[self._ready])
                self._ready += 1
            else:
                return


class EarlyStop:
    """It keeps nothing that the state does not hold, so a resumed batch carries on where it was."""

    def __init__(self, state: BatchState, gates: Gates) -> None:
        self._state = state
        self._gates = gates
        self._cells: dict[str, _SLOTS] = {}
        for (scenario, arm), cell in state.cells.items() if state.opened.stop_rule else ():
            if cell.slots:
                self._cells.setdefault(arm, {})[scenario] = cell.slots[: state.opened.repeat]
        self._done = {slot.ticket.arm for slot in state.slots() if slot.holdup == "settled"}
        self._start_counting()

    def follow(self, event: j.Event) -> None:
        """A result that was counted is about to change, or has."""
        if isinstance(event, j.Regraded) or (isinstance(event, j.Queued) and self._counted.intersection(event.tickets)):
            self._start_counting()

    def skips(self) -> Iterator[j.Skipped]:
        """The runs that have ceased to be needed since the last call."""
        for arm, gate in self._pass_rates.items():
            if arm not in self._done and (met := gate.advance(self._counted)) is not None:
                yield from self._settle_gate(arm, met)
        for arm, race in self._races.items():
            race.advance(self._counted)
            if arm not in self._done and (decision := race.contest.decision):
                verb = "shows no clear difference from" if decision == "undecided" else f"is {decision} than"
                yield from self._skip(arm, self._cells[arm], f"{arm} {verb} {self._baseline}")
        if self._races and self._baseline not in self._done and self._done >= self._races.keys():
            yield from self._skip(self._baseline, self._cells[self._baseline], "every comparison is settled")

    def _start_counting(self) -> None:
        state, limit = self._state, self._gates.min_pass_rate
        self._counted: set[j.Ticket] = set()
        self._baseline = baseline_of(state)
        self._pass_rates = {
            arm: _Gate(cells, limit)
            for arm, cells in self._cells.items()
            if limit is not None and is_named(group_of(state.arms[arm]), self._gates.budget_agents)
        }
        self._races = {
            arm: _Race(self._cells[self._baseline], cells, state.opened.repeat)
            for arm, cells in self._cells.items()
            if limit is None and arm != self._baseline
        }

    def _settle_gate(self, arm: str, met: bool) -> Iterator[j.Skipped]:
        """A miss is final. A pass is final only for runs that nothing else could fail."""
        scenarios: Iterable[str] = self._cells[arm]
        if met and self._gates.given.keys() - {"min_pass_rate", "budget_agents"}:
            scenarios = ()
        elif met:
            scenarios = [name for name in scenarios if not is_high_risk(self._state.scenarios[name].tags)]
        outcome = "is sure to reach" if met else "cannot reach"
        return self._skip(arm, scenarios, f"{arm} {outcome} a pass rate of {self._gates.min_pass_rate:g}")

    def _skip(self, arm: str, scenarios: Iterable[str], detail: str) -> Iterator[j.Skipped]:
        self._done.add(arm)
        slots = (slot for name in scenarios for slot in self._cells[arm][name])
        if tickets := tuple(slot.ticket for slot in slots if slot.status != "running" and not _has_ended(slot)):
            yield j.Skipped(tickets=tickets, reason="settled", detail=detail)


def _has_ended(slot: Slot) -> bool:
    return status_of(slot) not in ("unfinished", "settled")
