"""Carries commands from bash to the engine over inherited sockets, which no path leads to. See bash/verbs.sh."""

import asyncio
import fcntl
import os
import socket
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from quorum_engine.sandbox.spawn import Process

BASH_FILES = Path(__file__).resolve().with_name("bash")
_TICKETS = b"23456789"
_FIRST_DESCRIPTOR = 64
_LONGEST_REQUEST = 16 << 20

Answer = Callable[[str, list[str]], Awaitable[str]]
"""Takes the caller's working directory and words."""
Start = Callable[[Mapping[str, str], list[int]], Process]
"""Starts bash with these added variables and these descriptors."""


class Garbled(Exception):
    """Something other than the bridge's functions wrote to it."""


async def converse(commands: Iterable[str], start: Start, answer: Answer) -> int:
    """Answers a process, one request at a time, and returns its exit status. An error or a cancel kills it."""
    with ExitStack() as ours:
        requests: asyncio.Queue[_Channel | None] = asyncio.Queue()
        with ExitStack() as theirs:
            take, give = map(theirs.enter_context, socket.socketpair())
            give.send(_TICKETS)
            ends = [take, give]
            for _ in _TICKETS:
                near, far = socket.socketpair()
                ours.callback(_Channel(near, requests).close)
                ends.append(theirs.enter_context(far))
            descriptors = [_raised(end, theirs) for end in ends]
            variables = {"QUORUM_BRIDGE": " ".join(map(str, descriptors)), "QUORUM_COMMANDS": " ".join(commands)}
            process = start(variables, descriptors)
        ended = asyncio.ensure_future(process.wait())
        ended.add_done_callback(lambda _: requests.put_nowait(None))
        try:
            while channel := await requests.get():
                await channel.serve(answer)
        except BaseException:
            await process.kill()
            raise
        return await ended


def _raised(end: socket.socket, stack: ExitStack) -> int:
    """A copy above the numbers that scripts and bash use."""
    descriptor = fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, _FIRST_DESCRIPTOR)
    stack.callback(os.close, descriptor)
    return descriptor


class _Channel:
    """A request is the number of words, the working directory and the words. NUL ends each, and the reply."""

    def __init__(self, end: socket.socket, requests: "asyncio.Queue[_Channel | None]") -> None:
        self._end = end
        self._requests = requests
        self._received = bytearray()
        self._loop = asyncio.get_running_loop()
        end.setblocking(False)
        self._loop.add_reader(end.fileno(), self._receive)

    async def serve(self, answer: Answer) -> None:
        if len(self._received) > _LONGEST_REQUEST:
            raise Garbled(f"a verb's arguments are longer than {_LONGEST_REQUEST >> 20} MiB")
        count, *fields = map(os.fsdecode, bytes(self._received).split(b"\0"))
        if fields and not (count.isdecimal() and len(count) < 8 and 2 < int(count) + 2 >= len(fields)):
            raise Garbled("something other than a verb wrote to the check bridge")
        if fields and len(fields) == int(count) + 2:
            self._received.clear()
            reply = await answer(fields[0], fields[1:-1])
            with suppress(ConnectionError):
                await self._loop.sock_sendall(self._end, os.fsencode(reply) + b"\0")

    def close(self) -> None:
        self._loop.remove_reader(self._end.fileno())
        self._end.close()

    def _receive(self) -> None:
        try:
            data = self._end.recv(1 << 18)
        except BlockingIOError:
            return
        except ConnectionError:
            data = b""
        self._received += data
        too_long = len(self._received) > _LONGEST_REQUEST
        if too_long or not data:
            self._loop.remove_reader(self._end.fileno())
        if too_long or b"\0" in data:
            self._requests.put_nowait(self)
