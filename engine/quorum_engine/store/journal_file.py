"""Appends to, and reads, a batch's journal."""

import os
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.journal import JOURNAL_VERSION, Event, Opened
from quorum_engine.contracts.record import decode, encode
from quorum_engine.store.files import private
from quorum_engine.store.targets import JOURNAL


class JournalReader:
    """Reads whole lines only: one without its line end is still being written, or was torn by a crash."""

    def __init__(self, batch_dir: Path) -> None:
        self._path = batch_dir / JOURNAL
        self.offset = 0
        self._lines = 0

    @property
    def backlog(self) -> int:
        return self._path.stat().st_size - self.offset

    def read(self) -> list[Event]:
        return list(self.stream())

    def stream(self) -> Iterator[Event]:
        """The same as `read`, without holding the events. They count as read once the last has been taken."""
        offset, number, is_open = self.offset, self._lines, bool(self.offset)
        with self._path.open("rb") as file:
            file.seek(offset)
            for line in takewhile(lambda line: line.endswith(b"\n"), file):
                offset, number = offset + len(line), number + 1
                if not line.isspace():
                    event = self._parse(line, number)
                    if not (is_open := is_open or type(event) is Opened):
                        break
                    yield event
        if not is_open:
            raise ConfigError(f"{self._path}:1: the journal does not start with its `opened` event")
        self.offset, self._lines = offset, number

    def _parse(self, line: bytes, number: int) -> Event:
        try:
            event: Event = decode(Event, line)
        except ValueError as error:
            raise ConfigError(f"{self._path}:{number}: not a journal event: {error}") from error
        if type(event) is Opened and event.version > JOURNAL_VERSION:
            raise ConfigError(f"{self._path}: version {event.version} comes from a newer quorum; upgrade to read it")
        return event


class JournalWriter:
    """Only the holder of the batch's lock may make one. `intact` is where the last whole line ends."""

    def __init__(self, batch_dir: Path, intact: int) -> None:
        self._file = open(batch_dir / JOURNAL, "ab", buffering=0, opener=private)  # noqa: SIM115
        self._file.truncate(intact)

    def append(self, event: Event) -> None:
        """Raises ValueError rather than write a line that could not be read."""
        line = encode(event)
        decode(Event, line)
        rest = memoryview(line + b"\n")
        while rest:
            rest = rest[self._file.write(rest) :]

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()
