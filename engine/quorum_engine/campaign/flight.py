"""The engine's end of the link to one run."""

import asyncio
from collections.abc import Callable

from quorum_engine.campaign import leases, policy
from quorum_engine.campaign.ledger import Ledger
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.journal import Phase
from quorum_engine.hosts.lease import Lease


class Flight:
    def __init__(self, ledger: Ledger, ticket: j.Ticket, run_id: str, clock: Callable[[], float]) -> None:
        self.ticket = ticket
        self.run_id = run_id
        self.stop = asyncio.Event()
        self.retry_after: float | None = None
        self._ledger = ledger
        self._clock = clock
        leased = ledger.state.leased.get(run_id)
        self.lease = Lease(
            lambda usd: ledger.record(j.Leased(run_id=run_id, usd=usd)), leased.allowance if leased else None
        )

    @property
    def budget_exhausted(self) -> bool:
        """A run whose cost has become unknown has no budget left that could be kept."""
        state = self._ledger.state
        unknown = state.budget_usd is not None and state.runs[self.run_id].spending.unpriced
        return unknown or policy.budget_exhausted(state) or bool(state.leased and leases.unleased(state) <= 0)

    def entered(self, phase: Phase) -> None:
        if phase != self._ledger.state.runs[self.run_id].phase:
            self._ledger.record(j.Entered(run_id=self.run_id, phase=phase))

    def spent(self, spending: j.Spending) -> None:
        self._ledger.record(j.Spent(run_id=self.run_id, spending=spending))

    def throttled(self, retry_after: float | None) -> None:
        self.retry_after = retry_after
        self._ledger.record(policy.pause_after_429(self._ledger.state, self.ticket.arm, retry_after, self._clock()))
