"""Copilot's interactive UI.

Its composer trims a message, turns a tab into four spaces, and runs a message that starts with `!` as a command.
"""

from quorum_engine.agents.consoles import LoggingConsole, escape_twice
from quorum_engine.contracts.session import MAIN
from quorum_engine.sandbox.terminal import Terminal
from quorum_engine.trace.dialect import Record

STOP_HOOK = {"version": 1, "hooks": {"agentStop": [{"type": "command", "bash": "true"}]}}
"""The log marks the end of a turn only when a hook runs then."""


class CopilotConsole(LoggingConsole):
    ready_text = "/ commands"
    logs = ".copilot/session-state", "*/events.jsonl"

    async def interrupt(self, terminal: Terminal) -> None:
        await escape_twice(terminal)

    def _follow(self, file: str, record: Record) -> None:
        thread = str(record.get("agentId") or MAIN)
        match record.get("type"), record.get("data"):
            case "user.message" | "assistant.turn_start" | "subagent.started", _:
                self._began(thread)
            case "abort" | "session.error" | "subagent.completed" | "subagent.failed", _:
                self._ended(thread)
            case "hook.end", {"hookType": "agentStop"}:
                self._ended(thread)
            case "tool.execution_start", {"toolName": "ask_user", "toolCallId": str(call)}:
                self._questions[call] = thread
            case "tool.execution_complete", {"toolCallId": str(call)}:
                self._questions.pop(call, None)
