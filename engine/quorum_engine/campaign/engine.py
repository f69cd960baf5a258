"""Runs one batch: takes commands, starts what the scheduler allows, and journals every change."""

import asyncio
import shutil
import time
from collections.abc import Callable, Coroutine, Iterable
from contextlib import suppress
from pathlib import Path

from quorum_engine.analysis.outcome import outcome_of
from quorum_engine.campaign import leases, policy
from quorum_engine.campaign.actions import affected
from quorum_engine.campaign.early_stop import EarlyStop
from quorum_engine.campaign.fleet import Fleet
from quorum_engine.campaign.flight import Flight
from quorum_engine.campaign.ledger import Ledger
from quorum_engine.campaign.preflight import MIN_FREE_BYTES
from quorum_engine.campaign.scheduler import Scheduler
from quorum_engine.campaign.state import Run
from quorum_engine.contracts import control as c
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.errors import Cause
from quorum_engine.contracts.plan import Plan
from quorum_engine.contracts.run import RunSpec
from quorum_engine.store.runs import allocate
from quorum_engine.store.targets import runs_root


class Engine:
    def __init__(self, plan: Plan, ledger: Ledger, fleet: Fleet, clock: Callable[[], float] = time.time) -> None:
        self.plan = plan
        self.ledger = ledger
        self.state = ledger.state
        self.fleet = fleet
        self._clock = clock
        self._results = runs_root(plan.batch_dir)
        self._scheduler = Scheduler(plan.arms, self.state.jobs, self._has_room)
        self._sought: set[str] = set()
        """Lost runs whose hosts are being asked for them."""
        self._flights: dict[j.Ticket, Flight] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._behind_smoke: dict[str, dict[j.Ticket, None]] = {arm: {} for arm in plan.arms}
        self._changed = asyncio.Event()
        self._early_stop = EarlyStop(self.state, plan.suite.gates)
        ledger.listeners += [self._follow, self._early_stop.follow]

    async def recover(self) -> None:
        """Settles what an engine that died left in flight here, and takes over what is still in flight elsewhere.

        Its queue starts again only when asked.
        """
        for run in list(self.state.running.values()):
            flight = Flight(self.ledger, run.ticket, run.id, self._clock)
            if run.host in self.fleet.remote:
                self._scheduler.occupy(run.ticket)
                self._take_off(flight, adopted=True)
            else:
                verdict = await self.fleet.host(run.host).recover(self._spec(run), flight, run.started, run.spending)
                self.ledger.record(j.Finished(run_id=run.id, outcome=outcome_of(verdict)))
        self._skip_queue("stopped", "the engine ended")
        if self.state.paused:
            self.ledger.record(j.Adjusted(paused=False))

    async def work(self, wanted: Callable[[], bool]) -> None:
        """Returns when nothing is running or queued, and the engine is not `wanted` for another reason."""
        while True:
            self._changed.clear()
            self._launch_ready()
            if not (self.state.busy or self._tasks or wanted()):
                return
            opening = self._scheduler.next_opening()
            with suppress(TimeoutError):
                async with asyncio.timeout(None if opening is None else opening - self._clock()):
                    await self._changed.wait()

    def wake(self) -> None:
        self._changed.set()

    def obey(self, command: c.Command) -> c.Reply:
        self.wake()
        match command:
            case c.Stop():
                return self._stop(affected(self.state, command))
            case c.Start() | c.Rerun():
                self._seek_lost()
                return self._queue(command)
            case c.Adjust():
                self.ledger.record(j.Adjusted(jobs=command.jobs, paused=command.paused, budget_usd=command.budget_usd))
            case _ if command.run_id not in self.state.runs:
                return c.Reply(ok=False, message=f"{command.run_id} is no run of this batch")
            case c.Note():
                self.ledger.record(j.Noted(run_id=command.run_id, text=command.text))
            case c.RecordRegrade() if command.run_id in self.state.running:
                return c.Reply(ok=False, message=f"{command.run_id} is still running")
            case c.RecordRegrade():
                self.ledger.record(j.Regraded(run_id=command.run_id, outcome=command.outcome))
        return c.Reply(ok=True)

    def _queue(self, command: c.Start | c.Rerun) -> c.Reply:
        reopened = self._early_stop.reopen() if isinstance(command, c.Start) and command.everything else []
        tickets = tuple(sorted((*affected(self.state, command), *reopened), key=lambda ticket: ticket.slot))
        if tickets and self.ledger.fault:
            return c.Reply(ok=False, message=self.ledger.fault)
        if tickets and policy.budget_exhausted(self.state):
            return c.Reply(ok=False, message=f"{self._budget_spent()}; raise it with `quorum resume --budget-usd`")
        if tickets:
            self.ledger.record(j.Queued(tickets=tickets))
        for ticket in () if command.everything else tickets:
            if ticket not in self._behind_smoke[ticket.arm]:
                self._scheduler.add(ticket, urgent=True)
        return c.Reply(ok=True, tickets=tickets)

    def _stop(self, tickets: list[j.Ticket]) -> c.Reply:
        if waiting := tuple(ticket for ticket in tickets if ticket not in self._flights):
            self.ledger.record(j.Skipped(tickets=waiting, reason="stopped"))
        for flight in filter(None, map(self._flights.get, tickets)):
            if not flight.stop.is_set():
                flight.stop.set()
                self.ledger.record(j.Entered(run_id=flight.run_id, phase="stopping"))
        return c.Reply(ok=True, tickets=tuple(tickets))

    def _follow(self, event: j.Event) -> None:
        """Keeps the scheduler in step with the journal."""
        match event:
            case j.Queued():
                for ticket in event.tickets:
                    if self.plan.suite.after_smoke in (None, ticket.scenario):
                        self._scheduler.add(ticket)
                    else:
                        self._behind_smoke[ticket.arm][ticket] = None
            case j.Skipped():
                for ticket in event.tickets:
                    self._scheduler.remove(ticket)
                    self._behind_smoke[ticket.arm].pop(ticket, None)
            case j.Cooling():
                self._scheduler.cool(event.limiter, event.until)
            case j.Spent() | j.Leased() if self.state.leased:
                self.wake()
            case j.HostChanged():
                self.wake()
                if event.status == "up":
                    self._seek_lost()
            case j.Adjusted():
                self._scheduler.jobs, self._scheduler.paused = self.state.jobs, self.state.paused

    def _launch_ready(self) -> None:
        self._record(self._early_stop.skips())
        self._release_smoked()
        self._rebalance()
        if self.state.queue:
            self.fleet.muster(self.wake)
            for arm, why in self.fleet.stranded():
                self._record(policy.skip(self.state, "no-host", why, self.state.arms[arm].__eq__))
        while self.state.queue:
            if self.ledger.fault:
                self._skip_queue("stopped", self.ledger.fault)
            elif policy.budget_exhausted(self.state):
                self._skip_queue("budget", self._budget_spent())
            elif ticket := self._scheduler.take(self._clock()):
                self._launch(ticket)
            else:
                return

    def _release_smoked(self) -> None:
        for arm, held in self._behind_smoke.items():
            passed = policy.smoke_passed(self.plan, self.state, arm) if held else None
            if passed:
                for ticket in held:
                    self._scheduler.add(ticket)
                held.clear()
            elif passed is not None:
                detail = f"{arm} did not pass {self.plan.suite.after_smoke}"
                self.ledger.record(j.Skipped(tickets=tuple(held), reason="smoke", detail=detail))

    def _has_room(self, arm: str) -> bool:
        return self.fleet.has_room(arm) and leases.leaves_room(self.state) and policy.can_afford(self.state, arm)

    def _rebalance(self) -> None:
        if self.fleet.remote:
            remote = (one for one in self._flights.values() if self.state.runs[one.run_id].host in self.fleet.remote)
            leases.rebalance(self.state, {flight.run_id: flight.lease for flight in remote})

    def _launch(self, ticket: j.Ticket) -> None:
        run_dir, host = self._allocate(ticket), self.fleet.choose(ticket.arm)
        if run_dir and self.ledger.commit(j.Started(ticket=ticket, run_id=run_dir.name, host=host.name)):
            self._take_off(Flight(self.ledger, ticket, run_dir.name, self._clock), adopted=False)
            self._rebalance()
        else:
            self._scheduler.release(ticket)

    def _take_off(self, flight: Flight, *, adopted: bool) -> None:
        run = self.state.runs[flight.run_id]
        self._flights[flight.ticket] = flight
        self.fleet.occupy(run.host, 1)
        if run.phase == "stopping":
            flight.stop.set()
        self._start(self._fly(flight, run, adopted))

    def _seek_lost(self) -> None:
        for run in self.state.runs.values() if self.fleet.remote else ():
            if run.is_lost and run.id not in self._sought:
                self._sought.add(run.id)
                self._start(self._collect(run))

    async def _collect(self, run: Run) -> None:
        flight = Flight(self.ledger, run.ticket, run.id, self._clock)
        if verdict := await self.fleet.remote[run.host].collect(self._spec(run), flight, run.started, run.spending):
            self.ledger.record(j.Collected(run_id=run.id, outcome=outcome_of(verdict)))
        self._sought.discard(run.id)

    def _start(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._landed)

    def _spec(self, run: Run) -> RunSpec:
        return self.plan.spec(run.ticket, self._results / run.id)

    def _allocate(self, ticket: j.Ticket) -> Path | None:
        arm = self.plan.arms[ticket.arm]
        try:
            if (free := shutil.disk_usage(self._results).free) < MIN_FREE_BYTES:
                raise OSError(f"only {free >> 20} MiB of disk are free")
            return allocate(self._results, f"{ticket.scenario}-{arm.agent.name}-{arm.credential_name or 'none'}-linux")
        except OSError as error:
            self.ledger.fail(self._results, error)
            return None

    async def _fly(self, flight: Flight, run: Run, adopted: bool) -> None:
        spec, host = self._spec(run), self.fleet.host(run.host)
        try:
            if spec.arm.is_paid:
                await self.ledger.sync()
            work = host.recover(spec, flight, run.started, run.spending) if adopted else host.execute(spec, flight)
            outcome = outcome_of(await work)
        except Exception as error:
            self.ledger.fail(spec.run_dir, error)
            spending, reason = self.state.runs[flight.run_id].spending, str(self.ledger.fault)
            cause: Cause = "host-lost" if run.host in self.fleet.remote else "internal"  # so that it is collected later
            outcome = j.Outcome(final="indeterminate", reason=reason, stage="unknown", cause=cause, spending=spending)
        del self._flights[flight.ticket]
        self.fleet.occupy(run.host, -1)
        self._scheduler.release(flight.ticket)
        self.ledger.record(j.Finished(run_id=flight.run_id, outcome=outcome))
        self._record(policy.consequences(self.plan, self.state, self.state.runs[flight.run_id], flight.retry_after))

    def _landed(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        self.wake()

    def _skip_queue(self, reason: j.Holdup, detail: str) -> None:
        self._record(policy.skip(self.state, reason, detail, lambda _: True))

    def _record(self, events: Iterable[j.Event]) -> None:
        for event in events:
            self.ledger.record(event)

    def _budget_spent(self) -> str:
        unseen = f", counting ${held:.2f} that lost runs were allowed" if (held := self.state.forfeited_usd) else ""
        return f"the budget of ${self.state.budget_usd:g} is spent{unseen}"
