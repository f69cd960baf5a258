"""A model provider on loopback that answers from a script, so that a real CLI can run for nothing."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from quorum_engine.contracts.credential import Api
from quorum_engine.contracts.solution import Solution
from quorum_engine.gateway.loopback import Loopback
from quorum_engine.gateway.scripted.neutral import Responder
from quorum_engine.gateway.scripted.player import Player
from quorum_engine.gateway.scripted.script import Script
from quorum_engine.gateway.toolbox import Toolbox
from quorum_engine.gateway.wires.registry import WIRES

if TYPE_CHECKING:
    from aiohttp import web

__all__ = ["Script", "ScriptedModel"]


class ScriptedModel:
    """One serves many clients. Each has a script, which its key finds."""

    def __init__(self) -> None:
        self._server = Loopback(self._serve)
        self._scripts: dict[str, Script] = {}

    async def enrol(
        self, solution: Solution, toolbox: Toolbox, *, api: Api, cwd: Callable[[], Path], prompts: Sequence[str]
    ) -> Script:
        """`prompts` are the user's turns. Where they are not known, any message after a reply starts the next turn."""
        return await self.enrol_responder(Player(solution, toolbox, cwd, prompts), api=api)

    async def enrol_responder(self, responder: Responder, *, api: Api) -> Script:
        script = Script(await self._server.url() + WIRES[api][0].base_path, api, responder)
        self._scripts[script.key] = script
        return script

    def release(self, script: Script) -> None:
        """Its key stops working, and its requests are no longer held in memory here."""
        self._scripts.pop(script.key, None)

    async def close(self) -> None:
        self._scripts.clear()
        await self._server.close()

    async def _serve(self, request: "web.BaseRequest") -> "web.StreamResponse":
        from quorum_engine.gateway.scripted.server import serve

        return await serve(request, self._scripts)
