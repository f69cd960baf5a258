"""The one suite that local, SSH and Ray hosts all pass."""

import json
import os

import pytest

from tests.support.campaigns import WORKS, says, spends_a_dollar
from tests.support.labs import write
from tests.support.tools import wait_until


@pytest.fixture(params=["local", "ssh", "ray"])
def lab(request):
    return request.getfixturevalue(f"{request.param}_lab")


def test_runs_get_their_lab_and_plugin_and_come_home_whole(lab, tmp_path):
    plugin = write(tmp_path / "plugin", {"skills/one/SKILL.md": "Be brief.\n"})
    agent = f"""read -r TASK; {says()}; [ "$TASK" = good ] && {WORKS}
        ln -s a.txt near; ln -s "$PWD/a.txt" absolute; ln -s /etc/hostname outside; mkfifo pipe; touch locked
        chmod 0 locked; printf '#!/bin/sh\\n' > tool; chmod +x tool; mkdir ../beside; echo "$PWD" > ../beside/where"""
    setup = 'cp "$QUORUM_REPO_ROOT/notes/hint" "$SUPERPOWERS_ROOT/skills/one/SKILL.md" .\n'
    write(lab.root, {"notes/hint": "hint\n", "agent.sh": agent})
    files = {"setup.sh": setup, "hidden/test.sh": "grep -q done absolute\n"}
    for name in ("good", "bad"):
        post = "command-succeeds 'sh \"$QUORUM_HIDDEN_DIR/test.sh\"'"
        lab.scenario(name, post, pre="file-exists hint\n    file-exists SKILL.md", files=files)
    lab.agent(logged=True)
    config = json.loads((lab.root / "coding_agents/stub.yaml").read_text()) | {"command": ["bash", "agent.sh"]}
    write(lab.root, {"coding_agents/stub.yaml": json.dumps(config)})

    done = lab.run_all("--host", lab.host, "--plugin", plugin)

    runs = {run.ticket.scenario: run for run in lab.state.runs.values()}
    assert {name: run.outcome.final for name, run in runs.items()} == {"good": "pass", "bad": "fail"}, done
    assert (done.returncode, {run.host for run in runs.values()}) == (1, {lab.host})
    folder, provenance = lab.results / runs["good"].id, lab.verdict(runs["good"])["provenance"]
    workdir = folder / "coding-agent-workdir"
    assert provenance["host"] == ("big-box" if lab.host == "box" else os.uname().nodename)
    assert provenance["sandbox"] == "bubblewrap"
    assert (folder / "beside/where").read_text() == f"{provenance['run_dir']}/coding-agent-workdir\n"
    assert ((workdir / "near").read_text(), os.readlink(workdir / "outside")) == ("done\n", "/etc/hostname")
    assert os.access(workdir / "tool", os.X_OK) and (workdir / "locked").exists()
    assert "Done." in (folder / "trajectory.json").read_text()
    assert not list(folder.glob(".incoming-*"))
    if lab.host != "local":
        wait_until(lambda: not os.path.exists(provenance["run_dir"]))

    for locked in lab.results.glob("*/coding-agent-workdir/locked"):
        locked.chmod(0o600)
    regraded = lab.quorum("regrade", lab.batch.name)
    assert [run.regrades for run in lab.state.runs.values()] == [1, 1], regraded
    assert sorted(lab.statuses()) == ["fail", "pass"]


def test_a_run_is_seen_live_and_its_detached_child_is_gone_before_it_reads_stopped(lab):
    lab.scenario()
    lab.agent(f"{lab.LEAVES_A_CHILD} {spends_a_dollar()}; echo thinking; sleep 1000", logged=True)
    with lab.begin("--host", lab.host):
        (run,) = lab.wait_for(lambda state: state.spent_usd == 1).running.values()
        shown = [lab.results / run.id / name for name in ("session.jsonl", "agent-output.log", "phase.json")]
        for path, text in zip(shown, ("Done.", "thinking", '"agent"'), strict=True):
            wait_until(lambda: path.exists() and text in path.read_text())  # noqa: B023
        wait_until((lab.board / "forked").exists)
        assert lab.child_lives()
        with lab.background("stop", "--run", run.id):
            lab.wait_for(lambda state: not state.running)
            assert not lab.child_lives()
    assert (lab.causes(), lab.state.spent_usd) == (["stopped"], 1)


def test_the_budget_cuts_a_run_that_would_spend_for_ever(lab):
    lab.scenario()
    lab.agent("; sleep 0.4; ".join(spends_a_dollar(f"m{number}") for number in range(50)), logged=True)
    done = lab.run_all("--host", lab.host, "--budget-usd", 3, "--repeat", 2, "--jobs", 1)
    assert (done.returncode, lab.causes()) == (2, ["budget"]), done
    assert 3 <= lab.state.spent_usd < 10
    assert [slot.holdup for slot in lab.state.slots()] == [None, "budget"]


def test_a_run_that_was_stopped_in_its_checks_is_graded_on_its_host_without_its_agent(lab):
    waits = f"echo x >> {lab.board}/began; test -e {lab.board}/go || sleep 1000"
    lab.scenario(post=f"command-succeeds 'sh own.sh && rm a.txt && {{ {waits}; }}'")
    own = """printf 'test -e %q -a $(id -u) = %s' "$PWD/a.txt" "$(id -u)" > own.sh"""
    lab.agent(f"{spends_a_dollar()}; {WORKS}; {own}", logged=True)
    start = ["run-all", "--coding-agents", "stub", "--host", lab.host, "--budget-usd", 9]
    for times, words in enumerate((start, ["resume"]), 1):
        with lab.background(*words) as engine:
            wait_until(lambda: len(lab.began()) == times)  # noqa: B023
            engine.terminate()
            assert (engine.wait(60), lab.causes()) == (2, ["stopped"])
    lab.go()
    assert (lab.quorum("resume").returncode, lab.causes(), lab.state.spent_usd) == (0, ["pass"], 1)


def test_after_the_engine_is_killed_no_run_is_executed_twice_unasked(lab):
    lab.scenario()
    lab.agent(f"{lab.WAITS}; {WORKS}")
    with lab.begin("--host", lab.host) as engine:
        wait_until(lab.began)
        engine.kill()
    lab.go()
    done = lab.quorum("resume")
    assert done.returncode == 0, done
    assert lab.causes() == (["interrupted", "pass"] if lab.host == "local" else ["pass"])
    assert len(lab.began()) == len(lab.state.runs)
