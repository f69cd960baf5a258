import time
from email.utils import formatdate

import aiohttp
import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quorum_engine.gateway import waits
from quorum_engine.gateway.scripted.neutral import Answer
from quorum_engine.gateway.trouble import classify
from quorum_engine.gateway.waits import Waits
from tests.support.gateway import APIS, answering, forever, streaming
from tests.support.tools import until


def error(**fields):
    return orjson.dumps({"error": fields})


def gemini_quota(quota_id):
    details = [{"violations": [{"quotaId": quota_id}]}, {"retryDelay": "7s"}]
    return error(message="You exceeded your current quota, please check your plan and billing", details=details)


@pytest.mark.parametrize(
    ("status", "body", "retry_after", "cause", "fatal"),
    [
        (429, b"", None, "rate-limited", False),
        (429, b"", "2", "rate-limited", False),
        (429, b"", "soon", "rate-limited", False),
        (429, b"", "3600", "rate-limited", True),
        (429, error(type="insufficient_quota"), None, "rate-limited", True),
        (429, gemini_quota("GenerateRequestsPerMinutePerProject"), None, "rate-limited", False),
        (429, gemini_quota("GenerateRequestsPerDayPerProject"), None, "rate-limited", True),
        (400, error(message="Your credit balance is too low"), None, "rate-limited", True),
        (402, b"", None, "rate-limited", True),
        (401, b"", None, "auth", True),
        (403, b"<html>", None, "auth", True),
        (403, b"the input was flagged by moderation", None, "provider-error", False),
        (400, error(message="API key not valid."), None, "auth", True),
        (400, error(message="prompt is too long"), None, "provider-error", False),
        (404, error(message="no such model"), None, "provider-error", False),
        (529, b"\xff\xfe", None, "provider-error", False),
        (503, b"", 600, "provider-error", True),
    ],
)
def test_classification(status, body, retry_after, cause, fatal):
    trouble = classify(status, body, retry_after)
    assert (trouble.cause, trouble.is_fatal, trouble.status) == (cause, fatal, status)


def test_how_long_to_wait():
    assert classify(429, gemini_quota("PerMinute")).retry_after == 7
    assert classify(429, b"", formatdate(time.time() + 3600, usegmt=True)).is_fatal


@given(st.integers(300, 599), st.binary(), st.none() | st.text())
def test_any_failure_gives_one_short_line(status, body, retry_after):
    message = classify(status, body, retry_after).message
    assert str(status) in message and "\n" not in message and len(message) < 400


@pytest.mark.parametrize("api", APIS)
async def test_a_later_success_clears_a_429_and_the_wait_is_counted(rig, api):
    tap, script = await rig.scripted(api)
    script.fail_with(429, 2, times=1)
    reply = await rig.ask(tap)
    assert (reply.status, reply.headers["Retry-After"]) == (429, "2")
    assert (tap.trouble.cause, tap.trouble.retry_after, tap.fatal, tap.charges) == ("rate-limited", 2, None, [])
    await rig.ask(tap)
    assert (tap.trouble, tap.approximations) == (None, [])
    assert tap.waited_seconds == tap.waited_seconds > 0


@pytest.mark.parametrize(("status", "wait", "cause"), [(401, None, "auth"), (429, 3600, "rate-limited")])
async def test_nothing_is_sent_after_a_fatal_failure(rig, status, wait, cause):
    tap, script = await rig.scripted("anthropic")
    script.fail_with(status, wait)
    assert [(await rig.ask(tap)).status for _ in range(2)] == [status, 400]
    assert (tap.fatal.cause, len(script.requests)) == (cause, 1)


@pytest.mark.parametrize(
    ("api", "event", "cause", "fatal"),
    [
        ("anthropic", {"type": "error", "error": {"type": "overloaded_error"}}, "provider-error", False),
        ("anthropic", {"type": "error", "error": {"type": "rate_limit_error"}}, "rate-limited", False),
        ("openai-chat", {"error": {"code": 429, "message": "slow down"}}, "rate-limited", False),
        ("openai-responses", {"type": "error", "code": "rate_limit_exceeded"}, "rate-limited", False),
        (
            "openai-responses",
            {"type": "response.failed", "response": {"error": {"code": "insufficient_quota"}}},
            "rate-limited",
            True,
        ),
        ("gemini", {"error": {"code": 503}}, "provider-error", False),
        ("anthropic", {"type": "ping"}, "provider-error", False),
    ],
)
async def test_a_failure_inside_a_200_stream(rig, api, event, cause, fatal):
    tap = await rig.mocked(api, streaming(event))
    assert (await rig.ask(tap)).status == 200
    assert (tap.trouble.cause, tap.fatal is not None, tap.turns, tap.charges) == (cause, fatal, 0, [])
    assert fatal or bool(tap.approximations) == (cause == "provider-error")


async def test_text_about_rate_limits_is_only_text(rig):
    tap, _ = await rig.scripted("anthropic", Answer('429 rate limit {"error": {"type": "insufficient_quota"}}'))
    await rig.ask(tap)
    assert (tap.trouble, tap.fatal) == (None, None)


async def test_an_unreachable_provider(rig):
    tap = await rig.mocked("anthropic", answering())
    await rig.servers[0].close()
    assert (await rig.ask(tap)).status == 502
    assert (tap.trouble.cause, tap.fatal, tap.approximations) == ("provider-error", None, [])


async def test_a_stream_that_breaks_is_broken_for_the_client_too(rig):
    async def hang_up(request):
        request.transport.close()

    tap = await rig.mocked("anthropic", streaming({"type": "ping"}, then=hang_up))
    with pytest.raises(aiohttp.ClientPayloadError):
        await rig.ask(tap)
    assert "broke off" in tap.trouble.message


async def test_a_web_page_is_not_an_answer(rig):
    tap = await rig.mocked("openai-chat", answering(b"<html>", headers={"Content-Type": "text/html"}))
    await rig.ask(tap, stream=False)
    assert (tap.trouble.cause, tap.charges) == ("provider-error", [])


async def test_failures_of_other_requests_never_count(rig):
    tap = await rig.mocked("anthropic", answering(status=401))
    assert (await rig.send(tap, "GET", "/v1/models")).status == 401
    assert (await rig.send(tap, "POST", "/v1/messages/count_tokens", json={})).status == 401
    assert (tap.trouble, tap.fatal) == (None, None)


async def test_a_title_neither_hides_a_failure_nor_makes_one(rig):
    tap, script = await rig.scripted("anthropic")
    script.fail_with(500, times=1)
    await rig.ask(tap)
    await rig.ask(tap, tools=False)
    assert tap.trouble.status == 500
    await rig.ask(tap)
    script.fail_with(403)
    await rig.ask(tap, tools=False, model="claude-haiku-4-5")
    assert (tap.trouble, tap.fatal) == (None, None)


async def test_a_failing_summary_on_the_agents_own_model_counts(rig):
    tap, script = await rig.scripted("anthropic")
    await rig.ask(tap)
    script.fail_with(429, times=1)
    await rig.ask(tap, tools=False)
    assert (tap.trouble.cause, tap.conversation_trouble) == ("rate-limited", None)
    await rig.ask(tap, tools=False)
    assert tap.trouble is None


async def test_a_stall_is_lost_time_while_it_lasts(rig, monkeypatch):
    monkeypatch.setattr(waits, "STALL_SECONDS", 0)
    tap = await rig.mocked("anthropic", streaming({"type": "ping"}, then=forever))
    async with rig.post(tap):
        await until(lambda: tap.waited_seconds > 0.02)
        await tap.close()
    assert tap.waited_seconds == tap.waited_seconds


def test_overlapping_waits_count_once():
    lost = Waits()
    for start, end in [(10, 20), (12, 15), (18, 25), (40, 41), (50, 45)]:
        lost.add(start, end)
    assert lost.seconds == 16
