"""Opens the cockpit. Watching a batch needs none of the machinery that runs one, so none is imported."""

import sys
from pathlib import Path

from quorum_engine.campaign.local_client import LocalClient
from quorum_engine.contracts.errors import ConfigError


def cockpit(batch_dir: Path, *, read_only: bool = False) -> None:
    need_terminal()
    from quorum_tui.app import run_cockpit

    run_cockpit(LocalClient(batch_dir), read_only=read_only)


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def need_terminal() -> None:
    if not has_terminal():
        raise ConfigError("the cockpit needs a terminal; `quorum status` and `quorum show` need none")
