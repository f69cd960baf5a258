"""Serves a batch's page live, to whoever has the token. Agents share the loopback network, and do not have it."""

import asyncio
import hmac
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import orjson
from aiohttp import web

from quorum_engine.campaign.client import BatchClient
from quorum_engine.campaign.state import BatchState, fold
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.gateway.loopback import Loopback
from quorum_engine.operations.report import report_of, rows
from quorum_tui.web import page
from quorum_tui.web.evidence import evidence, headline

USUAL_PORT = 8787
_HOSTS = ("127.0.0.1", "localhost")
_REST_SECONDS = 0.3
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}

Cells = Sequence[tuple[str, str]]
"""Scenarios and agents."""


class Dashboard:
    state: BatchState

    def __init__(self, client: BatchClient, lab_cells: Cells = ()) -> None:
        self._client = client
        self._lab_cells = lab_cells
        self._token = secrets.token_urlsafe(24)
        self._headers = _HEADERS | {"Content-Security-Policy": f"{page.policy(live=True)}; frame-ancestors 'none'"}
        self._version, self._page = 0, b""

    async def serve(self, port: int | None, announce: Callable[[str], None]) -> None:
        """Until it is cancelled. With no port it takes the usual one, or any if that is in use."""
        server = None
        try:
            async for events in self._client.events():
                if server is None:
                    self.state, events = fold(events[:1]), events[1:]
                for event in events:
                    self.state.apply(event)
                began = time.monotonic()
                self._version, self._page = await asyncio.to_thread(self._render, self._version + 1)
                if server is None:
                    server = await self._listen(port)
                    announce(f"{await server.url()}/?token={self._token}")
                await asyncio.sleep(max(_REST_SECONDS, 4 * (time.monotonic() - began)))  # the runs need the CPU more
        finally:
            if server:
                await server.close()

    def _render(self, version: int) -> tuple[int, bytes]:
        state = self.state
        planned = {(cell.scenario, state.arms[cell.arm].agent) for cell in state.cells.values() if cell.slots}
        absent = [cell for cell in self._lab_cells if cell not in planned]
        return version, page.render_live(report_of(state), version, absent)

    async def _listen(self, port: int | None) -> Loopback:
        if port is None:
            with suppress(ConfigError):
                return await self._listen(USUAL_PORT)
        server = Loopback(self._answer, port or 0)
        try:
            await server.url()
        except OSError as error:
            raise ConfigError(f"--port {port}: {error.strerror}") from error
        return server

    async def _answer(self, request: web.BaseRequest) -> web.Response:
        given = request.query.get("token", "").encode(errors="replace")
        host = request.headers.get("Host", "").partition(":")[0].lower()
        if not (hmac.compare_digest(given, self._token.encode()) and host in _HOSTS):
            return web.Response(status=403, headers=_HEADERS)
        if request.method not in ("GET", "HEAD"):
            return web.Response(status=405, headers=self._headers | {"Allow": "GET, HEAD"})
        if request.path == "/" and request.query.get("have") == str(self._version):
            return web.Response(status=204, headers=self._headers)
        if request.path == "/":
            return web.Response(body=self._page, content_type="text/html", charset="utf-8", headers=self._headers)
        if request.path == "/run" and (run := await self._run(request.query.get("id", ""))):
            return web.Response(body=run, content_type="application/json", headers=self._headers)
        return web.Response(status=404, headers=self._headers)

    async def _run(self, id: str) -> bytes | None:
        if (run := self.state.runs.get(id)) is None:
            return None
        cell = self.state.cells[run.ticket.scenario, run.ticket.arm]
        row = next(row for row in rows(self.state, [cell]) if row.run is run)
        return orjson.dumps(headline(self.state, row) | {"evidence": await evidence(self._client, id)})
