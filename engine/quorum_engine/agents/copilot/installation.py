"""Copilot's real program, and the 235 MB that it unpacks on its first start.

That is done once for each installation, in the operator's cache folder, and runs see the result read-only.
"""

import asyncio
import fcntl
import hashlib
import platform
import shutil
import sys
from pathlib import Path

from quorum_engine.agents.adapter import Seat
from quorum_engine.agents.providers import operator_folder
from quorum_engine.contracts.errors import RunError
from quorum_engine.sandbox import environ, spawn

_READY = "ready"
_UNPACK_SECONDS = 300


def real_program(seat: Seat) -> Path:
    """npm's `copilot` is a loader. It dies at once on a signal and takes the sandbox down before the log is written."""
    command = Path(shutil.which(seat.program[0], path=seat.enclosure.inherited["PATH"]) or seat.program[0])
    loader = command.resolve()
    if loader.name != "npm-loader.js":
        return command
    system = "linuxmusl" if sys.platform == "linux" and platform.libc_ver()[0] != "glibc" else sys.platform
    package = f"copilot-{system}-{'x64' if platform.machine() == 'x86_64' else 'arm64'}/copilot"
    places = loader.parent / "node_modules/@github" / package, loader.parents[1] / package
    return next(filter(Path.is_file, places), command)


async def unpacked(seat: Seat) -> Path:
    """The folder for $COPILOT_CACHE_HOME. Raises RunError."""
    cache = operator_folder(environ.operator(), "XDG_CACHE_HOME", ".cache")
    try:
        folder = cache.resolve() / "quorum" / "copilot" / _identity(seat)
        if not (folder / _READY).exists():
            await _unpack(seat, folder)
    except OSError as error:
        raise RunError("setup", "setup-failed", f"Copilot cannot be unpacked into {cache}: {error}") from error
    return folder


def _identity(seat: Seat) -> str:
    """It changes when the installation does."""
    binary = real_program(seat).resolve()
    status = binary.stat()
    facts = binary, status.st_size, status.st_ctime_ns, seat.arm.cli_version
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


async def _unpack(seat: Seat, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("ab") as lock:
        while not _take(lock.fileno()):
            await asyncio.sleep(0.1)
        if (folder / _READY).exists():
            return
        env = {**seat.enclosure.inherited, "HOME": str(folder), "COPILOT_CACHE_HOME": str(folder)}
        argv = (seat.program[0], "--no-auto-update", "--version")
        result = await spawn.run(argv, cwd=folder, env=env, timeout=_UNPACK_SECONDS)
        if not result.ok:
            raise RunError("setup", "setup-failed", f"Copilot did not start: {result.complaint}")
        (folder / _READY).touch()


def _take(lock: int) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
