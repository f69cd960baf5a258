"""Batches whose engine is on the host, and the cockpit on remote work."""

import json
import re
import shlex
import subprocess
from contextlib import contextmanager, suppress

import pytest

from quorum_engine.campaign.remote_client import RemoteClient
from quorum_engine.contracts.settings import HostSettings
from quorum_engine.store.runs import read_verdict
from tests.support.campaigns import WORKS, says
from tests.support.cli import COMMAND
from tests.support.tools import wait_until


class Tmux:
    def __init__(self, socket):
        self._socket = socket

    def __call__(self, *words):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self._socket, *words]
        return subprocess.run(command, capture_output=True, text=True).stdout

    def see(self, *texts):
        with suppress(AssertionError):
            wait_until(lambda: all(text in screen for screen in [self("capture-pane", "-p")] for text in texts))
            return
        raise AssertionError(f"expected {texts} in\n{self('capture-pane', '-p')}")


@contextmanager
def in_tmux(lab, *args):
    tmux = Tmux(lab.board / "tmux")
    command = f"{shlex.join([*COMMAND, *map(str, args)])}; sleep 1000"
    tmux("new-session", "-d", "-x", "170", "-y", "40", "-c", lab.root, command)
    try:
        yield tmux
    finally:
        tmux("kill-server")


@pytest.mark.needs("tmux")
def test_in_tmux_two_hosts_fill_the_grid_a_log_tails_live_and_x_stops_a_remote_run(ssh_lab, site, home):
    lab, second = ssh_lab, site.box("second-box")
    site.introduce(home, other=second.port)
    lab.hosts(box={"slots": 2}, other={"slots": 2})
    for name in ("a-slow", "b", "c", "d"):
        lab.scenario(name)
    slow = f"{says('First words.')}; {lab.WAITS}; {says('Later words.', response='m2')}; sleep 1000"
    lab.agent(f"[ $TASK = a-slow ] && {{ {slow}; }}; {says()}; {lab.WAITS}; {WORKS}", logged=True)
    with in_tmux(lab, "run-all", "--coding-agents", "stub", "--tui") as tmux:
        tmux.see("box ●2", "other ●2", "First words.")
        lab.go()
        tmux.see("✓3", "Later words.")
        tmux("send-keys", "x")
        tmux.see("Stop")
        tmux("send-keys", "y")
        tmux.see("⊘1", "stopped by the operator")
    second.vanish()
    assert {lab.verdict(run)["provenance"]["host"] for run in lab.state.runs.values()} == {"big-box", "second-box"}


@pytest.mark.needs("tmux")
def test_a_batch_on_a_host_outlives_the_local_process_and_is_attached_to_and_pulled(ssh_lab):
    lab = ssh_lab
    lab.scenario()
    lab.agent(f"{says('Said far away.')}; {lab.WAITS}; {WORKS}", logged=True)
    with lab.begin("--on", "box", "--repeat", 3, "--jobs", 2) as local:
        wait_until(lambda: len(lab.began()) == 2)
        local.kill()
    address = re.search(r"attach (box:\S+)`", lab.said)[1]
    assert len(json.loads(lab.quorum("status", address, "--json").stdout)["running"]) == 2
    early = json.loads(lab.quorum("pull", address, "--json").stdout)
    assert (early["fetched"], early["unfinished"], lab.quorum("resume").returncode) == (0, 3, 64)
    lab.go()
    wait_until(lambda: len(lab.began()) == 3)
    with in_tmux(lab, "attach", address) as tmux:
        tmux.see("✓3", "finished", "Said far away.")
    assert json.loads(lab.quorum("pull", f"box:{address[-4:]}", "--json").stdout)["fetched"] == 3
    assert lab.statuses() == ["pass"] * 3
    assert {lab.verdict(run)["provenance"]["host"] for run in lab.state.runs.values()} == {"big-box"}
    lab.scenario(post="file-exists b.txt")
    lab.quorum("regrade", lab.batch.name)
    assert lab.statuses() == ["fail"] * 3
    assert json.loads(lab.quorum("pull", address, "--json").stdout)["fetched"] == 0
    assert [run.regrades for run in lab.state.runs.values()] == [1, 1, 1]


def test_resuming_it_grades_a_run_whose_agent_had_finished(ssh_lab):
    lab = ssh_lab
    lab.scenario(post=f"command-succeeds 'echo x >> {lab.board}/began; test -e {lab.board}/go || sleep 1000'")
    lab.agent()
    address = json.loads(lab.run_all("--on", "box", "--detach", "--json").stdout)["address"]
    wait_until(lab.began)
    lab.quorum("stop", address)
    assert json.loads(lab.quorum("pull", address, "--json").stdout)["fetched"] == 1
    lab.go()
    assert (lab.quorum("resume", address).returncode, lab.causes()) == (0, ["pass"])
    assert read_verdict(lab.results / next(iter(lab.state.runs))).final == "pass"


def test_stop_resume_and_rerun_reach_it_and_bring_its_key_each_time(ssh_lab, site, monkeypatch):
    lab = ssh_lab
    monkeypatch.setenv("KEY", "dummy-key-for-the-engine")
    lab.credentials(one={"base_url": "http://127.0.0.1:9"})
    lab.scenario()
    lab.agent(f"{lab.WAITS}; {WORKS}")
    started = lab.run_all("--on", "box", "--credentials", "one", "--repeat", 2, "--jobs", 1, "--detach", "--json")
    address = json.loads(started.stdout)["address"]
    wait_until(lab.began)
    stopped = json.loads(lab.quorum("stop", address, "--json").stdout)
    assert (stopped["running"], stopped["tally"]["indeterminate"], stopped["tally"]["skipped"]) == ([], 1, 1)
    lab.go()
    assert lab.quorum("resume", address).returncode == 0
    assert (lab.causes(), lab.state.engine) == (["pass", "pass", "stopped"], "down")
    assert lab.quorum("rerun", "box:", "--scenarios", "one").returncode == 0
    assert lab.causes() == ["pass", "pass", "pass", "stopped"]
    stored = (path for path in (site.depot / "results").rglob("*") if path.is_file())
    assert not any(b"dummy-key-for-the-engine" in path.read_bytes() for path in stored)


def test_losing_sight_of_a_batch_that_is_at_work_is_no_usage_error(ssh_lab, relay):
    lab = ssh_lab
    lab.hosts(far={"keepalive": 0.5, "patience": 0})
    lab.scenario()
    lab.agent(f"{lab.WAITS}; {WORKS}")
    with lab.begin("--on", "far") as local:
        wait_until(lab.began)
        relay.refusing = True
        relay.go_silent()
        assert local.wait(60) == 2
    assert "`quorum status far:batch-" in lab.said


async def test_a_client_loses_and_repeats_no_event_when_its_link_drops(ssh_lab, relay):
    lab = ssh_lab
    lab.scenario()
    lab.agent(f"{lab.WAITS}; {WORKS}")
    batch = json.loads(lab.run_all("--on", "box", "--detach", "--json").stdout)["id"]
    seen = []
    async with RemoteClient("far", batch, HostSettings(keepalive=0.1)) as client:
        async for events in client.events():
            if not seen:
                relay.go_silent()
                lab.go()
            seen += events
            if any(event.event == "finished" for event in events):
                break
        (run_id,) = (event.run_id for event in seen if event.event == "finished")
        journalled = [event for event in seen if event.event != "host"]
        assert journalled == (await client.history())[: len(journalled)]
        assert [event.status for event in seen if event.event == "host"][:2] == ["away", "up"]
        assert await client.read(run_id, "coding-agent-workdir/a.txt", 1, 3) == b"one"
        assert await client.stat(run_id, f"../batches/{batch}/plan.json") is None
        assert "verdict.json" in [file.path for file in await client.files(run_id)]
        assert (await client.verdict(run_id)).final == "pass"


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (("run-all", "--on", "box", "--host", "box"), "excludes --host"),
        (("run-all", "--on", "ray"), "one SSH host"),
        (("status", "box:nothing"), "no such batch"),
        (("pull", "nothing"), "HOST:BATCH"),
    ],
)
def test_a_mistake_gets_one_line(ssh_lab, words, complaint):
    ssh_lab.scenario()
    done = ssh_lab.quorum(*words)
    assert done.returncode == 64
    assert complaint in done.stderr.splitlines()[-1]
