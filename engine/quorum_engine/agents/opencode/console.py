"""OpenCode's interactive UI. A message that ends in `@name` arrives with a space after it."""

import re

from quorum_engine.agents.consoles import ReportingConsole, escape_twice
from quorum_engine.sandbox.terminal import Terminal

_MENTION_AT_END = re.compile(r"(?<!\S)@\S*\Z")


class OpenCodeConsole(ReportingConsole):
    ready_text = "Ask anything"
    review_text = "⇆ tab  enter submit"
    enter_opens_field = True

    async def submit(self, terminal: Terminal, text: str) -> None:
        """A last `@name` opens a list of files, which would use up the Enter."""
        await super().submit(terminal, f"{text} " if _MENTION_AT_END.search(text) else text)

    async def interrupt(self, terminal: Terminal) -> None:
        await escape_twice(terminal)
