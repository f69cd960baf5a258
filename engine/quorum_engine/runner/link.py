"""What passes between a run and its batch while the run goes on."""

import asyncio
from collections.abc import Coroutine
from typing import Protocol

from quorum_engine.contracts.journal import Phase, Spending
from quorum_engine.contracts.verdict import Problem

STOPPED = Problem(stage="stopped", cause="stopped", message="stopped by the operator")


class RunLink(Protocol):
    stop: asyncio.Event

    @property
    def budget_exhausted(self) -> bool: ...

    def entered(self, phase: Phase) -> None: ...

    def spent(self, spending: Spending) -> None:
        """Reports the run's total so far."""

    def throttled(self, retry_after: float | None) -> None:
        """Reports that the agent's provider answered 429."""


async def unless_stopped(step: Coroutine[None, None, None], link: RunLink) -> bool:
    """Whether the step ran to its end. A stop cancels it, and waits for it to tidy up."""
    task, stop = asyncio.create_task(step), asyncio.create_task(link.stop.wait())
    try:
        await asyncio.wait((task, stop), return_when=asyncio.FIRST_COMPLETED)
    finally:
        stop.cancel()
        cut = task.cancel()
        await asyncio.gather(task, return_exceptions=True)
    if not cut:
        task.result()
    return not cut
