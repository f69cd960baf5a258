"""The one fold from journal events to a batch's state. It does no I/O and reads no clock."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from quorum_engine.contracts import journal as j
from quorum_engine.contracts.errors import ConfigError

Status = Literal["pass", "fail", "indeterminate", "running", "queued", "skipped"]
CellKey = tuple[str, str]
"""Scenario and arm."""

_NOTHING_SPENT = j.Spending()


@dataclass(slots=True)
class Run:
    id: str
    ticket: j.Ticket
    host: str
    started: float
    phase: str = "setup"
    spending: j.Spending = _NOTHING_SPENT
    finished: float | None = None
    outcome: j.Outcome | None = None
    """From the newest regrade, if there is one."""
    regrades: int = 0
    notes: tuple[str, ...] = ()
    allowance: float = 0
    """The most that it may spend, if it is remote and the batch has a budget."""
    regrading: float | None = None
    """Since when it is running again, only to be graded."""

    def seconds(self, now: float) -> float:
        """For how long it has been running."""
        return now - (self.regrading or self.started)

    @property
    def unspent(self) -> float:
        return max(self.allowance - self.spending.usd, 0)

    @property
    def is_lost(self) -> bool:
        """Its host may still have it, so what it spent is not known."""
        return self.outcome is not None and self.outcome.cause == "host-lost"


@dataclass(slots=True)
class Slot:
    """One planned sample of a cell. It holds several runs only if earlier ones were indeterminate."""

    ticket: j.Ticket
    extra: bool = False
    """Added by a rerun, so it enters no statistic."""
    status: Status = "skipped"
    runs: list[Run] = field(default_factory=list)
    holdup: j.Holdup | None = None
    detail: str = ""

    @property
    def counted(self) -> Run | None:
        """The run that stands for this slot: the first to pass or fail, else the newest."""
        for run in self.runs:
            if run.outcome and run.outcome.final != "indeterminate":
                return run
        return self.runs[-1] if self.runs else None


@dataclass(slots=True)
class Cell:
    scenario: str
    arm: str
    excluded: j.Excluded | None = None
    slots: list[Slot] = field(default_factory=list)

    @property
    def runs(self) -> list[Run]:
        return sorted((run for slot in self.slots for run in slot.runs), key=lambda run: run.started)


class Tally(Counter[Status]):
    """Planned slots by status."""

    @property
    def graded(self) -> int:
        return self["pass"] + self["fail"]

    @property
    def pass_rate(self) -> float | None:
        return self["pass"] / self.graded if self.graded else None

    @property
    def settled(self) -> int:
        return self.total() - self["running"] - self["queued"]


class BatchState:
    def __init__(self, opened: j.Opened) -> None:
        self.opened = opened
        self.id = opened.batch_id
        self.scenarios = {scenario.name: scenario for scenario in opened.scenarios}
        self.arms = {arm.name: arm for arm in opened.arms}
        self.jobs = opened.jobs
        self.budget_usd = opened.budget_usd
        self.paused = False
        self.rationed = False
        self.begun = False
        """Whether an engine has ever had the batch."""
        self.engine: Literal["up", "down", "lost"] = "down"
        self.pid: int | None = None
        self.updated = opened.at
        self.cooling: dict[str, float] = {}
        self.runs: dict[str, Run] = {}
        """Every attempt, in launch order."""
        self.running: dict[str, Run] = {}
        self.leased: dict[str, Run] = {}
        """The runs that hold part of the budget: remote ones in flight, and lost ones."""
        self.hosts: dict[str, j.HostChanged] = {}
        self.queue: dict[j.Ticket, None] = {}
        self.spent_usd = 0.0
        """Agent and QA spend of every attempt; a lower bound if there are `unpriced_runs`."""
        self.unpriced_runs = 0
        """Those whose cost is not all known."""
        self.tally = Tally()
        self.arm_tallies = {name: Tally() for name in self.arms}
        self._timed: dict[str, tuple[int, float]] = {}
        """By arm: how many runs have ended, and the seconds that they took."""
        self.cells = {(name, arm): Cell(name, arm, None, []) for name in self.scenarios for arm in self.arms}
        for excluded in opened.excluded:
            self.cells[excluded.scenario, excluded.arm].excluded = excluded
        planned = [cell for cell in self.cells.values() if cell.excluded is None]
        for index in range(opened.repeat if planned else 0):
            for cell in planned:
                cell.slots.append(Slot(j.Ticket(cell.scenario, cell.arm, index)))
        for arm, cells in Counter(cell.arm for cell in planned).items():
            self.arm_tallies[arm]["skipped"] = cells * opened.repeat
        self.tally["skipped"] = len(planned) * opened.repeat

    @property
    def busy(self) -> bool:
        return bool(self.running or self.queue)

    @property
    def forfeited_usd(self) -> float:
        """What lost runs may have spent unseen."""
        return sum(run.unspent for run in self.leased.values() if run.outcome)

    @property
    def real_money(self) -> bool:
        return any(arm.mode == "live" for arm in self.arms.values())

    def slot(self, ticket: j.Ticket) -> Slot:
        return self.cells[ticket.scenario, ticket.arm].slots[ticket.slot]

    def slots(self) -> Iterator[Slot]:
        return (slot for cell in self.cells.values() for slot in cell.slots)

    def seconds_left(self, now: float) -> float | None:
        """An estimate from each arm's finished runs. A run that is late is taken to need as long again."""
        if not self._timed or not self.busy or (self.paused and self.queue):
            return None
        counts, totals = zip(*self._timed.values(), strict=True)
        typical = dict.fromkeys(self.arms, mean := sum(totals) / sum(counts))
        for run in self.running.values():  # until an arm has finished one, its runs are taken to be half done
            typical[run.ticket.arm] = max(typical[run.ticket.arm], 2 * run.seconds(now))
        typical |= {arm: total / count for arm, (count, total) in self._timed.items()}
        rests = [abs(typical[run.ticket.arm] - run.seconds(now)) for run in self.running.values()]
        planned = sum(typical[arm] * tally["queued"] for arm, tally in self.arm_tallies.items())
        work: float = planned + mean * (len(self.queue) - self.tally["queued"]) + sum(rests)
        return max(work / min(self.jobs, len(self.queue) + len(rests)), *rests, 0)

    def passing_peer(self, run: Run) -> Run | None:
        """Another run of its scenario that passed, of the same arm if there is any."""
        arms = sorted(self.arms, key=lambda arm: arm != run.ticket.arm)
        others = (other for arm in arms for other in self.cells[run.ticket.scenario, arm].runs if other is not run)
        return next((other for other in others if other.outcome and other.outcome.final == "pass"), None)

    def apply(self, event: j.Event) -> Iterable[j.Ticket]:
        """Folds one event in, and returns the slots that it changed. Raises ConfigError if it does not fit."""
        try:
            return self._apply(event)
        except LookupError as error:
            cause = f"a `{event.event}` event names a run or slot that the lines before it do not give"
            raise ConfigError(f"{self.id}: its journal is damaged: {cause}") from error

    def _apply(self, event: j.Event) -> Iterable[j.Ticket]:
        self.updated = max(self.updated, event.at)
        match event:
            case j.Entered() | j.Spent() | j.Finished() | j.Regraded() | j.Collected() | j.Noted():
                run = self.runs[event.run_id]
                self._apply_to_run(run, event)
                return (run.ticket,)
            case j.Started():
                run = self.runs[event.run_id] = Run(event.run_id, event.ticket, event.host, event.at)
                self.running[run.id] = run
                self.slot(run.ticket).runs.append(run)
                self._set(self.slot(run.ticket), "running")
                return (run.ticket,)
            case j.Reopened():
                run = self.running[event.run_id] = self.runs[event.run_id]
                run.outcome = None
                if event.grading:
                    run.phase, run.regrading = "checks", event.at
                self._set(self.slot(run.ticket), "running")
                return (run.ticket,)
            case j.Queued():
                for ticket in event.tickets:
                    self._queue(ticket)
                return event.tickets
            case j.Skipped():
                for slot in map(self.slot, event.tickets):
                    slot.holdup, slot.detail = event.reason, event.detail
                    self._settle(slot)
                return event.tickets
            case j.Adjusted():
                self.jobs = event.jobs or self.jobs
                self.budget_usd = event.budget_usd or self.budget_usd
                self.paused = self.paused if event.paused is None else event.paused
            case j.Cooling():
                self.cooling[event.limiter] = event.until
            case j.Rationed():
                self.rationed = event.waiting
            case j.Leased():
                run = self.leased[event.run_id] = self.runs[event.run_id]
                run.allowance = event.usd
            case j.HostChanged():
                self.hosts[event.host] = event
            case j.EngineChanged():
                self.engine, self.pid, self.begun = event.status, event.pid, True
        return ()

    def _apply_to_run(
        self, run: Run, event: j.Entered | j.Spent | j.Finished | j.Regraded | j.Collected | j.Noted
    ) -> None:
        match event:
            case j.Entered():
                run.phase = run.phase if run.phase == "stopping" else event.phase
            case j.Spent():
                self._spend(run, event.spending)
            case j.Finished():
                count, total = self._timed.get(run.ticket.arm, (0, 0.0))
                self._timed[run.ticket.arm] = count + 1, total + run.seconds(event.at)
                run.outcome, run.finished = event.outcome, run.finished if run.regrading else event.at
                run.regrades, run.regrading = run.regrades + bool(run.regrading), None
                self._spend(run, event.outcome.spending)
                del self.running[run.id]
                if not run.is_lost:
                    self.leased.pop(run.id, None)
                self._settle(self.slot(run.ticket))
            case j.Regraded() | j.Collected():
                run.outcome, run.regrades = event.outcome, run.regrades + isinstance(event, j.Regraded)
                self.leased.pop(run.id, None)
                self._spend(run, event.outcome.spending)
                if self.slot(run.ticket).status not in ("running", "queued"):
                    self._settle(self.slot(run.ticket))
            case j.Noted():
                run.notes += (event.text,)

    def _queue(self, ticket: j.Ticket) -> None:
        slots = self.cells[ticket.scenario, ticket.arm].slots
        if ticket.slot == len(slots):
            slots.append(Slot(ticket, extra=True))
        slots[ticket.slot].holdup, slots[ticket.slot].detail = None, ""
        self._set(slots[ticket.slot], "queued")

    def _spend(self, run: Run, spending: j.Spending) -> None:
        self.spent_usd = round(self.spent_usd + spending.usd - run.spending.usd, 10)
        self.unpriced_runs += spending.is_lower_bound - run.spending.is_lower_bound
        run.spending = spending

    def _settle(self, slot: Slot) -> None:
        run = slot.counted
        self._set(slot, run.outcome.final if run and run.outcome else "skipped")

    def _set(self, slot: Slot, status: Status) -> None:
        if not slot.extra:
            for tally in (self.tally, self.arm_tallies[slot.ticket.arm]):
                tally[slot.status] -= 1
                tally[status] += 1
        if status == "queued":
            self.queue[slot.ticket] = None
        else:
            self.queue.pop(slot.ticket, None)
        slot.status = status


def fold(events: Iterable[j.Event]) -> BatchState:
    """The state after `events`, the first of which opens the batch."""
    rest = iter(events)
    opened = next(rest, None)
    if not isinstance(opened, j.Opened):
        raise ValueError("a journal starts with its `opened` event")
    state = BatchState(opened)
    for event in rest:
        state.apply(event)
    return state
