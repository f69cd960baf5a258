"""Shares a batch's budget out among its remote runs. All leases together never exceed what is left."""

from collections.abc import Mapping

from quorum_engine.campaign.state import BatchState
from quorum_engine.hosts.lease import Lease

_SLACK = 0.25
"""A lease is left alone while it is within this much of a share, so that not every response moves it."""
_CRUMB = 1e-9


def share(state: BatchState) -> float:
    """What one run may spend beyond what it has spent."""
    left = (state.budget_usd or 0) - state.spent_usd - state.forfeited_usd
    runs = len(state.running)
    return max(left, 0) / max(min(runs + len(state.queue), 2 * state.jobs), runs, 1)


def unleased(state: BatchState) -> float:
    return (state.budget_usd or 0) - state.spent_usd - sum(run.unspent for run in state.leased.values())


def leaves_room(state: BatchState) -> bool:
    """Whether another run can start. If not, a lease has to shrink or end first."""
    return state.budget_usd is None or not state.leased or unleased(state) >= share(state) / 2


def rebalance(state: BatchState, leases: Mapping[str, Lease]) -> None:
    """`leases` holds each remote run in flight. A share is kept back for each local one."""
    if state.budget_usd is None or not leases:
        return
    fair = share(state)
    spare = unleased(state) - fair * (len(state.running) - len(leases))
    most = fair * (1 if spare < (fair / 2 if state.queue else 0) else 1 + _SLACK)
    for run_id, lease in leases.items():
        run, allowed = state.runs[run_id], lease.allow.usd
        spent, unspent = run.spending.usd, run.unspent
        if allowed is not None and allowed - spent > most + _CRUMB:
            lease.grant(spent + fair)
        elif allowed is None or allowed - spent < fair * (1 - _SLACK):
            wanted = spent + min(fair, unspent + max(spare, 0))
            if allowed is None or wanted > max(allowed, spent) + _CRUMB:
                lease.grant(wanted)
                spare -= run.unspent - unspent
