"""The interface of a log parser, and of what feeds it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from quorum_engine.contracts.session import SessionEvent, Unreadable
from quorum_engine.store.scrub import Scrubber

Record = dict[str, Any]


@dataclass(frozen=True)
class LogPlace:
    """Where logs appear: the files matching `glob` under `root/folder`. Links below `root` are never followed."""

    root: Path
    folder: str
    glob: str
    copy_to: Path | None = None
    """Where to keep a scrubbed copy of what was read. None when importing a finished log."""
    scrubber: Scrubber | None = None


class LogSource(Protocol):
    def poll(self, final: bool) -> Iterable[tuple[str, Record | Unreadable]]:
        """The records that are new since the last call, each with its file's path below the log folder.

        `final` says that the writer has ended, so a cut-off last line is unreadable and not merely unfinished.
        Calls never overlap, but each may come from a different thread.
        """


class Dialect(ABC):
    """Turns one CLI's log records into session events, incrementally.

    One instance reads all files of a session, and may meet a subagent's file before its parent's. It may raise on a
    record of an unexpected shape: the caller notes that record as unreadable and goes on.
    """

    glob = "**/*.jsonl"
    """Which files of a log folder to read when no agent file says so."""
    suffixes: tuple[str, ...] = ()
    """File endings that identify a log of this CLI which is not JSON."""

    @classmethod
    def recognises(cls, record: Record) -> bool:
        """Whether only this CLI writes such a record. Asked about the first records of a log of unknown format."""
        return False

    @abstractmethod
    def read(self, file: str, record: Record) -> Iterable[SessionEvent]: ...

    def finish(self) -> Iterable[SessionEvent]:
        """Whatever was held back in case a later record completed it."""
        return ()

    def source(self, place: LogPlace) -> LogSource:
        """By default a `.json` file is one record, read again when it changes, and any other holds one per line."""
        from quorum_engine.trace.tail import FileTail

        return FileTail(place)
