"""Reaches a host's worker over SSH. Each conversation is a channel to its Unix socket, which takes no session."""

from collections.abc import Callable

import asyncssh

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.settings import HostSettings
from quorum_engine.hosts.ssh_install import Installer
from quorum_engine.hosts.ssh_login import log_in
from quorum_engine.hosts.wire import LinkDown, Wire


class Ssh:
    """`worker` names the module that the host runs."""

    slots: int | None = None

    def __init__(self, name: str, settings: HostSettings, worker: str) -> None:
        self._name = name
        self._settings = settings
        self._worker = worker
        self._connection: asyncssh.SSHClientConnection | None = None
        self._socket = ""

    async def connect(self, report: Callable[[str], None]) -> None:
        await self.close()
        connection = self._connection = await log_in(self._name, self._settings.keepalive)
        try:
            self._socket = await Installer(self._name, connection, self._settings.python, report).worker(self._worker)
        except (OSError, asyncssh.Error) as error:
            raise LinkDown(str(error)) from error
        try:
            (await connection.open_unix_connection(self._socket))[1].close()
        except asyncssh.Error as error:
            if connection.is_closed():
                raise LinkDown(error.reason) from error
            remedy = "its sshd needs AllowStreamLocalForwarding and AllowTcpForwarding set to `local` or `yes`"
            raise ConfigError(f"host {self._name}: the worker's socket cannot be reached; {remedy}") from error

    async def open(self, run_id: str | None = None, *, fresh: bool = False) -> Wire:
        if self._connection is None:
            raise LinkDown("not connected")
        try:
            reader, writer = await self._connection.open_unix_connection(self._socket)
        except (OSError, asyncssh.Error) as error:
            raise LinkDown(str(error)) from error
        return Wire(reader, writer, (asyncssh.Error,))

    async def close(self) -> None:
        if connection := self._connection:
            self._connection = None
            connection.close()
            await connection.wait_closed()
