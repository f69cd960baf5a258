"""SSH hosts that go silent, freeze, vanish and come back."""

import json

import pytest

from quorum_engine.campaign.places import OUTPOST
from tests.support.campaigns import WORKS, spends_a_dollar
from tests.support.tools import command_lines, wait_until

QUICK = {"keepalive": 0.1}


def status(state, host):
    return state.hosts[host].status if host in state.hosts else None


def host_events(lab, status):
    events = map(json.loads, (lab.batch / "journal.jsonl").read_text().rpartition("\n")[0].splitlines())
    return sum(event["event"] == "host" and event["status"] == status for event in events)


def test_a_link_that_goes_silent_ten_times_is_noticed_and_no_run_executes_twice(ssh_lab, relay):
    lab = ssh_lab
    lab.hosts(far={**QUICK, "slots": 3})
    lab.scenario()
    lab.agent(
        f'echo "$PWD" >> "$BOARD/began"; until rm "$BOARD/one" || [ -e "$BOARD/go" ]; do sleep 0.05; done; {WORKS}'
    )
    with lab.begin("--repeat", 12) as engine:
        wait_until(lab.began)
        for times in range(1, 11):
            lab.wait_for(lambda state: status(state, "far") == "up")
            noticed = host_events(lab, "away")
            (lab.board / "one").touch()
            if times % 2:  # else it goes silent while a run is ending
                wait_until(lambda: not (lab.board / "one").exists())
            relay.go_silent()
            wait_until(lambda: host_events(lab, "away") > noticed)  # noqa: B023
        lab.go()
        assert engine.wait(60) == 0
    assert lab.causes() == ["pass"] * 12
    assert len(lab.began()) == len(set(lab.began())) == 12


def test_a_host_that_vanishes_leaves_its_finished_runs_here_and_resume_runs_only_the_rest(ssh_lab, site, home):
    lab, doomed = ssh_lab, site.box("doomed")
    site.introduce(home, doomed=doomed.port)
    lab.hosts(doomed={"slots": 1, "patience": 0.2})
    for name in ("a", "b", "c", "d", "e", "f"):
        lab.scenario(name, files={"setup.sh": "exit 3\n"} if name == "c" else {})
    lab.agent(f'echo $TASK >> "$BOARD/tasks"; {spends_a_dollar()}; [ $TASK = d ] && sleep 1000; {WORKS}', logged=True)
    with lab.begin() as engine:
        lab.wait_for(lambda state: state.spent_usd == 3)
        doomed.vanish()
        assert engine.wait(60) == 2
    assert lab.statuses() == ["pass", "pass", "indeterminate", "indeterminate", "skipped", "skipped"]
    assert "no-host: doomed is lost" in lab.said
    first, _, _, lost = lab.state.runs.values()
    assert (lab.results / first.id / "coding-agent-workdir/a.txt").exists()
    assert (lost.outcome.cause, lost.outcome.triage, lost.spending.usd) == ("host-lost", "host lost", 1)
    assert lab.quorum("resume").returncode == 64

    doomed.start()
    lab.quorum("resume")
    doomed.vanish()
    assert lab.tally("tasks") == ["a", "b", "d", "e", "f"]
    assert lab.statuses() == ["pass", "pass", "indeterminate", "indeterminate", "pass", "pass"]


def test_the_queue_moves_to_another_host_and_a_lost_run_is_collected_later(ssh_lab, relay):
    lab = ssh_lab
    lab.hosts(far={"keepalive": 0.5, "slots": 1, "patience": 0}, local={"slots": 1})
    lab.scenario()
    lab.agent(f"{lab.WAITS}; {WORKS}")
    with lab.begin("--repeat", 4) as engine:
        wait_until(lambda: len(lab.began()) == 2)
        relay.refusing = True
        relay.go_silent()
        lab.wait_for(lambda state: state.tally["indeterminate"])
        lab.go()
        assert engine.wait(60) == 2
    assert lab.causes() == ["host-lost", "pass", "pass", "pass"]
    relay.refusing = False
    assert lab.quorum("resume").returncode == 0
    assert (lab.causes(), len(lab.began())) == (["pass"] * 4, 4)


@pytest.mark.parametrize("order", ["stop", "stop while it is lost", "resume", "rerun"])
def test_a_lost_run_that_is_still_at_work_obeys_once_its_host_is_back(ssh_lab, relay, order):
    lab = ssh_lab
    lab.hosts(far={"keepalive": 0.3, "patience": 0})
    lab.scenario()
    lab.agent(f'[ -e "$BOARD/forked" ] || {{ {lab.LEAVES_A_CHILD} {lab.WAITS}; }}; {WORKS}')
    with lab.begin() as engine:
        wait_until((lab.board / "forked").exists)
        relay.refusing = True
        relay.go_silent()
        assert engine.wait(60) == 2
    if order == "stop while it is lost":
        lab.quorum("stop", *lab.state.runs)
    assert (lab.causes(), lab.child_lives()) == (["host-lost"], True)
    relay.refusing = False
    words = {"stop": ["stop"], "rerun": ["rerun", "--indeterminate"]}.get(order, ["resume"])
    with lab.background(*words) as engine:
        if order == "resume":
            lab.wait_for(lambda state: state.running)
            lab.go()
        engine.wait(60)
    expected = {"resume": ["pass"], "rerun": ["pass", "stopped"]}.get(order, ["stopped"])
    assert (lab.causes(), lab.child_lives()) == (expected, False)


def test_a_lost_run_is_running_again_when_its_host_returns_to_a_live_engine(ssh_lab, relay):
    lab = ssh_lab
    lab.hosts(far={"keepalive": 0.3, "slots": 1, "patience": 0}, local={"slots": 1})
    lab.scenario()
    lab.agent(f"{spends_a_dollar('a')}; {lab.WAITS}; {spends_a_dollar('b')}; {WORKS}", logged=True)
    with lab.begin("--repeat", 2, "--budget-usd", 20) as engine:
        wait_until(lambda: len(lab.began()) == 2)
        relay.refusing = True
        relay.go_silent()
        lab.wait_for(lambda state: state.tally["indeterminate"])
        relay.refusing = False
        lab.wait_for(lambda state: len(state.running) == 2)
        lab.go()
        assert engine.wait(60) == 0
    assert (len(lab.began()), lab.state.spent_usd, lab.state.leased, lab.state.unpriced_runs) == (2, 4, {}, 0)


def test_resume_collects_a_lost_run_whose_lease_holds_the_rest_of_the_budget(ssh_lab, relay):
    lab = ssh_lab
    lab.hosts(far={"keepalive": 0.3, "slots": 1, "patience": 0})
    lab.scenario()
    lab.agent(f"{lab.WAITS}; {spends_a_dollar()}; {WORKS}", logged=True)
    with lab.begin("--repeat", 2, "--budget-usd", 10) as engine:
        wait_until(lab.began)
        relay.refusing = True
        relay.go_silent()
        assert engine.wait(60) == 2
    lab.go()
    relay.refusing = False
    assert lab.quorum("resume", "--budget-usd", lab.state.forfeited_usd).returncode == 0
    assert (lab.causes(), lab.state.spent_usd) == (["pass", "pass"], 2)


@pytest.mark.parametrize("sandbox_", ["auto", "none"])
def test_a_grading_whose_link_drops_is_finished_by_the_next_resume(ssh_lab, relay, sandbox_):
    lab = ssh_lab
    lab.hosts(far={"keepalive": 0.3})
    waits = f"echo x >> {lab.board}/began; until [ -e {lab.board}/go ]; do sleep 0.05; done"
    lab.scenario(post=f"command-succeeds '{waits}; sh own.sh'")
    lab.agent(f"""{spends_a_dollar()}; {WORKS}; printf 'cat %q' "$PWD/a.txt" > own.sh""", logged=True)
    with lab.begin("--sandbox", sandbox_) as engine:
        wait_until(lab.began)
        engine.terminate()
        engine.wait(60)
    with lab.background("resume") as engine:
        wait_until(lambda: len(lab.began()) == 2)
        relay.go_silent()
        assert (engine.wait(60), lab.causes()) == (2, ["interrupted"])
    with lab.background("resume") as engine:
        wait_until(lambda: len(lab.began()) == 3)
        lab.go()
        assert (engine.wait(60), lab.causes(), lab.state.spent_usd) == (0, ["pass"], 1)


def test_a_frozen_worker_is_away_and_its_run_is_collected_when_it_thaws(ssh_lab, box):
    lab = ssh_lab
    lab.hosts(box={"keepalive": 0.5})
    lab.scenario()
    lab.agent(f"{lab.WAITS}; {WORKS}")
    with lab.begin() as engine:
        wait_until(lab.began)
        (worker,) = (one for one, words in command_lines(box.processes()) if OUTPOST in words)
        worker.suspend()
        try:
            state = lab.wait_for(lambda state: status(state, "box") == "away")
        finally:
            worker.resume()
        assert state.hosts["box"].detail == "its worker has said nothing for 5 s"
        lab.go()
        assert (engine.wait(60), len(lab.began())) == (0, 1)


def test_a_lease_binds_a_run_that_cannot_be_reached(ssh_lab, relay):
    lab = ssh_lab
    lab.hosts(far={**QUICK, "slots": 2})
    lab.scenario()
    spending = "; sleep 0.4; ".join(spends_a_dollar(f"m{number}") for number in range(50))
    lab.agent(f"{lab.WAITS}; trap 'echo cut >> \"$BOARD/cut\"; exit' INT; {spending}", logged=True)
    with lab.begin("--repeat", 2, "--budget-usd", 10) as engine:
        wait_until(lambda: len(lab.began()) == 2)
        relay.refusing = True
        relay.go_silent()
        lab.wait_for(lambda state: status(state, "far") == "away")
        assert [run.allowance for run in lab.state.running.values()] == [5, 5]
        lab.go()
        wait_until(lambda: len(lab.tally("cut")) == 2)
        relay.refusing = False
        engine.wait(60)
    assert lab.causes() == ["budget", "budget"]
    assert lab.state.spent_usd < 20
