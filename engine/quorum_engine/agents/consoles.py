"""Two ways to know what an interactive CLI is doing: an extension of ours reports it, or its log shows it."""

import asyncio
import time
from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

from quorum_engine.agents.adapter import Console, Launch, Seat
from quorum_engine.contracts.session import MAIN, Activity
from quorum_engine.sandbox.beneath import read_beneath
from quorum_engine.sandbox.terminal import Terminal
from quorum_engine.trace.dialect import LogPlace, Record
from quorum_engine.trace.tail import FileTail
from quorum_engine.trace.trace import Trace

_REPORT_FILE = ".quorum-activity"
_REPORTS: dict[bytes | None, Activity] = {b"idle": "idle", b"working": "working", b"asking": "asking"}
_WAKE_SECONDS = 5


class SeatedConsole(Console):
    ready_text: ClassVar[str] = ""
    """What the screen shows once the composer takes input."""

    def __init__(self, seat: Seat, launch: Launch) -> None:
        self._seat = seat
        self._launch = launch
        self._started = False
        self._was_idle = True

    def launch(self) -> Launch:
        return self._launch

    def _confirmed(self, seen: Activity) -> Activity:
        """The end of a turn is told one call late: it may have come just after the trace was brought up to date."""
        was_idle, self._was_idle = self._was_idle, seen in ("idle", "starting")
        return "working" if seen == "idle" and not was_idle else seen

    def _has_started(self, terminal: Terminal) -> bool:
        self._started = self._started or (terminal.accepts_paste and self.ready_text in terminal.text)
        return self._started


class ReportingConsole(SeatedConsole):
    """The extension keeps one word in the file that $QUORUM_ACTIVITY_FILE names."""

    _activity: Activity = "starting"
    _events = 0

    def launch(self) -> Launch:
        file = self._seat.home / _REPORT_FILE
        return replace(self._launch, env={**self._launch.env, "QUORUM_ACTIVITY_FILE": str(file)})

    def activity(self, terminal: Terminal, trace: Trace) -> Activity:
        if len(trace.events) != self._events:  # a whole turn may lie between two calls
            self._events, self._was_idle = len(trace.events), False
        if self._has_started(terminal):
            self._activity = _REPORTS.get(read_beneath(self._seat.home, _REPORT_FILE, 16), self._activity)
        return self._confirmed(self._activity)


class LoggingConsole(SeatedConsole):
    """It reads the log again for itself, since the trace does not keep the ends of turns."""

    logs: ClassVar[tuple[str, str]]
    """The folder below the agent's home, and the glob."""

    def __init__(self, seat: Seat, launch: Launch) -> None:
        super().__init__(seat, launch)
        self._log = FileTail(LogPlace(seat.home, *self.logs))
        self._working: set[str] = set()
        self._questions: dict[str, str] = {}
        """The thread that waits for each answer."""
        self._wakes_by = 0.0

    def activity(self, terminal: Terminal, trace: Trace) -> Activity:
        for file, record in self._log.poll(False):
            if isinstance(record, dict):
                self._follow(file, record)
        if self._questions:
            return self._confirmed("asking")
        if self._working or time.monotonic() < self._wakes_by:
            return self._confirmed("working")
        return self._confirmed("idle" if self._has_started(terminal) else "starting")

    async def submit(self, terminal: Terminal, text: str) -> None:
        """The CLI trims the space, which keeps a last `@name` or backslash from using up the Enter."""
        await super().submit(terminal, f"{text} ")

    @abstractmethod
    def _follow(self, file: str, record: Record) -> None: ...

    def _began(self, thread: str) -> None:
        self._working.add(thread)
        self._was_idle = False
        if thread == MAIN:
            self._wakes_by = 0

    def _ended(self, thread: str) -> None:
        """The end of a subagent wakes its parent a moment later, and the turn is not over in between."""
        if thread != MAIN and thread in self._working:
            self._wakes_by = time.monotonic() + _WAKE_SECONDS
        self._working.discard(thread)
        self._questions = {id: asker for id, asker in self._questions.items() if asker != thread}


async def escape_twice(terminal: Terminal) -> None:
    terminal.press("escape")
    await asyncio.sleep(0.3)  # two in one burst are read as a single key
    terminal.press("escape")
