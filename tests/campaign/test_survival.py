"""Stops, crashes, resumes and full disks."""

import asyncio
import errno
import json
import os
import shutil
import signal
import time
from contextlib import contextmanager

import psutil
import pytest

from quorum_engine.campaign.create import create_batch
from quorum_engine.campaign.draft import draft_batch
from quorum_engine.campaign.ledger import engine_alive
from quorum_engine.campaign.local_client import LocalClient
from quorum_engine.campaign.serve import serve
from quorum_engine.contracts.control import Rerun, Start
from quorum_engine.contracts.suite import Suite
from quorum_engine.lab.bundled import bundled_root
from quorum_engine.lab.lab import Lab
from quorum_engine.runner import record
from quorum_engine.store.journal_file import JournalWriter
from tests.support.campaigns import PARKS, WORKS, spends_a_dollar
from tests.support.soak import soak
from tests.support.tools import command_lines, until, wait_until

RUN_ALL = ("run-all", "--coding-agents", "stub")
PARKS_UNTIL_GO = f'[ -e "$BOARD/go" ] || {{ {PARKS}; }}; {WORKS}'
HIDES_CHILDREN = "sleep 1001 & (setsid env -i /bin/sleep 1002 &)"


def sleepers(stubs):
    return sorted(
        words[-1] for _, words in command_lines(stubs.processes()) if words[:1] in (["sleep"], ["/bin/sleep"])
    )


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_each_run_a_stopped_verdict_with_its_cost(stubs, send, number):
    stubs.settings(stop_grace=0.05)
    stubs.scenario()
    stubs.agent(f"{spends_a_dollar()}; {PARKS}", logged=True)
    with stubs.background(*RUN_ALL, "--repeat", 3, "--jobs", 2) as engine:
        stubs.wait_for_files("started", 2)
        send(engine.pid, number)
        assert engine.wait(60) == 2
    verdicts = [stubs.verdict(run) for run in stubs.state.runs.values()]
    assert [(one["error"]["stage"], one["economics"]["total_est_cost_usd"]) for one in verdicts] == [("stopped", 1)] * 2
    lines = [json.loads(line) for line in (stubs.batch / "results.jsonl").read_text().splitlines()]
    assert {line["run_id"] or line["skipped"] for line in lines} == {*stubs.state.runs, "stopped"}
    assert stubs.processes() == []


@pytest.mark.parametrize("sandboxed", ["auto", "none"])
def test_stopping_one_run_ends_its_hidden_children_and_spares_the_batch(stubs, sandboxed):
    stubs.settings(stop_grace=0.05)
    stubs.scenario()
    stubs.agent(f'[ -e "$BOARD/go" ] || {{ {HIDES_CHILDREN}; }}; {PARKS_UNTIL_GO}')
    with stubs.background(*RUN_ALL, "--repeat", 2, "--jobs", 1, "--sandbox", sandboxed) as engine:
        wait_until(lambda: stubs.results.exists() and sleepers(stubs) == ["1000", "1001", "1002"])
        (stubs.board / "go").touch()
        assert stubs.quorum("stop", *stubs.state.running).returncode == 0
        assert sleepers(stubs) == []
        assert engine.wait(60) == 2
    assert stubs.statuses() == ["indeterminate", "pass"]


@pytest.mark.parametrize(("sandboxed", "mend"), [("auto", "resume"), ("none", "resume"), ("none", "stop")])
def test_after_sigkill_no_agent_survives_and_the_attempt_is_on_record(stubs, sandboxed, mend):
    stubs.scenario()
    stubs.agent(f"{spends_a_dollar()}; {HIDES_CHILDREN}; {PARKS_UNTIL_GO}", logged=True)
    with stubs.background(*RUN_ALL, "--repeat", 2, "--jobs", 1, "--sandbox", sandboxed):
        stubs.wait_for(lambda state: state.spent_usd and len(sleepers(stubs)) == 3)
    if sandboxed == "auto":
        wait_until(lambda: not stubs.processes())
    assert "its engine died" in stubs.quorum("status").stdout
    (stubs.board / "go").touch()
    assert stubs.quorum(mend).returncode == 0
    first = stubs.verdict(next(iter(stubs.state.runs.values())))
    assert (first["error"]["cause"], first["economics"]["coding_agent"]["est_cost_usd"]) == ("interrupted", 1)
    expected = {"resume": (["pass", "pass"], 3), "stop": (["indeterminate", "skipped"], 1)}
    assert (stubs.statuses(), stubs.state.spent_usd) == expected[mend]
    assert stubs.processes() == []


def test_each_of_ten_runs_completes_exactly_once_across_an_interrupt_a_torn_line_and_a_move(stubs):
    stubs.settings(stop_grace=0.05)
    for number in range(10):
        stubs.scenario(
            f"s{number}", "command-succeeds 'test -e a.txt -a -e \"$QUORUM_HIDDEN_DIR/t\"'", files={"hidden/t": ""}
        )
    stubs.agent(f'[ $TASK != s1 ] || {{ {PARKS_UNTIL_GO}; }}; {WORKS}; echo $TASK >> "$BOARD/done"')
    with stubs.background(*RUN_ALL, "--jobs", 1) as engine:
        stubs.wait_for_files("started")
        engine.send_signal(signal.SIGINT)
        assert engine.wait(60) == 2
    with (stubs.batch / "journal.jsonl").open("a") as journal:
        journal.write('{"event":"started","tic')
    assert stubs.statuses()[0] == "pass"
    stubs.results = shutil.move(stubs.results, stubs.root / "moved")
    (stubs.board / "go").touch()
    for _ in range(2):
        assert stubs.quorum("resume", "--results-root", "moved").returncode == 0
    assert stubs.tally("done") == [f"s{number}" for number in range(10)]


@contextmanager
def frozen(engine):
    engine.send_signal(signal.SIGSTOP)
    yield
    thaw = time.monotonic() + 3.5
    wait_until(lambda: time.monotonic() > thaw)
    engine.send_signal(signal.SIGCONT)


def test_time_in_which_the_engine_was_frozen_is_not_held_against_the_agent(stubs):
    stubs.settings(stop_grace=0.05)
    stubs.scenario(front="quorum_max_time: 2s")
    stubs.agent(PARKS)
    with stubs.background(*RUN_ALL) as engine:
        stubs.wait_for_files("started")
        with frozen(engine):
            pass
        assert engine.wait(60) == 2
    assert "stood still" in next(iter(stubs.state.runs.values())).outcome.reason


def test_a_freeze_fails_no_post_check(stubs):
    stubs.settings(command=2, checks=3)
    waits = f"touch started; until [ -e {stubs.board}/go ]; do sleep 0.05; done"
    commands = {"ends": "true", "fills-its-pipe": "seq 100000", "hangs": "sleep 1000", "own": "timeout 1 seq 100000"}
    for name, command in commands.items():
        stubs.scenario(name, post=f"command-succeeds '{waits}; {command}'\nfile-exists a.txt")
    stubs.agent()
    with stubs.background(*RUN_ALL) as engine:
        stubs.wait_for_files("started", 4)
        with frozen(engine):
            (stubs.board / "go").touch()
        engine.wait(60)
    assert stubs.statuses() == ["pass", "pass", "indeterminate", "indeterminate"]
    assert sum("stood still" in run.outcome.reason for run in stubs.state.runs.values()) == 2


def test_a_second_resume_is_refused(stubs):
    stubs.scenario()
    stubs.agent(PARKS)
    with stubs.background(*RUN_ALL):
        stubs.wait_for_files("started")
    with stubs.background("resume"):
        stubs.wait_for_files("started", 2)
        second = stubs.quorum("resume")
    assert second.returncode == 64 and "already running" in second.stderr
    assert len(stubs.state.runs) == 2


@pytest.mark.parametrize("victim", ["verdict", "journal"])
async def test_a_full_disk_keeps_earlier_results_and_starts_nothing_more(stubs, monkeypatch, victim):
    stubs.scenario()
    stubs.agent(f'echo run >> "$BOARD/started"; {WORKS}')
    owner, name = {"verdict": (record, "write_atomic"), "journal": (JournalWriter, "append")}[victim]
    write = getattr(owner, name)

    def fills_up(*args, **options):
        if len(stubs.tally("started")) > 1:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(*args, **options)

    monkeypatch.setattr(owner, name, fills_up)
    suite = Suite(coding_agents=("stub",), repeat=4, jobs=1)
    batch = await create_batch(await draft_batch(Lab(stubs.root), suite, stubs.results))
    ending = await serve(batch, [Start(everything=True)])
    assert "No space left on device" in ending.fault and "quorum resume" in ending.fault
    assert (len(stubs.tally("started")), stubs.statuses()[0]) == (2, "pass")

    monkeypatch.undo()
    assert (await serve(batch, [Start(everything=True)])).fault is None
    assert len(stubs.tally("started")) == 4
    assert stubs.statuses() == ["pass", {"verdict": "indeterminate", "journal": "pass"}[victim], "pass", "pass"]


def test_a_closed_output_changes_neither_the_runs_nor_the_exit_status(stubs):
    stubs.scenario()
    stubs.agent()
    with stubs.background(*RUN_ALL, "--repeat", 3) as engine:
        engine.stdout.close()
        assert engine.wait(60) == 0
    assert stubs.statuses() == ["pass"] * 3


async def test_a_detached_engine_serves_several_clients_and_leaves_with_the_last(stubs):
    stubs.scenario()
    stubs.agent(f'until [ -e "$BOARD/go" ]; do sleep 0.02; done; {WORKS}')
    assert stubs.run_all("--detach").returncode == 0
    engine = psutil.Process(stubs.state.pid)
    seen = [[], []]

    async def watch(client, events):
        async for batch in client.events():
            events += batch

    clients = [LocalClient(stubs.batch) for _ in seen]
    watchers = [asyncio.create_task(watch(*pair)) for pair in zip(clients, seen, strict=True)]
    for client in clients:
        assert (await client.send(Start(everything=True))).tickets == ()
    (stubs.board / "go").touch()
    await until(lambda: stubs.statuses() == ["pass"])
    assert (await clients[1].send(Rerun(everything=True))).ok
    await until(lambda: all([event.event for event in events].count("finished") == 2 for events in seen))
    assert stubs.state.pid == engine.pid and engine_alive(stubs.batch)
    for watcher, client in zip(watchers, clients, strict=True):
        watcher.cancel()
        await client.close()
    await until(lambda: not engine_alive(stubs.batch))
    assert stubs.state.engine == "down"


def test_a_short_soak(stubs):
    report = soak(stubs, runs=60, kills=4, seed=1)
    assert report.kills == 4 and report.faults == []


@pytest.mark.needs("claude")
async def test_a_rehearsed_plugin_suite_is_detached_attached_stopped_and_resumed(stubs):
    where = ("--lab", bundled_root(), "--results-root", stubs.results)
    chosen = ("--scenarios", "00-quorum-smoke-hello-world", "--driver", "script", "--jobs", 2)
    assert stubs.quorum("run-all", "plugin-against-none", "--rehearse", "--detach", *chosen, *where).returncode == 0
    async with LocalClient(stubs.batch) as client:
        async for events in client.events():
            if any(event.event == "finished" for event in events):
                break
        assert json.loads(stubs.quorum("stop", "--json", *where).stdout)["tally"]["pass"] < 10
    assert stubs.quorum("resume", *where).returncode == 0
    assert [tally["pass"] for tally in stubs.state.arm_tallies.values()] == [5, 5]
