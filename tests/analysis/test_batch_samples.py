import pytest

from quorum_engine.analysis.summary import summarise
from quorum_engine.campaign.samples import groups_of
from quorum_engine.campaign.state import fold
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.sample import Spend
from quorum_engine.contracts.tokens import Tokens

DOLLAR = j.Spending(agent_usd=1, qa_usd=5, tokens=Tokens(input=10, cache_create=20, cache_read=900, output=3))


def arm_after(*attempts, repeat=1, mode="live"):
    """Each attempt is a slot and the fields of its outcome."""
    arms, scenarios = [j.ArmInfo(name="a", agent="a", mode=mode)], [j.ScenarioInfo(name="s")]
    events = [j.Opened(batch_id="b", scenarios=scenarios, arms=arms, repeat=repeat)]
    for number, (slot, fields) in enumerate(attempts):
        ticket, outcome = j.Ticket("s", "a", slot), j.Outcome(**{"final": "indeterminate", "reason": ""} | fields)
        events += [j.Queued(tickets=[ticket]), j.Started(ticket=ticket, run_id=str(number))]
        events.append(j.Finished(run_id=str(number), outcome=outcome))
    [arm] = groups_of(fold(events))
    return arm


def test_retries_and_extras_cost_money_and_change_no_rate():
    arm = arm_after(
        (0, {"cause": "provider-error", "spending": DOLLAR}),
        (0, {"final": "fail", "spending": DOLLAR}),
        (1, {"final": "pass", "spending": DOLLAR}),
    )
    assert [(sample.status, sample.run_id, sample.tokens) for sample in arm.samples] == [("fail", "1", 33)]
    assert arm.spend == Spend(usd=3, tokens=99)


def test_a_run_cut_short_or_never_started_is_unfinished():
    found = summarise(arm_after((0, {"cause": "budget"}), (1, {"cause": "rate-limited"}), repeat=3))
    assert (found.unfinished, found.indeterminate, found.pass_at_1) == (2, 1, None)


@pytest.mark.parametrize(
    ("fields", "mode", "cost"),
    [
        ({"final": "pass"}, "live", None),
        ({"final": "pass"}, "offline", 0),
        ({"final": "pass", "spending": j.Spending(agent_usd=1, unpriced=True)}, "live", None),
        ({"stage": "setup", "cause": "setup-failed"}, "live", 0),
        ({"cause": "stopped"}, "live", 0),
        ({"cause": "stopped", "agent_seconds": 9}, "live", None),
        ({"cause": "interrupted"}, "live", None),
    ],
)
def test_no_record_of_usage_is_zero_only_where_no_model_answered(fields, mode, cost):
    assert summarise(arm_after((0, fields), mode=mode)).cost_usd == cost
