"""One run's folders and processes.

An agent must be able to make folders beside its workdir (git worktrees) without reaching the verdict that also lies
there. So a confined process sees the run's *yard* in place of the run's folder, with home and workdir mounted into
it. What it leaves in the yard moves into the run's folder when the run ends.
"""

import asyncio
import itertools
import os
import shutil
import stat
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from quorum_engine.sandbox import environ, layout, spawn, tags
from quorum_engine.sandbox.spawn import Completed, Process, Sink
from quorum_engine.sandbox.toolchain import toolchain_variables
from quorum_engine.sandbox.user_tools import adopt_user_tools
from quorum_engine.sandbox.view import NoSandbox, Sandbox, View

_MAX_LINKS = 40
_OWN = (layout.HOME, layout.WORKDIR)


class Enclosure:
    def __init__(
        self, run_dir: Path, sandbox: Sandbox, view: View, operator: Mapping[str, str], pass_env: Iterable[str] = ()
    ) -> None:
        self.run_dir = run_dir
        self.home = run_dir / layout.HOME
        self.workdir = run_dir / layout.WORKDIR
        self.tmpdir = self.home / ".tmp"
        self.sandbox = sandbox
        self.view = view
        self.sealed = False
        operator_home = Path(operator.get("HOME") or Path.home())
        self.inherited = {
            "PATH": environ.search_path(operator),
            "GIT_CEILING_DIRECTORIES": str(run_dir),  # results often lie inside the lab's own repository
            **environ.pick(operator, (*environ.LOCALE, *pass_env)),
            **toolchain_variables(operator, operator_home),
        }
        """The variables that every process of the run gets."""
        self.network = environ.pick(operator, environ.NETWORK)
        """Proxy and certificate variables."""
        self._yard = run_dir / layout.YARD
        self._tags = tags.family(str(run_dir))
        self._next_tag = itertools.cycle(range(len(self._tags)))
        self._started: list[Process] = []
        self.workdir.mkdir(exist_ok=True)
        if not self.home.exists():  # one that exists has been an agent's, and may hold its links
            self.tmpdir.mkdir(parents=True)
            adopt_user_tools(self.home, operator_home, self.inherited["PATH"])

    def agent_environment(self) -> dict[str, str]:
        home = self.home
        variables = {
            **self.inherited,
            **self.network,
            "HOME": str(home),
            "TMPDIR": str(self.tmpdir),
            "XDG_CONFIG_HOME": f"{home}/.config",
            "XDG_CACHE_HOME": f"{home}/.cache",
            "XDG_DATA_HOME": f"{home}/.local/share",
            "XDG_STATE_HOME": f"{home}/.local/state",
        }
        variables.pop("CI", None)  # CLIs that see it refuse to be interactive
        if any(name.lower().endswith("_proxy") for name in self.network):
            bypass = self.network.get("NO_PROXY") or self.network.get("no_proxy")
            variables["NO_PROXY"] = variables["no_proxy"] = ",".join(filter(None, ("127.0.0.1,localhost", bypass)))
        return variables

    def expose(self, *paths: Path) -> None:
        """Lets every later process of this run read the paths."""
        self.view = self.view.showing(paths)

    def seal(self) -> None:
        """Ends the setup. From here on a process is confined unless it is started as `trusted`."""
        self.sealed = True
        if self.sandbox.has_yard:
            siblings = [name for name in os.listdir(self.run_dir) if not _is_fixed(name)]
            self._yard.mkdir(exist_ok=True)
            (self.run_dir / layout.TMP).mkdir(exist_ok=True)
            for name in siblings:
                (self.run_dir / name).rename(self._yard / name)
                (self.run_dir / name).symlink_to(Path(layout.YARD, name))

    def start(
        self,
        argv: Sequence[str],
        *,
        cwd: Path,
        env: Mapping[str, str],
        stdin: bytes | int | None = None,
        stdout: Sink | int | None = None,
        stderr: Sink | int | None = None,
        pass_fds: Sequence[int] = (),
        readable: Iterable[Path] = (),
        own_network: bool = False,
        trusted: bool = False,
        launcher: Sequence[str] = (),
    ) -> Process:
        """Starts a process that ends with the run at the latest.

        `readable` paths are shown to this process alone. `launcher` is a trusted prefix that execs the rest.
        """
        sandbox = self.sandbox if self.sealed and not trusted else NoSandbox()
        view = replace(self.view.showing(readable), own_network=own_network)
        if sandbox.has_yard:
            self._clear_evidence_names()
        process = Process(
            [*launcher, *sandbox.wrap(argv, cwd, self.run_dir, view)],
            cwd=self.run_dir if sandbox.has_yard else cwd,
            env=env,
            tag=self._tags[next(self._next_tag)],
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            pass_fds=pass_fds,
            wrappers=sandbox.wrappers,
        )
        self._started.append(process)
        return process

    async def run(
        self,
        argv: Sequence[str],
        *,
        cwd: Path,
        env: Mapping[str, str],
        timeout: float,
        stdin: bytes | None = None,
        readable: Iterable[Path] = (),
        own_network: bool = False,
        trusted: bool = False,
    ) -> Completed:
        start = partial(
            self.start, argv, cwd=cwd, env=env, stdin=stdin, readable=readable, own_network=own_network, trusted=trusted
        )
        return await spawn.complete(lambda stdout, stderr: start(stdout=stdout, stderr=stderr), timeout)

    def locate(self, path: Path) -> Path | None:
        """Where quorum finds what the absolute `path` means inside the run, with every link resolved.

        None if a link in the run's folders leads somewhere that the agent cannot see, or round in circles.
        """
        pending, reached, links, steered = list(reversed(path.parts)), "/", 0, False
        inside = f"{self.run_dir}/"
        while pending:
            part = pending.pop()
            step = os.path.dirname(reached) if part == ".." else os.path.join(reached, part)
            try:
                target = os.readlink(self._backing(step))
            except OSError:
                reached = step
                continue
            if (links := links + 1) > _MAX_LINKS:
                return None
            steered = steered or step.startswith(inside)
            pending += reversed(Path(target).parts)
        if steered and self.sealed and not self.shows(Path(reached)):
            return None
        return Path(self._backing(reached))

    def shows(self, path: Path) -> bool:
        """Whether a confined process can see the path, which must hold no links."""
        if isinstance(self.sandbox, NoSandbox) or path == self.run_dir:
            return True
        if path.is_relative_to(self.run_dir):
            return path.relative_to(self.run_dir).parts[0] not in layout.EVIDENCE
        return self.view.shows(path)

    async def close(self) -> None:
        """Kills whatever is left, and empties the yard into the run's folder."""
        for process in self._started:
            if process.running:
                await process.kill()
            process.close()
        self._started.clear()
        await clean_up(self.run_dir)

    def _backing(self, path: str) -> str:
        if not (self.sealed and self.sandbox.has_yard):
            return path
        head, inside, rest = f"{path}/".partition(f"{self.run_dir}/")
        if head or not inside or _is_fixed(rest.partition("/")[0]):
            return path
        return f"{self._yard}/{rest}".rstrip("/")

    def _clear_evidence_names(self) -> None:
        """Evidence may be mounted at these names, and a mount would follow a link that the agent left there."""
        self._yard.chmod(0o700)
        for name in layout.EVIDENCE.intersection(os.listdir(self._yard)):
            if (self._yard / name).is_symlink():
                (self._yard / name).unlink()
            elif (self._yard / name).is_dir():
                shutil.rmtree(self._yard / name, ignore_errors=True)


async def clean_up(run_dir: Path) -> None:
    """Ends a run's processes and empties its yard. It also serves after the engine that started them has died."""
    await tags.sweep(tags.family(str(run_dir)))
    yard = run_dir / layout.YARD
    if not yard.is_dir():
        return
    yard.chmod(0o700)
    for name in os.listdir(run_dir):
        if (run_dir / name).is_symlink() and (run_dir / name).readlink() == Path(layout.YARD, name):
            (run_dir / name).unlink()
    for name in os.listdir(yard):
        if not _is_fixed(name):
            with suppress(OSError):
                _move(yard / name, run_dir / name)
    for leftover in (yard, run_dir / layout.TMP):
        await asyncio.to_thread(shutil.rmtree, leftover, ignore_errors=True)


def _move(source: Path, target: Path) -> None:
    """Moving a folder rewrites its `..`, which takes the right to write to it."""
    mode = source.lstat().st_mode
    if stat.S_ISDIR(mode) and not mode & stat.S_IWUSR:
        source.chmod(mode | stat.S_IWUSR)
    source.rename(target)


def _is_fixed(name: str) -> bool:
    return name in _OWN or name in layout.EVIDENCE
