"""The real CLI as a live run sees it: the scripted model stands where the provider would, and demands its key."""

from pathlib import Path

import pytest

from quorum_engine.agents.claude.toolbox import ClaudeToolbox
from quorum_engine.contracts.credential import Credential
from quorum_engine.contracts.run import Caps
from quorum_engine.contracts.solution import Solution, Step
from quorum_engine.lab.scenario import load_scenario
from tests.support.runs import Ran, run_once
from tests.support.tools import ROOT

pytestmark = pytest.mark.needs("git", "claude")

SNOOP = Step(tool="Bash", args={"command": "env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | tr '\\0' '\\n'"})


async def live_run(rig, tmp_path, *, first=(), answer_as=None, **conditions):
    scenario, ran = load_scenario(ROOT / "scenarios" / "00-quorum-smoke-hello-world"), Ran()
    solution = Solution(steps=(*first, *scenario.solutions["oracle"].steps))
    script = await rig.model.enrol(
        solution, ClaudeToolbox(), api="anthropic", cwd=lambda: ran.workdir, prompts=scenario.turns
    )
    script.answer_as = answer_as
    credential = Credential(
        model="claude-opus-4-8", harnesses=("claude",), api="anthropic", base_url=script.url, api_key_env="TEST_KEY"
    )
    env = {"TEST_KEY": script.key}
    await run_once(tmp_path, scenario, "claude", credential=credential, rehearse=False, env=env, ran=ran, **conditions)
    return ran.verdict, script


async def test_the_agent_finishes_and_the_key_is_nowhere(rig, tmp_path):
    verdict, script = await live_run(rig, tmp_path, first=[SNOOP])
    assert (verdict.final, verdict.mode) == ("pass", "live")
    assert verdict.economics.coding_agent.tokens.total == sum(sent.tokens.total for sent in script.sent)
    seen_by_agent = str(script.requests[-1])
    assert "ANTHROPIC_BASE_URL=" in seen_by_agent and script.key not in seen_by_agent
    assert not [path for path in filter(Path.is_file, tmp_path.rglob("*")) if script.key.encode() in path.read_bytes()]


async def test_an_unrelated_model_makes_the_run_indeterminate(rig, tmp_path):
    verdict, script = await live_run(rig, tmp_path, answer_as="gpt-5.5")
    assert (verdict.final, verdict.error.cause, len(script.sent)) == ("indeterminate", "wrong-model", 1)
    assert "claude-opus-4-8" in verdict.final_reason and "gpt-5.5" in verdict.final_reason
    assert verdict.economics.total_est_cost_usd > 0


async def test_a_turn_cap_ends_the_run_with_nothing_more_sent(rig, tmp_path):
    verdict, script = await live_run(rig, tmp_path, first=[SNOOP], caps=Caps(max_turns=1))
    assert (verdict.final, verdict.limit_reached, len(script.requests)) == ("fail", "turns", 1)
