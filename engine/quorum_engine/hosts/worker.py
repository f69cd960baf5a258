"""Executes runs for an engine on another machine, with the same runner that a local run has."""

import asyncio
import os
import shutil
import sys
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from quorum_engine.contracts import hosts as h
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.run import RunSpec
from quorum_engine.contracts.verdict import Problem
from quorum_engine.hosts import mirror
from quorum_engine.hosts.archive import Packer, remove_tree
from quorum_engine.hosts.depot import Depot
from quorum_engine.hosts.job import Job
from quorum_engine.hosts.parcels import relocate
from quorum_engine.hosts.transfer import send_archive
from quorum_engine.hosts.wire import Refusal, Wire, first_of
from quorum_engine.runner.finish import finish
from quorum_engine.runner.record import write_verdict
from quorum_engine.runner.run import execute
from quorum_engine.runner.salvage import cut_short, salvage
from quorum_engine.runner.workshop import Workshop
from quorum_engine.sandbox import environ, tags
from quorum_engine.sandbox.view import NoSandbox, View
from quorum_engine.store.runs import regrades
from quorum_engine.store.scrub import Scrubber

T = TypeVar("T")
Surveyor = Callable[[h.Survey, Mapping[str, str]], Awaitable[h.Surveyed]]
FORGET_SECONDS = 60
"""How long after its last run an arm's workshop, and so its keys, stay in memory."""


@dataclass
class _Shop:
    opened: asyncio.Task[tuple[Workshop, str | None]]
    """With the version of the arm's CLI."""
    users: int = 0
    used: float = field(default_factory=time.monotonic)


def hello(disk: Path, running: int | None) -> h.Hello:
    return h.Hello(
        version=version("quorum"),
        node=os.uname().nodename,
        platform=f"{sys.platform} {os.uname().machine}",
        cpus=os.cpu_count(),
        load=os.getloadavg()[0],
        free_bytes=shutil.disk_usage(disk).free,
        running=running,
    )


class Worker:
    def __init__(self, surveyor: Surveyor) -> None:
        self.depot = Depot()
        self.has_had_run = False
        self.has_delivered = False
        """Whether an engine has been told the last that there is to tell of a run."""
        self._surveyor = surveyor
        self._jobs: dict[str, tuple[Job, asyncio.Task[None]]] = {}
        self._shops: dict[object, _Shop] = {}
        self._tasks: set[asyncio.Task[Any]] = set()

    @property
    def busy(self) -> bool:
        return bool(self._tasks)

    async def converse(self, wire: Wire) -> None:
        await self.answer((await wire.receive())[0], wire)

    async def answer(self, request: h.Message, wire: Wire) -> None:
        match request:
            case h.Greet():
                greeting = hello(self.depot.root, len(self._jobs))
                while True:
                    await wire.send(greeting)
                    await asyncio.sleep(request.repeat_seconds)
            case h.Survey():
                survey = relocate(request, await self.depot.stock(wire, request.parcels))
                await wire.send(await self._surveyor(survey, environ.operator() | request.variables))
            case h.Attend(grading=True):
                await self._grade(request, wire)
            case h.Attend():
                await self._attend(request, wire)
            case _:
                raise Refusal(f"`{request.say}` begins no conversation")

    async def tidy(self, unused_seconds: float = FORGET_SECONDS) -> None:
        since = time.monotonic() - unused_seconds
        unused = [key for key, shop in self._shops.items() if not shop.users and shop.used <= since]
        for shop in [self._shops.pop(key) for key in unused]:
            await (await shop.opened)[0].close()

    async def _attend(self, request: h.Attend, wire: Wire) -> None:
        run_id, run_dir = request.run_id, self.depot.runs / request.run_id
        if not (was_running := run_id in self._jobs):
            wanted = request.may_start or run_dir.is_dir()
            places = await self.depot.stock(wire, request.parcels if wanted else ())
            self._take_up(request, run_dir, places)
        if run_id not in self._jobs or (request.finished_only and was_running):
            await wire.send(h.Absent(at_work=was_running))
            self.has_delivered |= not was_running
            return
        job, task = self._jobs[run_id]
        job.attend(wire, request)
        try:
            await first_of(asyncio.shield(task), job.obey(wire), mirror.send_changes(wire, run_dir, request.mirrored))
        finally:
            if job.wire is wire:
                job.wire = None
        await self._hand_over(run_dir, wire)

    async def _grade(self, request: h.Attend, wire: Wire) -> None:
        """Nothing of it stays here, since the engine has the run."""
        places, job = await self.depot.stock(wire, request.parcels), Job(request.spending, "checks")
        job.attend(wire, request)
        async with self.depot.borrow(wire, request.run_id) as run_dir:
            spec, operator = self._placed(request.spec, run_dir, places), environ.operator() | request.variables
            workshop = await Workshop.open(spec.conditions, operator, offline=spec.arm.mode == "offline")
            try:
                await first_of(finish(spec, workshop, job), job.obey(wire))
            finally:
                await workshop.close()
            await self._deliver(Packer(regrades(run_dir)[-1], own=True), wire)

    def _take_up(self, request: h.Attend, run_dir: Path, places: dict[Path, Path]) -> None:
        """It must not wait: between the claim and the job, nothing else may name the run."""
        if request.run_id in self._jobs:
            return
        holding = None
        if self.depot.claim(request.run_id) and request.may_start:
            holding = self.depot.hold(request.run_id)
            run_dir.mkdir(mode=0o700)
        elif not run_dir.is_dir():
            return
        spec, job = self._placed(request.spec, run_dir, places), Job(request.spending)
        task = self._start(self._work(request, spec, job, holding))
        task.add_done_callback(lambda _: self._jobs.pop(request.run_id))
        self._jobs[request.run_id] = job, task
        self.has_had_run = True

    async def _work(self, request: h.Attend, spec: RunSpec, job: Job, fresh: ExitStack | None) -> None:
        operator = environ.operator() | request.variables
        if fresh is None:
            with await self._outlast_owner(spec, job):
                await salvage(spec, Workshop(operator, NoSandbox(), View()), request.started, request.spending)
            return
        key = (spec.batch_id, spec.arm.name, spec.conditions.lab.root, *request.variables.items())
        if key not in self._shops:
            self._shops[key] = _Shop(asyncio.create_task(self._open(spec, operator, request.credentials)))
        shop = self._shops[key]
        shop.users += 1
        with fresh:
            try:
                workshop, cli_version = await shop.opened
            except Exception as error:
                self._shops.pop(key, None)
                problem = Problem(stage="setup", cause="setup-failed", message=f"{os.uname().nodename}: {error}")
                await write_verdict(spec, await cut_short(spec, problem, time.time(), request.spending), Scrubber())
            else:
                arm = spec.arm.model_copy(update={"cli_version": cli_version})
                await execute(spec.model_copy(update={"arm": arm}), workshop, job)
            finally:
                shop.users, shop.used = shop.users - 1, time.monotonic()

    async def _open(self, spec: RunSpec, operator: dict[str, str], credentials: str) -> tuple[Workshop, str | None]:
        survey = h.Survey(conditions=spec.conditions.model_copy(update={"sandbox": "none"}), arms=(spec.arm,))
        ready = (await self._surveyor(survey, operator)).arms[spec.arm.name]
        if ready.problem:
            raise ConfigError(ready.problem)
        offline = spec.arm.mode == "offline"
        workshop = await Workshop.open(spec.conditions, operator, offline=offline, credentials=credentials.encode())
        return workshop, ready.cli_version

    async def _outlast_owner(self, spec: RunSpec, job: Job) -> ExitStack:
        """The worker of another version of quorum may still have the run."""
        while True:
            with suppress(BlockingIOError):
                return self.depot.hold(spec.run_id)
            if job.stop.is_set():
                tags.kill(tags.family(str(spec.run_dir)))
            await asyncio.sleep(0.5)

    async def _hand_over(self, run_dir: Path, wire: Wire) -> None:
        if await self._deliver(Packer(run_dir, own=True), wire):
            doomed = run_dir.rename(run_dir.with_name(f".{os.urandom(8).hex()}"))
            self._start(asyncio.to_thread(remove_tree, doomed))

    async def _deliver(self, packer: Packer, wire: Wire) -> bool:
        """Whether the engine has all of it."""
        await send_archive(wire, packer)
        while not isinstance(done := (await wire.receive())[0], h.Done):
            pass
        self.has_delivered = True
        return done.whole and not packer.left_out

    def _placed(self, spec: RunSpec, run_dir: Path, places: dict[Path, Path]) -> RunSpec:
        """With this machine's paths, and the depot hidden from the agent."""
        spec = relocate(spec, places)
        lab = spec.conditions.lab.model_copy(update={"private": (*spec.conditions.lab.private, self.depot.root)})
        return spec.model_copy(
            update={"run_dir": run_dir, "conditions": spec.conditions.model_copy(update={"lab": lab})}
        )

    def _start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task
