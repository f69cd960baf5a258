"""What an outcome means for the queue, and when a budget counts as spent."""

from types import SimpleNamespace

import pytest

from quorum_engine.campaign import policy
from quorum_engine.campaign.flight import Flight
from quorum_engine.campaign.state import fold
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.run import Arm
from quorum_engine.contracts.suite import Suite

MINE, SAME_KEY, OTHER_KEY = (j.Ticket("s", arm, 0) for arm in ("mine", "same", "other"))


def after(*events, budget_usd=5):
    """The run `r` has started, and the two other arms wait."""
    keys = {"mine": "k", "same": "k", "other": "l"}
    arms = [j.ArmInfo(name=name, agent="a", credential=key) for name, key in keys.items()]
    opened = j.Opened(batch_id="b", scenarios=[j.ScenarioInfo(name="s")], arms=arms, budget_usd=budget_usd)
    return fold([opened, j.Queued(tickets=(SAME_KEY, OTHER_KEY)), j.Started(ticket=MINE, run_id="r"), *events])


def ends(cause):
    return j.Finished(run_id="r", outcome=j.Outcome(final="indeterminate", reason="", cause=cause))


def tickets_moved(state):
    arm = Arm(name="mine", agent=AgentConfig(name="a", runtime_family="command", command=("true",)))
    plan = SimpleNamespace(suite=Suite(retries=1), arms={"mine": arm})
    events = policy.consequences(plan, state, state.runs["r"], None)
    return [(event.event, *event.tickets) for event in events]


def test_a_run_that_the_operator_stopped_is_not_retried():
    assert tickets_moved(after(ends("agent-crashed"))) == [("queued", MINE)]
    assert tickets_moved(after(j.Entered(run_id="r", phase="stopping"), ends("agent-crashed"))) == []


def test_a_refused_key_stops_its_own_arms_and_no_others():
    assert tickets_moved(after(ends("auth"))) == [("skipped", SAME_KEY)]


@pytest.mark.parametrize(("cause", "spent"), [("host-lost", True), ("agent-crashed", False)])
def test_what_a_lost_run_was_allowed_counts_as_spent(cause, spent):
    assert policy.budget_exhausted(after(j.Leased(run_id="r", usd=5), ends(cause))) is spent


@pytest.mark.parametrize("budget_usd", [5, None])
def test_a_run_of_unknown_cost_has_no_budget_left(budget_usd):
    state = after(j.Spent(run_id="r", spending=j.Spending(unpriced=True)), budget_usd=budget_usd)
    assert Flight(SimpleNamespace(state=state), MINE, "r", float).budget_exhausted is bool(budget_usd)
