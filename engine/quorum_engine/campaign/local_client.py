"""The client for a batch on this machine."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing
from pathlib import Path
from typing import TYPE_CHECKING

from quorum_engine.campaign import watch
from quorum_engine.campaign.client import RunFile
from quorum_engine.campaign.control import Connection
from quorum_engine.campaign.history import has_journal, tsq_events
from quorum_engine.campaign.ledger import engine_alive
from quorum_engine.campaign.run_files import RunFiles
from quorum_engine.contracts.control import Command, Reply
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.journal import EngineChanged, Event
from quorum_engine.sandbox.spawn import detach_python
from quorum_engine.store.journal_file import JournalReader
from quorum_engine.store.runs import read_verdict
from quorum_engine.store.targets import PLAN, runs_root

if TYPE_CHECKING:
    from quorum_engine.contracts.verdict import Verdict

ENGINE_LOG = "engine.log"
START_SECONDS = 300
_SMALL_READ = 64 << 10


class LocalClient:
    def __init__(self, batch_dir: Path) -> None:
        self.batch_dir = batch_dir.resolve()
        self.variables: Mapping[str, str] = {}
        """Added to the environment of an engine that a command has to start."""
        self._root = runs_root(batch_dir)
        self._files = RunFiles(self._root, tsq=not has_journal(batch_dir))
        self._connection: Connection | None = None
        self._turn = asyncio.Lock()
        self._connecting = asyncio.Lock()

    async def __aenter__(self) -> "LocalClient":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def address(self) -> str:
        return self.batch_dir.name if self._root == Path("results").resolve() else str(self.batch_dir)

    @property
    def read_only(self) -> str | None:
        return None if (self.batch_dir / PLAN).is_file() else "this batch is an export, or TSQ's, and can only be read"

    async def events(self) -> AsyncGenerator[list[Event], None]:
        if not has_journal(self.batch_dir):
            yield await asyncio.to_thread(tsq_events, self.batch_dir)
            await asyncio.Future()
        reader, status = JournalReader(self.batch_dir), "down"
        async with aclosing(watch.changes(self.batch_dir)) as ticks:
            async for _ in ticks:
                dead = status == "up" and not await self._is_attached() and not engine_alive(self.batch_dir)
                backlog = reader.backlog
                events = (
                    await asyncio.to_thread(reader.read) if backlog > _SMALL_READ else reader.read() if backlog else []
                )
                if dead and not events:
                    events.append(EngineChanged(status="lost", at=0))
                status = next((event.status for event in reversed(events) if type(event) is EngineChanged), status)
                if events:
                    yield events

    async def send(self, command: Command) -> Reply:
        if self.read_only:
            return Reply(ok=False, message=self.read_only)
        try:
            async with self._turn:
                was_alive = engine_alive(self.batch_dir)
                reply = await (await self._engine()).ask(command)
                if reply is None and was_alive:  # it was on its way out
                    await self.close()
                    reply = await (await self._engine()).ask(command)
        except (ConfigError, OSError) as error:
            return Reply(ok=False, message=str(error))
        return reply or Reply(ok=False, message="the engine ended before it answered")

    async def stat(self, run_id: str, path: str) -> RunFile | None:
        if self.read_only:  # its session may have to be made first
            return await asyncio.to_thread(self._files.stat, run_id, path)
        return self._files.stat(run_id, path)

    async def read(self, run_id: str, path: str, offset: int, size: int) -> bytes:
        if size > _SMALL_READ:
            return await asyncio.to_thread(self._files.read, run_id, path, offset, size)
        return self._files.read(run_id, path, offset, size)

    async def files(self, run_id: str) -> list[RunFile]:
        return await asyncio.to_thread(self._files.listing, run_id)

    def changes(self, run_id: str) -> AsyncIterator[None]:
        return watch.changes(self._root / run_id)

    async def verdict(self, run_id: str) -> "Verdict | None":
        try:
            return await asyncio.to_thread(read_verdict, self._root / run_id)
        except ConfigError:
            return None

    async def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    async def _is_attached(self) -> bool:
        async with self._connecting:
            if not (self._connection and self._connection.is_open):
                await self.close()
                self._connection = await Connection.open(self.batch_dir)
        return self._connection is not None

    async def _engine(self) -> Connection:
        """A connection to the batch's engine, which is started if there is none."""
        log, deadline, has_ended = self.batch_dir / ENGINE_LOG, time.monotonic() + START_SECONDS, None
        while not (await self._is_attached() and self._connection):
            if not engine_alive(self.batch_dir):
                if has_ended is None:
                    has_ended = detach_python(
                        "quorum_engine.campaign.serve", str(self.batch_dir), cwd=self._root, log=log, env=self.variables
                    )
                elif has_ended():
                    said = log.read_text(errors="replace").strip().rpartition("\n")[2]
                    raise ConfigError(said or f"the engine did not start; see {log}")
            if time.monotonic() > deadline:
                raise ConfigError(f"the engine does not answer; see {log}")
            await asyncio.sleep(0.02)
        return self._connection
