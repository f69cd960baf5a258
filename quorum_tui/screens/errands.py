"""What the cockpit has other quorum commands do, each in a process of its own with its own signal handlers."""

import asyncio
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from textual.app import App, SuspendNotSupported

from quorum_engine.sandbox import environ
from quorum_engine.sandbox.spawn import detach_python, hand_over_terminal

_POLL_SECONDS = 0.1


def regrade(app: App[Any], run_dir: Path) -> None:
    """The regrade goes on if the cockpit is left meanwhile."""
    app.notify("Regrading…")
    app.run_worker(_regrading(app, run_dir))


async def _regrading(app: App[Any], run_dir: Path) -> None:
    try:
        with NamedTemporaryFile(prefix="quorum-regrade-") as log:
            has_ended = detach_python("quorum_tui", "regrade", str(run_dir), cwd=Path.cwd(), log=Path(log.name))
            while not has_ended():
                await asyncio.sleep(_POLL_SECONDS)
            said = _last_line(log.read()).removeprefix(f"{run_dir.name}: ")
    except OSError as error:
        said = str(error)
    app.notify(said or "It ended without a word.", title="Regrade", timeout=10)


def shell(app: App[Any], run_dir: Path) -> None:
    """The cockpit stands still until the shell ends."""
    argv = [sys.executable, "-P", "-m", "quorum_tui", "shell", str(run_dir)]
    try:
        with app.suspend():
            ended = hand_over_terminal(argv, env=environ.operator())
    except SuspendNotSupported:
        app.notify("A shell needs a terminal.", severity="error")
        return
    if complaint := _last_line(ended.stderr):
        app.notify(complaint, severity="error", timeout=10)


def _last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2]
