"""A batch's journal and state, kept in step by the one process that holds the batch's lock."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

from quorum_engine.campaign import listing
from quorum_engine.campaign.state import BatchState, fold
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.store.journal_file import JournalReader, JournalWriter
from quorum_engine.store.locks import locked
from quorum_engine.store.targets import JOURNAL

LOCK = "engine.lock"
_log = logging.getLogger(__name__)


class BatchBusy(ConfigError):
    def __init__(self, batch_dir: Path) -> None:
        super().__init__(f"{batch_dir.name} is already running; watch it with `quorum attach` or `quorum status`")


class Ledger:
    def __init__(self, batch_dir: Path) -> None:
        reader = JournalReader(batch_dir)
        self.state: BatchState = fold(reader.stream())
        self.listeners: list[Callable[[j.Event], None]] = []
        self.fault: str | None = None
        """Why results cannot be stored. Nothing new starts once it is set."""
        self._batch_dir = batch_dir
        self._writer: JournalWriter | None = JournalWriter(batch_dir, reader.offset)

    def record(self, event: j.Event) -> None:
        """Notes what has happened, in memory at least."""
        self._write(event)
        self._apply(event)

    def commit(self, event: j.Event) -> bool:
        """Notes what is about to happen, only if it could be written."""
        if written := self._write(event):
            self._apply(event)
        return written

    async def sync(self) -> None:
        if self._writer:
            await asyncio.to_thread(self._writer.sync)

    def fail(self, place: Path, error: Exception) -> None:
        if not isinstance(error, OSError):
            _log.error("the engine broke", exc_info=error)
        cause = getattr(error, "strerror", None) or error
        self.fault = self.fault or f"cannot store results in {place}: {cause}; mend that, then `quorum resume`"

    def close(self) -> None:
        if self._writer:
            self._writer.close()
            self._writer = None

    def _write(self, event: j.Event) -> bool:
        try:
            if self._writer:
                self._writer.append(event)
        except OSError as error:
            self.close()  # a journal with a gap would not fold; the next engine fills in from the verdicts
            self.fail(self._batch_dir / JOURNAL, error)
        return self._writer is not None

    def _apply(self, event: j.Event) -> None:
        self.state.apply(event)
        if isinstance(event, j.Finished):
            with suppress(OSError):
                listing.append_result(self._batch_dir, self.state, self.state.runs[event.run_id])
        elif isinstance(event, j.Reopened):  # its line goes, and comes again with its new result
            with suppress(OSError):
                listing.write(self._batch_dir, self.state)
        for listener in self.listeners:
            listener(event)


@asynccontextmanager
async def open_ledger(batch_dir: Path) -> AsyncIterator[Ledger]:
    """Raises BatchBusy if an engine has the batch."""
    with ExitStack() as stack:
        for _ in range(10):  # a reader holds the lock for an instant, to see whether an engine does
            with suppress(BlockingIOError):
                stack.enter_context(locked(batch_dir / LOCK, wait=False))
                break
            await asyncio.sleep(0.01)
        else:
            raise BatchBusy(batch_dir)
        ledger = Ledger(batch_dir)
        stack.callback(ledger.close)
        yield ledger


def engine_alive(batch_dir: Path) -> bool:
    if not (batch_dir / LOCK).exists():
        return False
    try:
        with locked(batch_dir / LOCK, wait=False, shared=True):
            return False
    except OSError as error:
        return isinstance(error, BlockingIOError)
