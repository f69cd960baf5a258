"""A shell in a sandboxed copy of a finished run's folders."""

import asyncio
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from quorum_engine.campaign.history import batch_of_run
from quorum_engine.campaign.plan_file import read_plan
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.run import LabFiles
from quorum_engine.lab.lab import Lab
from quorum_engine.runner.replica import Replica, where_it_ran
from quorum_engine.runner.workshop import lab_view
from quorum_engine.sandbox import layout
from quorum_engine.sandbox.choose import SandboxUnavailable, working_sandbox
from quorum_engine.sandbox.enclosure import Enclosure
from quorum_engine.sandbox.relayed import run_relayed
from quorum_engine.sandbox.view import Sandbox, View
from quorum_engine.store.runs import read_verdict
from quorum_engine.store.targets import PLAN

_SHELL = ("bash", "--noprofile", "--norc", "-i")
_NO_AGENT_FILES = {"INPUTRC": "/dev/null", "HISTFILE": "/dev/null", "PS1": r"(copy) \W \$ "}


def open_shell(run_dir: Path, lab_root: Path, on_ready: Callable[[], None]) -> int:
    """Blocks until the shell ends, and returns its status. `lab_root` serves if the run's own lab is not known."""
    if not (verdict := read_verdict(run_dir)):
        raise ConfigError(f"{run_dir.name}: not a finished run; name one by its id")
    if not (run_dir / layout.WORKDIR).is_dir():
        raise ConfigError(f"{run_dir.name}: its workdir is not here; it has been removed, or was left on its host")
    lab, files = _lab_of(run_dir, lab_root)
    ran_in, view = where_it_ran(run_dir, verdict), lab_view(files, lab.environment)
    view = View(view.readable | view.writable, hidden=view.hidden, aliases=(ran_in,))
    sandbox = _sandbox(lab, view)
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        with TemporaryDirectory(prefix="quorum-shell-", ignore_cleanup_errors=True) as scratch:
            copy = Path(scratch).resolve() / run_dir.name
            Replica(run_dir, copy, ran_in).make()
            on_ready()
            return asyncio.run(_shell(Enclosure(copy, sandbox, view, lab.environment, files.settings.sandbox.pass_env)))
    except OSError as error:
        raise ConfigError(f"{run_dir.name}: cannot open a shell in a copy: {error}") from error


def _lab_of(run_dir: Path, lab_root: Path) -> tuple[Lab, LabFiles]:
    batch_dir = batch_of_run(run_dir.parent, run_dir.name)
    then = read_plan(batch_dir).conditions.lab if batch_dir and (batch_dir / PLAN).is_file() else None
    lab = Lab(then.root if then and then.root.is_dir() else lab_root)
    files = lab.files()
    return lab, files.model_copy(update={"private": (*files.private, *(then.private if then else ()), run_dir.parent)})


def _sandbox(lab: Lab, view: View) -> Sandbox:
    try:
        return asyncio.run(working_sandbox(lab.environment, view))
    except SandboxUnavailable as error:
        raise ConfigError(f"no sandbox, so no shell: {error.problem}. Mend it with `{error.remedy}`") from error


async def _shell(enclosure: Enclosure) -> int:
    enclosure.seal()
    try:
        variables = enclosure.agent_environment() | _NO_AGENT_FILES
        return await run_relayed(enclosure, _SHELL, cwd=enclosure.workdir, env=variables)
    finally:
        await enclosure.close()
