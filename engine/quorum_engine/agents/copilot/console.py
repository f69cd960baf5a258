"""Copilot's interactive UI."""

import asyncio

from quorum_engine.agents.adapter import Console, Launch, Seat
from quorum_engine.contracts.session import Activity
from quorum_engine.sandbox.terminal import Terminal
from quorum_engine.trace.dialect import LogPlace, Record
from quorum_engine.trace.tail import FileTail
from quorum_engine.trace.trace import Trace

STOP_HOOK = {"version": 1, "hooks": {"agentStop": [{"type": "command", "bash": "true"}]}}
"""The log marks the end of a turn only when a hook runs then."""


class CopilotConsole(Console):
    def __init__(self, seat: Seat, launch: Launch) -> None:
        self._launch = launch
        self._log = FileTail(LogPlace(seat.home, ".copilot/session-state", "*/events.jsonl"))
        self._started = False
        self._working = False
        self._subagents: set[str] = set()
        self._questions: set[str] = set()

    def launch(self) -> Launch:
        return self._launch

    def activity(self, terminal: Terminal, trace: Trace) -> Activity:
        self._started = self._started or (terminal.accepts_paste and "/ commands" in terminal.text)
        for _, record in self._log.poll(False):
            if isinstance(record, dict) and isinstance(data := record.get("data"), dict):
                self._follow(record.get("type"), record.get("agentId"), data)
        if self._questions:
            return "asking"
        return "working" if self._working or self._subagents else "idle" if self._started else "starting"

    async def interrupt(self, terminal: Terminal) -> None:
        terminal.press("escape")
        await asyncio.sleep(0.3)
        terminal.press("escape")

    def _follow(self, kind: object, subagent: object, data: Record) -> None:
        call = str(data.get("toolCallId"))
        if kind == "tool.execution_start" and data.get("toolName") == "ask_user":
            self._questions.add(call)
        elif kind == "tool.execution_complete":
            self._questions.discard(call)
        elif kind == "subagent.started":
            self._subagents.add(call)
        elif kind in ("subagent.completed", "subagent.failed"):
            self._subagents.discard(call)
        elif subagent:
            return
        elif kind in ("user.message", "assistant.turn_start"):
            self._working = True
        elif kind in ("abort", "session.error") or (kind == "hook.end" and data.get("hookType") == "agentStop"):
            self._working = False
            self._questions.clear()
