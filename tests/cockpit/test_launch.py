"""From a bare `quorum` to a running batch."""

import json
import shlex
import shutil
import subprocess

import pytest

from quorum_engine.campaign.ledger import engine_alive
from quorum_engine.campaign.plan_file import read_plan
from quorum_engine.contracts.control import Stop
from quorum_engine.operations.operate import hand_over
from quorum_engine.store.targets import batches
from tests.support.cli import COMMAND
from tests.support.cockpit import home
from tests.support.on_terminal import OnTerminal
from tests.support.sample_batch import sample_lab
from tests.support.tools import shared_data, until

pytestmark = pytest.mark.needs("git", "bash")


async def pick(operator, name):
    await operator.press("enter")
    await operator.see("type to narrow", name, without=["reading…"])
    await operator.press(" ".join(name) + " enter")


async def test_a_campaign_is_chosen_confirmed_and_started_as_its_command_would(real_batch, tmp_path):
    async with home(tmp_path) as operator:
        await operator.see("not started", "noop, oracle × 2 scenarios")
        await operator.press("N j")
        await pick(operator, "brief")
        await operator.press("j enter")
        await operator.see("offline, free")
        await operator.press("n o o space backspace backspace backspace o r a space enter j j")
        await operator.enter("enter", "none")
        await operator.press("j")
        await operator.enter("enter", "2")
        await operator.see("4 runs", "1 scenario × 2 arms × 2", "Nothing is spent.", without=["checking…"])
        await operator.press("Y s")
        await operator.see("Start 4 runs?")
        await operator.press("n")
        assert batches(tmp_path / "results") == [real_batch]

        await operator.press("s")
        await operator.see("Start 4 runs?")
        await operator.press("y")
        await operator.see("pass rate", "4/4", "finished")
        await operator.press("escape")
        await operator.see("2 batches", "✓2 ✗2")
        await operator.press("j enter")
        await operator.see("endless", "○ not started")
        command = shlex.split(operator.app.clipboard)

    assert command[:2] == ["quorum", "run-all"] and command[-1] == "--tui"
    subprocess.run([*COMMAND, *command[1:-1]], capture_output=True, check=False)
    _, ours, theirs = map(read_plan, batches(tmp_path / "results"))
    assert (ours.suite, ours.digests, ours.arms) == (theirs.suite, theirs.digests, theirs.arms)


async def test_the_batch_under_the_cursor_is_summed_up_below_the_list(tmp_path):
    async with home(sample_lab(tmp_path / "lab")) as operator:
        await operator.see("60% 3/5", "pi rehearsed", "judge caught it", "1× the provider answered 429")
        await operator.press("G")
        await operator.see("oracle offline", "100% 1/1", without=["judge caught it"])


async def test_lists_page_a_picker_marks_all_and_a_long_plan_scrolls(tmp_path):
    async with home(sample_lab(tmp_path / "lab"), (80, 24)) as operator:
        await operator.see("─ batch-20270112T080000Z-2c1e")
        await operator.press("pagedown")
        await operator.see("─ batch-20270110T080000Z-0c1e")
        for down, name in ((False, "20270111T080000Z-1c1e"), (True, "20270110T080000Z-0c1e")):
            operator.wheel(operator.app.screen.list, down)
            await operator.see(f"─ batch-{name}")
        await operator.press("N j j enter")
        await operator.see("offline, free")
        await operator.press("ctrl+a enter")
        await operator.see("antigravity,claude,", "$ quorum", " more ", without=["checking…"])
        await operator.press("tab G")
        await operator.see("Plan", without=["$ quorum", " more "])


async def test_batches_are_filtered(tmp_path):
    async with home(sample_lab(tmp_path / "lab")) as operator:
        await operator.see("3 batches")
        await operator.enter("/", "Nightly engine")
        await operator.see("1 batch", "2c1e", without=["1c1e"])
        await operator.enter("/", "nothing like it")
        await operator.see("Nothing matches")
        await operator.press("enter escape")
        await operator.see("3 batches")


def test_a_read_only_cockpit_starts_nothing_and_opens_batches_read_only(real_batch, tmp_path):
    with OnTerminal((*COMMAND, "--read-only"), cwd=tmp_path) as terminal:
        terminal.see("not started", "enter open")
        assert "new campaign" not in terminal.text
        terminal.send("ND\rs")
        terminal.see("Read-only: the cockpit was opened with --read-only")
    assert batches(tmp_path / "results") == [real_batch]


async def test_mistakes_and_what_is_unavailable_are_shown_in_place(real_batch, tmp_path):
    (tmp_path / "suites").mkdir()
    (tmp_path / "suites" / "odd.yaml").write_text("repeat: many\n")
    (tmp_path / "coding_agents").mkdir()
    (tmp_path / "coding_agents" / "ghost.yaml").write_text("name: ghost\nruntime_family: command\ncommand: [no-such]\n")
    async with home(tmp_path, (200, 30)) as operator:
        await operator.press("N")
        await pick(operator, "odd")
        await operator.see("✗ ", "odd.yaml", "quorum run-all odd")
        await operator.press("s")
        await operator.see("It cannot start")
        await operator.press("x j j")
        await pick(operator, "ghost")
        await operator.see("Nothing that is chosen can run.", "unavailable: no-such is not installed")
        await operator.press("G k")
        await operator.enter("enter", "-3")
        await operator.see("not “-3”")
        await operator.press("escape")
        await operator.see("1 batch")


@pytest.mark.usefixtures("sandbox")
async def test_real_money_is_named_before_it_is_spent(real_batch, tmp_path):
    (tmp_path / "coding_agents").mkdir()
    (tmp_path / "coding_agents" / "mine.yaml").write_text("name: mine\nruntime_family: command\ncommand: [cat]\n")
    async with home(tmp_path) as operator:
        await operator.press("N j j")
        await pick(operator, "mine")
        await operator.press("s")
        await operator.see(
            "Start 2 runs?", "Real money: 2 runs on a live model, with no budget.", "Cost: unknown, with"
        )


async def test_of_a_thousand_batches_only_those_in_view_are_read(tmp_path):
    tsq = next(shared_data("tsq-results").rglob("batch.json")).parent
    for number in range(1000):
        folder = tmp_path / "results" / "batches" / f"batch-{number:04}-{number:04}"
        folder.mkdir(parents=True)
        shutil.copyfile(tsq / "results.jsonl", folder / "results.jsonl")
        (folder / "batch.json").write_text((tsq / "batch.json").read_text() if number else json.dumps({}))
    async with home(tmp_path, (100, 24)) as operator:
        await operator.see("1,000 batches", "0999", "TSQ", without=["  …"])
        await operator.press("G")
        await operator.see("! unreadable", without=["  …"])
        assert len(operator.app.screen.shelf.entries) <= 2 * 21
        await operator.press("enter")
        await operator.see("cannot follow the batch", "1,000 batches")
        await operator.press("g enter")
        await operator.see("read-only", "pass rate")


async def test_outside_a_lab_it_offers_init_and_the_demo(tmp_path):
    async with home(tmp_path) as operator:
        await operator.see("This folder is not a lab", "watch the demo")
        await operator.press("I y")
        await operator.see("This lab has no batch yet.", "new campaign")
        assert (tmp_path / "quorum.yaml").is_file()
        await operator.click("watch the demo")
        await operator.see("pass rate", "oracle", timeout=60)
    (batch_dir,) = batches(tmp_path / "results")
    await hand_over(batch_dir, [Stop(everything=True)])
    await until(lambda: not engine_alive(batch_dir))


def test_without_a_terminal_it_prints_the_help(tmp_path):
    done = subprocess.run(COMMAND, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "Usage: quorum" in done.stdout and "run-all" in done.stdout
