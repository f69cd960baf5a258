"""A worker's end of the link to one run. It goes on whether or not an engine is listening."""

import asyncio
from contextlib import suppress

from quorum_engine.contracts.hosts import Allow, Attend, Halt, Progress
from quorum_engine.contracts.journal import Phase, Spending
from quorum_engine.hosts.wire import Wire

REFILL_SECONDS = 5


class Job:
    def __init__(self, spending: Spending, phase: Phase = "setup") -> None:
        self.stop = asyncio.Event()
        self.wire: Wire | None = None
        """The newest conversation about it. An older one may still deliver what it was sent long ago."""
        self._attended = 0.0
        self._granted = asyncio.Event()
        self._allowed = Allow()
        self._progress = Progress(phase=phase, spending=spending, throttles=0, retry_after=None, serial=0)

    @property
    def budget_exhausted(self) -> bool:
        spending, allowed = self._progress.spending, self._allowed.usd
        return allowed is not None and (spending.unpriced or spending.usd >= allowed)

    async def refill(self) -> None:
        """One response can cost more than the lease had left, and the next request come before the engine's answer."""
        with suppress(TimeoutError):
            async with asyncio.timeout(REFILL_SECONDS):
                while self.budget_exhausted:
                    self._granted.clear()
                    await self._granted.wait()

    def entered(self, phase: Phase) -> None:
        self._report(phase=phase)

    def spent(self, spending: Spending) -> None:
        self._report(spending=spending)

    def throttled(self, retry_after: float | None) -> None:
        self._report(throttles=self._progress.throttles + 1, retry_after=retry_after)

    def attend(self, wire: Wire, request: Attend) -> None:
        if self.wire is None or request.sent >= self._attended:
            self.wire, self._attended = wire, request.sent
            self._allow(request.allow)

    async def obey(self, wire: Wire) -> None:
        """Never returns."""
        while True:
            message, _ = await wire.receive()
            if isinstance(message, Halt):
                self.stop.set()
            elif isinstance(message, Allow) and wire is self.wire:
                self._allow(message)

    def _allow(self, allow: Allow) -> None:
        self._allowed = allow
        self._granted.set()
        self._report(serial=allow.serial)

    def _report(self, **changes: object) -> None:
        self._progress = self._progress.model_copy(update=changes)
        if self.wire:
            self.wire.post(self._progress)
