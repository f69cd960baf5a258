"""Gemini CLI's interactive UI. Its log marks no end of a turn, but the terminal's title does."""

import re
import time

from quorum_engine.agents.consoles import SeatedConsole
from quorum_engine.contracts.session import Activity
from quorum_engine.sandbox.terminal import Terminal
from quorum_engine.trace.trace import Trace

_READY, _ASKING = "◇", "✋"
_STOP_CHOICE = re.compile(r"^│ . \d\. (?:Keep trying|Switch to).*\n(?:.*\n){0,2}?│ . (\d)\. Stop +│$", re.MULTILINE)
_OPEN_END = re.compile(r"(?:\\|@\S*)\Z")
_LAG_SECONDS = 3


class GeminiConsole(SeatedConsole):
    quit_command = "/quit"
    review_text = "Tab to edit answers"
    ready_text = "Type your message"
    _prompts_shown = 0
    """How many prompts the title has caught up with."""
    _events = 0
    _log_grew = 0.0
    _gave_up_at = 0.0

    def activity(self, terminal: Terminal, trace: Trace) -> Activity:
        title, prompts = terminal.title, len(trace.prompts)
        if not (prompts or (title and self._has_started(terminal))):
            return "starting"
        if len(trace.events) > self._events:
            self._events, self._log_grew = len(trace.events), time.monotonic()
        if not title.startswith(_READY):
            self._prompts_shown = prompts
            self._give_up_if_asked(terminal)
            return "asking" if title.startswith(_ASKING) else "working"
        # A prompt is logged before the title changes, and a very short turn may never change it.
        if prompts > self._prompts_shown and time.monotonic() - self._log_grew < _LAG_SECONDS:
            return "working"
        self._prompts_shown = prompts
        return "idle"

    async def submit(self, terminal: Terminal, text: str) -> None:
        """Enter after a backslash or an `@word` would not submit. The CLI trims the space that prevents that."""
        await super().submit(terminal, f"{text} " if _OPEN_END.search(text[-500:]) else text)

    def _give_up_if_asked(self, terminal: Terminal) -> None:
        """When its retries are used up, the CLI offers more of them or another model. The turn should fail instead."""
        screen = terminal.text
        choice = None if self.ready_text in screen else _STOP_CHOICE.search(screen)
        if choice and time.monotonic() - self._gave_up_at > _LAG_SECONDS:  # a key that comes too early is dropped
            self._gave_up_at = time.monotonic()
            terminal.press(choice[1])
