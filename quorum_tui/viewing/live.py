"""A batch as the cockpit knows it: the folded journal, sampled for the views that draw it."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from quorum_engine.campaign.client import BatchClient
from quorum_engine.campaign.state import BatchState, Run, fold
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.journal import Event, Ticket
from quorum_engine.sandbox import layout

SAMPLE_SECONDS = 0.2
QUIET_SECONDS = 120
OPENED_READ_ONLY = "the cockpit was opened with --read-only"
_LISTEN_SECONDS = 10
_EVENTS_AT_ONCE = 5000

Watcher = Callable[[set[Ticket]], None]


class LiveBatch:
    state: BatchState
    """There once `ready`."""

    def __init__(self, client: BatchClient, *, read_only: bool = False, clock: Callable[[], float] = time.time) -> None:
        self.client = client
        self.clock = clock
        self.ready = False
        self.watchers: list[Watcher] = []
        """Called with the changed slots a few times a second at most, and every second while time matters."""
        self._read_only = read_only
        self._heard: dict[str, float] = {}
        self._changed: set[Ticket] = set()
        self._news = asyncio.Event()
        self.caught_up = asyncio.Event()
        self.still = asyncio.Lock()
        """While it is held the state does not change, so another thread may read it."""

    @property
    def read_only(self) -> str | None:
        return OPENED_READ_ONLY if self._read_only else self.client.read_only

    @property
    def working(self) -> bool:
        return self.ready and self.state.busy and self.state.engine == "up"

    def quiet_for(self, run: Run) -> float | None:
        """For how long a working agent has logged and printed nothing, if that is long enough to mention."""
        heard = self._heard.get(run.id)
        if heard is None or run.outcome or run.phase != "agent" or not self.working:
            return None
        return silence if (silence := self.clock() - heard) >= QUIET_SECONDS else None

    async def follow(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._sample())
            group.create_task(self._listen())
            async for events in self.client.events():
                for start in range(0, len(events), _EVENTS_AT_ONCE):
                    await asyncio.sleep(0)
                    async with self.still:
                        self._fold(events[start : start + _EVENTS_AT_ONCE])
                self._news.set()
                self.caught_up.set()

    def _fold(self, events: list[Event]) -> None:
        if not self.ready:
            self.state, self.ready, events = fold(events[:1]), True, events[1:]
        for event in events:
            self._changed.update(self.state.apply(event))

    async def _sample(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(1 - SAMPLE_SECONDS if self.working else None):
                    await self._news.wait()
            self._news.clear()
            self.publish()
            await asyncio.sleep(SAMPLE_SECONDS)

    def publish(self) -> None:
        if not self.watchers:
            return
        changed, self._changed = self._changed | {run.ticket for run in self.state.running.values()}, set()
        for watcher in list(self.watchers):
            watcher(changed)

    async def _listen(self) -> None:
        await self.caught_up.wait()
        while True:
            with suppress(OSError, ConfigError):  # the run pane reports files that cannot be read
                self._heard = await self._quiet_runs() if self.working else {}
            await asyncio.sleep(1 if self._heard else _LISTEN_SECONDS)

    async def _quiet_runs(self) -> dict[str, float]:
        """When each was last heard."""
        heard = {}
        for run in list(self.state.running.values()):
            if run.phase == "agent" and self.clock() - run.started >= QUIET_SECONDS:
                files = [await self.client.stat(run.id, name) for name in (layout.SESSION, layout.OUTPUT)]
                last = max((file.modified for file in files if file), default=run.started)
                if self.clock() - last >= QUIET_SECONDS:
                    heard[run.id] = last
        return heard
