"""A run whose agent had finished is graded from what is stored, wherever that is sound, and is not paid for again."""

import asyncio
import json
import os
import signal

import pytest

from quorum_engine.campaign.history import load_state
from quorum_engine.campaign.local_client import LocalClient
from quorum_engine.contracts.control import Start
from quorum_engine.gateway.scripted.neutral import Answer
from quorum_engine.store.runs import read_verdict
from quorum_engine.store.targets import find_batch
from tests.support.campaigns import WORKS, spends_a_dollar
from tests.support.cli import COMMAND, quorum
from tests.support.qa import KEY_VARIABLE, PASS, scripted_qa
from tests.support.tools import until, wait_until

RUN_ALL = ("run-all", "--coding-agents", "stub")
SERVER = {"setup.sh": "sleep 1000 &\n"}


def cut_in_checks(stubs, number, *options, command=":", more="", work=WORKS, files=None):
    """The post-check runs `command`, and then waits until the board says go."""
    board = stubs.board
    waits = f"echo x >> {board}/checking; test -e {board}/go || sleep 1000"
    stubs.scenario(post=f"command-succeeds '{command} && {{ {waits}; }}'\n{more}", files=files)
    stubs.agent(f'echo run >> "$BOARD/ran"; {spends_a_dollar()}; {work}', logged=True)
    with stubs.background(*RUN_ALL, *options) as engine:
        wait_until(lambda: stubs.tally("checking"))
        engine.send_signal(number)
        engine.wait(60)


def resumed(stubs, *words):
    (stubs.board / "go").touch()
    done = stubs.quorum(*words or ["resume"])
    print(done.stdout, done.stderr)
    return stubs.statuses(), len(stubs.tally("ran"))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize(("work", "final"), [(WORKS, "pass"), ("echo wrong > a.txt", "fail")])
def test_checks_start_again_on_the_work_as_the_agent_left_it_even_with_the_budget_spent(stubs, number, work, final):
    spoils = "mkdir build ~/state && cp a.txt build && echo done > a.txt && mkdir -p ~/.cache && date > ~/.cache/x"
    cut_in_checks(stubs, number, "--budget-usd", 1, command=spoils, more="file-contains build/a.txt done", work=work)
    assert resumed(stubs) == ([final], 1)
    (run,) = stubs.state.runs.values()
    assert (stubs.state.spent_usd, read_verdict(stubs.results / run.id).economics.partial) == (1, False)
    assert "`quorum resume` only grades" in stubs.verdict(run)["final_reason"]
    assert [json.loads(line)["final"] for line in (stubs.batch / "results.jsonl").read_text().splitlines()] == [final]


@pytest.mark.parametrize(
    ("number", "how", "why"),
    [
        (signal.SIGKILL, {"files": SERVER}, "process"),
        (signal.SIGTERM, {"work": 'touch "$HOME/x"', "command": 'rm "$HOME/x"'}, "home/x"),
        (signal.SIGKILL, {"work": "mkdir .venv; touch .venv/x", "command": "rm .venv/x"}, ".venv/x"),
        (signal.SIGTERM, {"work": "touch /tmp/made", "command": "test -e /tmp/made"}, "/tmp"),
    ],
)
def test_checks_that_would_not_find_what_they_found_before_get_a_new_run(stubs, number, how, why):
    cut_in_checks(stubs, number, **how)
    assert resumed(stubs) == (["pass"], 2)
    assert why in next(iter(stubs.state.runs.values())).outcome.reason


@pytest.mark.parametrize(("files", "runs"), [(None, 1), (SERVER, 2)])
def test_a_verdict_that_does_not_say_what_ended_with_its_run_is_graded_by_what_the_scenario_starts(stubs, files, runs):
    cut_in_checks(stubs, signal.SIGTERM, "--sandbox", "none", files=files)
    (path,) = stubs.results.glob("*/verdict.json")
    stored = json.loads(path.read_text())
    del stored["transients"], stored["checked"]
    path.write_text(json.dumps(stored))
    assert resumed(stubs) == (["pass"], runs)


def test_a_check_that_had_passed_and_fails_on_the_copy_does_not_fail_the_run(stubs):
    once = f"true'\ncommand-succeeds 'mkdir {stubs.board}/once'\ncommand-succeeds 'true"
    cut_in_checks(stubs, signal.SIGTERM, command=once)
    assert resumed(stubs) == (["indeterminate"], 1)
    assert "does not pass on a copy" in next(iter(stubs.state.runs.values())).outcome.reason


def test_work_that_a_power_cut_may_have_truncated_is_not_graded(stubs):
    cut_in_checks(stubs, signal.SIGKILL)
    for path in stubs.results.glob("*/.ungraded.json"):
        os.utime(path, (1, 1))
    next(stubs.results.glob("*/coding-agent-workdir/a.txt")).write_text("")
    assert resumed(stubs) == (["pass"], 2)


def test_a_rerun_runs_the_agent(stubs):
    cut_in_checks(stubs, signal.SIGTERM)
    assert resumed(stubs, "rerun", "--indeterminate") == (["pass"], 2)


async def test_grading_that_a_client_starts_is_seen_can_be_stopped_and_outlasts_a_crash(stubs):
    await asyncio.to_thread(cut_in_checks, stubs, signal.SIGTERM, "--sandbox", "none")
    (run,) = stubs.state.runs.values()
    async with LocalClient(stubs.batch) as client:
        assert (await client.send(Start(tickets=(run.ticket,)))).tickets == (run.ticket,)
        await until(lambda: len(stubs.tally("checking")) == 2)
        assert [(one.id, one.phase) for one in stubs.state.running.values()] == [(run.id, "checks")]
        assert stubs.quorum("stop").returncode == 0
        assert (stubs.state.runs[run.id].outcome.cause, stubs.state.running) == ("stopped", {})
        await client.send(Start(everything=True))
        await until(lambda: len(stubs.tally("checking")) == 3)
        os.kill(stubs.state.pid, signal.SIGKILL)
        await until(lambda: stubs.state.engine == "lost")
    assert resumed(stubs) == (["pass"], 1)
    assert (stubs.processes(), list(stubs.results.glob(".*/"))) == ([], [])


@pytest.mark.needs("python3", "git")
@pytest.mark.usefixtures("sandbox")
async def test_only_the_judge_is_asked_again_and_all_that_it_cost_is_on_the_budget(tmp_path, monkeypatch):
    async with scripted_qa(tmp_path) as qa:
        monkeypatch.setenv(KEY_VARIABLE, qa.script.key)
        qa.write_lab("""command-succeeds 'mkdir "$HOME/once" && touch "$HOME/once/only"'""")
        qa.judge = [lambda _: qa.script.fail_with(429, 60, times=1) or Answer("Hm.")] * 2 + [PASS]

        def state():
            return load_state(find_batch(None, qa.lab / "results"))

        for words, requests in ((*RUN_ALL, "--grader-credential", "qa", "--budget-usd", "9"), 4), (["resume"], 6):
            engine = await asyncio.create_subprocess_exec(*COMMAND, *words, cwd=qa.lab)
            try:
                await until(lambda: len(qa.script.requests) == requests)  # noqa: B023
            finally:
                engine.kill()
                await engine.wait()

        async with LocalClient(find_batch(None, qa.lab / "results")) as client:
            client.variables = {KEY_VARIABLE: ""}
            await client.send(Start(everything=True))
            await until(lambda: not state().busy)
        (run,) = state().runs.values()
        assert f"{KEY_VARIABLE} is not set" in run.outcome.reason
        await until(lambda: state().engine == "down")

        assert (await asyncio.to_thread(quorum, "resume", cwd=qa.lab)).returncode == 0
        side = read_verdict(qa.lab / "results" / run.id).economics.gauntlet
        assert (len(state().runs), len(qa.user_requests)) == (1, 2)
        assert side.tokens.total == sum(sent.tokens.total for sent in qa.script.sent)
        assert state().spent_usd == pytest.approx(side.est_cost_usd)


@pytest.mark.parametrize(
    ("work", "then", "now", "final"),
    [
        ("echo true > own.sh", "command-succeeds 'sh own.sh'", "file-exists b.txt", "fail"),
        ("touch /tmp/x; echo cat /tmp/x > own.sh", "command-succeeds 'sh own.sh'", "file-exists a.txt", "pass"),
        ("touch /tmp/x", "file-exists a.txt", "command-succeeds 'cat /tmp/x'", "pass"),
    ],
)
def test_an_added_check_fails_a_run_only_if_the_copy_is_as_good_as_the_original(stubs, work, then, now, final):
    stubs.scenario(post=then)
    stubs.agent(f"{WORKS}; {work}")
    assert stubs.run_all().returncode == 0
    stubs.scenario(post=f"{then}\n{now}")
    assert stubs.quorum("regrade").returncode == {"fail": 1, "pass": 2}[final]
    assert stubs.statuses() == [final]
