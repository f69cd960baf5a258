"""The cockpit as a process on a real terminal."""

import os
import shlex
import signal
import subprocess
import sys
import uuid

import pytest

from quorum_engine.campaign.ledger import engine_alive
from tests.support.cli import COMMAND
from tests.support.on_terminal import OnTerminal
from tests.support.tools import ROOT, wait_until

HOSTILE = (sys.executable, "-m", "tests.cockpit.hostile")


def test_untrusted_text_is_plain_in_every_view():
    with OnTerminal(HOSTILE, cwd=ROOT, size=(200, 50)) as terminal:
        terminal.see("[/red][/", "Failed")
        for keys, sign in [
            ("1", "user"),
            ("2", "diff --git"),
            ("4", "+ [/red]"),
            ("5", "is not in the session"),
            ("7", "session.jsonl"),
            ("r", "Rerun 1 run?"),
            ("y", "▌  [/red]"),
            ("d", "they part here"),
            ("\x1b", "pass rate"),
            ("m", " note  [/red]"),
            ("\x1b[200~pasted[/\x9b\x07\x1b[201~", "pasted[/"),
        ]:
            terminal.send(keys)
            terminal.see(sign)
        terminal.process.send_signal(signal.SIGTERM)
        assert terminal.exit_status() == 0
        terminal.see("quorum attach '[/red]")
    for control in (b"\x1b[2J", b"\x1b]52", b"aGk=\x07", "\x9b".encode(), b"\x00"):
        assert control not in terminal.output


def test_keys_work_after_a_mouse_report_that_is_not_utf_8():
    with OnTerminal(HOSTILE, cwd=ROOT) as terminal:
        terminal.see("pass rate")
        terminal.send(bytes.fromhex("1b5b4d43c830") + b"\xff?")
        terminal.see("Glyphs")


def test_it_exits_when_its_input_is_at_its_end():
    with OnTerminal(HOSTILE, cwd=ROOT, stdin=subprocess.DEVNULL) as terminal:
        assert terminal.exit_status() == 0
        assert b"Traceback" not in terminal.output


@pytest.mark.needs("git", "bash")
def test_a_broken_journal_ends_it_with_one_line(real_batch):
    with (real_batch / "journal.jsonl").open("a") as journal:
        journal.write("nonsense\n")
    with OnTerminal((*COMMAND, "attach", real_batch), size=(250, 30)) as terminal:
        assert terminal.exit_status() == 64
        terminal.see("journal.jsonl:2: not a journal event")
        assert b"Traceback" not in terminal.output


@pytest.mark.needs("git", "bash")
def test_runs_outlive_the_terminal_and_attach_comes_back(real_batch):
    attach = (*COMMAND, "attach", real_batch)
    for controlling, keys in ((True, "jls"), (False, "jl")):
        with OnTerminal(attach, controlling=controlling) as terminal:
            terminal.see("pass rate")
            terminal.send(keys)
            terminal.see("sleep 600")
            terminal.hang_up()
            assert terminal.exit_status() == 0
        assert engine_alive(real_batch)
    with OnTerminal(attach) as terminal:
        terminal.see("● agent")
        terminal.send("q")
        assert terminal.exit_status() == 0
        terminal.see("Detached, with 1 run in progress", "quorum attach")


@pytest.mark.needs("git", "bash", "tmux")
def test_a_whole_triage_of_the_demo_in_tmux(tmp_path):
    server = ("tmux", "-u", "-L", f"quorum-{uuid.uuid4().hex}", "-f", os.devnull)

    def tmux(*arguments):
        return subprocess.run([*server, *arguments], capture_output=True, text=True, check=True).stdout

    def step(keys, *texts):
        if keys:
            tmux("send-keys", *keys.split())
        try:
            wait_until(lambda: all(text in screen for screen in [tmux("capture-pane", "-p")] for text in texts), 60)
        except AssertionError:
            pytest.fail(f"expected {texts} after {keys!r} in\n{tmux('capture-pane', '-p')}")

    demo = f"{shlex.join([*COMMAND, 'demo'])}; echo left with $?; read -r _"
    tmux("new-session", "-d", "-x", "170", "-y", "45", "-c", str(tmp_path), "bash", "-c", demo)
    try:
        step("", "pass rate", "oracle", "wrong", "noop")
        step("/", "filter")
        step("hello Space wrong Enter s", "/hello wrong", "FAIL", "the agent's fault", "✗ file-contains hello.txt")
        step("/ hello Space oracle Enter s", "PASS")
        step("/ hello Space wrong Enter", "world × wrong")
        step("Escape", "pass rate   ")
        step("X", "Stop ")
        step("y", "unfinished")
        step("Enter 4", "+ Hello World")
        step("d", "Beside a pass", "they part")
        step("Escape", "Screen")
        step("m", "note")
        step("no Space comma Enter", "note no comma")
        step("Escape", "pass rate")
        step("r", "+✗", "a rerun: in no pass rate")
        step("n", "FAIL")
        step("c", "│▌")
        step("q", "left with 0")
    finally:
        tmux("kill-server")


@pytest.mark.needs("git", "bash")
def test_no_screen_waits_for_a_heavy_library(real_batch):
    screens = ", ".join(f"quorum_tui.screens.{path.stem}" for path in (ROOT / "quorum_tui/screens").glob("[a-z]*.py"))
    code = f"""if True:
        import pathlib, sys, quorum_tui.app, quorum_tui.cli, {screens}
        from quorum_engine.campaign.history import load_state
        quorum_tui.cli.build("attach")
        assert load_state(pathlib.Path(sys.argv[1])).cells
        print(sorted({{"pydantic", "numpy", "yaml", "asyncssh"}} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-c", code, real_batch], text=True) == "[]\n"
