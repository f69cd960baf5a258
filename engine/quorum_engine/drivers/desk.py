"""Where the QA user sits: at the agent's interactive UI, or at a CLI that takes one headless turn at a time."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from quorum_engine.contracts.session import Activity
from quorum_engine.drivers.driver import Sitting
from quorum_engine.drivers.script import headless_turn

_LOOK_SECONDS = 0.03


class Refused(Exception):
    """The desk did nothing, and tells the QA model why."""


class Desk(ABC):
    """It runs the agent's clock. Its methods raise RunError once the session cannot go on."""

    def __init__(self, sitting: Sitting) -> None:
        self.sitting = sitting
        self.trace = sitting.capture.trace
        self.messages = 0
        """How many have been sent."""

    @property
    @abstractmethod
    def activity(self) -> Activity: ...

    @abstractmethod
    def check(self) -> None:
        """Raises what has ended the session, if anything has."""

    @abstractmethod
    async def send(self, text: str) -> bool:
        """Whether the agent's log confirms the message."""

    @abstractmethod
    async def interrupt(self) -> None: ...

    @abstractmethod
    async def aclose(self) -> None:
        """Ends the agent and all that it started."""

    async def leave(self) -> None:
        """Ends the session as a person would."""
        if self.activity != "idle":
            self.check()
        self.refuse_trouble()

    async def catch_up(self) -> None:
        """Returns once the trace holds the turn that has ended, if one has."""
        self.check()

    async def screen(self) -> str:
        raise Refused("This agent has no screen.")

    async def press(self, keys: Sequence[str]) -> None:
        raise Refused("This agent has no screen, and takes only messages.")

    async def answer(self, option: int, text: str) -> None:
        raise Refused("This agent shows no menus; answer with a message.")

    def refuse_trouble(self) -> None:
        if error := self.sitting.provider.trouble(self.trace.last_failure):
            raise error

    async def until(self, condition: Callable[[], object], seconds: float | None = None) -> bool:
        """False if the time ran out first."""
        deadline = float("inf") if seconds is None else time.monotonic() + seconds
        while True:
            self.check()
            if (held := condition()) or time.monotonic() >= deadline:
                return bool(held)
            await asyncio.sleep(_LOOK_SECONDS)


class HeadlessDesk(Desk):
    _turn: asyncio.Task[None] | None = None

    @property
    def activity(self) -> Activity:
        return "working" if self._turn and not self._turn.done() else "idle"

    def check(self) -> None:
        if self._turn and self._turn.done():
            self._turn.result()

    async def send(self, text: str) -> bool:
        if self.activity == "working":
            raise Refused("This agent takes no message while it works. Wait, or interrupt it.")
        self.check()
        self._turn = asyncio.create_task(headless_turn(self.sitting, text, self.messages))
        self.messages += 1
        return True

    async def interrupt(self) -> None:
        self.check()
        await self.aclose()
        await self.sitting.capture.poll()

    async def leave(self) -> None:
        self.check()
        await super().leave()

    async def aclose(self) -> None:
        turn, self._turn = self._turn, None
        self.sitting.clock.stop()
        if turn:
            turn.cancel()
            await asyncio.gather(turn, return_exceptions=True)
