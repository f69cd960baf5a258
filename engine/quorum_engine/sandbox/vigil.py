"""A time limit that knows when this process stood still: stopped by a signal, or with its machine asleep."""

import asyncio
import time

STALL_SECONDS = 3
"""A timer that is this late was not just kept waiting by other work."""
_TICK_SECONDS = 0.25


class Vigil:
    """Like `asyncio.timeout`, but time in which the event loop did not run is given back."""

    def __init__(self, seconds: float) -> None:
        self.limit = asyncio.timeout(seconds)
        self.stalled_seconds = 0.0
        """The sum of the long stalls."""
        self.given_back = 0.0
        self._loop = asyncio.get_running_loop()

    async def __aenter__(self) -> "Vigil":
        await self.limit.__aenter__()
        self._wind()
        return self

    async def __aexit__(self, kind: type[BaseException] | None, error: BaseException | None, _: object) -> None:
        self._timer.cancel()
        self._look()
        await self.limit.__aexit__(kind, error, None)

    def _wind(self) -> None:
        self._due, self._due_by_wall = self._loop.time() + _TICK_SECONDS, time.time() + _TICK_SECONDS
        self._timer = self._loop.call_at(self._due, self._tick)

    def _tick(self) -> None:
        if (late := self._look()) > _TICK_SECONDS:
            self.given_back += late
            if (deadline := self.limit.when()) is not None and not self.limit.expired():
                self.limit.reschedule(deadline + late)
        self._wind()

    def _look(self) -> float:
        """How late the tick is. The loop's clock stops while the machine sleeps, and the wall's does not."""
        late = self._loop.time() - self._due
        if (stall := max(late, time.time() - self._due_by_wall)) > STALL_SECONDS:
            self.stalled_seconds += stall
        return late
