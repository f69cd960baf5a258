"""Lets a test play the user at an agent's interactive UI."""

import asyncio
from contextlib import suppress

from quorum_engine.sandbox.terminal import Terminal
from tests.support.tools import until


def converse(monkeypatch, conversation):
    """Makes `conversation(typist)` the driver of the next run."""
    monkeypatch.setattr("quorum_engine.runner.run.driver_for", lambda spec: Typist(conversation))


class Typist:
    version = None
    judges_afterwards = False

    def __init__(self, conversation):
        self._conversation = conversation

    async def drive(self, sitting):
        self._capture, adapter = sitting.capture, sitting.adapter
        self.trace, self.workdir, self.console = sitting.capture.trace, adapter.seat.cwd, adapter.console()
        launch = self.console.launch()
        env = adapter.environment(launch)
        self.terminal = Terminal(adapter.seat.enclosure, launch.argv, cwd=self.workdir, env=env)
        try:
            await self._conversation(self)
        finally:
            await self.terminal.process.kill()
            self.terminal.close()

    async def judge(self, sitting, trace_gap, limit):
        return None

    async def activity(self):
        await self._capture.poll()
        return self.console.activity(self.terminal, self.trace)

    async def reach(self, wanted):
        with suppress(TimeoutError):
            async with asyncio.timeout(60):
                while self.terminal.process.running:
                    if await self.activity() == wanted:
                        return
                    await asyncio.sleep(0.05)
        raise AssertionError(f"the console never became {wanted}:\n{self.terminal.text}")

    async def say(self, text):
        before = len(self.trace.prompts)
        await self.console.submit(self.terminal, text)
        with suppress(AssertionError):
            await until(lambda: len(self.trace.prompts) > before)
        assert len(self.trace.prompts) > before, f"the message was never logged:\n{self.terminal.text}"
