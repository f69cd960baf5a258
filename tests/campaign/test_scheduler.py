from hypothesis import given
from hypothesis import strategies as st

from quorum_engine.campaign.scheduler import Scheduler
from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.credential import Credential
from quorum_engine.contracts.journal import Ticket
from quorum_engine.contracts.run import Arm


def arm(name, url=None, cap=None, spacing=0, **fields):
    limits = {"base_url": url, "max_concurrency": cap, "launch_spacing_seconds": spacing}
    credential = Credential(model="m", harnesses=("command",), **limits)
    agent = AgentConfig(name="a", runtime_family="command", command=("true",))
    return Arm(name=name, agent=agent, credential_name=name, credential=credential, **fields)


def scheduler(jobs, *arms, waiting=""):
    made = Scheduler({one.name: one for one in arms}, jobs)
    for slot, name in enumerate(waiting):
        made.add(Ticket("s", name, slot))
    return made


def drain(made, now=0):
    return "".join(ticket.arm for ticket in iter(lambda: made.take(now), None))


def test_a_waiting_run_holds_no_slot_and_blocks_no_other_key():
    assert drain(scheduler(3, arm("a", cap=1), arm("b"), waiting="aaabbb")) == "abb"


def test_arms_on_one_endpoint_share_its_strictest_cap():
    url = "http://127.0.0.1/v1"
    assert drain(scheduler(9, arm("a", url, cap=5), arm("b", url, cap=2), waiting="abab")) == "ab"


def test_a_login_serves_one_run_unless_its_credential_says_more():
    arms = arm("a", takes_turns=True), arm("b", cap=2, takes_turns=True)
    assert drain(scheduler(9, *arms, waiting="aabbb")) == "abb"


def test_only_urgent_runs_start_while_paused():
    made = scheduler(9, arm("a"), arm("b"), waiting="aa")
    made.paused = True
    made.add(Ticket("s", "b", 0), urgent=True)
    assert (drain(made), made.next_opening()) == ("b", None)


limits = st.tuples(st.sampled_from([None, 1, 2]), st.sampled_from([0, 0, 1.5, 4]))
work = st.lists(st.tuples(st.integers(0, 2), st.integers(1, 6), st.sampled_from([0, 0, 0, 5])), max_size=25)


@given(st.integers(1, 4), st.tuples(limits, limits, limits), work)
def test_no_limit_is_broken_no_slot_is_wasted_and_no_key_starves(jobs, keys, runs):
    """Each run is (key, how long it takes, how long its key cools down afterwards)."""
    arms = [arm(f"k{key}", cap=cap, spacing=spacing) for key, (cap, spacing) in enumerate(keys)]
    made = scheduler(jobs, *arms, waiting=[f"k{key}" for key, _, _ in runs])
    waiting, running, opens, now = list(range(len(runs))), {}, [0.0] * 3, 0.0

    def may_start(slot):
        key = runs[slot][0]
        peers = sum(runs[ticket.slot][0] == key for ticket in running)
        return len(running) < jobs and peers < (keys[key][0] or jobs) and opens[key] <= now

    while waiting or running:
        while ticket := made.take(now):
            assert ticket.slot == next(filter(may_start, waiting))
            key, seconds, _ = runs[ticket.slot]
            waiting.remove(ticket.slot)
            running[ticket], opens[key] = now + seconds, now + keys[key][1]
        assert not any(map(may_start, waiting))
        now = min(moment for moment in (*running.values(), made.next_opening()) if moment is not None)
        for ticket in [ticket for ticket, end in running.items() if end <= now]:
            del running[ticket]
            made.release(ticket)
            key, _, cooling = runs[ticket.slot]
            if cooling:
                made.cool(arms[key].limiter_key, now + cooling)
                opens[key] = max(opens[key], now + cooling)
