"""Serves a LocalClient over a wire, for a batch whose engine is on this machine."""

import asyncio
from contextlib import aclosing
from pathlib import Path

import orjson
from pydantic_core import to_json

from quorum_engine.campaign import watch
from quorum_engine.campaign.availability import refuse_unavailable
from quorum_engine.campaign.history import journal_so_far
from quorum_engine.campaign.ledger import LOCK, engine_alive
from quorum_engine.campaign.local_client import LocalClient
from quorum_engine.contracts.control import Command, Reply, Rerun, Start
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.hosts import Ask, Batch, Value
from quorum_engine.contracts.record import encode
from quorum_engine.hosts.archive import Packer
from quorum_engine.hosts.transfer import receive_archive, send_archive
from quorum_engine.hosts.wire import Refusal, Wire
from quorum_engine.store.flush import flush_tree
from quorum_engine.store.targets import BATCHES, find_batch, runs_root

EVENTS_PER_VALUE = 20_000


async def serve_batch(request: Batch, wire: Wire, results: Path) -> None:
    if request.arriving:
        await _take_in(wire, results / BATCHES / Path(str(request.name)).name)
    async with LocalClient(find_batch(request.name, results)) as client:
        await wire.send(Value(), orjson.dumps(client.batch_dir.name))
        service = _Service(client, wire)
        while True:
            await service.answer((await wire.expect(Ask))[0])


async def _take_in(wire: Wire, batch_dir: Path) -> None:
    batch_dir.parent.mkdir(parents=True, exist_ok=True)
    async with receive_archive(wire, batch_dir.parent.parent) as arrival:
        if not batch_dir.exists():  # it is there already if only the answer was lost
            await asyncio.to_thread(flush_tree, arrival.folder)
            arrival.folder.rename(batch_dir)


class _Service:
    def __init__(self, client: LocalClient, wire: Wire) -> None:
        self._client = client
        self._wire = wire
        self._has_own_engine = False

    async def answer(self, ask: Ask) -> None:
        client, run_id = self._client, ask.run_id or ""
        match ask.method:
            case "events":
                await self._stream(ask.offset)
            case "changes":
                async with aclosing(watch.changes(runs_root(client.batch_dir) / run_id)) as changes:
                    async for _ in changes:
                        await self._wire.send(Value())
            case "folder":
                folder = runs_root(client.batch_dir) / run_id if run_id else client.batch_dir
                await send_archive(self._wire, Packer(folder, skip=lambda name: name == LOCK, own=True))
            case "read":
                await self._wire.send(Value(), await client.read(run_id, ask.path, ask.offset, ask.size))
            case "stat":
                await self._say(await client.stat(run_id, ask.path))
            case "files":
                await self._say(await client.files(run_id))
            case "verdict":
                await self._wire.send(Value(), to_json(await client.verdict(run_id)))
            case "history":
                await self._say(await asyncio.to_thread(list, journal_so_far(client.batch_dir)))
            case "send" if ask.command:
                await self._say(await self._send(ask.command, ask.variables))
            case _:
                raise Refusal("`send` needs a command")

    async def _send(self, command: Command, variables: dict[str, str]) -> Reply:
        self._client.variables = variables
        self._has_own_engine |= not engine_alive(self._client.batch_dir)
        try:
            if self._has_own_engine and isinstance(command, Start | Rerun):
                await refuse_unavailable(self._client.batch_dir, command, variables)
        except ConfigError as error:
            return Reply(ok=False, message=str(error))
        return await self._client.send(command)

    async def _stream(self, known: int) -> None:
        """The journal's events after the first `known`."""
        async with aclosing(self._client.events()) as batches:
            async for events in batches:
                for start in range(known, len(events), EVENTS_PER_VALUE):
                    await self._say(events[start : start + EVENTS_PER_VALUE])
                known = max(known - len(events), 0)

    async def _say(self, value: object) -> None:
        await self._wire.send(Value(), encode(value))
