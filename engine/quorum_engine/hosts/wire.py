"""One conversation with a worker: messages, each with optional bytes, over any byte stream."""

import asyncio
import struct
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from functools import cache
from typing import Any, Protocol, TypeVar

from pydantic import TypeAdapter, ValidationError

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.hosts import Message, Refused

M = TypeVar("M")
MAX_FRAME_BYTES = 256 << 20
PULSE_SECONDS = 20
SILENCE_SECONDS = 120
"""A worker hangs up on a caller that has been silent this long: sshd would keep a dead link open for hours."""
_SIZES = struct.Struct(">II")


class LinkDown(Exception):
    """The other end cannot be reached just now."""


class Refusal(ConfigError):
    """The other end will not do what was asked, or does not speak the protocol."""


class Reader(Protocol):
    async def readexactly(self, size: int, /) -> bytes: ...


class Writer(Protocol):
    def write(self, data: bytes, /) -> None: ...

    async def drain(self) -> None: ...

    def close(self) -> None: ...


class Wire:
    """The caller's end. `errors` are those by which the stream says that it broke."""

    def __init__(self, reader: Reader, writer: Writer, errors: tuple[type[Exception], ...] = ()) -> None:
        self._reader = reader
        self._writer = writer
        self._errors: tuple[type[Exception], ...] = (OSError, EOFError, *errors)
        self._pulse: asyncio.TimerHandle | None = None

    def __enter__(self) -> "Wire":
        self._pulse = asyncio.get_running_loop().call_later(PULSE_SECONDS, self._beat)
        return self

    def __exit__(self, *_: object) -> None:
        if self._pulse:
            self._pulse.cancel()
        with suppress(*self._errors):
            self._writer.close()

    def post(self, message: Message, data: bytes = b"") -> None:
        """Sends without waiting. A broken link shows at the next `receive`."""
        text = message.model_dump_json().encode()
        with suppress(*self._errors):
            self._writer.write(_SIZES.pack(len(text), len(data)) + text + data)

    async def send(self, message: Message, data: bytes = b"") -> None:
        self.post(message, data)
        try:
            await self._writer.drain()
        except self._errors as error:
            raise LinkDown(str(error)) from error

    async def receive(self) -> tuple[Message, bytes]:
        while (frame := await self._frame()) is None:
            pass
        if isinstance(frame[0], Refused):
            raise Refusal(frame[0].message)
        return frame

    async def expect(self, kind: type[M]) -> tuple[M, bytes]:
        message, data = await self.receive()
        if not isinstance(message, kind):
            raise Refusal(f"`{message.say}` was said out of turn")
        return message, data

    async def _frame(self) -> tuple[Message, bytes] | None:
        """None for a pulse."""
        try:
            length, size = _SIZES.unpack(await self._reader.readexactly(_SIZES.size))
            if length + size > MAX_FRAME_BYTES:
                raise Refusal(f"a message is larger than {MAX_FRAME_BYTES >> 20} MiB")
            body = await self._reader.readexactly(length + size) if length else None
        except self._errors as error:
            raise LinkDown("the connection closed" if isinstance(error, EOFError) else str(error)) from error
        try:
            return None if body is None else (_messages().validate_json(body[:length]), body[length:])
        except ValidationError as error:  # its own text would quote the message, keys and all
            raise Refusal(f"not a message: {error.errors()[0]['msg']}") from None

    def _beat(self) -> None:
        with suppress(*self._errors):
            self._writer.write(_SIZES.pack(0, 0))
        self.__enter__()


class ServedWire(Wire):
    """The worker's end. It reads ahead, so that a caller's leaving is noticed whatever the handler waits for."""

    def __init__(self, reader: Reader, writer: Writer) -> None:
        super().__init__(reader, writer)
        self._inbox: asyncio.Queue[tuple[Message, bytes]] = asyncio.Queue(8)

    async def serve(self, handler: Callable[[Wire], Coroutine[Any, Any, None]]) -> None:
        try:
            await first_of(handler(self), self._listen())
        except LinkDown:
            pass
        except (ConfigError, OSError) as error:
            self.post(Refused(message=str(error)))
        except Exception as error:
            self.post(Refused(message=f"the worker broke: {type(error).__name__}: {error}"))
            raise
        finally:
            self.__exit__()

    async def receive(self) -> tuple[Message, bytes]:
        return await self._inbox.get()

    async def _listen(self) -> None:
        with suppress(TimeoutError):
            while True:
                async with asyncio.timeout(SILENCE_SECONDS):
                    frame = await self._frame()
                if frame:
                    await self._inbox.put(frame)


async def first_of(*steps: Awaitable[M]) -> M:
    """The result of whichever ends first. The others are cancelled."""
    tasks = [asyncio.ensure_future(step) for step in steps]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task in done).result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


@cache
def _messages() -> TypeAdapter[Message]:
    return TypeAdapter(Message)
