"""The keys that steer, against the real engine."""

import errno
import os
import signal

import pytest

from quorum_engine.campaign.local_client import LocalClient
from tests.support.cockpit import cockpit
from tests.support.tools import shared_data, until

pytestmark = pytest.mark.needs("git", "bash")


def statuses(operator, scenario, arm):
    return [slot.status for slot in operator.batch.state.cells[scenario, arm].slots]


async def test_cells_are_started_stopped_and_rerun_by_keyboard(real_batch):
    async with cockpit(LocalClient(real_batch)) as operator:
        await operator.see("○ not started")
        await operator.press("s")
        await operator.see("FAIL", "a check caught it", "the agent's fault", "✗ file-exists a.txt")

        await operator.press("l s")
        await operator.see("PASS", "It is written.")
        await operator.press("r")
        await operator.see("✓ +✓", "brief × oracle #2", "a rerun: in no pass rate", "100% 1/1")

        await operator.press("j s")
        await operator.see("sleep 600", "running")
        await operator.press("x")
        await operator.see("Stop 1 run?")
        await operator.press("y")
        await operator.see("INDETERMINATE", "stopped")
        assert statuses(operator, "endless", "oracle") == ["indeterminate"]

        await operator.press("r")
        await operator.see("endless × oracle #1, try 2", "sleep 600")
        await operator.enter("m", "stuck")
        await operator.see("note stuck")
        assert statuses(operator, "endless", "noop") == ["skipped"]


async def test_the_queue_is_adjusted_and_a_dead_engine_is_resumed(real_batch):
    async with cockpit(LocalClient(real_batch)) as operator:
        state = operator.batch.state
        await operator.enter("J", "1")
        await operator.press("P")
        await until(lambda: state.paused and state.jobs == 1)
        await operator.press("S y")
        await operator.see("The queue is paused", "Queued 4 runs. They wait")
        await until(lambda: state.queue)
        assert (len(state.queue), len(state.runs)) == (4, 0)

        await operator.press("P j l")
        await operator.see("sleep 600", "3/4")
        os.kill(state.pid, signal.SIGKILL)
        await operator.see("The engine died. S resumes", "lost")

        await operator.press("S")
        await operator.see("Start 1 run?")
        await operator.press("y")
        await operator.see("try 2", "sleep 600", without=["The engine died"])
        await operator.press("X y")
        await operator.see("4/4", "unfinished")
        assert [run.outcome.cause for run in state.cells["endless", "oracle"].runs] == ["interrupted", "stopped"]


async def test_it_polls_when_no_watcher_can_be_made(real_batch, monkeypatch):
    def exhausted(*_, **__):
        raise OSError(errno.EMFILE, "Too many open files")

    monkeypatch.setattr("watchfiles.awatch", exhausted)
    async with cockpit(LocalClient(real_batch)) as operator:
        await operator.press("j l s")
        await operator.see("Make a.txt.", "sleep 600")


async def test_a_batch_of_tsq_opens_in_the_same_views():
    batch_dir = next(shared_data("tsq-results").rglob("batch.json")).parent
    async with cockpit(LocalClient(batch_dir), (200, 50)) as operator:
        await operator.press("n")
        await operator.see("read-only", "Failures by cause", "fault")
        for number in "1234567":
            await operator.press(number)
            await until(lambda: operator.app.screen.pane.view.loaded)
        await operator.see("verdict.json")
        await operator.press("r")
        await operator.see("can only be read")
