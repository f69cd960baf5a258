"""How many runs a budget lets start together."""

from types import SimpleNamespace

import pytest

from quorum_engine.campaign.forecast import Forecast
from quorum_engine.campaign.state import BatchState
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.run import Caps

ARMS = (
    j.ArmInfo(name="dear", agent="a", credential="large"),
    j.ArmInfo(name="twin", agent="a", credential="large"),
    j.ArmInfo(name="cheap", agent="a", credential="small"),
    j.ArmInfo(name="oracle", agent="oracle", mode="offline"),
)


def at_once(budget, *before, arm="dear", earlier=None, cap=None):
    """How many of 20 runs of `task` start, after the runs `before`: each a scenario, an arm, a cost and a verdict."""
    scenarios = tuple(j.ScenarioInfo(name=name) for name in {"task", *(one[0] for one in before)})
    state = BatchState(j.Opened(batch_id="b", scenarios=scenarios, arms=ARMS, repeat=30, budget_usd=budget))
    for slot, (scenario, of, usd, final) in enumerate(before, 20):
        outcome = j.Outcome(final=final, reason="", spending=j.Spending(agent_usd=usd))
        state.apply(j.Started(ticket=j.Ticket(scenario, of, slot), run_id=str(slot)))
        state.apply(j.Finished(run_id=str(slot), outcome=outcome))
    conditions = SimpleNamespace(caps=Caps(max_run_cost_usd=cap))
    forecast = Forecast(state, SimpleNamespace(earlier_usd=earlier or {}, conditions=conditions))
    for slot in range(20):
        if forecast.can_afford(ticket := j.Ticket("task", arm, slot)):
            state.apply(j.Started(ticket=ticket, run_id=str(slot)))
    return len(state.running)


@pytest.mark.parametrize(("budget", "runs"), [(0.5, 1), (12, 2), (100, 20), (None, 20)])
def test_a_run_of_which_nothing_is_known_is_taken_to_be_dear(budget, runs):
    assert at_once(budget) == runs


def test_what_is_known_replaces_that():
    assert at_once(12, cap=1) == at_once(12, earlier={"dear": {"task": 1}}) == 12
    assert at_once(13, ("task", "twin", 1, "fail")) == 12
    assert at_once(13, ("task", "dear", 1, "pass"), earlier={"dear": {"task": 9}}) == 12
    assert at_once(0.5, arm="oracle") == 20


def test_a_cheap_model_or_a_smoke_test_says_little_of_the_rest():
    assert at_once(12, ("task", "cheap", 0.01, "pass")) == 2
    assert at_once(12, *[("smoke", "dear", 0.01, "pass")] * 5) == 4
    assert at_once(12, *[(name, "dear", 0.01, "pass") for name in "abcd"]) == 20


def test_a_run_that_was_cut_shows_that_more_is_needed():
    assert at_once(50, ("task", "dear", 10, "indeterminate")) == 2
