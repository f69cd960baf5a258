"""OpenCode's interactive UI."""

import asyncio

from quorum_engine.agents.reported import ReportingConsole
from quorum_engine.sandbox.terminal import Terminal


class OpenCodeConsole(ReportingConsole):
    def takes_input(self, terminal: Terminal) -> bool:
        return terminal.accepts_paste and "Ask anything" in terminal.text

    async def interrupt(self, terminal: Terminal) -> None:
        terminal.press("escape")
        await asyncio.sleep(0.3)  # two in one burst are read as a single key
        terminal.press("escape")
