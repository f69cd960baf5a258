"""Both ends of the control socket. An open connection counts as an attached client."""

import asyncio
import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from quorum_engine.contracts.control import Command, Reply
from quorum_engine.contracts.record import decode, encode
from quorum_engine.store.locks import private_folder

MAX_MESSAGE_BYTES = 256 << 20


def socket_path(batch_dir: Path) -> Path:
    return private_folder() / f"{hashlib.sha256(bytes(batch_dir.resolve())).hexdigest()[:24]}.sock"


class ControlServer:
    def __init__(self, batch_dir: Path, obey: Callable[[Command], Reply], on_change: Callable[[], None]) -> None:
        self._path = socket_path(batch_dir)
        self._obey = obey
        self._on_change = on_change
        self.clients: set[asyncio.StreamWriter] = set()
        self.was_visited = False

    async def __aenter__(self) -> "ControlServer":
        self._server = await asyncio.start_unix_server(self._serve, self._path, limit=MAX_MESSAGE_BYTES)
        self._path.chmod(0o600)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._path.unlink(missing_ok=True)
        self._server.close()
        for client in self.clients:
            client.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.clients.add(writer)
        self.was_visited = True
        try:
            with suppress(ConnectionError, ValueError, asyncio.CancelledError):
                while (line := await reader.readline()) and self._server.is_serving():
                    writer.write(encode(self._answer(line)) + b"\n")
                    await writer.drain()
        finally:
            self.clients.discard(writer)
            writer.close()
            self._on_change()

    def _answer(self, line: bytes) -> Reply:
        try:
            command = decode(Command, line)
        except ValueError as error:
            return Reply(ok=False, message=f"not a command: {error}")
        return self._obey(command)


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    @classmethod
    async def open(cls, batch_dir: Path) -> "Connection | None":
        """None if no engine is listening."""
        try:
            return cls(*await asyncio.open_unix_connection(socket_path(batch_dir), limit=MAX_MESSAGE_BYTES))
        except (FileNotFoundError, ConnectionError):
            return None

    @property
    def is_open(self) -> bool:
        return not (self._reader.at_eof() or self._writer.is_closing())

    async def ask(self, command: Command) -> Reply | None:
        """None if the engine went away without answering."""
        with suppress(ConnectionError):
            self._writer.write(encode(command) + b"\n")
            if (line := await self._reader.readline()).endswith(b"\n"):
                reply: Reply = decode(Reply, line)
                return reply
        return None

    def close(self) -> None:
        self._writer.close()
