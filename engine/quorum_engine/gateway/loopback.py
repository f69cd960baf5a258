"""An HTTP server on a free loopback port. Importing aiohttp is slow, so nothing does that before one starts."""

import asyncio
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from aiohttp import web

Handler = Callable[["web.BaseRequest"], Awaitable["web.StreamResponse"]]


class Loopback:
    """A handler is cancelled when its client goes away."""

    def __init__(self, handler: Handler, port: int = 0) -> None:
        self._handler = handler
        self._port = port
        self._starting = asyncio.Lock()
        self._runner: web.ServerRunner | None = None

    async def url(self) -> str:
        """Starts the server if need be."""
        async with self._starting:
            if self._runner is None:
                self._runner = await self._start()
            return f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def close(self) -> None:
        runner, self._runner = self._runner, None
        if runner:
            await runner.cleanup()

    async def _start(self) -> "web.ServerRunner":
        await asyncio.to_thread(import_module, "aiohttp.web")
        import logging

        from aiohttp import web

        quiet = logging.Logger("quorum.loopback")  # a client's malformed request must not write on the terminal
        quiet.addHandler(logging.NullHandler())
        server = web.Server(
            self._handler, handler_cancellation=True, auto_decompress=False, access_log=None, logger=quiet
        )
        runner = web.ServerRunner(server, shutdown_timeout=0.05)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", self._port).start()
        return runner
