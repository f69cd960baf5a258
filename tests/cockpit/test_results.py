from quorum_engine.contracts import journal as j
from quorum_engine.contracts.tokens import Tokens, Uncounted
from tests.support.cockpit import cockpit
from tests.support.memory_client import MemoryClient


def ran(client, arm, slot, final, usd=0.5):
    client.now += 30
    client.finish(client.start("one", arm, slot, ago=20), final, seconds=20, spending=j.Spending(agent_usd=usd))


async def test_the_decision_forms_as_runs_end():
    client = MemoryClient(["one"], ["old", "new"], repeat=8)
    async with cockpit(client) as operator:
        await operator.press("b")
        await operator.see("UNDECIDED", "Nothing to plot yet.")
        for slot in range(8):
            ran(client, "old", slot, "fail")
            ran(client, "new", slot, "pass", 1)
        await operator.see("BETTER", "new is better than old", "8/8", "$12.00 ┤", "a new  b old", "a new  │", "┴", "┬")
        await operator.press("z")
        await operator.see("BETTER", without=["Spend over time"])
        await operator.press("escape")
        await operator.see("pass rate", without=["BETTER"])


async def test_simulated_dollars_are_never_shown():
    rehearsed = j.ArmInfo(name="pi", agent="pi", mode="rehearsed")
    for arms, plots in (([rehearsed], "Runs ended over time"), ([rehearsed, "real"], "$0.50 ┤")):
        client = MemoryClient(["one"], arms)
        ran(client, "pi", 0, "pass", 77)
        if len(arms) > 1:
            ran(client, "real", 0, "pass")
        async with cockpit(client) as operator:
            await operator.press("b")
            await operator.see("pi (rehearsed)", "no spend", plots)
            assert "$77" not in operator.text.partition("\n")[2]


async def test_a_sum_with_a_cut_response_is_shown_as_a_lower_bound():
    client = MemoryClient(["one"], ["real"])
    spending = j.Spending(agent_usd=2, tokens=Tokens(1), uncounted=Uncounted())
    client.finish(client.start("one", "real"), "pass", spending=spending)
    async with cockpit(client) as operator:
        await operator.see("✓1   ≥$2.00", "≥$2.00 ─╮")
