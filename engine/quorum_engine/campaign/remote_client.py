"""The client for a batch whose engine is on an SSH host."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Mapping
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from quorum_engine.campaign.client import RunFile
from quorum_engine.campaign.places import tether
from quorum_engine.contracts.control import Command, Reply
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.hosts import Ask, Batch, Name, Value
from quorum_engine.contracts.journal import EngineChanged, Event, HostChanged
from quorum_engine.contracts.record import decode
from quorum_engine.contracts.settings import HostSettings
from quorum_engine.contracts.verdict import Verdict
from quorum_engine.hosts.tether import OnChange
from quorum_engine.hosts.transfer import Arrival, receive_archive, send_archive
from quorum_engine.hosts.transport import RunLost
from quorum_engine.hosts.wire import LinkDown, Refusal, Wire

_RETRY_SECONDS = 0.2
_UNREADABLE = "the host's answer cannot be read"


class RemoteClient:
    """A call waits while the host is away. With `for_ever` it goes on waiting; else it raises ConfigError."""

    read_only: str | None = None

    def __init__(
        self,
        host: str,
        batch: str | None,
        settings: HostSettings,
        on_host: OnChange | None = None,
        *,
        for_ever: bool = False,
    ) -> None:
        self.host = host
        self.batch = batch
        """Its whole id, once the host has answered."""
        self.variables: Mapping[str, str] = {}
        """For an engine that a command has to start."""
        self._tether = tether(host, settings, self._changed)
        self._on_host = on_host
        self._for_ever = for_ever
        self._idle: dict[bool, list[Wire]] = {True: [], False: []}
        """Conversations that wait for a question, by whether they carry commands."""

    async def __aenter__(self) -> "RemoteClient":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def address(self) -> str:
        return f"{self.host}:{self.batch or ''}"

    async def deliver(self, folder: Iterable[bytes]) -> None:
        """Puts a new batch on the host."""
        while True:
            with suppress(LinkDown), await self._reach() as wire:
                await wire.send(Batch(name=self.batch, arriving=True))
                await send_archive(wire, folder)
                await wire.expect(Value)
                return
            await asyncio.sleep(_RETRY_SECONDS)

    async def find(self) -> None:
        """Learns the batch's whole id. Raises ConfigError if the host has no such batch."""
        while True:
            with suppress(LinkDown):
                async with self._conversation():
                    return
            await asyncio.sleep(_RETRY_SECONDS)

    async def history(self) -> list[Event]:
        """The events so far."""
        return list(_parsed(list[Event], await self._call(Ask(method="history"))))

    async def events(self, known: int = 0) -> AsyncGenerator[list[Event], None]:
        """While the host is away, that is the newest event."""
        is_away = False
        while True:
            with suppress(LinkDown):
                async with self._conversation() as wire:
                    await wire.send(Ask(method="events", offset=known))
                    if is_away:
                        is_away = False
                        yield [HostChanged(host=self.host, status="up", at=0)]
                    while True:
                        events = _parsed(list[Event], (await wire.expect(Value))[1])
                        known += journalled(events)
                        yield events
            if known and not is_away:
                is_away = True
                yield [HostChanged(host=self.host, status="away", detail="the batch goes on there", at=0)]
            await asyncio.sleep(_RETRY_SECONDS)

    async def send(self, command: Command) -> Reply:
        """A command is never sent twice."""
        if self._tether.state.status in ("away", "lost"):
            return Reply(ok=False, message=f"{self.host} cannot be reached: {self._tether.state.detail}")
        try:
            async with self._conversation(commands=True) as wire:
                await wire.send(Ask(method="send", command=command, variables=dict(self.variables)))
                reply: Reply = _parsed(Reply, (await wire.expect(Value))[1])
                return reply
        except LinkDown:
            return Reply(ok=False, message=f"the link to {self.host} dropped; `quorum status` shows if it arrived")
        except ConfigError as error:
            return Reply(ok=False, message=str(error))

    async def stat(self, run_id: str, path: str) -> RunFile | None:
        found: RunFile | None = _parsed(RunFile | None, await self._call(Ask(method="stat", run_id=run_id, path=path)))
        return found

    async def read(self, run_id: str, path: str, offset: int, size: int) -> bytes:
        return await self._call(Ask(method="read", run_id=run_id, path=path, offset=offset, size=size))

    async def files(self, run_id: str) -> list[RunFile]:
        return list(_parsed(list[RunFile], await self._call(Ask(method="files", run_id=run_id))))

    async def changes(self, run_id: str) -> AsyncIterator[None]:
        while True:
            with suppress(LinkDown):
                async with self._conversation() as wire:
                    await wire.send(Ask(method="changes", run_id=run_id))
                    while True:
                        await wire.expect(Value)
                        yield
            await asyncio.sleep(_RETRY_SECONDS)

    async def verdict(self, run_id: str) -> Verdict | None:
        found: Verdict | None = _validated(Verdict | None, await self._call(Ask(method="verdict", run_id=run_id)))
        return found

    @asynccontextmanager
    async def folder(self, run_id: str | None, parent: Path) -> AsyncIterator[Arrival]:
        """A run's folder or the batch's, unpacked below `parent`. Raises LinkDown."""
        async with self._conversation() as wire:
            await wire.send(Ask(method="folder", run_id=run_id))
            async with receive_archive(wire, parent) as arrival:
                yield arrival

    async def close(self) -> None:
        self._drop_idle()
        await self._tether.close()

    async def _call(self, ask: Ask) -> bytes:
        while True:
            with suppress(LinkDown):
                async with self._conversation() as wire:
                    await wire.send(ask)
                    return (await wire.expect(Value))[1]
            await asyncio.sleep(_RETRY_SECONDS)

    @asynccontextmanager
    async def _conversation(self, *, commands: bool = False) -> AsyncIterator[Wire]:
        """One that ends well is kept for the next question."""
        with ExitStack() as unless_kept:
            try:
                if self._idle[commands]:
                    wire = unless_kept.push(self._idle[commands].pop())
                else:
                    wire = unless_kept.enter_context(await self._reach())
                    await wire.send(Batch(name=self.batch))
                    self.batch = _validated(Name, (await wire.expect(Value))[1])
                yield wire
            except LinkDown:
                self._drop_idle()
                raise
            unless_kept.pop_all()
            self._idle[commands].append(wire)

    async def _reach(self) -> Wire:
        while True:
            try:
                return await self._tether.open()
            except RunLost as error:
                if not self._for_ever:
                    raise ConfigError(f"host {self.host}: {error}") from error
            await asyncio.sleep(_RETRY_SECONDS)

    def _changed(self, event: HostChanged) -> None:
        self._drop_idle()
        if self._on_host:
            self._on_host(event)

    def _drop_idle(self) -> None:
        for wires in self._idle.values():
            while wires:
                wires.pop().__exit__()


def journalled(events: Iterable[Event]) -> int:
    """How many of them are lines of the journal."""
    return sum(not (type(event) is EngineChanged and event.status == "lost") for event in events)


def _parsed(kind: Any, text: bytes) -> Any:
    try:
        return decode(kind, text)
    except ValueError as error:
        raise Refusal(f"{_UNREADABLE}: {error}") from error


def _validated(kind: Any, text: bytes) -> Any:
    try:
        return _adapter(kind).validate_json(text)
    except ValidationError as error:
        raise Refusal(f"{_UNREADABLE}: {error.errors()[0]['msg']}") from error


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
