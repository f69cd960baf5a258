"""`gauntlet-agent/context/`: the script that starts the agent in its sandbox, and the notes that tell of it."""

import os
import re
import shlex
import signal
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from quorum_engine.agents.adapter import Launch
from quorum_engine.drivers.driver import Sitting
from quorum_engine.sandbox import layout, tags
from quorum_engine.sandbox.beneath import read_beneath
from quorum_engine.store.files import write_atomic

_MESSAGE = "QUORUM-MESSAGE-GOES-HERE"
_HOME_VARIABLES = ("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "TMPDIR")
_HOWTO = """\
# Starting the agent

Run this in the terminal. It starts the agent in its project folder, `$QUORUM_AGENT_CWD`, signed in and ready.

    $QUORUM_LAUNCH_AGENT_SH{usage}

Do not start the agent in any other way. Its session logs are under `$QUORUM_AGENT_HOME`.
"""


class Launcher:
    """What the agent's environment holds is in a second script, which is removed when the drive ends."""

    def __init__(self, sitting: Sitting) -> None:
        self._sitting = sitting
        self._seat = sitting.adapter.seat
        folder = sitting.spec.run_dir / layout.QA
        self._context = folder / "context"
        self._script, self._start, self._pids = self._context / "launch-agent", folder / ".start", folder / ".pids"
        self._was_used = False

    @property
    def was_used(self) -> bool:
        self._was_used = self._was_used or self._pids.exists()
        return self._was_used

    def install(self) -> None:
        self._context.mkdir(parents=True)
        console = self._sitting.adapter.console()
        launch = console.launch() if console else self._one_turn(self._sitting.adapter.headless(_MESSAGE, 0))
        self._copy(self._context / "HOWTO.md", _HOWTO.format(usage="" if console else " 'your message'").encode())
        self._copy_lab_context()
        write_atomic(self._start, os.fsencode(self._start_script(launch)))
        start = f'exec /usr/bin/env -i TERM="${{TERM:-xterm-256color}}" /bin/sh {shlex.quote(str(self._start))} "$@"'
        write_atomic(self._script, os.fsencode(f"#!/bin/sh\n{start}\n"))
        self._script.chmod(0o700)

    def remove(self) -> None:
        """Ends the agent, and leaves nothing that could start it again."""
        self._start.unlink(missing_ok=True)
        if self.was_used:
            launched = (read_beneath(self._pids.parent, self._pids.name) or b"").split()
            for pid in tags.living(tags.family(str(self._sitting.spec.run_dir))):
                with suppress(ProcessLookupError):
                    if str(pid).encode() in launched:
                        os.kill(pid, signal.SIGKILL)
            self._pids.unlink(missing_ok=True)

    def _start_script(self, launch: Launch) -> str:
        """Variables are exported here, since arguments would show in the process list."""
        enclosure, cwd = self._seat.enclosure, self._seat.cwd
        variables = {name: value for name, value in self._sitting.adapter.environment(launch).items() if name != "TERM"}
        lines = [f"export {shlex.quote(f'{name}={value}')}" for name, value in variables.items()]
        lines += [f"echo $$ >> {shlex.quote(str(self._pids))}", f"cd {shlex.quote(str(cwd))} || exit"]
        argv = enclosure.sandbox.wrap(launch.argv, cwd, enclosure.run_dir, enclosure.view)
        return "\n".join([*lines, f'exec {shlex.join(argv)} "$@"', ""])

    def _one_turn(self, launch: Launch) -> Launch:
        """A headless turn whose message is the launcher's arguments, or else its standard input."""
        lines = ["if [ $# -gt 0 ]; then message=$*; else message=$(cat); fi"]
        lines += [f'printf %s "$message" > {shlex.quote(path)}' for path in self._message_files(launch.argv)]
        command = " ".join('"$message"'.join(map(shlex.quote, word.split(_MESSAGE))) for word in launch.argv)
        feed = '"$message"'.join(map(shlex.quote, (launch.stdin or b"").decode().split(_MESSAGE)))
        return Launch(("/bin/sh", "-c", "\n".join([*lines, f"printf %s {feed} | {command}"]), "launch"), launch.env)

    def _message_files(self, argv: Sequence[str]) -> list[str]:
        home = self._seat.home
        names = [word.partition(f"{home}/")[2] for word in argv]
        return [str(home / name) for name in names if name and read_beneath(home, name, 99) == _MESSAGE.encode()]

    def _copy_lab_context(self) -> None:
        lab = self._sitting.spec.conditions.lab
        for agents in [lab.agents] if lab.agents else [lab.root / "coding_agents", lab.root / "coding-agents"]:
            source = agents / f"{self._seat.config.runtime_family}-context"
            for path in filter(Path.is_file, source.rglob("*")):
                self._copy(self._context / path.relative_to(source), path.read_bytes())

    def _copy(self, target: Path, data: bytes) -> None:
        values = self._placeholders()
        pattern = r"\$(" + "|".join(map(re.escape, sorted(values, key=len, reverse=True))) + ")"
        with suppress(UnicodeError):
            data = re.sub(pattern, lambda found: values[found[1]], data.decode("utf-8-sig")).encode()
        target.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(target, data)
        target.chmod(0o700 if data.startswith(b"#!") else 0o600)

    def _placeholders(self) -> dict[str, str]:
        seat, environment = self._seat, self._seat.enclosure.agent_environment()
        values = {
            "QUORUM_AGENT_CWD": str(seat.cwd),
            "QUORUM_AGENT_HOME": str(seat.home),
            "QUORUM_LAUNCH_AGENT": str(self._script),
            f"{seat.config.runtime_family.upper()}_MODEL": seat.model or "",
        }
        return {
            **values,
            **{f"{name}_SH": shlex.quote(value) for name, value in values.items()},
            "SUPERPOWERS_ROOT": str(seat.plugin.path) if seat.plugin else "",
            "QUORUM_HOME_ENV": " ".join(f"{name}={shlex.quote(environment[name])}" for name in _HOME_VARIABLES),
        }
