"""Work whose size the agent decides: searching its files, its folders and its transcript."""

import asyncio
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from quorum_engine.checks.verb import Broken

if TYPE_CHECKING:
    from regex import Match, Pattern

T = TypeVar("T")
LARGEST_FILE = 128 << 20
_ON_THE_LOOP = 0.005
_SMALL = 1 << 18


class Deadline:
    """Its methods raise TimeoutError."""

    def __init__(self, seconds: float, *, on_loop: bool = False) -> None:
        self._end = time.monotonic() + seconds
        self._on_loop = on_loop

    def left(self) -> float:
        if (seconds := self._end - time.monotonic()) <= 0:
            raise TimeoutError
        return seconds

    def admit(self, size: int) -> None:
        """Announces one step over `size` bytes that cannot be interrupted."""
        if self._on_loop and size > _SMALL:
            raise TimeoutError

    def search(self, pattern: "Pattern[str]", text: str) -> "Match[str] | None":
        """Only a slow search lets go of the interpreter: taking it back after every line would cost far more."""
        try:
            return pattern.search(text, timeout=min(self.left(), _ON_THE_LOOP), concurrent=False)
        except TimeoutError:
            if self._on_loop:
                raise
        return pattern.search(text, timeout=self.left(), concurrent=True)

    def expire(self) -> None:
        self._end = 0


async def within(seconds: float, work: Callable[[Deadline], T]) -> T:
    """Tries `work` on the loop, which is quickest, and starts it again in a thread if it turns out to be long."""
    try:
        return work(Deadline(_ON_THE_LOOP, on_loop=True))
    except TimeoutError:
        deadline = Deadline(seconds)
    try:
        return await asyncio.to_thread(work, deadline)
    except TimeoutError:
        raise Broken(f"the search did not end in {seconds:g} s") from None
    finally:
        deadline.expire()
