"""What one run's outcome means for the runs that still wait. Pure functions that return journal events."""

from collections.abc import Callable, Container, Iterator

from quorum_engine.campaign.state import BatchState, Run
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.plan import Plan

RETRYABLE = ("rate-limited", "provider-error", "qa-failed", "agent-crashed")
PAUSE_SECONDS = 10.0
"""After a 429 that names no time."""
LONGEST_PAUSE_SECONDS = 120.0
COOL_DOWN_SECONDS = 300.0
"""After a run that ended rate-limited, when the provider named no time."""


def consequences(plan: Plan, state: BatchState, run: Run, retry_after: float | None) -> Iterator[j.Event]:
    """The caller folds each event in before it takes the next."""
    assert run.outcome is not None and run.finished is not None
    arm, cause, reason = state.arms[run.ticket.arm], run.outcome.cause, run.outcome.reason
    attempts = sum(bool(one.outcome and one.outcome.cause in RETRYABLE) for one in state.slot(run.ticket).runs)
    if cause in RETRYABLE and attempts <= plan.suite.retries and run.phase != "stopping":
        yield j.Queued(tickets=(run.ticket,))
    if cause == "rate-limited" and plan.suite.on_rate_limit == "wait":
        yield j.Cooling(limiter=arm.limiter, until=run.finished + (retry_after or COOL_DOWN_SECONDS))
    elif cause == "rate-limited":
        yield from skip(state, "rate-limited", reason, lambda other: other.limiter == arm.limiter)
        yield j.Cooling(limiter=arm.limiter, until=run.finished)
    elif cause == "auth":
        yield from skip(state, "auth", reason, lambda other: _account(other) == _account(arm))
    unmetered = run.outcome.final != "indeterminate" and not run.spending.tokens and plan.arms[arm.name].goes_direct
    if (run.spending.unpriced or unmetered) and state.budget_usd is not None:
        detail = f"the cost of a run of {arm.name} is not known, so the budget cannot be kept"
        yield from skip(state, "budget", detail, lambda other: other.name == arm.name)


def pause_after_429(state: BatchState, arm: str, retry_after: float | None, now: float) -> j.Cooling:
    limiter = state.arms[arm].limiter
    until = now + min(retry_after or PAUSE_SECONDS, LONGEST_PAUSE_SECONDS)
    return j.Cooling(limiter=limiter, until=max(until, state.cooling.get(limiter, 0)))


def budget_exhausted(state: BatchState) -> bool:
    return state.budget_usd is not None and state.spent_usd + state.forfeited_usd >= state.budget_usd - 1e-9 * bool(
        state.leased
    )


def smoke_passed(plan: Plan, state: BatchState, arm: str) -> bool | None:
    """Whether the arm may run the rest; None while its smoke runs are still going."""
    if plan.suite.after_smoke is None:
        return True
    statuses = {slot.status for slot in state.cells[plan.suite.after_smoke, arm].slots}
    return True if "pass" in statuses else None if statuses & {"running", "queued"} else False


def skip(
    state: BatchState, reason: j.Holdup, detail: str, of: Callable[[j.ArmInfo], bool], spared: Container[j.Ticket] = ()
) -> Iterator[j.Skipped]:
    if tickets := tuple(ticket for ticket in state.queue if of(state.arms[ticket.arm]) and ticket not in spared):
        yield j.Skipped(tickets=tickets, reason=reason, detail=detail)


def _account(arm: j.ArmInfo) -> tuple[str | None, str | None]:
    return arm.credential, None if arm.credential else arm.agent
