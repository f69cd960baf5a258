"""Builds a run's trace while the agent works."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from quorum_engine.contracts.session import SessionEvent
from quorum_engine.store.files import private
from quorum_engine.trace.dialect import Dialect, LogPlace
from quorum_engine.trace.reader import LogReader
from quorum_engine.trace.session_file import encode
from quorum_engine.trace.trace import Trace

LIVELY_SECONDS = 0.05
QUIET_SECONDS = 0.25
_BACK_OFF = 1.15
_SMALL_READ = 256 << 10


class Capture:
    def __init__(self, dialect: Dialect | None, place: LogPlace, session_file: Path) -> None:
        self.trace = Trace()
        self._reader = LogReader(dialect, place) if dialect else None
        self._session_file = session_file
        self._pause = LIVELY_SECONDS
        self._alarm: asyncio.Future[None] | None = None
        self._big_read: asyncio.Task[None] | None = None
        self._finished = False

    @property
    def log_found(self) -> bool:
        return self._reader is not None and self._reader.log_found

    def add(self, events: Iterable[SessionEvent]) -> None:
        """Puts events that are in no log into the trace and the session file."""
        self._keep(self._show(list(events)))

    async def poll(self) -> None:
        """Brings the trace up to date."""
        await self._read(final=False)

    async def finish(self) -> None:
        """Reads what is left, once the agent has ended. The trace takes nothing from the logs after that."""
        await self._read(final=True)

    def nudge(self) -> None:
        """Says that the log is about to grow."""
        if self._pause > LIVELY_SECONDS:
            self._wake()
        self._pause = LIVELY_SECONDS

    async def follow(self) -> None:
        """Polls until cancelled."""
        loop = asyncio.get_running_loop()
        while True:
            self._alarm = loop.create_future()
            timer = loop.call_later(self._pause, self._wake) if self._reader else None
            self._pause = min(QUIET_SECONDS, self._pause * _BACK_OFF)
            try:
                await self._alarm
            finally:
                if timer:
                    timer.cancel()
            await self.poll()

    def _wake(self) -> None:
        if self._alarm and not self._alarm.done():
            self._alarm.set_result(None)

    async def _read(self, final: bool) -> None:
        while self._big_read:
            await asyncio.shield(self._big_read)
        if self._reader is None or self._finished:
            return
        self._finished = final
        backlog = self._reader.backlog()
        if backlog is not None and backlog > _SMALL_READ:
            self._big_read = asyncio.create_task(self._read_in_thread(self._reader, final))
            await asyncio.shield(self._big_read)  # what the thread reads is kept even if this caller is cancelled
        elif backlog is not None or final:
            self._keep(self._show(self._reader.poll(final)))

    async def _read_in_thread(self, reader: LogReader, final: bool) -> None:
        try:
            self._keep(await asyncio.to_thread(lambda: self._show(reader.poll(final))))
        finally:
            self._big_read = None

    def _show(self, events: list[SessionEvent]) -> list[SessionEvent]:
        if events:
            # The file is only for display: a full disk must not cost the trace its events.
            with suppress(OSError), open(self._session_file, "ab", opener=private) as file:
                file.write(b"".join(map(encode, events)))
        return events

    def _keep(self, events: list[SessionEvent]) -> None:
        if events:
            self.trace.extend(events)
            self._pause = LIVELY_SECONDS
