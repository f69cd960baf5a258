import asyncio

import orjson
import pytest

from quorum_engine.contracts.run import Caps
from tests.support.gateway import APIS, Wallet

ONE_DOLLAR = {"model": "zzz-9", "prices": {"input": 0, "output": 1e6 / 89}}
"""The scripted model's first response has 89 output tokens."""


@pytest.mark.parametrize("api", APIS)
async def test_the_request_after_the_last_turn_is_refused(rig, api):
    tap, script = await rig.scripted(api, caps=Caps(max_turns=2))
    assert [(await rig.ask(tap, tools=tools)).status for tools in (True, False, True, False)] == [200] * 4
    assert tap.limit_reached is None
    reply = await rig.ask(tap)
    assert (reply.status, tap.limit_reached, len(script.requests)) == (400, "turns", 4)
    assert "turns limit" in orjson.loads(reply.body)["error"]["message"]
    assert (tap.fatal, tap.trouble) == (None, None)


async def test_cache_reads_do_not_count_against_the_token_cap(rig):
    tap, script = await rig.scripted("anthropic", caps=Caps(max_tokens=2000))
    assert [(await rig.ask(tap)).status for _ in range(3)] == [200, 200, 400]
    assert script.sent[0].tokens.fresh < 2000 < script.sent[0].tokens.total
    assert tap.limit_reached == "tokens"


async def test_a_run_that_ends_exactly_at_its_cost_cap_is_untouched(rig):
    tap, _ = await rig.scripted("anthropic", caps=Caps(max_run_cost_usd=1), **ONE_DOLLAR)
    await rig.ask(tap, model="zzz-9")
    assert (tap.charges[0].usd, tap.limit_reached) == (pytest.approx(1), None)
    assert ((await rig.ask(tap, model="zzz-9")).status, tap.limit_reached) == (400, "cost")


async def test_a_budget_is_overshot_by_the_requests_in_flight_at_most(rig):
    purse = Wallet(3)
    runs = [await rig.scripted("anthropic", purse=purse, **ONE_DOLLAR) for _ in range(4)]

    async def spend(tap):
        while (await rig.ask(tap, model="zzz-9")).status == 200:
            pass

    await asyncio.gather(*(spend(tap) for tap, _ in runs))
    assert 3 <= len(purse.charges) <= 2 + len(runs)
    assert sum(len(script.sent) for _, script in runs) == len(purse.charges)
    assert {(tap.fatal.cause, tap.limit_reached) for tap, _ in runs} == {("budget", None)}


async def test_counting_tokens_is_free_even_past_a_cap(rig):
    tap, _ = await rig.scripted("anthropic", purse=Wallet(0))
    reply = await rig.send(tap, "POST", "/v1/messages/count_tokens", json={"messages": []})
    assert (orjson.loads(reply.body)["input_tokens"] > 0, tap.charges, tap.fatal) == (True, [], None)


async def test_an_unknown_model_has_no_cost_and_cannot_run_on_under_a_cap(rig):
    tap, _ = await rig.scripted("anthropic", model="zzz-9", caps=Caps(max_run_cost_usd=1))
    assert [(await rig.ask(tap, model="zzz-9")).status for _ in range(2)] == [200, 400]
    assert tap.charges[0].usd is None
    assert "zzz-9 has no known price" in tap.fatal.message


async def test_the_cost_cap_is_on_the_sum_of_the_responses(rig):
    tap, _ = await rig.scripted("anthropic", caps=Caps(max_run_cost_usd=2), **ONE_DOLLAR)
    assert [(await rig.ask(tap, model="zzz-9")).status for _ in range(3)] == [200, 200, 400]
