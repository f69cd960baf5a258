"""Drives the cockpit with Textual's pilot, and reads its screen as text."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual._context import visible_screen_stack
from textual.events import Key, MouseScrollDown, MouseScrollUp
from textual.keys import _character_to_key

from quorum_tui.app import Cockpit
from quorum_tui.screens.batch import BatchScreen
from quorum_tui.screens.home import HomeScreen
from quorum_tui.viewing.live import LiveBatch
from tests.support.tools import until


class Operator:
    def __init__(self, pilot, batch):
        self.pilot, self.app, self.batch = pilot, pilot.app, batch

    @property
    def text(self):
        visible_screen_stack.set(self.app._background_screens)  # or a dialog would keep a blank backdrop
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    async def press(self, keys):
        await self._send(keys.split())

    async def enter(self, key, text):
        """Opens a prompt, types into it, and accepts."""
        await self._send([key, *text, "enter"])

    async def _send(self, keys):
        """All at once, as a fast typist on a slow link would, so that no test depends on pauses between keys."""
        for key in keys:
            name = key if len(key) > 1 else _character_to_key(key)
            self.app.post_message(Key(name, key if len(key) == 1 else None))
        taken = asyncio.Event()
        self.app.call_later(taken.set)
        await until(taken.is_set, 30)
        await self.pilot.pause(0)

    async def see(self, *texts, without=(), timeout=30):
        def holds():
            screen = self.text
            return all(text in screen for text in texts) and not any(text in screen for text in without)

        try:
            await until(holds, timeout)
        except AssertionError:
            raise AssertionError(f"expected {texts} without {without} in\n{self.text}") from None

    def wheel(self, panel, down):
        kind = MouseScrollDown if down else MouseScrollUp
        self.app.post_message(kind(None, panel.region.x + 3, panel.region.y + 1, 0, 0, 0, False, False, False))

    async def click(self, text, **options):
        await self.see(text)
        y, line = next((y, line) for y, line in enumerate(self.text.splitlines()) if text in line)
        await self.pilot.click(offset=(line.index(text), y), **options)


@asynccontextmanager
async def home(lab, size=(140, 36)):
    async with Cockpit(HomeScreen(lab)).run_test(size=size, notifications=True) as pilot:
        yield Operator(pilot, None)


@asynccontextmanager
async def cockpit(client, size=(140, 36), *, read_only=False):
    clock = (lambda: client.now) if hasattr(client, "now") else time.time
    batch = LiveBatch(client, read_only=read_only, clock=clock)
    async with Cockpit(BatchScreen(batch)).run_test(size=size, notifications=True) as pilot:
        operator = Operator(pilot, batch)
        await operator.see("pass rate")
        yield operator
