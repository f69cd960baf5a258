"""Installs this copy of quorum under the home of an SSH host's user, and starts its worker.

A build is a virtual environment that holds quorum and points at a folder of libraries, which builds share. Each is
made under another name and renamed when it is whole and on the disk, so a dropped link, a power cut or a second
installer does no harm.
"""

import asyncio
import os
import shlex
from collections.abc import Callable
from contextlib import suppress

import asyncssh

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.hosts.bundle import Bundle, Files, bundle, runs_our_libraries, tar_gz
from quorum_engine.hosts.daemon import SOCKET_MARK
from quorum_engine.hosts.wire import LinkDown
from quorum_engine.sandbox.view import DEPOT

STEP_SECONDS = 1200
_DAEMON = "quorum_engine.hosts.daemon"
_FACTS_MARK = "quorum-facts:"
_FACTS = (
    "import platform as p, sys, sysconfig as s; v = sys.version_info; "
    f'print(); print("{_FACTS_MARK}%d|%s|%s|%s" % '
    '(v[0] * 100 + v[1], s.get_config_var("EXT_SUFFIX"), p.libc_ver()[1], sys.executable))'
)
_RENAME = "import os, sys; os.sync(); os.path.isdir(sys.argv[2]) or os.rename(sys.argv[1], sys.argv[2])"


class _Failed(ConfigError):
    pass


class Installer:
    def __init__(
        self, name: str, connection: asyncssh.SSHClientConnection, python: str, report: Callable[[str], None]
    ) -> None:
        self._name = name
        self._connection = connection
        self._python = python
        self._report = report
        self._draft = f"{DEPOT}/.draft-{os.urandom(6).hex()}"

    async def worker(self, module: str) -> str:
        """The socket of the host's worker, which is installed and started if need be."""
        ours = await asyncio.to_thread(bundle)
        build = f"{DEPOT}/builds/{ours.digest}"
        python = f'"$PWD"/{build}/bin/python'
        start = f"if [ -x {python} ]; then unset PYTHONHOME PYTHONPATH; exec {python} -P -m {_DAEMON} {module}; fi"
        if not (socket := _marked(await self._sh("starting the worker", start, login=True), SOCKET_MARK)):
            await self._install(ours, build)
            socket = _marked(await self._sh("starting the worker", start, login=True), SOCKET_MARK)
        if not socket:
            raise ConfigError(f"host {self._name}: its login shell does not run commands; see ~/.profile there")
        return socket

    async def _install(self, ours: Bundle, build: str) -> None:
        self._report("looking at its Python")
        python, number, portable = await self._facts()
        libraries, draft = f"{DEPOT}/libraries/{ours.libraries_digest}-{number}", self._draft
        site = f"{draft}/build/lib/python{number // 100}.{number % 100}/site-packages"
        try:
            prepare = f"umask 077; mkdir -p {DEPOT}/builds {DEPOT}/libraries {draft}"
            if "quorum-present" not in await self._sh(
                "installing", f"{prepare}; [ ! -d {libraries} ] || echo quorum-present"
            ):
                if not (portable and await self._copy_libraries(ours, python)):
                    await self._fetch_libraries(ours, python)
                await self._sh("installing", f"{python} -c '{_RENAME}' {draft}/libraries {libraries}")
            await self._sh("making a virtual environment", f"{python} -m venv --without-pip {draft}/build")
            await self._send("quorum", ours.own, site)
            # A build whose Python has been removed is there, and useless.
            finish = f'echo "$PWD/{libraries}" > {site}/libraries.pth; [ -x {build}/bin/python ] || rm -rf {build}'
            await self._sh("installing", f"{finish}; {python} -c '{_RENAME}' {draft}/build {build}; rm -rf {draft}")
        except _Failed:
            with suppress(_Failed):
                await self._sh("tidying", f"rm -rf {draft}")
            raise

    async def _facts(self) -> tuple[str, int, bool]:
        """The Python as a shell word, its version, and whether it can load our libraries."""
        remedy = f"name a Python 3.11 or newer as hosts.{self._name}.python in quorum.yaml"
        word = f"~/{shlex.quote(self._python[2:])}" if self._python.startswith("~/") else shlex.quote(self._python)
        said = await self._sh("looking for Python", f"{word} -c {shlex.quote(_FACTS)} || true", login=True)
        if not (facts := _marked(said, _FACTS_MARK)):
            raise ConfigError(f"host {self._name}: {self._python} does not run there; install it, or {remedy}")
        number, suffix, libc, executable = facts.split("|", 3)
        if int(number) < 311:
            raise ConfigError(f"host {self._name}: {executable} is older than Python 3.11; {remedy}")
        return shlex.quote(executable), int(number), runs_our_libraries(suffix, libc)

    async def _copy_libraries(self, ours: Bundle, python: str) -> bool:
        """Whether they work there: one that was compiled here may need more than the host has."""
        folder, files = f"{self._draft}/libraries", await asyncio.to_thread(ours.library_files)
        await self._send("libraries", files, folder)
        compiled = {top for name in files if name.endswith(".so") and (top := name.partition("/")[0]).isidentifier()}
        trial = f"PYTHONPATH={folder} {python} -S -c 'import {', '.join(sorted(compiled))}'"
        return "quorum-loaded" in await self._sh("installing", f"{trial} && echo quorum-loaded || rm -rf {folder}")

    async def _fetch_libraries(self, ours: Bundle, python: str) -> None:
        self._report(f"pip is fetching {len(ours.pins)} libraries")
        pip = f"{self._draft}/pip/bin/python -m pip install --quiet --disable-pip-version-check --no-compile"
        fetch = f"{pip} --target {self._draft}/libraries {shlex.join(ours.pins)}"
        await self._sh("pip", f"{python} -m venv {self._draft}/pip && {fetch}", login=True)

    async def _send(self, what: str, files: Files, folder: str) -> None:
        pieces, shown = tar_gz(files), 0
        self._report(f"sending {what}")
        process = await self._start(f"mkdir -p {folder} && tar -xzf - -C {folder}", login=False)
        with suppress(BrokenPipeError):
            while taken := await asyncio.to_thread(next, pieces, None):
                process.stdin.write(taken[0])
                await process.stdin.drain()
                if shown < (shown := int(5 * taken[1])) < 5:
                    self._report(f"sending {what}: {20 * shown}%")
        await self._finish(f"unpacking {what}", process)

    async def _sh(self, doing: str, script: str, *, login: bool = False) -> str:
        return await self._finish(doing, await self._start(script, login=login))

    async def _start(self, script: str, *, login: bool) -> asyncssh.SSHClientProcess[bytes]:
        """With `login`, the script has the environment that the user's profile sets up."""
        command = shlex.join(["exec", "sh", "-c", f"cd && {{ {script}; }}"])
        command = f'exec "$SHELL" -l -c {shlex.quote(command)}' if login else command
        return await self._connection.create_process(command, stderr=asyncssh.STDOUT)

    async def _finish(self, doing: str, process: asyncssh.SSHClientProcess[bytes]) -> str:
        with suppress(BrokenPipeError):
            process.stdin.write_eof()
        try:
            result = await process.wait(timeout=STEP_SECONDS)
        except asyncssh.TimeoutError:
            raise ConfigError(f"host {self._name}: {doing} took more than {STEP_SECONDS // 60} minutes") from None
        said = result.stdout.decode(errors="replace") if isinstance(result.stdout, bytes) else ""
        if result.returncode is None:
            raise LinkDown("the connection closed")
        if result.returncode:
            raise _Failed(f"host {self._name}: {doing} failed: {' '.join(said.split())[-600:] or result.returncode}")
        return said


def _marked(said: str, mark: str) -> str | None:
    """A login shell may print anything around the answer."""
    return next((line.removeprefix(mark) for line in said.splitlines() if line.startswith(mark)), None)
