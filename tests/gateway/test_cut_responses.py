"""A response that is cut short leaves a cost that is only a lower bound."""

import asyncio
import csv
import json

import orjson
import pytest

from quorum_engine.contracts.economics import uncounted
from quorum_engine.contracts.tokens import Uncounted
from tests.support.campaigns import WORKS
from tests.support.gateway import inference, key_header, streaming

START = {
    "type": "message_start",
    "message": {"id": "m1", "model": "claude-opus-4-8", "usage": {"input_tokens": 200_000, "output_tokens": 0}},
}
"""A dollar's worth."""
PING = b": ping\n\n"
WINDOW = 1_000_000
ASKS = (
    "import os, urllib.request as u; "
    "u.urlopen(u.Request(os.environ['ANTHROPIC_BASE_URL'] + '/v1/messages', os.environ['BODY'].encode(), "
    "{'x-api-key': os.environ['ANTHROPIC_API_KEY']})).read()"
)


@pytest.mark.parametrize(
    ("api", "event", "asked", "usd", "tokens"),
    [
        ("anthropic", START, {"max_tokens": 40_000}, 1, 40_000),
        ("anthropic", PING, {"max_tokens": 40_000}, 11, WINDOW + 40_000),
        ("anthropic", START, {"max_tokens": 40_000, "speed": "fast"}, 3, 40_000),
        ("anthropic", START, {"max_tokens": 9, "tools": [{"type": "web_search_20250305"}]}, None, None),
        ("anthropic", START, {"max_tokens": 9, "context_management": {"edits": [{"type": "compact_1"}]}}, None, None),
        ("openai-chat", PING, {"max_completion_tokens": 9, "n": 2}, None, None),
        ("openai-chat", PING, {"max_completion_tokens": 9, "model": "zzz-9"}, None, None),
        ("openai-responses", PING, {"max_output_tokens": 9, "tools": [{"type": "web_search"}]}, None, None),
        ("openai-responses", PING, {"model": "gpt-5.3-codex"}, 6.3, 800_000),
        (
            "gemini",
            {"usageMetadata": {"promptTokenCount": 9, "candidatesTokenCount": 10}},
            {"generationConfig": {"maxOutputTokens": 1010}},
            0.0075,
            1000,
        ),
    ],
)
async def test_the_request_says_how_much_more_it_can_have_used(rig, api, event, asked, usd, tokens):
    tap = await rig.mocked(api, streaming(event))
    path, body = inference(api)
    await rig.send(tap, "POST", path, json=body | asked, headers=key_header(api, tap.token))
    assert uncounted(tap.approximations) == Uncounted(usd and pytest.approx(usd), tokens)


@pytest.fixture
def cut(rig, stubs):
    """Runs a batch in which each run's first response breaks off after `event`, and its second, if any, is whole."""

    async def run(event, *flags, retried=True):
        async def respond(request):
            events = [START, {"type": "message_stop"}] if retried and len(rig.seen) % 2 == 0 else [event]
            return await streaming(*events)(request)

        stubs.scenario("one")
        stubs.credentials(key={"base_url": await rig.provider(respond)})
        body = orjson.dumps(inference("anthropic")[1] | {"max_tokens": 40_000}).decode()
        script = f'for try in 1 {"2" * retried}; do python3 -c "{ASKS}"; done; {WORKS}'
        stubs.agent(script, default_credential="key", env={"BODY": body})
        return await asyncio.to_thread(
            stubs.run_all, "--jobs", 1, "--sandbox", "none", *flags, env={"KEY": "dummy-key"}
        )

    return run


@pytest.mark.needs("git", "bash", "python3")
async def test_every_view_and_gate_knows_and_the_budget_goes_on(cut, stubs):
    ran = await cut(START, "--repeat", 2, "--budget-usd", 50, "--max-cost-usd", 5)
    assert (ran.returncode, stubs.statuses()) == (2, ["pass", "pass"]), ran.stdout + ran.stderr
    assert "spent: at least $4.00 of $50.00" in ran.stdout

    shown = stubs.quorum("show", "--json", stubs.batch).stdout
    assert json.loads(shown)["spend_is_complete"] is False
    (stubs.root / "saved.json").write_text(shown)
    assert [stubs.quorum("gate", "saved.json", "--max-cost-usd", usd).returncode for usd in (3.9, 6)] == [1, 0]

    run_id = next(iter(stubs.state.runs))
    for view in (["metrics"], ["show", run_id], ["compare", "saved.json", "saved.json"], ["report", "--format", "md"]):
        assert "≥$2.00" in stubs.quorum(*view).stdout.replace("\\", ""), view
    rows = csv.DictReader(stubs.quorum("report", "--format", "csv").stdout.splitlines())
    assert [(row["agent_usd"], row["lower_bound"]) for row in rows] == [("2.0", "True")] * 2


@pytest.mark.needs("git", "bash", "python3")
async def test_a_response_cut_before_any_count_is_not_free(cut, stubs):
    ran = await cut(PING, retried=False)
    (run,) = stubs.state.runs.values()
    assert (run.spending.agent_usd, run.spending.uncounted) == (None, Uncounted(11, WINDOW + 40_000)), ran.stdout
    assert not run.spending.unpriced
    checks = json.loads(stubs.quorum("gate", "--max-cost-usd", 1, "--json").stdout)["checks"]
    assert (checks[0]["gate"], checks[0]["status"]) == ("max_cost_usd", "blocked")
