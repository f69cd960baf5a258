"""Runs one batch: takes commands, starts what the scheduler allows, and journals every change."""

import asyncio
import shutil
import time
from collections.abc import Callable, Container, Coroutine, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from quorum_engine.analysis.outcome import outcome_of
from quorum_engine.campaign import leases, policy
from quorum_engine.campaign.actions import affected
from quorum_engine.campaign.early_stop import EarlyStop
from quorum_engine.campaign.fleet import Fleet
from quorum_engine.campaign.flight import Flight
from quorum_engine.campaign.forecast import Forecast
from quorum_engine.campaign.gradings import Grading, gradings_among
from quorum_engine.campaign.ledger import Ledger
from quorum_engine.campaign.preflight import MIN_FREE_BYTES
from quorum_engine.campaign.scheduler import Scheduler
from quorum_engine.campaign.state import Run
from quorum_engine.contracts import control as c
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.errors import Cause
from quorum_engine.contracts.plan import Plan
from quorum_engine.contracts.run import RunSpec
from quorum_engine.contracts.verdict import Verdict
from quorum_engine.hosts.transport import AtWork
from quorum_engine.runner.finish import abandon, interruption, unless_regraded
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
        self._gradings: dict[j.Ticket, Grading] = {}
        """They wait apart from the scheduler, since no limit of an agent's provider is theirs."""
        self._tasks: set[asyncio.Task[None]] = set()
        self._behind_smoke: dict[str, dict[j.Ticket, None]] = {arm: {} for arm in plan.arms}
        self._changed = asyncio.Event()
        self._early_stop = EarlyStop(self.state, plan.suite.gates)
        self._forecast = Forecast(self.state, plan)
        ledger.listeners += [self._follow, self._early_stop.follow, self._forecast.follow]

    async def recover(self) -> None:
        """Settles what an engine that died left in flight here, and takes over what is still in flight elsewhere.

        Its queue starts again only when asked.
        """
        for run in list(self.state.running.values()):
            if run.regrading:
                spec, problem = self._spec(run), interruption("the engine ended")
                verdict = await unless_regraded(spec.run_dir, partial(abandon, spec, problem, run.spending))
            elif run.host in self.fleet.remote:
                self._take_over(run)
                continue
            else:
                verdict = await self._settled(run, self._flight(run))
            self.ledger.record(j.Finished(run_id=run.id, outcome=outcome_of(verdict)))
        self._skip_queue("stopped", "the engine ended")
        if self.state.paused:
            self.ledger.record(j.Adjusted(paused=False))

    async def work(self, wanted: Callable[[], bool]) -> None:
        """Returns when nothing is running or queued, and the engine is not `wanted` for another reason."""
        while True:
            self._changed.clear()
            self._launch_ready()
            self._note_rationing()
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
                self._seek_lost()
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
        only_grade = tickets if isinstance(command, c.Start) else ()
        gradings = gradings_among(self.plan, self.state, only_grade, urgent=not command.everything)
        if tickets and self._is_out_of_money() and not any(one.is_free for one in gradings.values()):
            return c.Reply(ok=False, message=f"{self._budget_spent()}; raise it with `quorum resume --budget-usd`")
        self._gradings |= gradings
        if tickets:
            self.ledger.record(j.Queued(tickets=tickets))
        for ticket in () if command.everything else tickets:
            if ticket in self._gradings:
                self._gradings[ticket] = self._gradings[ticket]._replace(is_urgent=True)
            elif ticket not in self._behind_smoke[ticket.arm]:
                self._scheduler.add(ticket, urgent=True)
        return c.Reply(ok=True, tickets=tickets)

    def _stop(self, tickets: list[j.Ticket]) -> c.Reply:
        """A lost run is told when its host is next reached."""
        if waiting := tuple(ticket for ticket in tickets if ticket in self.state.queue):
            self.ledger.record(j.Skipped(tickets=waiting, reason="stopped"))
        for run in (run for ticket in tickets for run in self.state.slot(ticket).runs[-1:]):
            if flight := self._flights.get(run.ticket):
                flight.stop.set()
            if (flight or run.is_lost) and run.phase != "stopping":
                self.ledger.record(j.Entered(run_id=run.id, phase="stopping"))
        return c.Reply(ok=True, tickets=tuple(tickets))

    def _follow(self, event: j.Event) -> None:
        """Keeps the scheduler in step with the journal."""
        match event:
            case j.Queued():
                for ticket in (one for one in event.tickets if one not in self._gradings):
                    if self.plan.suite.after_smoke in (None, ticket.scenario):
                        self._scheduler.add(ticket)
                    else:
                        self._behind_smoke[ticket.arm][ticket] = None
            case j.Skipped():
                for ticket in event.tickets:
                    self._scheduler.remove(ticket)
                    self._gradings.pop(ticket, None)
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
        self._launch_gradings()
        if self.state.queue:
            self.fleet.muster(self.wake)
            for arm, why in self.fleet.stranded():
                self._record(
                    policy.skip(self.state, "no-host", why, self.state.arms[arm].__eq__, spared=self._gradings)
                )
        while self.state.queue:
            if self.ledger.fault:
                self._skip_queue("stopped", self.ledger.fault)
            elif policy.budget_exhausted(self.state):
                free = [ticket for ticket, grading in self._gradings.items() if grading.is_free]
                if self._is_out_of_money():
                    self._skip_queue("budget", self._budget_spent(), spared=free)
                return
            elif ticket := self._scheduler.take(self._clock()):
                self._launch(ticket)
            else:
                return

    def _note_rationing(self) -> None:
        state = self.state
        is_free = len(state.running) < state.jobs and not state.paused
        waiting = is_free and any(not self._forecast.can_afford(ticket) for ticket in self._scheduler.heads())
        if waiting != state.rationed:
            self.ledger.record(j.Rationed(waiting=waiting))

    def _is_out_of_money(self) -> bool:
        """A lost run that is being sought may give back its lease."""
        return policy.budget_exhausted(self.state) and not self._sought

    def _launch_gradings(self) -> None:
        state = self.state
        for run, is_free, is_urgent in list(self._gradings.values()):
            has_room = len(state.running) < state.jobs and self.fleet.has_room_on(run.host)
            has_money = is_free or (not policy.budget_exhausted(state) and leases.leaves_room(state))
            is_due = has_room and has_money and (is_urgent or not state.paused) and not self.ledger.fault
            if is_due and self.ledger.commit(j.Reopened(run_id=run.id, grading=True)):
                del self._gradings[run.ticket]
                self._take_over(run)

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

    def _has_room(self, ticket: j.Ticket) -> bool:
        return self.fleet.has_room(ticket.arm) and leases.leaves_room(self.state) and self._forecast.can_afford(ticket)

    def _rebalance(self) -> None:
        if self.fleet.remote:
            remote = (one for one in self._flights.values() if self.state.runs[one.run_id].host in self.fleet.remote)
            leases.rebalance(self.state, {flight.run_id: flight.lease for flight in remote})

    def _launch(self, ticket: j.Ticket) -> None:
        run_dir, host = self._allocate(ticket), self.fleet.choose(ticket.arm)
        if run_dir and self.ledger.commit(j.Started(ticket=ticket, run_id=run_dir.name, host=host.name)):
            self._take_off(self.state.runs[run_dir.name], adopted=False)
        else:
            self._scheduler.release(ticket)

    def _take_over(self, run: Run) -> None:
        """A run that the scheduler did not start."""
        self._scheduler.occupy(run.ticket)
        self._take_off(run, adopted=True)

    def _take_off(self, run: Run, *, adopted: bool) -> None:
        flight = self._flights[run.ticket] = self._flight(run)
        self.fleet.occupy(run.host, 1)
        if run.phase == "stopping":
            flight.stop.set()
        self._start(self._fly(flight, run, adopted))
        self._rebalance()

    def _seek_lost(self) -> None:
        for run in self.state.runs.values() if self.fleet.remote else ():
            if run.is_lost and run.id not in self._sought:
                self._sought.add(run.id)
                self._start(self._collect(run))

    async def _collect(self, run: Run) -> None:
        flight, host = self._flight(run), self.fleet.remote[run.host]
        try:
            verdict = await host.collect(self._spec(run), flight, run.started, run.spending)
        except AtWork:
            verdict = await self._rejoin(run, flight)
        finally:
            self._sought.discard(run.id)
        if verdict and (outcome := outcome_of(verdict)).cause != "host-lost":
            self.ledger.record(j.Collected(run_id=run.id, outcome=outcome))

    async def _rejoin(self, run: Run, flight: Flight) -> Verdict | None:
        """A lost run that is still at work is a running run again, or is stopped if a rerun has taken its place."""
        slot = self.state.slot(run.ticket)
        if slot.status == "indeterminate" and slot.runs[-1] is run:
            self.ledger.record(j.Reopened(run_id=run.id))
            self._take_over(run)
            return None
        flight.stop.set()
        return await self._settled(run, flight)

    def _start(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._landed)

    def _flight(self, run: Run) -> Flight:
        return Flight(self.ledger, run.ticket, run.id, self._clock)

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
            outcome = outcome_of(await (self._settled(run, flight) if adopted else host.execute(spec, flight)))
        except Exception as error:
            self.ledger.fail(spec.run_dir, error)
            spending, reason = self.state.runs[flight.run_id].spending, str(self.ledger.fault)
            cause: Cause = "host-lost" if run.host in self.fleet.remote else "internal"  # so that it is collected later
            cause = "interrupted" if run.regrading else cause
            outcome = j.Outcome(final="indeterminate", reason=reason, stage="unknown", cause=cause, spending=spending)
        del self._flights[flight.ticket]
        self.fleet.occupy(run.host, -1)
        self._scheduler.release(flight.ticket)
        self.ledger.record(j.Finished(run_id=flight.run_id, outcome=outcome))
        self._record(policy.consequences(self.plan, self.state, self.state.runs[flight.run_id], flight.retry_after))

    async def _settled(self, run: Run, flight: Flight) -> Verdict:
        """The verdict of a run that is not to be executed again."""
        spec, host = self._spec(run), self.fleet.host(run.host)
        if run.regrading:
            return await unless_regraded(spec.run_dir, lambda: host.finish(spec, flight, run.spending))
        return await host.recover(spec, flight, run.started, run.spending)

    def _landed(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        self.wake()

    def _skip_queue(self, reason: j.Holdup, detail: str, spared: Container[j.Ticket] = ()) -> None:
        self._record(policy.skip(self.state, reason, detail, lambda _: True, spared))

    def _record(self, events: Iterable[j.Event]) -> None:
        for event in events:
            self.ledger.record(event)

    def _budget_spent(self) -> str:
        unseen = f", counting ${held:.2f} that lost runs were allowed" if (held := self.state.forfeited_usd) else ""
        return f"the budget of ${self.state.budget_usd:g} is spent{unseen}"
