"""Codex's interactive UI. Its logs say when each thread's turn starts and ends."""

import re

from quorum_engine.agents.adapter import Console, Launch, Seat
from quorum_engine.agents.codex.history import History
from quorum_engine.agents.registry import log_place
from quorum_engine.contracts.session import Activity, Call, Usage
from quorum_engine.sandbox.terminal import Terminal
from quorum_engine.trace.dialect import Record
from quorum_engine.trace.tail import FileTail
from quorum_engine.trace.trace import Trace

_FOOTER = re.compile(r"^  (?!loading)\S.* · [/~…]", re.MULTILINE)


class CodexConsole(Console):
    quit_command = "/quit"

    def __init__(self, seat: Seat, launch: Launch) -> None:
        self._launch = launch
        self._tail = FileTail(log_place(seat.config, seat.home, None, None)[1])
        self._histories: dict[str, History] = {}
        self._busy: dict[str, bool] = {}
        self._ready = False

    def launch(self) -> Launch:
        return self._launch

    def activity(self, terminal: Terminal, trace: Trace) -> Activity:
        ended = not any(self._busy.values())
        for file, record in self._tail.poll(final=False):
            if isinstance(record, dict) and isinstance(record.get("payload"), dict):
                self._follow(file, record)
        # An end counts from the next call on, when the trace holds all that came before it.
        if not ended or any(self._busy.values()):
            return "asking" if _is_asking(trace) else "working"
        self._ready = self._ready or bool(self._busy) or _FOOTER.search(terminal.text) is not None
        return "idle" if self._ready else "starting"

    def _follow(self, file: str, record: Record) -> None:
        payload = record["payload"]
        if file not in self._histories:
            self._histories[file] = History(payload)
        history, kind = self._histories[file], payload.get("type")
        if record.get("type") != "event_msg" or history.is_copy(record, {}):
            return
        if kind in ("task_started", "task_complete", "turn_aborted"):
            self._busy[history.id] = kind == "task_started"
        elif kind == "item_completed" and payload["item"].get("kind") == "started":
            self._busy.setdefault(payload["item"].get("agent_thread_id"), True)


def _is_asking(trace: Trace) -> bool:
    last = next((event for event in reversed(trace.events) if type(event) is not Usage), None)
    return type(last) is Call and last.native_name == "request_user_input"
