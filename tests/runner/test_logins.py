"""Subscription logins, lent to a stand-in for Codex whose refresh token works once."""

import asyncio
import json
import os

import pytest

from quorum_engine.agents.adapter import Login
from quorum_engine.runner.logins import Loan, is_refresh, reclaim
from quorum_engine.store.scrub import Scrubber
from tests.support.labs import write
from tests.support.runs import Ran, run_once
from tests.support.tools import until

STAND_IN = """#!/usr/bin/env python3
import json, os, pathlib, sys, time
if "--help" in sys.argv: sys.exit()
login, server = pathlib.Path.home() / ".codex/auth.json", pathlib.Path(os.environ["BOARD"], "valid")
tokens = json.loads(login.read_text())
if tokens["tokens"]["refresh_token"] != server.read_text(): sys.exit("the refresh token was already used")
tokens["tokens"]["refresh_token"] = "refresh-" + os.urandom(8).hex()
server.write_text(tokens["tokens"]["refresh_token"])
login.write_text(json.dumps(tokens))
pathlib.Path("a.txt").write_text(login.read_text())
if os.environ.get("MUTE"): sys.exit()
log = login.parent / "sessions/rollout-1.jsonl"
log.parent.mkdir()
message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": login.read_text()}]}
log.write_text(json.dumps({"type": "response_item", "payload": message}) + "\\n")
print(login.read_text())
time.sleep(float(os.environ.get("LINGER", 0)))
"""


def login(token, account="mine", **more):
    return json.dumps({"tokens": {"refresh_token": token, "account_id": account}, **more}).encode()


@pytest.fixture
def subscriber(stubs, tmp_path):
    operator = write(tmp_path / "operator", {"auth.json": login("refresh-original")})
    (stubs.board / "valid").write_text("refresh-original")
    (write(stubs.board, {"codex": STAND_IN}) / "codex").chmod(0o755)
    write(stubs.root, {"coding_agents/codex.yaml": f"name: codex\nbinary: {stubs.board / 'codex'}\n"})
    scenario = stubs.scenario()

    def run(ran=None, **env):
        options = {"env": {"CODEX_AUTH_HOME": str(operator)}, "agent_env": {"BOARD": str(stubs.board), **env}}
        return run_once(tmp_path, scenario, "codex", lab=stubs.root, rehearse=False, ran=ran, **options)

    return run, operator / "auth.json"


def leaks(run_dir):
    return [path for path in run_dir.rglob("*") if path.is_file() and b"refresh-" in path.read_bytes()]


async def test_runs_that_share_a_one_use_token_all_work_and_so_does_the_operators_login(subscriber, stubs):
    run, source = subscriber
    runs = await asyncio.gather(run(), run(), run())
    assert [ran.verdict.final for ran in runs] == ["pass"] * 3
    assert source.read_bytes() == login((stubs.board / "valid").read_text())
    for ran in runs:
        assert not (ran.run_dir / "home/.codex/auth.json").exists()
        assert leaks(ran.run_dir) == []


async def test_a_refresh_reaches_the_operator_during_the_run_and_a_stop_removes_the_copy(subscriber):
    run, source = subscriber
    ran = Ran()
    running = asyncio.create_task(run(ran, LINGER="1000"))
    await until(lambda: b"original" not in source.read_bytes())
    ran.stop.set()
    await running
    assert ran.verdict.error.stage == "stopped"
    assert not (ran.run_dir / "home/.codex/auth.json").exists()
    assert leaks(ran.run_dir) == []


@pytest.mark.parametrize(
    ("after", "accepted"),
    [
        (login("new"), True),
        (login("new", last_refresh="today"), True),
        (login("new", account="theirs"), False),
        (login("new", token_url="http://127.0.0.1:1"), False),
        (login(""), False),
        (login(None), False),
        (login("new")[:-3], False),
        (b"{}", False),
        (b"[]", False),
    ],
)
def test_only_a_change_of_tokens_is_a_refresh(after, accepted):
    assert is_refresh(login("old"), after) is accepted


async def test_a_shared_login_passes_a_refresh_to_the_other_run(tmp_path):
    lent = Login(write(tmp_path, {"source": login("old")}) / "source", "auth.json")
    loans = [Loan([lent], tmp_path / name, Scrubber(), shared=True) for name in "ab"]
    for loan in loans:
        await loan.begin()
    (tmp_path / "a/auth.json").write_bytes(login("new"))
    for loan in loans:
        loan.sync()
    assert (tmp_path / "b/auth.json").read_bytes() == lent.source.read_bytes() == login("new")
    for loan in loans:
        loan.end()


async def test_a_login_that_the_operator_renewed_meanwhile_is_kept(tmp_path):
    lent = Login(write(tmp_path, {"source": login("old")}) / "source", "auth.json")
    loan = Loan([lent], tmp_path / "home", Scrubber(), shared=False)
    await loan.begin()
    lent.source.write_bytes(login("operator's"))
    (tmp_path / "home/auth.json").write_bytes(login("agent's"))
    loan.end()
    assert lent.source.read_bytes() == login("operator's")


def test_a_refresh_survives_the_engines_death(tmp_path):
    write(tmp_path, {"source": login("old"), "home/auth.json": login("new")})
    os.utime(tmp_path / "source", (1, 1))
    reclaim([Login(tmp_path / "source", "auth.json")], tmp_path / "home", Scrubber())
    assert (tmp_path / "source").read_bytes() == login("new")
    assert not (tmp_path / "home/auth.json").exists()


def test_an_older_copy_does_not_replace_the_login_after_the_engines_death(tmp_path):
    write(tmp_path, {"source": login("new"), "home/auth.json": login("old")})
    os.utime(tmp_path / "home/auth.json", (1, 1))
    reclaim([Login(tmp_path / "source", "auth.json")], tmp_path / "home", Scrubber())
    assert (tmp_path / "source").read_bytes() == login("new")


async def test_an_agent_cannot_move_the_operator_to_another_account(tmp_path):
    lent = Login(write(tmp_path, {"source": login("old")}) / "source", "auth.json")
    loan = Loan([lent], tmp_path / "home", Scrubber(), shared=False)
    await loan.begin()
    (tmp_path / "home/auth.json").write_bytes(login("new", account="theirs"))
    loan.end()
    assert lent.source.read_bytes() == login("old")


async def test_a_real_agent_that_logs_nothing_is_not_graded(subscriber):
    verdict = (await subscriber[0](MUTE="1")).verdict
    assert (verdict.final, verdict.error.cause) == ("indeterminate", "no-trace")
