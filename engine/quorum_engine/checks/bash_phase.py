"""Runs pre() or post() in bash."""

import os
import shutil
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

from quorum_engine.checks import script
from quorum_engine.checks.bridge import BASH_FILES, Garbled, converse
from quorum_engine.checks.catalog import COMMANDS
from quorum_engine.checks.site import Site
from quorum_engine.checks.verb import Broken
from quorum_engine.sandbox import layout
from quorum_engine.sandbox.spawn import Output, Process

_CHILD = BASH_FILES / "child.sh"


class BashPhase:
    """`run` raises Broken if the phase crashes."""

    def __init__(self, site: Site, check: Callable[[Sequence[str]], Awaitable[bool]]) -> None:
        self._site = site
        self._check = check
        self._script = script.marked(site.spec.scenario.checks, site.phase)
        self._stderr = Output(2000)
        self._checked = False
        self._refuted = False
        self._reached = False
        self._returned: int | None = None

    async def run(self) -> None:
        try:
            status = await converse(COMMANDS, self._start, self._answer)
        except TimeoutError:
            raise
        except (Garbled, OSError) as error:
            raise Broken(str(error)) from None
        status = status if self._returned is None else self._returned
        said = f": {text[-500:]}" if (text := bytes(self._stderr).decode(errors="replace").strip()) else ""
        if status >= 126 or (status and not self._refuted):
            raise Broken(f"it ended with status {status} though no check failed{said}")
        if self._script.has_mark and not self._reached:
            raise Broken(f"it ended before its last check, with status {status}{said}")
        if not self._reached and self._returned is None and self._checked:
            raise Broken(f"it exited with status {status}{said}")

    def _start(self, bridge: Mapping[str, str], descriptors: list[int]) -> Process:
        site, enclosure = self._site, self._site.enclosure
        confined = site.phase == "post"
        bash = site.program("bash")
        config_dir = os.path.normpath(enclosure.home / site.spec.arm.agent.home_config_subdir)
        env = {**site.command_environment, **site.script_variables, **bridge, "QUORUM_AGENT_CONFIG_DIR": config_dir}
        if confined:
            env["QUORUM_TRANSCRIPT_PATH"] = str(enclosure.run_dir / layout.TRAJECTORY)
        executable = self._unreadable_copy(bash) if confined and enclosure.sandbox.has_yard else bash
        return enclosure.start(
            [executable, "--norc", "-c", _prelude(), "checks.sh", site.phase, str(_CHILD), bash],
            cwd=enclosure.workdir,
            env=env,
            stdout=site.output,
            stderr=self._complain,
            pass_fds=descriptors,
            readable=[_CHILD, *site.readable],
            trusted=not confined,
        )

    def _unreadable_copy(self, bash: str) -> str:
        """Linux lets no process trace, or take memory or descriptors from, a program that it may run but not read.

        The system's bash is preferred because another may find its libraries relative to where it lies.
        """
        copy = self._site.scratch_folder() / "bash"
        shutil.copyfile("/bin/bash" if Path("/bin/bash").exists() else bash, copy)
        copy.chmod(0o100)
        return str(copy)

    def _complain(self, data: bytes) -> None:
        self._stderr(data)
        self._site.output(data)

    async def _answer(self, cwd: str, words: list[str]) -> str:
        match words:
            case [":script"]:
                return self._script.text
            case [":crashed", reason]:
                raise Broken(reason)
            case [":undefined"] if self._site.phase == "post" or self._script.has_mark:
                raise Broken(f"checks.sh does not define it {bytes(self._stderr).decode(errors='replace')}".strip())
            case [":undefined"]:
                self._returned = 0
            case [":reached"]:
                self._reached = True
            case [":returned", status]:
                self._returned = int(status)
            case _:
                self._checked = True
                self._site.move_to(cwd)
                if not await self._check(words):
                    self._refuted = True
                    return "1"
        return "0"


@cache
def _prelude() -> str:
    return "".join((BASH_FILES / name).read_text() for name in ("verbs.sh", "phase.sh"))
