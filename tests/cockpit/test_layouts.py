"""The screens as text, and the manual's key tables. `UPDATE_SNAPSHOTS=1` rewrites both."""

import os
import random
import re
import time
from pathlib import Path

import pytest

from quorum_tui.app import Cockpit
from quorum_tui.keys import offered
from quorum_tui.screens.batch import BatchScreen
from quorum_tui.screens.campaign import CampaignScreen
from quorum_tui.screens.home import HomeScreen
from quorum_tui.screens.pins import PinsScreen
from quorum_tui.screens.results import ResultsScreen
from quorum_tui.widgets.causes import CauseList
from quorum_tui.widgets.grid import Grid
from quorum_tui.widgets.listing import Scrolling
from quorum_tui.widgets.reader import Reader
from tests.support.cockpit import cockpit, home
from tests.support.sample_batch import sample_batch, sample_lab
from tests.support.tools import ROOT, until

UPDATE = bool(os.environ.get("UPDATE_SNAPSHOTS"))
TOUR = {
    "failure": ("n", "weight 3"),
    "session": (". . enter", "git diff"),
    "compare": ("comma d", "they part here"),
    "causes": ("escape escape c j", "The judge's finding"),
    "pins": ("escape p . p . p h p v", "PASS"),
    "confirm": ("escape X", "Stop 4 runs?"),
    "commands": ("n : r u n", "Commands"),
    "help": ("escape ?", "Move up"),
    "results": ("escape b", "UNDECIDED"),
}
LAB_TOUR = {
    "batches": ("", "unfinished", "j", "unfinished"),
    "picker": ("N j enter", "Create one file"),
    "campaign": ("enter j enter", "offline, free", "o r a enter", "Nothing is spent."),
}


async def tour(operator, stops, size):
    for name, steps in stops.items():
        snapshot = Path(__file__).parent / "layouts" / f"{name}-{size[0]}x{size[1]}.txt"
        for keys, sign in zip(steps[::2], steps[1::2], strict=True):
            await operator.press(keys)
            operator.app.clear_notifications()
            await operator.see(sign, without=["reading…", "checking…", "Pinned "])
        if UPDATE:
            await operator.pilot.pause(0.5)
            snapshot.write_text(operator.text + "\n")
        await operator.see(snapshot.read_text().removesuffix("\n"))


@pytest.fixture
def lab(tmp_path, monkeypatch):
    lab = sample_lab(tmp_path / "lab")
    monkeypatch.chdir(lab)
    monkeypatch.setattr("time.localtime", time.gmtime)
    monkeypatch.setenv("PATH", os.defpath)
    return lab


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_layouts(size):
    async with cockpit(sample_batch(), size) as operator:
        await tour(operator, TOUR, size)


@pytest.mark.needs("git", "bash")
@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_layouts_of_a_lab(lab, size):
    async with home(lab, size) as operator:
        await tour(operator, LAB_TOUR, size)


@pytest.mark.needs("git", "bash")
async def test_no_size_is_too_small_for_a_lab(lab):
    async with home(lab) as operator:
        await operator.see("unfinished")
        for size, keys in (((20, 6), "N"), ((3, 2), "j enter"), ((121, 3), "escape escape enter"), ((9, 30), "b")):
            await operator.pilot.resize_terminal(*size)
            await operator.press(keys)
            await until(lambda size=size: len(operator.text.split("\n")) == size[1])
        await operator.pilot.resize_terminal(80, 24)
        await operator.press("escape escape")
        await operator.see("3 batches")


async def test_no_size_is_too_small_to_draw():
    async with cockpit(sample_batch()) as operator:
        await operator.press("n p")
        for size, keys in (((20, 6), "1 c"), ((3, 2), "escape v"), ((111, 9), "escape d"), ((1, 1), "?")):
            await operator.pilot.resize_terminal(*size)
            await operator.press(keys)
            await until(lambda size=size: len(operator.text.split("\n")) == size[1])
        await operator.pilot.resize_terminal(80, 24)
        await operator.press("escape escape")
        await operator.see("pass rate", "FAIL")


def key_tables():
    tables, listed = [], set()
    for owner in (
        Cockpit,
        HomeScreen,
        CampaignScreen,
        BatchScreen,
        Grid,
        CauseList,
        Reader,
        PinsScreen,
        ResultsScreen,
        Scrolling,
    ):
        fresh = [binding for binding in offered(owner.BINDINGS) if owner is not PinsScreen or binding not in listed]
        listed.update(fresh)
        rows = [f"| {' '.join(f'`{name}`' for name in each.key_display.split())} | {each.tooltip} |" for each in fresh]
        tables.append("\n".join([f"### {owner.KEYS_TITLE}", "", "| Key | Action |", "|---|---|", *rows]))
    return "\n\n".join(tables)


def test_the_manual_lists_the_keys_that_are_bound():
    manual = ROOT / "docs" / "cockpit.md"
    current = re.sub(
        r"(?s)(?<=<!-- keys -->\n).*(?=<!-- end of keys -->)", lambda _: key_tables() + "\n", manual.read_text()
    )
    if UPDATE:
        manual.write_text(current)
    assert key_tables() in manual.read_text()


async def test_no_order_of_keys_and_events_breaks_it():
    chance, client = random.Random(1), sample_batch()
    owners = (Cockpit, BatchScreen, Grid, Reader, PinsScreen)
    keys = {name for owner in owners for each in offered(owner.BINDINGS) for name in each.key.split(",")}
    keys = [*sorted(keys - {"q", "ctrl+c"}), *["escape", "enter"] * 6]
    waiting = [("invoice", "pi", 0), ("cache", "claude", 1), ("worktree-from-main", "pi", 2)]
    async with cockpit(client, (120, 30)) as operator:
        for turn in range(30):
            await operator.press(" ".join(chance.choices(keys, k=5)))
            if turn % 10 == 0:
                client.finish(client.start(*waiting.pop()), chance.choice(["pass", "fail", "indeterminate"]))
        await operator.press("escape " * 8)
        await operator.see("pass rate")
