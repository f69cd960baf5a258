"""Finds this machine's sandbox and proves that it works."""

import shutil
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.sandbox import environ
from quorum_engine.sandbox.bubblewrap import Bubblewrap
from quorum_engine.sandbox.enclosure import Enclosure
from quorum_engine.sandbox.seatbelt import Seatbelt
from quorum_engine.sandbox.view import Sandbox, View

_INSTALL = "sudo apt-get install bubblewrap"
_ALLOW = "sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0 kernel.unprivileged_userns_clone=1"
_PROBE = 'read -r word <"$1/shown" && echo "$word"; read -r word <"$1/masked/key" && echo "$word"; exit 0'


class SandboxUnavailable(ConfigError):
    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(f"no sandbox: {problem}. Mend it with `{remedy}`, or accept the risk with --sandbox none")
        self.problem = problem
        self.remedy = remedy


async def working_sandbox(operator: Mapping[str, str], view: View) -> Sandbox:
    """The platform's sandbox, once it has been seen to show one file and mask another."""
    if sys.platform == "darwin":
        sandbox: Sandbox = Seatbelt()
        remedy = "exit  # leave the outer sandbox: sandbox-exec cannot nest"
    elif binary := shutil.which("bwrap", path=environ.search_path(operator)):
        sandbox, remedy = Bubblewrap(binary), _ALLOW
    else:
        raise SandboxUnavailable("bubblewrap is not installed", _INSTALL)
    if problem := await _self_test(sandbox, operator, view):
        raise SandboxUnavailable(f"{sandbox.name} {problem}", remedy)
    return sandbox


async def _self_test(sandbox: Sandbox, operator: Mapping[str, str], view: View) -> str | None:
    with tempfile.TemporaryDirectory(prefix="quorum-probe-") as scratch:
        run_dir, probe = Path(scratch).resolve() / "run", Path(scratch).resolve() / "probe"
        run_dir.mkdir()
        (probe / "masked").mkdir(parents=True)
        (probe / "shown").write_text("shown\n")
        (probe / "masked/key").write_text("leaked\n")
        view = replace(view.showing([probe]), hidden=view.hidden | {probe / "masked"})
        enclosure = Enclosure(run_dir, sandbox, view, operator)
        enclosure.seal()
        argv = ["/bin/sh", "-c", _PROBE, "probe", str(probe)]
        result = await enclosure.run(argv, cwd=enclosure.workdir, env={}, timeout=30)
        await enclosure.close()
    if "leaked" in result.text:
        return "let a masked file be read"
    return None if result.text == "shown" else f"does not start ({result.complaint or result.status})"
