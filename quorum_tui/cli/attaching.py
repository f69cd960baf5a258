"""Opens the cockpit. Watching a batch needs none of the machinery that runs one, so none is imported."""

import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from quorum_engine.contracts.errors import ConfigError

if TYPE_CHECKING:
    from quorum_engine.campaign.client import BatchClient


def cockpit(batch: "Path | BatchClient", *, read_only: bool = False) -> None:
    need_terminal()
    gc.disable()  # importing makes no garbage; the cockpit turns collection on again
    from quorum_engine.campaign.local_client import LocalClient
    from quorum_tui.app import run_cockpit

    run_cockpit(LocalClient(batch) if isinstance(batch, Path) else batch, read_only=read_only)


def home(lab: Path, *, read_only: bool) -> None:
    if not lab.is_dir():
        raise ConfigError(f"{lab}: no such folder")
    gc.disable()
    from quorum_tui.app import run_on
    from quorum_tui.screens.home import HomeScreen

    run_on(HomeScreen(lab, read_only=read_only))


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def need_terminal() -> None:
    if not has_terminal():
        raise ConfigError("the cockpit needs a terminal; `quorum status` and `quorum show` need none")
