"""Keeps a transport connected, and says whether its host is up, away or lost."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.hosts import PROTOCOL_VERSION, Greet, Hello
from quorum_engine.contracts.journal import HostChanged, HostStatus
from quorum_engine.contracts.settings import HostSettings
from quorum_engine.hosts.transport import RunLost, Transport
from quorum_engine.hosts.wire import LinkDown, Wire

OnChange = Callable[[HostChanged], None]
_LONGEST_PAUSE_SECONDS = 15
_SILENT_KEEPALIVES = 6
_LEAST_SILENCE_SECONDS = 5
"""A busy worker can be this late."""


class Tether:
    """A host that has never answered is lost at once, unless it is `awaited`. A lost one is still tried."""

    def __init__(self, name: str, transport: Transport, settings: HostSettings, on_change: OnChange) -> None:
        self.name = name
        self.transport = transport
        self.awaited = False
        self.hello: Hello | None = None
        self.state = HostChanged(host=name, status="connecting")
        self.refusal: ConfigError | None = None
        """Why the newest attempt failed, if somebody has to mend that."""
        self._settings = settings
        self._on_change = on_change
        self._changed = asyncio.Event()
        self._keeper: asyncio.Task[None] | None = None
        self._giving_up: asyncio.TimerHandle | None = None

    def start(self) -> None:
        if self._keeper is None:
            self._keeper = asyncio.create_task(self._keep())

    async def open(self, run_id: str | None = None, *, fresh: bool = False) -> Wire:
        """Waits while the host is away. Raises RunLost once it is lost."""
        self.start()
        while self.state.status != "up":
            if self.state.status == "lost":
                raise RunLost(self.state.detail)
            await self._changed.wait()
        return await self.transport.open(run_id, fresh=fresh)

    def give_up(self) -> None:
        """Ends the wait for a host that is not up."""
        if self.state.status != "up":
            self._set("lost", self.state.detail or "it did not answer")

    async def close(self) -> None:
        if self._giving_up:
            self._giving_up.cancel()
        while self._keeper and self._keeper.cancel():  # a login that ends just then swallows the cancellation
            await asyncio.wait([self._keeper], timeout=0.5)
        await self.transport.close()

    async def _keep(self) -> None:
        self._on_change(self.state)
        pause = 0.0
        while True:
            try:
                await self._stay()
            except Exception as error:
                self.refusal = error if isinstance(error, ConfigError) else None
                pause = 0.05 if self.state.status == "up" else min(2 * pause + 0.05, _LONGEST_PAUSE_SECONDS)
                self._miss(str(error).removeprefix(f"host {self.name}: ") or type(error).__name__)
            with suppress(Exception):
                await self.transport.close()
            await asyncio.sleep(pause)

    async def _stay(self) -> None:
        await self.transport.connect(lambda step: self._set("installing", step))
        with await self.transport.open() as wire:
            await wire.send(Greet(repeat_seconds=self._settings.keepalive))
            self.hello = await self._hear(wire)
            if self.hello.protocol != PROTOCOL_VERSION:
                raise ConfigError(
                    f"host {self.name}: its quorum is {self.hello.version}, which does not match this one"
                )
            if self._giving_up:
                self._giving_up.cancel()
            self.awaited, self.refusal, self._giving_up = True, None, None
            self._set("up")
            while True:
                await self._hear(wire)

    async def _hear(self, wire: Wire) -> Hello:
        """sshd answers keepalives for a worker that is frozen."""
        seconds = max(_SILENT_KEEPALIVES * self._settings.keepalive, _LEAST_SILENCE_SECONDS)
        try:
            async with asyncio.timeout(seconds):
                return (await wire.expect(Hello))[0]
        except TimeoutError:
            raise LinkDown(f"its worker has said nothing for {seconds:g} s") from None

    def _miss(self, why: str) -> None:
        if self.state.status == "lost" or not self.awaited:
            return self._set("lost", why)
        self._set("away", why)
        if self._giving_up is None or self._giving_up.when() < asyncio.get_running_loop().time():
            self._giving_up = asyncio.get_running_loop().call_later(self._settings.patience, self.give_up)
        return None

    def _set(self, status: HostStatus, detail: str = "") -> None:
        if status != self.state.status or (status == "installing" and detail != self.state.detail):
            self.state = HostChanged(host=self.name, status=status, detail=detail)
            self._changed.set()
            self._changed = asyncio.Event()
            self._on_change(self.state)
