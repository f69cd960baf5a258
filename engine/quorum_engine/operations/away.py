"""Batches whose engine is on another machine: sends one there, and gives it commands."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from quorum_engine.campaign.create import SNAPSHOT
from quorum_engine.campaign.plan_file import read_plan
from quorum_engine.campaign.remote_client import RemoteClient, journalled
from quorum_engine.campaign.state import BatchState, fold
from quorum_engine.contracts.control import Command
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.journal import Ticket
from quorum_engine.contracts.plan import Plan
from quorum_engine.contracts.settings import LOCAL, RAY
from quorum_engine.hosts.archive import Packer, remove_tree
from quorum_engine.hosts.parcels import Parcels, relocate
from quorum_engine.hosts.tether import OnChange
from quorum_engine.hosts.variables import travelling, variable_groups
from quorum_engine.lab.lab import Lab
from quorum_engine.operations.operate import OnEvent, send_all
from quorum_engine.store.files import pretty, pretty_shape, write_atomic
from quorum_engine.store.runs import read_json
from quorum_engine.store.targets import PLAN, runs_root

SENT = "sent"
"""In the results: for each batch sent away, the names of the variables that its engine needs. The host is not asked
for them, so that it cannot ask for others."""


class OutOfTouch(ConfigError):
    """The batch took its commands, and then could not be followed."""


@dataclass(frozen=True)
class Away:
    """A batch on a host, as seen from a lab."""

    host: str
    batch: str | None
    lab: Lab
    results: Path

    def __post_init__(self) -> None:
        if self.host in (LOCAL, RAY):
            raise ConfigError(f"{self.host}: an engine can be put only on an SSH host")

    @property
    def address(self) -> str:
        return f"{self.host}:{self.batch}"

    def client(self, on_host: OnChange | None = None, *, for_ever: bool = False) -> RemoteClient:
        client = RemoteClient(self.host, self.batch, self.lab.settings.host(self.host), on_host, for_ever=for_ever)
        if self.batch and self.lab.settings.host(self.host).keys == "send":
            with suppress(ConfigError):
                client.variables = travelling(read_json(self.results / SENT / self.batch), self.lab.environment)
        return client

    async def resolved(self, on_host: OnChange | None = None) -> "Away":
        """The same with the batch's whole id."""
        async with self.client(on_host) as client:
            await client.find()
            return replace(self, batch=client.batch)

    async def found(self, on_host: OnChange | None = None) -> tuple["Away", BatchState]:
        """The same with the batch's whole id, and its state."""
        async with self.client(on_host) as client:
            state = fold(await client.history())
            return replace(self, batch=client.batch), state


async def send_away(batch_dir: Path, host: str, lab: Lab, on_host: OnChange | None = None) -> Away:
    """Moves a new batch, with a copy of its lab, to the host. Nothing starts yet."""
    away = Away(host, batch_dir.name, lab, runs_root(batch_dir))
    try:
        plan = await _self_contained(read_plan(batch_dir))
        write_atomic(batch_dir / PLAN, pretty_shape(plan))
        (away.results / SENT).mkdir(exist_ok=True)
        names = variable_groups(plan.arms.values(), plan.conditions, lab.environment)
        write_atomic(away.results / SENT / batch_dir.name, pretty(names))
        async with away.client(on_host) as client:
            await client.deliver(Packer(batch_dir))
    finally:
        await asyncio.to_thread(remove_tree, batch_dir)
    return away


async def hand_over(away: Away, commands: Sequence[Command]) -> list[Ticket]:
    async with away.client() as client:
        return await send_all(client, commands)


async def carry_out(away: Away, commands: Sequence[Command], on_event: OnEvent | None = None) -> BatchState:
    """Follows the batch until the runs that the commands touch have ended. They do not depend on this process."""
    async with away.client() as client:
        history = await client.history()
        state = fold(history)
        waiting = set(await send_all(client, commands))
        try:
            await _follow(client, state, journalled(history), waiting, on_event)
        except ConfigError as error:
            raise OutOfTouch(f"{error}; the batch may go on, see `quorum status {client.address}`") from error
        return state


async def _follow(
    client: RemoteClient, state: BatchState, known: int, waiting: set[Ticket], on_event: OnEvent | None
) -> None:
    caught_up = journalled(await client.history())
    async with aclosing(client.events(known)) as batches:
        while known < caught_up or (waiting and state.engine != "lost"):
            events = await anext(batches)
            known += journalled(event for event in events if event.at)
            for event in events:
                state.apply(event)
                if on_event:
                    on_event(state, event)
            if known >= caught_up:
                waiting = {one for one in waiting if state.slot(one).status in ("queued", "running")}


async def _self_contained(plan: Plan) -> Plan:
    """The plan with its lab inside the batch's snapshot, and the engine's own machine as its only host."""
    lab = plan.conditions.lab
    parcels = Parcels(lab, runs_root(plan.batch_dir))
    try:
        places = await parcels.copy_lab(plan.batch_dir / SNAPSHOT / "lab")
    finally:
        parcels.close()
    moved = relocate(plan, places)
    settings = moved.conditions.lab.settings.model_copy(update={"hosts": {}})
    private = (*moved.conditions.lab.private, runs_root(plan.batch_dir))
    files = moved.conditions.lab.model_copy(update={"settings": settings, "private": private})
    conditions = moved.conditions.model_copy(update={"lab": files})
    return moved.model_copy(update={"conditions": conditions, "suite": plan.suite.model_copy(update={"hosts": ()})})
