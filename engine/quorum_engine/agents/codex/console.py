"""Codex's interactive UI. Its logs say when each thread's turn starts and ends."""

import re
import time
from contextlib import suppress

from quorum_engine.agents.adapter import Launch, Seat
from quorum_engine.agents.codex.history import History
from quorum_engine.agents.consoles import SeatedConsole
from quorum_engine.agents.registry import log_place
from quorum_engine.contracts.session import Activity, Call, Usage
from quorum_engine.sandbox.terminal import Terminal
from quorum_engine.trace.dialect import Record
from quorum_engine.trace.tail import FileTail
from quorum_engine.trace.trace import Trace

_KEEP_MODEL = re.compile(r"(\d)\. Use existing model")
_FOOTER = re.compile(r"^  (?!loading)\S.* · [/~…]|% context left", re.MULTILINE)
"""The composer is drawn earlier than this, when a dialog can still replace it."""
_MENTION_AT_END = re.compile(r"[@$]\S*\Z")


class CodexConsole(SeatedConsole):
    quit_command = "/quit"

    def __init__(self, seat: Seat, launch: Launch) -> None:
        super().__init__(seat, launch)
        self._log = FileTail(log_place(seat.config, seat.home, None, None)[1])
        self._histories: dict[str, History] = {}
        self._working: dict[str, bool] = {}
        self._declined_at = 0.0

    def activity(self, terminal: Terminal, trace: Trace) -> Activity:
        grew = False
        for file, record in self._log.poll(final=False):
            with suppress(LookupError, TypeError, AttributeError, ValueError):  # the trace notes what is unreadable
                grew |= isinstance(record, dict) and self._follow(file, record)
        # An end counts from the next call on, when the trace holds all that came before it.
        if grew or any(self._working.values()):
            return "asking" if _is_asking(trace) else "working"
        return "idle" if self._working or self._has_started(terminal) else "starting"

    async def submit(self, terminal: Terminal, text: str) -> None:
        """Spaces, which Codex trims, keep it from running a leading `!` and from completing a final `@` or `$` word."""
        is_special = text.startswith("!") or _MENTION_AT_END.search(text[-500:])
        await super().submit(terminal, f" {text} " if is_special else text)

    def _has_started(self, terminal: Terminal) -> bool:
        """Declines the offer of a newer model, which a setting can silence only by naming that model."""
        if self._started:
            return True
        if offer := _KEEP_MODEL.search(terminal.text):
            if time.monotonic() - self._declined_at > 1:  # a key that comes too early is dropped
                self._declined_at = time.monotonic()
                terminal.press(offer[1])
        elif _FOOTER.search(terminal.text):
            self._started = True
            if self._declined_at:
                terminal.press("ctrl+u")  # one that came too late is in the composer
        return self._started

    def _follow(self, file: str, record: Record) -> bool:
        """Whether the record starts or ends a turn."""
        payload = record["payload"]
        if file not in self._histories:
            self._histories[file] = History(payload)
        history, kind = self._histories[file], payload.get("type")
        if record["type"] != "event_msg" or history.is_copy(record, {}):
            return False
        if kind == "item_completed" and payload["item"].get("kind") == "started":
            self._working.setdefault(payload["item"]["agent_thread_id"], True)
        if kind not in ("task_started", "task_complete", "turn_aborted"):
            return False
        self._working[history.id] = kind == "task_started"
        return True


def _is_asking(trace: Trace) -> bool:
    last = next((event for event in reversed(trace.events) if type(event) is not Usage), None)
    return type(last) is Call and last.native_name == "request_user_input"
