"""The loopback endpoint that stands between agents and providers, and keeps the real keys."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from quorum_engine.contracts.purse import Purse, Spender
from quorum_engine.contracts.run import Caps
from quorum_engine.gateway.loopback import Loopback
from quorum_engine.gateway.tap import Route, Tap
from quorum_engine.gateway.wires.registry import WIRES
from quorum_engine.trace import pricing

if TYPE_CHECKING:
    from aiohttp import web

    from quorum_engine.gateway.upstream import Upstream


class Gateway:
    """One serves all runs of a process. Each run has a tap, which its token finds."""

    def __init__(self, operator_env: Mapping[str, str]) -> None:
        self._operator_env = operator_env
        self._server = Loopback(self._serve)
        self._upstream: Upstream | None = None
        self._taps: dict[str, Tap] = {}

    async def open(
        self, route: Route, *, caps: Caps, purse: Purse, spender: Spender = "agent", on_change: Callable[[], None]
    ) -> Tap:
        url = await self._server.url() + WIRES[route.credential.api][0].base_path
        await pricing.warm_up()
        tap = Tap(route, url, caps=caps, purse=purse, spender=spender, on_change=on_change, on_close=self._forget)
        self._taps[tap.token] = tap
        return tap

    async def close(self) -> None:
        for tap in list(self._taps.values()):
            await tap.close()
        await self._server.close()
        upstream, self._upstream = self._upstream, None
        if upstream:
            await upstream.close()

    def _forget(self, tap: Tap) -> None:
        self._taps.pop(tap.token, None)

    async def _serve(self, request: "web.BaseRequest") -> "web.StreamResponse":
        from quorum_engine.gateway.relay import serve
        from quorum_engine.gateway.upstream import Upstream

        self._upstream = self._upstream or Upstream(self._operator_env)
        return await serve(request, self._taps, self._upstream)
