"""Gemini CLI's interactive UI. Its log marks no end of a turn, but the terminal's title does."""

from quorum_engine.agents.adapter import Console, Launch
from quorum_engine.contracts.session import Activity
from quorum_engine.sandbox.terminal import Terminal
from quorum_engine.trace.trace import Trace


class GeminiConsole(Console):
    quit_command = "/quit"

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._ready = False

    def launch(self) -> Launch:
        return self._launch

    def activity(self, terminal: Terminal, trace: Trace) -> Activity:
        title = terminal.title
        self._ready = self._ready or ("Ready" in title and "Type your message" in terminal.text)
        if not self._ready:
            return "starting"
        if title.startswith("✋"):
            return "asking"
        return "idle" if title.startswith("◇") else "working"
