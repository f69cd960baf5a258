"""Reaches workers on a running Ray cluster, which places them: one actor for each run, never restarted."""

import asyncio
import logging
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import ray
from ray.exceptions import ActorUnavailableError, RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.hosts.bundle import engine_digest
from quorum_engine.hosts.ray_actor import Actor
from quorum_engine.hosts.transport import RunLost
from quorum_engine.hosts.wire import LinkDown, Refusal, Wire, first_of
from quorum_engine.hosts.worker import Surveyor
from quorum_engine.sandbox import environ

NAMESPACE = "quorum"
RESOURCE = "quorum"
"""Where nodes declare this resource, a run takes one of it. Elsewhere it takes one CPU."""
_INLINE_BYTES = 90 << 10
"""Ray puts a larger argument in its object store, which may spill to disk, and a message can hold a key."""


class Cluster:
    def __init__(self, surveyor: Surveyor) -> None:
        self.slots: int | None = None
        self._surveyor = surveyor
        self._resource = "CPU"
        self._actors: Any = ray.remote(max_restarts=0, max_task_retries=0)(Actor)
        self._scout: Any = None
        """An actor that takes no slot, for the conversations that are about no run."""
        self._pumps: set[asyncio.Task[None]] = set()

    async def connect(self, report: Callable[[str], None]) -> None:
        try:
            await asyncio.to_thread(self._join)
        except (RayError, OSError) as error:
            raise LinkDown(
                f"no cluster answers; start one with `ray start`, or set RAY_ADDRESS ({_gist(error)})"
            ) from error
        except (RuntimeError, ValueError) as error:
            raise ConfigError(f"host ray: {_gist(error)}") from error

    async def open(self, run_id: str | None = None, *, fresh: bool = False) -> Wire:
        actor = self._scout if run_id is None else await asyncio.to_thread(self._actor, run_id, fresh)
        try:
            number, digest = await actor.open.remote()
            if digest != await asyncio.to_thread(engine_digest) and (fresh or run_id is None):
                raise Refusal("host ray: a node has another quorum than this one; install the same on every node")
        except ActorUnavailableError as error:
            raise LinkDown(_gist(error)) from error
        except RayError as error:
            if "ModuleNotFoundError" in str(error):
                raise Refusal("host ray: a node lacks quorum; install this version on every node") from error
            raise (RunLost if run_id else LinkDown)(_gist(error)) from error
        except BaseException:
            if fresh:  # it may still be waiting for a slot
                ray.kill(actor)
            raise
        ours, theirs = socket.socketpair()
        self._pumps.add(pump := asyncio.create_task(_pump(actor, number, theirs)))
        pump.add_done_callback(self._pumps.discard)
        return Wire(*await asyncio.open_connection(sock=ours))

    async def close(self) -> None:
        """Runs in flight go on: their actors belong to the cluster."""
        if scout := self._scout:
            self._scout = None
            ray.kill(scout)

    def _join(self) -> None:
        if not ray.is_initialized():
            address = environ.get("RAY_ADDRESS") or "auto"
            if address == "local":
                raise ValueError("RAY_ADDRESS must name a running cluster")
            ray.init(address=address, namespace=NAMESPACE, log_to_driver=False, logging_level=logging.ERROR)
        nodes = [node for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
        self._resource = RESOURCE if any(RESOURCE in node["Resources"] for node in nodes) else "CPU"
        room = {node["NodeID"]: int(node["Resources"].get(self._resource, 0)) for node in nodes}
        if not room:
            raise OSError("it has no live node")
        self.slots = sum(room.values()) or None
        roomiest = NodeAffinitySchedulingStrategy(max(room, key=room.__getitem__), soft=True)
        self._scout = self._actors.options(num_cpus=0, scheduling_strategy=roomiest).remote(self._surveyor)

    def _actor(self, run_id: str, fresh: bool) -> Any:
        try:
            return ray.get_actor(run_id, NAMESPACE)
        except ValueError:
            if not fresh:
                raise RunLost("its actor is gone, and probably its node") from None
        slot = {"num_cpus": 1} if self._resource == "CPU" else {"num_cpus": 0, "resources": {RESOURCE: 1}}
        return self._actors.options(name=run_id, namespace=NAMESPACE, lifetime="detached", **slot).remote(
            self._surveyor
        )


async def _pump(actor: Any, number: int, end: socket.socket) -> None:
    reader, writer = await asyncio.open_connection(sock=end)

    async def outward() -> None:
        while data := await reader.read(_INLINE_BYTES):
            await actor.write.remote(number, data)
        await actor.write.remote(number, b"")

    async def inward() -> None:
        while data := await actor.read.remote(number):
            writer.write(data)
            await writer.drain()

    try:
        with suppress(RayError, OSError):
            await first_of(outward(), inward())
    finally:
        writer.close()


def _gist(error: Exception) -> str:
    return " ".join(str(error).split())[:300]
