"""`--driver gauntlet`, against a stand-in that really runs the launcher in a tmux server of its own."""

import asyncio
import os

import pytest

from quorum_engine.campaign.history import load_state
from quorum_engine.sandbox import tags
from quorum_engine.sandbox.beneath import read_beneath, walk_beneath
from quorum_engine.store.targets import find_batch
from tests.support.cli import quorum
from tests.support.labs import write
from tests.support.qa import cause_of
from tests.support.tools import until

pytestmark = pytest.mark.needs("python3", "tmux")
START = """#!/usr/bin/env bash
if [ "$1" = --version ]; then echo 1.2.3; exit; fi
printf '%s\\n' "$@" > gauntlet-agent/argv; env > gauntlet-agent/env
socket=$(mktemp -u); trap 'rm -f "$socket"' EXIT
t() { tmux -S "$socket" -f /dev/null "$@"; }
result() {
    mkdir -p gauntlet-agent/results/one_1
    echo '{"usage": {"input_tokens": 40, "output_tokens": 25}, "model": "claude-sonnet-5"}' \\
        > gauntlet-agent/results/one_1/usage.jsonl
    echo "{\\"status\\": \\"$1\\", \\"summary\\": \\"Seen.\\"}" > gauntlet-agent/results/one_1/result.json
}
await() { until "$@" >/dev/null 2>&1; do sleep 0.05; done; }
shows() { t capture-pane -p | grep -q "$1"; }
launcher=$PWD/gauntlet-agent/context/launch-agent
"""
SESSION = """t new-session -d "$launcher"; await shows ready; t send-keys -l "$message"; t send-keys Enter\n"""


async def run(qa, script, scenario=None, **options):
    program = write(qa.folder / "bin", {"gauntlet": START + script}) / "gauntlet"
    program.chmod(0o755)
    env = {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}", "UNRELATED": "operator's"}
    ran = await qa.run(scenario, driver="gauntlet", env=env, **options)
    assert not tags.living(tags.family(str(ran.run_dir)))
    return ran


@pytest.mark.usefixtures("on_a_terminal")
async def test_gauntlet_works_the_sandboxed_agent_through_our_launcher(qa):
    scenario = qa.write_lab("file-contains a.txt unseen")
    howto = "Run $QUORUM_LAUNCH_AGENT in $QUORUM_AGENT_CWD_SH; ${QUORUM_AGENT_HOME} and $OTHER stay."
    write(qa.lab, {"coding_agents/command-context/HOWTO.md": howto, "coding_agents/command-context/launch-agent": "x"})
    message = f"env > env.txt; test -e {scenario}/checks.sh || echo unseen > a.txt"

    ran = await run(
        qa,
        f"message='{message}'\n{SESSION}await test -e home/ended; result pass",
        scenario,
        agent_env={"OWN": "s3cr3t"},
    )

    assert (ran.verdict.final, ran.verdict.gauntlet.run_id) == ("pass", "one_1"), ran.verdict.final_reason
    assert ran.verdict.economics.gauntlet.tokens.total == 65 and ran.verdict.provenance.gauntlet_version == "1.2.3"
    state = ran.run_dir / "gauntlet-agent"
    assert (state / "argv").read_text().splitlines() == [
        *("run", str(scenario / "story.md"), "--adapter", "tui", "--target", "stub", "--project-dir", str(ran.run_dir)),
        *("--state-dir", "gauntlet-agent", "--silent", "--model", "agent=claude-sonnet-5", "--max-time", "10m"),
    ]
    own, agents = (state / "env").read_text(), (ran.workdir / "env.txt").read_text()
    assert "ANTHROPIC_API_KEY=quorum-" in own and f"QUORUM_AGENT_CWD={ran.workdir}" in own and "UNRELATED" not in own
    assert "OWN=s3cr3t" in agents and "ANTHROPIC" not in agents and "TMUX" not in agents
    assert (state / "context/HOWTO.md").read_text() == (
        f"Run {state}/context/launch-agent in {ran.workdir}; ${{QUORUM_AGENT_HOME}} and $OTHER stay."
    )
    kept = b"".join(read_beneath(state, name) for name, _ in walk_beneath(state))
    assert b"s3cr3t" not in kept and qa.script.key.encode() not in kept


@pytest.mark.parametrize("command", [["sh"], ["sh", "-c", "{prompt}"], ["sh", "{prompt_file}"]])
async def test_an_agent_without_a_ui_takes_its_message_from_the_launcher(qa, command):
    scenario = qa.write_lab(logged=False, command=command)

    ran = await run(qa, """"$launcher" "echo 'a b' > a.txt"; result pass""", scenario)

    assert ran.verdict.final == "pass" and (ran.workdir / "a.txt").read_text() == "a b\n"


async def test_what_gauntlet_found_outlasts_a_stop_in_the_checks_and_no_other_judge_is_paid(qa):
    scenario = qa.write_lab("command-succeeds 'test -e ../go || sleep 1000'", logged=False, command=["sh"])
    program = write(qa.folder / "bin", {"gauntlet": f'{START}"$launcher" true; result fail'}) / "gauntlet"
    program.chmod(0o755)
    env = {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"} | qa.env
    start = ("run-all", "--coding-agents", "stub", "--grader-credential", "qa", "--driver", "gauntlet", "--detach")
    quorum(*start, "--scenarios", scenario.name, cwd=qa.lab, env=env)
    batch = find_batch(None, qa.lab / "results")
    (run_id,) = await until(lambda: [run.id for run in load_state(batch).runs.values() if run.phase == "checks"])
    quorum("stop", cwd=qa.lab)
    (qa.lab / "results" / run_id / "go").touch()

    resumed = await asyncio.to_thread(quorum, "resume", cwd=qa.lab, env=env)

    assert "the judge failed it: Seen." in resumed.stdout
    assert (list(load_state(batch).runs), qa.judge_requests) == ([run_id], [])


async def test_the_time_limit_ends_the_agent_and_gauntlet_may_still_report(qa):
    scenario = qa.write_lab(front="quorum_max_time: 1s", logged=False, command=["sh"])

    ran = await run(qa, '"$launcher" "sleep 600"; result fail; sleep 600', scenario)

    assert (ran.verdict.final, ran.verdict.limit_reached, ran.verdict.gauntlet.status) == ("fail", "time", "fail")


@pytest.mark.parametrize(
    ("script", "reason"),
    [("echo 'no such model' >&2; exit 3", "status 3 and no verdict: no such model"), ("result fail", "never started")],
)
async def test_a_gauntlet_that_cannot_drive_is_not_the_agents_fault(qa, script, reason):
    ran = await run(qa, script)

    assert cause_of(ran.verdict) == ("indeterminate", "qa-failed") and reason in ran.verdict.final_reason
