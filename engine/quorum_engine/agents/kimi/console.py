"""Kimi's interactive UI.

Its composer trims a message, turns a tab into four spaces, and runs a message that starts with `!` as a command.
"""

from quorum_engine.agents.consoles import LoggingConsole
from quorum_engine.agents.kimi.dialect import thread_of
from quorum_engine.trace.dialect import Record


class KimiConsole(LoggingConsole):
    ready_text = "context:"
    review_text = "Ready to submit your answers?"
    enter_opens_field = True
    logs = ".kimi-code/sessions", "*/*/agents/*/wire.jsonl"

    def _follow(self, file: str, record: Record) -> None:
        thread = thread_of(file)
        match record:
            case {"type": "turn.prompt"} | {"event": {"type": "step.begin"}}:
                self._began(thread)
            case {"type": "turn.ended"}:
                self._ended(thread)
            case {"type": "subagent.started", "subagentId": str(child)}:
                self._began(child)
            case {"type": "subagent.completed" | "subagent.failed" | "subagent.cancelled", "subagentId": str(child)}:
                self._ended(child)
            case {"type": "interaction.request", "id": str(id)}:
                self._questions[id] = thread
            case {"type": "interaction.resolved", "id": str(id)}:
                self._questions.pop(id, None)
