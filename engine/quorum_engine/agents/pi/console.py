"""Pi's interactive UI."""

from quorum_engine.agents.consoles import ReportingConsole
from quorum_engine.sandbox.terminal import Terminal
from quorum_engine.store.files import write_atomic


class PiConsole(ReportingConsole):
    quit_command = "/quit"

    async def submit(self, terminal: Terminal, text: str) -> None:
        """The composer trims, expands tabs and runs a leading `!`, so the extension takes the text from a file."""
        if not text.startswith("/"):
            write_atomic(self._seat.home / ".quorum-message", text.encode())
        await super().submit(terminal, f"\\{text} " if text.lstrip().startswith("!") else f"{text} ")
