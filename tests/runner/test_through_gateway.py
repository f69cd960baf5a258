"""Whole runs of a stub agent whose requests go through the gateway to a scripted model."""

import json
import shlex

import pytest

from quorum_engine.contracts.run import Caps
from quorum_engine.gateway.scripted.model import ScriptedModel
from quorum_engine.gateway.scripted.neutral import Answer
from quorum_engine.gateway.toolbox import NativeCall
from tests.support.campaigns import WORKS, says, spends_a_dollar
from tests.support.gateway import inference
from tests.support.runs import Ran, run_once

pytestmark = pytest.mark.needs("curl")

PATH, BODY = inference("anthropic")
ASKS = (
    'curl -fsS -H "x-api-key: $KEY" -H "content-type: application/json" '
    f'-d {shlex.quote(json.dumps(BODY))} "$ANTHROPIC_BASE_URL{PATH}"'
)
WAITS = "sleep 1000"


@pytest.fixture
async def script():
    model = ScriptedModel()
    yield await model.enrol_responder(lambda _: Answer("Hello.", (NativeCall("run", {}),)), api="anthropic")
    await model.close()


@pytest.fixture
def play(stubs, tmp_path, script):
    async def play(commands, post="file-exists a.txt", front="", **options):
        stubs.agent(commands, logged=True)
        stubs.credentials(mine={"base_url": script.url})
        scenario, access = stubs.scenario(post=post, front=front), {"credential": "mine", "env": {"KEY": script.key}}
        return (await run_once(tmp_path, scenario, "stub", lab=stubs.root, **access, **options)).verdict

    return play


async def test_a_wait_of_an_hour_ends_the_run_long_before_its_limit(play, script):
    script.fail_with(429, 3600)
    verdict = await play(f"{ASKS}; {WAITS}", front="quorum_max_time: 1h")
    assert (verdict.final, verdict.error.cause, verdict.limit_reached) == ("indeterminate", "rate-limited", None)


async def test_time_lost_to_a_provider_that_recovered_is_not_the_agents_fault(play, script):
    script.fail_with(503, times=1)
    verdict = await play(f"{ASKS}; sleep 0.2; {ASKS}; {WAITS}", front="quorum_max_time: 1s")
    assert (verdict.final, verdict.error.cause) == ("indeterminate", "provider-error")


async def test_a_cli_that_dies_of_its_turn_cap_fails(play):
    verdict = await play(f"{ASKS}; exec {ASKS}", caps=Caps(max_turns=1))
    assert (verdict.final, verdict.limit_reached) == ("fail", "turns")


async def test_a_run_that_the_budget_cuts_is_not_graded(play):
    verdict = await play(f"{WORKS}; {ASKS}; {ASKS}; {WAITS}", ran=Ran(budget_usd=0.001))
    assert (verdict.final, verdict.error.cause) == ("indeterminate", "budget")


async def test_a_log_that_lacks_the_calls_which_the_gateway_saw_proves_nothing(play):
    verdict = await play(f"{ASKS}; {says()}", "check-transcript tool-not-called Edit")
    assert (verdict.final, verdict.error.cause) == ("indeterminate", "no-trace")


async def test_what_the_gateway_metered_is_not_counted_again_from_the_log(play, script):
    verdict = await play(f"{ASKS}; {spends_a_dollar()}; {WORKS}")
    assert verdict.economics.coding_agent.tokens.total == script.sent[0].tokens.total


async def test_an_unrelated_model_is_named_beside_the_one_asked_for(play, script):
    script.answer_as = "gpt-5.5"
    verdict = await play(f"{WORKS}; {ASKS}")
    assert (verdict.final, verdict.error.cause) == ("indeterminate", "wrong-model")
    assert "claude-opus-4-8" in verdict.final_reason and "gpt-5.5" in verdict.final_reason


async def test_a_key_that_the_agent_came_by_otherwise_is_not_in_the_diff(play, script, tmp_path):
    await play(f"echo key={script.key} > a.txt")
    [diff] = tmp_path.glob("results/*/changes.diff")
    assert f"+key={'*' * len(script.key)}" in diff.read_text()
