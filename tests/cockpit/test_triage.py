"""Regrading, reproducing, and the shell."""

import shlex
import signal
import subprocess
import sys
import tempfile
import termios
from pathlib import Path

import pytest

from quorum_engine.campaign.history import load_state
from quorum_engine.campaign.local_client import LocalClient
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.control import Start
from quorum_engine.operations.operate import carry_out
from quorum_engine.sandbox import layout
from tests.support.cli import COMMAND
from tests.support.cockpit import cockpit
from tests.support.on_terminal import OnTerminal
from tests.support.sample_batch import sample_batch

pytestmark = pytest.mark.needs("git", "bash")


@pytest.fixture
async def passed(real_batch):
    """The folder of a run of `brief × oracle`."""
    await carry_out(real_batch, [Start(cells=(("brief", "oracle"),))])
    return real_batch.parent.parent / next(iter(load_state(real_batch).runs))


def copies(run_dir):
    return list(Path(tempfile.gettempdir()).glob(f"quorum-shell-*/{run_dir.name}"))


async def test_a_regrade_asks_first_and_shows_the_new_verdict(real_batch, passed, tmp_path):
    checks = tmp_path / "scenarios" / "brief" / "checks.sh"
    checks.write_text(checks.read_text().replace("a.txt", "b.txt"))
    async with cockpit(LocalClient(real_batch)) as operator:
        await operator.press("l R")
        await operator.see("Regrade this run?", "Nothing is spent.")
        await operator.press("y")
        await operator.see("pass → fail", "FAIL", "regraded", "✗ file-exists b.txt")


async def test_the_copied_command_reproduces_the_run(real_batch, passed):
    async with cockpit(LocalClient(real_batch)) as operator:
        await operator.press("l Y")
        await operator.see("Copied quorum run")
        command = shlex.split(operator.app.clipboard)
    done = subprocess.run([*COMMAND, *command[1:]], cwd="/", capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert len(list(passed.parent.glob("brief-oracle-*"))) == 2


async def test_what_cannot_work_says_why():
    async with cockpit(sample_batch()) as operator:
        for keys, why in (("R", "on another host"), ("Y", "quorum rerun batch-1"), ("!", "quorum pull batch-1")):
            await operator.press(keys)
            await operator.see(why)
        await operator.press("n . . !")
        await operator.see("has not finished")
    async with cockpit(sample_batch(), read_only=True) as operator:
        await operator.press("R")
        await operator.see("Read-only")


async def test_the_header_shows_hosts_and_paused_limiters():
    client = sample_batch()
    client.emit(j.HostChanged(host="box", status="up"), j.HostChanged(host="far", status="away", detail="no answer"))
    client.emit(j.Cooling(limiter="openai", until=client.now + 90))
    async with cockpit(client) as operator:
        await operator.see("box ●0 local ●1", "far is away: no answer", "openai is rate-limited for 1:30")


@pytest.mark.needs("bwrap")
def test_the_shell_is_in_a_confined_copy_and_the_cockpit_comes_back(real_batch, passed, tmp_path, monkeypatch):
    monkeypatch.setenv("OPERATOR_SECRET", "kept")
    for name in (".bashrc", ".bash_profile", ".profile"):
        (passed / layout.HOME / name).write_text("echo rc-was-read\n")
    with OnTerminal([*COMMAND, "attach", real_batch]) as terminal:
        terminal.see("pass rate")
        terminal.send("l!")
        terminal.see("A sandboxed copy", "(copy)")
        terminal.send(f'echo b >>a.txt; echo "[$(cat a.txt)|$OPERATOR_SECRET|$(ls {tmp_path}/scenarios 2>&-)]"\r')
        terminal.see("[ab||]")
        terminal.send("(echo is $((6 * 7)); exec sleep 600)\r")
        terminal.see("is 42")
        terminal.send("\x03")
        terminal.see("^C\n(copy)")
        terminal.send("stty -echo rows 3; echo $((7 * 7))\r")
        terminal.see("49\n")
        assert copies(passed) and termios.tcgetwinsize(terminal._ours) == (50, 160)
        terminal.send("exit\r")
        terminal.see("pass rate")
        terminal.send("?")
        terminal.see("Glyphs")
    assert b"rc-was-read" not in terminal.output
    assert (passed / layout.WORKDIR / "a.txt").read_text() == "a"
    assert not copies(passed)


@pytest.mark.needs("bwrap")
@pytest.mark.parametrize("end", [OnTerminal.hang_up, lambda terminal: terminal.process.send_signal(signal.SIGTERM)])
def test_the_copy_is_removed_however_the_shell_ends(passed, end):
    with OnTerminal([*COMMAND, "shell", passed]) as terminal:
        terminal.see("(copy)")
        end(terminal)
        assert terminal.exit_status() != 0
    assert not copies(passed)


@pytest.mark.skipif(sys.platform != "linux", reason="only bubblewrap can be missing")
def test_with_no_sandbox_there_is_no_shell(passed, tmp_path):
    with OnTerminal(["env", f"PATH={tmp_path}", *COMMAND, "shell", passed]) as terminal:
        assert terminal.exit_status() == 64
        terminal.see("no sandbox, so no shell")
