"""Follows the log files in a folder, and keeps a scrubbed copy of what it reads."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import BinaryIO

from quorum_engine.contracts.session import MAIN, Unreadable
from quorum_engine.sandbox.beneath import open_beneath
from quorum_engine.store.files import private
from quorum_engine.trace.dialect import LogPlace, Record
from quorum_engine.trace.lines import MAX_RECORD, Lines
from quorum_engine.trace.listing import Listing
from quorum_engine.trace.records import parse_record

MAX_COPIED = 1 << 30
"""The most that is taken from the logs of one run."""

Entry = tuple[str, Record | Unreadable]


@dataclass(slots=True)
class _File:
    inode: int
    stamp: tuple[int, int, int] | None = None
    lines: Lines = field(default_factory=Lines)
    document: int | None = None
    """For a `.json` file, the hash of the version last handed out."""
    problem: str | None = None
    """Why the newest version could not be read. A later one may mend that."""


class FileTail:
    def __init__(self, place: LogPlace) -> None:
        self._place = place
        self._listing = Listing(place)
        self._files: dict[str, _File] = {}
        self._due: dict[str, int] | None = None
        self._taken = 0

    @property
    def found(self) -> bool:
        return bool(self._files)

    def backlog(self) -> int | None:
        """About how many bytes the next poll will read. None if no file has changed."""
        self._due = self._changed()
        return sum(self._due.values()) if self._due else None

    def poll(self, final: bool) -> Iterator[Entry]:
        due, self._due = self._due or self._changed(), None
        for name in due:
            try:
                with open_beneath(self._place.root, PurePath(self._place.folder, name)) as file:
                    yield from self._read(name, file)
            except PermissionError as error:
                self._files[name].problem = error.strerror
            except OSError:
                continue
        for name, state in self._files.items() if final else ():
            yield from self._records(name, state.lines.rest())
            if state.problem:
                yield name, unreadable(name, state.problem)
                state.problem = None

    def _changed(self) -> dict[str, int]:
        listed = dict(self._listing.files())
        if not listed.keys() <= self._files.keys():
            self._adopt(listed)
        changed = {}
        for name, status in listed.items():
            state = self._files[name]
            if state.stamp != _stamp(status):
                grown = status.st_size - state.lines.offset
                changed[name] = grown if grown > 0 and state.inode == status.st_ino else status.st_size
        return changed

    def _adopt(self, listed: dict[str, os.stat_result]) -> None:
        """A file that was only renamed keeps its state, so that its lines do not count again."""
        left = {
            state.inode: name
            for name, state in self._files.items()
            if name not in listed or listed[name].st_ino != state.inode
        }
        for name, status in listed.items():
            if name not in self._files and status.st_ino in left:
                old = left.pop(status.st_ino)
                self._files[name] = deepcopy(self._files[old]) if old in listed else self._files.pop(old)
        for name, status in listed.items():
            self._files.setdefault(name, _File(status.st_ino))

    def _read(self, name: str, file: BinaryIO) -> Iterator[Entry]:
        state, status = self._files[name], os.fstat(file.fileno())
        replaced = state.inode != status.st_ino
        state.inode, state.stamp, state.problem = status.st_ino, _stamp(status), None
        if self._place.copy_to and self._taken + status.st_size - state.lines.offset > MAX_COPIED:
            state.problem = f"the logs are larger than {MAX_COPIED >> 20} MiB"
        elif name.endswith(".json"):
            yield from self._document(name, state, file.read(min(status.st_size, MAX_RECORD)))
        else:
            for lines in state.lines.read(file, status.st_size, replaced):
                yield from self._records(name, lines)

    def _document(self, name: str, state: _File, data: bytes) -> Iterator[Entry]:
        data = self._clean(data)
        if hash(data) == state.document:
            return
        record = parse_record(data)
        if record is not None or state.document is None:
            self._copy(name, data, "wb")
        if record is not None:
            state.document = hash(data)
            yield name, record
        elif data.strip():
            state.problem = "not a complete JSON object"

    def _records(self, name: str, lines: list[bytes]) -> Iterable[Entry]:
        if lines and (self._place.scrubber or self._place.copy_to):
            data = self._clean(b"\n".join([*lines, b""]))
            self._taken += len(data)
            self._copy(name, data, "ab")
            lines = data.split(b"\n")[:-1]
        return line_records(name, lines)

    def _clean(self, data: bytes) -> bytes:
        return self._place.scrubber.clean(data) if self._place.scrubber else data

    def _copy(self, name: str, data: bytes, mode: str) -> None:
        if self._place.copy_to is None:
            return
        path = self._place.copy_to / name
        with suppress(OSError):  # a copy that cannot be written must not cost the trace its records
            path.parent.mkdir(parents=True, exist_ok=True)
            with open(path, mode, opener=private) as file:
                file.write(data)


def line_records(name: str, lines: Iterable[bytes]) -> Iterator[Entry]:
    for line in lines:
        if (record := parse_record(line)) is not None:
            yield name, record
        elif start := line.strip()[:200].decode("utf-8-sig", errors="replace"):
            yield name, unreadable(name, f"not a complete JSON object: {start}")


def unreadable(name: str, why: str) -> Unreadable:
    return Unreadable(MAIN, None, f"{name}: {why}".encode(errors="replace").decode())


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_ctime_ns
