"""A worker's process on an SSH host. It outlives the connection that started it, and exits when it is idle.

`python -m` on this module, with the name of the worker's module, starts it if need be and prints its socket.
"""

import asyncio
import hashlib
import socket
import sys
import time
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Protocol

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.sandbox.spawn import detach_python
from quorum_engine.store.locks import locked, private_folder

IDLE_SECONDS = 60
START_SECONDS = 120
SOCKET_MARK = "quorum-socket:"


class Service(Protocol):
    @property
    def busy(self) -> bool: ...

    async def tidy(self, unused_seconds: float = ...) -> None: ...


def socket_path() -> Path:
    """One for each installation, so that no engine meets a worker of another version."""
    return private_folder() / f"worker-{hashlib.sha256(sys.prefix.encode()).hexdigest()[:16]}.sock"


async def listen(
    service: Service, converse: Callable[[asyncio.StreamReader, asyncio.StreamWriter], Coroutine[Any, Any, None]]
) -> None:
    path, callers, seen = socket_path(), 0, time.monotonic()

    async def called(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        nonlocal callers, seen
        callers += 1
        try:
            await converse(reader, writer)
        finally:
            callers, seen = callers - 1, time.monotonic()

    with ExitStack() as stack:
        try:
            stack.enter_context(locked(path.with_suffix(".lock"), wait=False))
        except BlockingIOError:
            return
        server = await asyncio.start_unix_server(called, path, limit=1 << 20, backlog=4096)
        path.chmod(0o600)
        while time.monotonic() - seen < IDLE_SECONDS:
            await service.tidy()
            await asyncio.sleep(1)
            if callers or service.busy:
                seen = time.monotonic()
        path.unlink()
        server.close()
    await service.tidy(0)


def summon(module: str) -> Path:
    path, log, deadline = socket_path(), Path(sys.prefix, "worker.log"), time.monotonic() + START_SECONDS
    starts, has_ended = 0, None
    while not _answers(path):
        if has_ended is None or has_ended():  # it ends at once if another is starting, or is on its way out
            if (starts := starts + 1) > 3:
                raise ConfigError(f"the worker does not start: {log.read_text(errors='replace').strip()[-500:]}")
            has_ended = detach_python(module, cwd=Path.home(), log=log)
        if time.monotonic() > deadline:
            raise ConfigError(f"the worker does not answer; see {log}")
        time.sleep(0.02)
    return path


def _answers(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


if __name__ == "__main__":
    try:
        print(f"\n{SOCKET_MARK}{summon(sys.argv[1])}")
    except ConfigError as mistake:
        sys.exit(str(mistake))
