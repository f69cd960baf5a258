"""The waiting slots that need no agent, because their newest run lacks only its grade."""

from collections.abc import Iterable
from typing import NamedTuple

from quorum_engine.campaign.actions import is_cut_short
from quorum_engine.campaign.state import BatchState, Run
from quorum_engine.contracts.journal import Ticket
from quorum_engine.contracts.plan import Plan
from quorum_engine.contracts.settings import LOCAL
from quorum_engine.runner.ungraded import can_finish
from quorum_engine.store.targets import runs_root


class Grading(NamedTuple):
    run: Run
    is_free: bool
    """It asks no judge."""
    is_urgent: bool = False
    """It goes even while the queue is paused."""


def gradings_among(
    plan: Plan, state: BatchState, tickets: Iterable[Ticket], *, urgent: bool = False
) -> dict[Ticket, Grading]:
    found = {}
    for slot in map(state.slot, tickets):
        if slot.status == "indeterminate" and is_cut_short(slot):
            run = slot.runs[-1]
            if order := can_finish(plan.spec(run.ticket, runs_root(plan.batch_dir) / run.id), here=run.host == LOCAL):
                found[run.ticket] = Grading(run, not order.judge, urgent)
    return found
