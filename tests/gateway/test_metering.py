import gzip

import aiohttp
import orjson
import pytest

from quorum_engine.contracts.run import Caps
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.gateway.scripted.neutral import Answer
from quorum_engine.gateway.sse import DONE, frame
from quorum_engine.gateway.tap import MAX_ABANDONED
from quorum_engine.gateway.toolbox import NativeCall
from quorum_engine.trace.economics import economics, token_usage
from tests.support.gateway import APIS, MODELS, Wallet, answering, forever, inference, streaming
from tests.support.tools import until

CALL = Answer("I will run it, and this sentence is long enough for several deltas.", (NativeCall("run", {"x": "é"}),))
START = {
    "type": "message_start",
    "message": {"id": "m1", "model": "claude-opus-4-8", "usage": {"input_tokens": 1000, "output_tokens": 1}},
}
CHUNK = {"id": "c1", "model": "gpt-5.5", "choices": [{"delta": {"content": "hi"}}]}
STOP = {"id": "c1", "model": "gpt-5.5", "choices": [{"delta": {}, "finish_reason": "stop"}]}


def message(**usage):
    return {"type": "message", "id": "m1", "model": "claude-opus-4-8", "content": [], "usage": usage}


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("api", APIS)
async def test_the_meter_reports_what_the_model_sent(rig, api, stream):
    purse = Wallet()
    tap, script = await rig.scripted(api, CALL, purse=purse, spender="qa")
    for _ in range(2):
        assert (await rig.ask(tap, stream=stream)).status == 200
    assert [(c.tokens, c.response_id) for c in tap.charges] == [(s.tokens, s.response_id) for s in script.sent]
    assert all(charge.usd > 0 and charge.time for charge in tap.charges)
    assert purse.charges == [("qa", charge) for charge in tap.charges]
    assert (tap.models, tap.tool_calls_seen, tap.turns, rig.changes) == ([MODELS[api]], 2, 2, 4)
    assert (tap.trouble, tap.fatal, tap.approximations, tap.waited_seconds) == (None, None, [], 0)


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"prompt_tokens": 50, "completion_tokens": 7, "prompt_cache_hit_tokens": 30}, Tokens(20, 0, 30, 7)),
        ({"prompt_tokens": 50, "completion_tokens": 7, "cached_tokens": 30}, Tokens(20, 0, 30, 7)),
        ({"prompt_tokens": 50, "completion_tokens": 7, "total_tokens": 157}, Tokens(50, 0, 0, 107)),
        ({"prompt_tokens": 50, "completion_tokens": 7, "prompt_tokens_details": None}, Tokens(50, 0, 0, 7)),
    ],
)
async def test_usage_as_other_chat_servers_write_it(rig, usage, expected):
    in_choice = STOP | {"choices": [STOP["choices"][0] | {"usage": usage}]}
    for last in (STOP | {"usage": usage}, in_choice):
        tap = await rig.mocked("openai-chat", streaming(b": keep-alive\r\n\r\n", CHUNK, last))
        await rig.ask(tap)
        assert ([charge.tokens for charge in tap.charges], tap.trouble) == ([expected], None)


async def test_a_million_tokens_written_to_the_one_hour_cache(rig):
    usage = {"cache_creation_input_tokens": 10**6, "cache_creation": {"ephemeral_1h_input_tokens": 10**6}}
    tap = await rig.mocked("anthropic", answering(message(**usage)))
    await rig.ask(tap, stream=False)
    assert tap.charges[0].usd == 10


async def test_tariffs_searches_and_compactions_are_paid_for(rig):
    async def cost(**usage):
        tap = await rig.mocked("anthropic", answering(message(input_tokens=1000, **usage)))
        await rig.ask(tap, stream=False)
        return tap.charges[0].usd

    plain = await cost()
    assert await cost(speed="fast") > plain
    assert await cost(server_tool_use={"web_search_requests": 2}) == pytest.approx(plain + 0.02)
    parts = [{"type": "compaction", "input_tokens": 1000}, {"type": "message", "input_tokens": 1000}]
    assert await cost(iterations=parts) == pytest.approx(2 * plain)


async def test_an_advisor_is_charged_at_its_own_price(rig):
    advice = {"type": "advisor_message", "model": "claude-opus-5", "input_tokens": 7}
    tap = await rig.mocked("anthropic", answering(message(input_tokens=5, iterations=[advice])))
    await rig.ask(tap, stream=False)
    assert [(c.model, c.tokens.total) for c in tap.charges] == [("claude-opus-4-8", 5), ("claude-opus-5", 7)]
    assert tap.wrong_model() is None


async def test_compressed_requests_and_responses_are_metered(rig):
    packed = gzip.compress(frame(START) + frame({"type": "message_stop"}))
    headers = {"Content-Encoding": "gzip", "Content-Type": "text/event-stream"}
    tap = await rig.mocked("anthropic", answering(packed, headers=headers))
    path, body = inference("anthropic")
    sent = gzip.compress(orjson.dumps(body))
    headers = {"Content-Encoding": "gzip", "Accept-Encoding": "gzip, br, zstd"}
    reply = await rig.send(tap, "POST", path, data=sent, headers=headers)
    assert reply.body == gzip.decompress(packed)
    assert (rig.seen[0].body, rig.seen[0].headers["Accept-Encoding"]) == (sent, "gzip")
    assert (tap.charges[0].tokens.input, tap.turns) == (1000, 1)


async def test_a_gemini_stream_sent_as_one_array_is_metered(rig):
    last = {"candidates": [{"finishReason": "STOP"}], "usageMetadata": {"promptTokenCount": 9, "thoughtsTokenCount": 4}}
    tap = await rig.mocked("gemini", answering([{"usageMetadata": {"promptTokenCount": 9}}, last]))
    await rig.ask(tap)
    assert [charge.tokens for charge in tap.charges] == [Tokens(input=9, output=4)]


async def test_no_usage_means_an_unknown_cost(rig):
    tap = await rig.mocked("openai-chat", streaming(CHUNK, STOP, frame(DONE)))
    assert [(await rig.ask(tap)).status for _ in range(2)] == [200, 200]
    usage = token_usage(tap.charges, duration_ms=1, metered_by="gateway", approximations=tap.approximations)
    assert (usage.est_cost_usd, usage.unpriced_models) == (None, ("gpt-5.5",))
    assert [approximation.kind for approximation in usage.approximations] == ["response-without-usage"]


@pytest.mark.parametrize("limit", [{"caps": Caps(max_run_cost_usd=5)}, {"purse": Wallet(5)}])
async def test_no_usage_under_a_dollar_limit_stops_the_run(rig, limit):
    tap = await rig.mocked("openai-chat", streaming(CHUNK, STOP, frame(DONE)), **limit)
    assert [(await rig.ask(tap)).status for _ in range(2)] == [200, 400]
    assert (tap.fatal.cause, tap.limit_reached, len(rig.seen)) == ("budget", None, 1)
    assert "reports no usage" in tap.fatal.message


async def test_a_client_that_leaves_is_charged_what_was_seen(rig):
    tap = await rig.mocked("anthropic", streaming(START, then=forever))
    async with rig.post(tap) as response:
        await response.content.readline()
    await until(lambda: tap.charges)
    usage = token_usage(tap.charges, duration_ms=1, metered_by="gateway", approximations=tap.approximations)
    money = economics(usage, None, qa_expected=False)
    assert (usage.total_input, money.partial, tap.trouble, tap.turns) == (1000, True, None, 0)
    assert money.total_est_cost_usd > 0


async def test_closing_a_tap_cuts_its_stream_and_charges_it(rig):
    tap = await rig.mocked("anthropic", streaming(START, then=forever))
    async with rig.post(tap) as response:
        await response.content.readline()
        await tap.close()
        assert [charge.tokens.input for charge in tap.charges] == [1000]
        with pytest.raises(aiohttp.ClientError):
            await response.read()


async def test_a_client_that_leaves_at_the_last_event_has_a_whole_response(rig):
    done = {"type": "response.completed", "response": {"usage": {"input_tokens": 5, "output_tokens": 2}}}
    tap = await rig.mocked("openai-responses", streaming(done, then=forever))
    async with rig.post(tap) as response:
        await response.content.readline()
        assert (tap.turns, tap.approximations, tap.charges[0].model) == (1, [], "gpt-5.5")


async def test_dropping_streams_before_their_usage_is_no_way_round_a_budget(rig):
    tap = await rig.mocked("openai-chat", streaming(CHUNK, then=forever), purse=Wallet(5))
    for _ in range(MAX_ABANDONED + 1):
        async with rig.post(tap) as response:
            assert response.status == 200
        await until(lambda: not tap.handlers)
    assert (await rig.ask(tap)).status == 400
    assert tap.fatal.cause == "budget"
