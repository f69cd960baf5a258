"""What passes between a run and its batch while the run goes on."""

import asyncio
from typing import Protocol

from quorum_engine.contracts.journal import Phase, Spending


class RunLink(Protocol):
    stop: asyncio.Event

    @property
    def budget_exhausted(self) -> bool: ...

    def entered(self, phase: Phase) -> None: ...

    def spent(self, spending: Spending) -> None:
        """Reports the run's total so far."""

    def throttled(self, retry_after: float | None) -> None:
        """Reports that the agent's provider answered 429."""
