"""The agent's interactive UI, on a terminal of our own."""

import asyncio
import re
import signal
import time
from collections.abc import Sequence
from contextlib import suppress

from quorum_engine.agents.adapter import Console
from quorum_engine.contracts.errors import Cause, RunError
from quorum_engine.contracts.session import MAIN, Activity, Call, Failure, Prompt, Said
from quorum_engine.drivers.desk import Desk, Refused
from quorum_engine.drivers.driver import Sitting
from quorum_engine.drivers.recording import Recording
from quorum_engine.sandbox.terminal import Terminal

START_SECONDS = 120
CONFIRM_SECONDS = 45
"""For a message to show in the agent's log."""
_SECOND_ENTER_SECONDS = 5
_REACTION_SECONDS = 2
"""For the UI to show the effect of a key or a slash command."""
_REPLY_SECONDS = 2
_INTERRUPT_SECONDS = 15
_QUIT_SECONDS = 3
_KEY_SECONDS = 0.15
_PASTE_SECONDS = 0.5
_POLL_SECONDS = 0.1
_MENU_KEYS = re.compile(r"↑.?↓|enter\b.{0,5}(select|submit|confirm)", re.IGNORECASE)


class TerminalDesk(Desk):
    def __init__(self, sitting: Sitting, console: Console) -> None:
        super().__init__(sitting)
        launch, seat = console.launch(), sitting.adapter.seat
        self._console = console
        self._activity: Activity = "starting"
        self._since = time.monotonic()
        """When the activity last changed, or the user last did something."""
        self._delivering = False
        self._pressed_at = float("-inf")
        self._unconfirmed: str | None = None
        self._last_screen = ""
        self._recording = Recording(sitting.spec.run_dir, sitting.scrubber)
        env = sitting.adapter.environment(launch)
        self._terminal = Terminal(seat.enclosure, launch.argv, cwd=seat.cwd, env=env, on_output=self._recording.output)
        self._watch = asyncio.create_task(self._keep_watch())

    @property
    def activity(self) -> Activity:
        return self._activity

    def check(self) -> None:
        if not self._watch.done():
            return
        self._watch.result()
        self.refuse_trouble()
        if time.monotonic() - self._pressed_at < _QUIT_SECONDS + _REACTION_SECONDS:
            raise self._failure("qa-failed", "the QA agent's keys closed the UI")
        raise self._failure("agent-crashed", f"{self._name} exited with status {self._watch.result()}")

    async def send(self, text: str) -> bool:
        await self._started()
        if self.activity == "asking":
            raise Refused("A menu is open, and a message would land in it. Use answer, or press escape.")
        if text.strip() in (self._console.quit_command, "/exit", "/quit"):
            raise Refused("To end the session, call finish.")
        if text == self._unconfirmed:
            raise Refused("This message has been entered already, and may yet arrive. Wait, or look at the screen.")
        before, was_idle = len(self.trace.prompts), self.activity == "idle"
        self._delivering = must_show = was_idle and not text.startswith("/")
        await self._console.submit(self._terminal, text)
        self.messages, self._since = self.messages + 1, time.monotonic()
        if must_show:
            await self._confirm(text, before)
        elif was_idle:
            await self.until(lambda: len(self.trace.prompts) > before or self._is_steady())
        else:
            await self.until(lambda: len(self.trace.prompts) > before, _REACTION_SECONDS)
        self._delivering = False
        confirmed = len(self.trace.prompts) > before
        self._unconfirmed = None if confirmed or text.startswith("/") else text
        await self._look()
        return confirmed

    async def press(self, keys: Sequence[str]) -> None:
        await self._started()
        await self._keys(keys)
        self._pressed_at = time.monotonic()
        await self.until(lambda: self.activity == "working", _REACTION_SECONDS)

    async def answer(self, option: int, text: str) -> None:
        if self.activity != "asking":
            raise Refused("No menu is open.")
        await self._keys(["down"] * (option - 1) + ["enter"] * (bool(text) and self._console.enter_opens_field))
        if text:
            self._terminal.type(text)
            await asyncio.sleep(_PASTE_SECONDS)
        await self._keys(["enter"])
        await self.until(lambda: self.activity != "asking" or self._is_at_review(), _REACTION_SECONDS)
        if self._is_at_review():
            await asyncio.sleep(_KEY_SECONDS)
            await self._keys(["enter"])
            await self.until(lambda: self.activity != "asking", _REACTION_SECONDS)

    async def interrupt(self) -> None:
        if self.activity not in ("working", "asking"):
            raise Refused("The agent is not working.")
        await self._console.interrupt(self._terminal)
        await self.until(lambda: self.activity == "idle", _INTERRUPT_SECONDS)

    async def catch_up(self) -> None:
        """A UI can show that it is idle a moment before its last reply is in the log."""
        lag = self._since + _REPLY_SECONDS - time.monotonic()
        await self.until(lambda: self.activity != "idle" or self._has_replied(), lag)

    async def screen(self) -> str:
        """Once it has stopped changing. A log can tell of a menu before the menu is drawn."""
        await self._started()
        await self.until(lambda: self.activity != "asking" or _MENU_KEYS.search(self._foot), _REACTION_SECONDS)
        await self._settle(looks=3, seconds=0.2)
        return self._text

    async def leave(self) -> None:
        """Some CLIs complete their log only when they are told to quit."""
        await super().leave()
        if self.activity == "idle" and not self._watch.done():
            self._watch.cancel()
            # Some UIs are still typing out a reply that their log holds whole.
            await self._settle(looks=10, seconds=0.3)
            self._last_screen = self._terminal.text
            await self._console.submit(self._terminal, self._console.quit_command)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._terminal.process.wait(), _QUIT_SECONDS)

    async def aclose(self) -> None:
        self._watch.cancel()
        self.sitting.clock.stop()
        screen = self._last_screen or self._terminal.text
        try:
            await self._terminal.process.stop(min(1, self.sitting.adapter.stop_grace), signal.SIGTERM)
        finally:
            self._terminal.close()
            self._recording.close(screen)
            await asyncio.gather(self._watch, return_exceptions=True)

    @property
    def _name(self) -> str:
        return self.sitting.spec.arm.agent.name

    @property
    def _text(self) -> str:
        return self.sitting.scrubber.pieces(self._terminal.text.rstrip().encode(errors="replace")).decode()

    @property
    def _foot(self) -> str:
        return "\n".join([line for line in self._terminal.text.splitlines() if line.strip()][-8:])

    def _has_replied(self) -> bool:
        steps = (one for one in reversed(self.trace.events) if one.thread == MAIN)
        last = next((one for one in steps if isinstance(one, Prompt | Said | Call | Failure)), None)
        return isinstance(last, Failure) or (isinstance(last, Said) and not last.reasoning)

    def _is_at_review(self) -> bool:
        marker = self._console.review_text
        return self.activity == "asking" and marker is not None and marker in self._foot

    async def _keep_watch(self) -> int:
        while self._terminal.process.running:
            await self._look()
            await asyncio.sleep(_POLL_SECONDS)
        self.sitting.clock.stop()
        await self.sitting.capture.poll()
        return await self._terminal.process.wait()

    async def _look(self) -> None:
        capture, clock = self.sitting.capture, self.sitting.clock
        await capture.poll()
        activity = self._console.activity(self._terminal, self.trace)
        if activity != self._activity:
            await capture.poll()  # whoever is woken must find all of the turn in the trace
            self._activity, self._since = activity, time.monotonic()
        if activity == "working" and self.messages and not self._delivering:
            clock.start()
        else:
            clock.stop()
        self._recording.tick(self._terminal.text)

    async def _started(self) -> None:
        if not await self.until(lambda: self.activity != "starting", START_SECONDS):
            raise self._failure("qa-failed", f"the UI of {self._name} was not ready after {START_SECONDS} s")

    async def _settle(self, looks: int, seconds: float) -> None:
        """Waits until the screen stays the same for `seconds`, or the looks run out."""
        for _ in range(looks):
            before = self._terminal.text
            await asyncio.sleep(seconds)
            if before == self._terminal.text:
                return

    def _is_steady(self) -> bool:
        return self.activity != "working" and time.monotonic() - self._since >= _REACTION_SECONDS

    async def _confirm(self, text: str, before: int) -> None:
        """A busy UI can take Enter for part of the paste. A second one sends nothing if the composer is empty."""

        def logged() -> bool:
            return len(self.trace.prompts) > before

        if not await self.until(logged, _SECOND_ENTER_SECONDS) and self.activity == "idle":
            self._terminal.press("enter")
        if not await self.until(logged, CONFIRM_SECONDS - _SECOND_ENTER_SECONDS):
            self.refuse_trouble()
            raise self._failure("qa-failed", f"a message never showed in the log of {self._name}; it was not resent")
        if not any("".join(text.split()) in "".join(prompt.text.split()) for prompt in self.trace.prompts[before:]):
            arrived = self.trace.prompts[before].text
            raise RunError("gauntlet", "qa-failed", f"a message reached {self._name} changed, as {arrived[:300]!r}")

    async def _keys(self, keys: Sequence[str]) -> None:
        """One at a time: a burst is read as a paste, and Escape with another key as one key."""
        for key in keys:
            self._terminal.press(key)
            await asyncio.sleep(_KEY_SECONDS)

    def _failure(self, cause: Cause, message: str) -> RunError:
        shown = " ".join(self._text.split())[-400:]
        return RunError("gauntlet", cause, f"{message}; its screen ends: {shown}" if shown else message)
