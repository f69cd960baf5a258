"""Gemini CLI's interactive UI. Its log marks no end of a turn, but the terminal's title does."""

import time

from quorum_engine.agents.adapter import Console, Launch
from quorum_engine.contracts.session import Activity
from quorum_engine.sandbox.terminal import Terminal
from quorum_engine.trace.trace import Trace

_READY, _ASKING = "◇", "✋"
_TITLE_LAG_SECONDS = 3


class GeminiConsole(Console):
    quit_command = "/quit"

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._started = False
        self._prompts_shown = 0
        """How many prompts the title has caught up with."""
        self._events = 0
        self._log_grew = 0.0

    def launch(self) -> Launch:
        return self._launch

    def activity(self, terminal: Terminal, trace: Trace) -> Activity:
        title, prompts = terminal.title, len(trace.prompts)
        self._started = self._started or prompts > 0 or (_READY in title and "Type your message" in terminal.text)
        if not self._started:
            return "starting"
        if len(trace.events) > self._events:
            self._events, self._log_grew = len(trace.events), time.monotonic()
        if not title.startswith(_READY):
            self._prompts_shown = prompts
            return "asking" if title.startswith(_ASKING) else "working"
        # A prompt is logged before the title changes, and a very short turn may never change it.
        if prompts > self._prompts_shown and time.monotonic() - self._log_grew < _TITLE_LAG_SECONDS:
            return "working"
        self._prompts_shown = prompts
        return "idle"
