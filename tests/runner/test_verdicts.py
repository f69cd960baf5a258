"""Whole runs of stub agents, for the cases in which a verdict is easily got wrong."""

import json
import socket
import subprocess
import sys

import pytest

from quorum_engine.contracts.run import Caps
from quorum_engine.runner import run
from tests.support.campaigns import WORKS, calls, provider_fails, says, spends_a_dollar
from tests.support.runs import Ran, run_once

CUT_LINE = (
    """printf '{"type":"assistant","message":{"id":"m9","content":[{"type":"tool_use","name":"Ed' >> ~/log.jsonl"""
)
NO_EDIT = "check-transcript tool-not-called Edit"


@pytest.fixture
def play(stubs, tmp_path):
    async def play(script, post="file-exists a.txt", *, logged=True, conditions=None, **scenario):
        stubs.agent(script, logged=logged)
        return await run_once(
            tmp_path, stubs.scenario(post=post, **scenario), "stub", lab=stubs.root, **conditions or {}
        )

    return play


def ruling(ran):
    return ran.verdict.final, ran.verdict.error and ran.verdict.error.cause


@pytest.mark.parametrize(
    ("script", "post", "expected"),
    [
        (f"{says()}; {WORKS}", "file-exists a.txt", ("pass", None)),
        (says(), "file-exists a.txt", ("fail", None)),
        (says(), NO_EDIT, ("pass", None)),
        (calls("Edit"), NO_EDIT, ("fail", None)),
        (f"{says()}; {CUT_LINE}", NO_EDIT, ("indeterminate", "no-trace")),
        (f"{says()}; {CUT_LINE}", "not check-transcript tool-called Edit", ("indeterminate", "no-trace")),
        ("true", NO_EDIT, ("indeterminate", "no-trace")),
        (f"echo 429 rate limit; {says('429 rate limit')}; {WORKS}", "file-exists a.txt", ("pass", None)),
        (f"{WORKS}; {provider_fails(401)}; exit 0", "file-exists a.txt", ("indeterminate", "auth")),
        (f"{provider_fails(429)}; exit 1", "file-exists a.txt", ("indeterminate", "rate-limited")),
        (f"{provider_fails(429)}; {says()}; {WORKS}", "file-exists a.txt", ("pass", None)),
        (f"{WORKS}; kill -SEGV $$", "file-exists a.txt", ("indeterminate", "agent-crashed")),
        ("true", "file-exists t.sh\nnot command-succeeds './t.sh --bad'", ("fail", None)),
        ("true", """file-exists '*.md'\nfile-contains "$(ls *.md)" Plan""", ("fail", None)),
        (WORKS, "file-exists a.txt\ngrep -q hello a.txt", ("indeterminate", "check-broken")),
        (WORKS, "file-exists a.txt\ngrep -q hello a.txt || return 1", ("indeterminate", "check-broken")),
        (WORKS, "file-exists a.txt\ngrep -q hello a.txt || exit 1", ("indeterminate", "check-broken")),
        (WORKS, "command-succeeds 'cp a.txt /tmp/built'\ncommand-succeeds 'test -f /tmp/built'", ("pass", None)),
        (WORKS, "not command-succeeds no-such-program", ("indeterminate", "check-broken")),
    ],
)
async def test_whose_doing_it_was(play, script, post, expected):
    assert ruling(await play(script, post)) == expected


async def test_working_past_the_time_limit_with_the_work_not_done_fails(play):
    ran = await play(f"{spends_a_dollar()}; sleep 1000", front="quorum_max_time: 1s")
    assert (ran.verdict.final, ran.verdict.limit_reached) == ("fail", "time")
    assert ran.verdict.economics.total_est_cost_usd == 1


async def test_time_that_runs_out_while_the_provider_refuses_is_not_the_agents_fault(play):
    ran = await play(f"{provider_fails(429)}; sleep 1000", front="quorum_max_time: 1s")
    assert ruling(ran) == ("indeterminate", "rate-limited")


@pytest.mark.parametrize(
    ("caps", "limit"),
    [(Caps(max_turns=1), "turns"), (Caps(max_tokens=300_000), "tokens"), (Caps(max_run_cost_usd=1.5), "cost")],
)
async def test_a_cap_is_enforced_from_the_log_where_there_is_no_gateway(play, caps, limit):
    ran = await play(f"{spends_a_dollar()}; {spends_a_dollar('m2')}; sleep 1000", conditions={"caps": caps})
    assert (ran.verdict.final, ran.verdict.limit_reached) == ("fail", limit)


async def test_a_budget_cuts_a_run_that_only_its_log_meters(play):
    spends = spends_a_dollar("'$n'")
    script = f"for n in $(seq 9999); do {spends}; sleep 0.1; done"
    assert ruling(await play(script, conditions={"ran": Ran(budget_usd=1)})) == ("indeterminate", "budget")


async def test_checks_that_differ_from_their_manifest_pass_nothing(play):
    entry = {"phase": "post", "check": "git-repo", "args": [], "negated": False, "count": 1}
    ran = await play(WORKS, files={"checks-manifest.json": json.dumps({"schema_version": 1, "entries": [entry]})})
    assert ruling(ran) == ("indeterminate", "check-broken")


async def test_a_failure_on_a_disk_that_filled_up_is_not_the_agents(play, monkeypatch):
    monkeypatch.setattr(run, "FULL_DISK_BYTES", 1 << 62)
    assert ruling(await play("true")) == ("indeterminate", "internal")
    assert ruling(await play(provider_fails(401))) == ("indeterminate", "auth"), "the first cause stands"


async def test_a_launch_folder_that_is_not_there_is_the_setups_fault(play):
    ran = await play(WORKS, files={"setup.sh": "#!/bin/bash\necho nowhere > .quorum-launch-cwd\n"})
    assert ruling(ran) == ("indeterminate", "setup-failed")
    assert ".quorum-launch-cwd names nowhere" in ran.verdict.final_reason


async def test_code_of_the_agents_that_loops_under_a_check_fails(play, stubs):
    stubs.settings(command=0.3)
    ran = await play("echo 'while :; do :; done' > t.sh", "command-succeeds 'bash t.sh'")
    assert ruling(ran) == ("fail", None)


@pytest.mark.parametrize("line", ["sleep 1000", "kill -9 $$"])
@pytest.mark.parametrize("where", ["setup", "pre"])
async def test_a_setup_or_pre_that_hangs_or_dies_never_starts_the_agent(play, stubs, where, line):
    stubs.settings(setup=0.5, checks=0.5)
    broken = {"pre": line} if where == "pre" else {"files": {"setup.sh": f"#!/bin/bash\n{line}\n"}}
    ran = await play('touch "$BOARD/ran"', **broken)
    assert ran.verdict.final == "indeterminate"
    assert ran.verdict.error.stage == {"setup": "setup", "pre": "checks"}[where]
    assert not (stubs.board / "ran").exists()


async def test_a_server_from_setup_serves_the_agent_and_ends_with_the_run(play, stubs):
    server = "setsid env -i sh -c 'while :; do touch beat; sleep 0.02; done' &"
    script = f"rm -f beat; until [ -e beat ]; do sleep 0.01; done; {WORKS}"
    ran = await play(script, files={"setup.sh": f"#!/bin/bash\n{server}\n"})
    stubs.results = ran.run_dir
    assert ran.verdict.final == "pass"
    assert stubs.processes() == []


@pytest.mark.needs("git")
async def test_no_git_command_finds_a_repository_that_encloses_the_run(play, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    setup = {"setup.sh": "#!/bin/bash\n! git status\n"}
    ran = await play("! git status", "command-succeeds 'git status'", files=setup, conditions={"sandbox": "none"})
    assert ruling(ran) == ("fail", None)


@pytest.mark.parametrize(
    ("binds", "sandboxed", "final"), [(1, "auto", "pass"), (2, "auto", "fail"), (1, "none", "indeterminate")]
)
async def test_a_port_that_another_run_holds_is_not_the_agents_fault(play, binds, sandboxed, final):
    with socket.create_server(("127.0.0.1", 0)) as neighbour:
        serve = f"import socket; held = [socket.create_server({neighbour.getsockname()}) for _ in range({binds})]"
        post = f"command-succeeds '{sys.executable} serve.py'"
        ran = await play(f'echo "{serve}" > serve.py', post, conditions={"sandbox": sandboxed})
    assert ran.verdict.final == final


async def test_temporary_files_last_from_setup_through_every_turn(play):
    files = {"setup.sh": "#!/bin/bash\nmktemp > made\n", "task.md": "one\n<!-- turn -->\ntwo\n"}
    ran = await play('test -f "$(cat made)" && echo $TASK >> /tmp/x && cp /tmp/x a.txt', files=files)
    assert (ran.workdir / "a.txt").read_text() == "one\ntwo\n"
    assert not (ran.run_dir / ".tmp").exists()


async def test_a_failed_pre_check_spends_nothing(play, stubs):
    ran = await play('touch "$BOARD/ran"', pre="file-exists missing")
    assert ruling(ran) == ("indeterminate", "pre-check-failed")
    assert not (stubs.board / "ran").exists()


@pytest.mark.parametrize(
    ("limit", "final"),
    [
        ("quorum_max_changed_files: 2", "pass"),
        ("quorum_max_changed_files: 1", "fail"),
        ("quorum_max_diff_lines: 3", "pass"),
        ("quorum_max_diff_lines: 2", "fail"),
        ("quorum_allowed_paths: a.txt, src/**", "pass"),
        ("quorum_allowed_paths: *.txt", "fail"),
    ],
)
async def test_scope(play, limit, final):
    ran = await play(f"{WORKS}; mkdir src; seq 2 > src/b.txt", front=limit)
    assert ran.verdict.final == final


async def test_the_agent_starts_where_setup_says(play):
    setup = '#!/bin/bash\nmkdir ../beside; echo "$PWD/../beside" > .quorum-launch-cwd\n'
    ran = await play(WORKS, "file-exists ../beside/a.txt", files={"setup.sh": setup})
    assert ran.verdict.final == "pass"
    assert (ran.run_dir / "beside/a.txt").is_file() and not (ran.run_dir / "beside").is_symlink()


async def test_odd_output_bytes_change_nothing(play):
    ran = await play(rf"printf '\xff\xfe\x00\xc3'; sleep 0.05; printf '\xa9'; {WORKS}", logged=False)
    assert ran.verdict.final == "pass"
    assert (ran.run_dir / "agent-output.log").read_bytes() == b"\xff\xfe\x00" + "é".encode()
    assert ran.trace.replies[0].text.endswith("é")


async def test_the_run_folder_has_tsqs_shape_and_is_private(play):
    ran = await play(f"{calls('Write', input_tokens=7)}; {WORKS}")
    verdict = json.loads((ran.run_dir / "verdict.json").read_text())
    assert list(verdict)[:7] == ["schema", "final", "final_reason", "gauntlet", "checks", "error", "economics"]
    assert (verdict["credential"], verdict["os"], "labels" in verdict) == ("none", "linux", False)
    assert verdict["provenance"]["sandbox"] == "bubblewrap"
    assert json.loads((ran.run_dir / "phase.json").read_text())["identity"]["agent"] == "stub"
    assert json.loads((ran.run_dir / "coding-agent-token-usage.json").read_text())["total_input"] == 7
    files = [path for path in ran.run_dir.iterdir() if path.is_file()]
    assert {"trajectory.json", "credentials.snapshot.yaml", "changes.diff"} <= {path.name for path in files}
    assert all(path.stat().st_mode & 0o077 == 0 for path in (ran.run_dir, *files))


async def test_a_subagent_on_the_right_model_does_not_excuse_a_main_agent_on_another(play, stubs):
    stubs.credentials(mine={"gateway": False})
    child = says(response="m2", input_tokens=9).replace('{"type"', '{"isSidechain": true, "agentId": "a", "type"', 1)
    script = f"{child}; {says(model='gpt-5.5', input_tokens=9)}; {WORKS}"
    ran = await play(script, conditions={"credential": "mine", "env": {"KEY": "dummy"}})
    assert ruling(ran) == ("indeterminate", "wrong-model")
