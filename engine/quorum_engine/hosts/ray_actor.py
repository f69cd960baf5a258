"""A worker as a Ray actor. It has one run, and carries the same conversations as a worker's socket does."""

import asyncio
import itertools
import socket
import time
from contextlib import suppress

import ray

from quorum_engine.hosts.archive import PIECE_BYTES
from quorum_engine.hosts.bundle import engine_digest
from quorum_engine.hosts.wire import ServedWire
from quorum_engine.hosts.worker import Surveyor, Worker

UNASKED_SECONDS = 60
UNCOLLECTED_SECONDS = 86_400
"""How long an actor waits for its engine to come back for the results."""


class Actor:
    def __init__(self, surveyor: Surveyor) -> None:
        self._worker = Worker(surveyor)
        self._numbers = itertools.count()
        self._streams: dict[int, tuple[asyncio.StreamReader, asyncio.StreamWriter]] = {}
        self._conversations: set[asyncio.Task[None]] = set()
        self._life = asyncio.create_task(self._live())

    async def open(self) -> tuple[int, str]:
        """A new conversation's number, and the digest of this node's quorum."""
        inner, outer = socket.socketpair()
        self._streams[number := next(self._numbers)] = await asyncio.open_connection(sock=outer, limit=PIECE_BYTES)
        wire = ServedWire(*await asyncio.open_connection(sock=inner, limit=PIECE_BYTES))
        self._conversations.add(task := asyncio.create_task(wire.serve(self._worker.converse)))
        task.add_done_callback(self._conversations.discard)
        return number, engine_digest()

    async def write(self, number: int, data: bytes) -> None:
        """No data ends the conversation."""
        writer = self._streams[number][1]
        with suppress(OSError):
            writer.write(data) if data else writer.close()
            await writer.drain()

    async def read(self, number: int) -> bytes:
        """Waits for what the worker says next. No data means that it has hung up."""
        with suppress(OSError):
            return await self._streams[number][0].read(PIECE_BYTES)
        return b""

    async def _live(self) -> None:
        """Ends the actor, which frees its slot."""
        worker, seen = self._worker, time.monotonic()
        while worker.busy or not worker.has_delivered:
            if self._conversations or worker.busy:
                seen = time.monotonic()
            if time.monotonic() - seen > (UNCOLLECTED_SECONDS if worker.has_had_run else UNASKED_SECONDS):
                break
            await asyncio.sleep(0.1)
        await worker.tidy(0)
        ray.kill(ray.get_runtime_context().current_actor)
