"""A private copy of a SQLite database that an agent controls.

SQLite follows links and writes beside the file it opens, so it only ever sees the copy.
"""

import os
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from typing import BinaryIO

from quorum_engine.sandbox.beneath import open_beneath, read_beneath
from quorum_engine.trace.lines import MAX_RECORD
from quorum_engine.trace.tail import MAX_COPIED

MAX_QUERY_SECONDS = 30
_WAL_HEADER = 32
_TICK_NS = 20_000_000
_BLOCK = 1 << 20


class Mirror:
    def __init__(self, root: Path, relative: PurePath) -> None:
        self._root = root
        self._relative = relative
        self._wal = f"{relative}-wal"
        self._folder = tempfile.TemporaryDirectory(prefix="quorum-opencode-")
        self._copy = Path(self._folder.name, "copy.db")
        self._copied: object = None

    def stamp(self) -> object:
        """Changes when the database does. A file may change twice in one tick of the clock, so a young one is new."""
        stamps = [self._stamp(self._relative), self._stamp(self._wal)]
        is_young = any(stamp and time.time_ns() - stamp[2] < _TICK_NS for stamp in stamps)
        return object() if is_young else stamps

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        """The database as it is now. Raises OSError or sqlite3.Error."""
        with closing(self._load_dump() if self._relative.suffix == ".sql" else self._open_copy()) as connection:
            yield connection

    def close(self) -> None:
        self._folder.cleanup()

    def _stamp(self, relative: str | PurePath) -> tuple[int, int, int] | None:
        try:
            status = os.lstat(self._root / relative)
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_ctime_ns

    def _open_copy(self) -> sqlite3.Connection:
        """The write-ahead log gets a new header whenever it starts afresh, and until then holds every page that
        changed. So the two copies fit together if the header stayed, and mostly only the log needs copying.
        """
        header = read_beneath(self._root, self._wal, _WAL_HEADER)
        wanted, had = (header, self._stamp(self._relative)), self._copied
        self._copied = None
        for suffix in "-wal", "-shm":
            Path(f"{self._copy}{suffix}").unlink(missing_ok=True)
        if wanted != had:
            self._fetch(self._relative, self._copy)
        if header:
            self._fetch(self._wal, Path(f"{self._copy}-wal"))
        if read_beneath(self._root, self._wal, _WAL_HEADER) != header:
            raise OSError("the database changed while it was copied")
        self._copied = wanted
        return _guarded(sqlite3.connect(f"{self._copy.as_uri()}?mode=ro", uri=True))

    def _fetch(self, relative: str | PurePath, target: Path) -> None:
        with open_beneath(self._root, relative) as source, target.open("wb") as copy:
            left = _size(source)
            while left > 0 and (block := source.read(min(left, _BLOCK))):
                left -= copy.write(block)

    def _load_dump(self) -> sqlite3.Connection:
        with open_beneath(self._root, self._relative) as file:
            script = file.read(_size(file)).decode("utf-8-sig", errors="replace")
        connection = _guarded(sqlite3.connect(":memory:"))
        connection.executescript(script.replace("\0", ""))
        return connection


def _size(file: BinaryIO) -> int:
    size = os.fstat(file.fileno()).st_size
    if size > MAX_COPIED:
        raise OSError(f"the database is larger than {MAX_COPIED >> 20} MiB")
    return size


def _guarded(connection: sqlite3.Connection) -> sqlite3.Connection:
    """A table may have been replaced by a view that never ends, and a dump may name other files."""
    deadline = time.monotonic() + MAX_QUERY_SECONDS
    connection.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
    connection.set_authorizer(_authorize)
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_RECORD)
    connection.text_factory = lambda data: data.decode(errors="replace")
    return connection


def _authorize(action: int, _first: str | None, _second: str | None, _database: str | None, view: str | None) -> int:
    if action == sqlite3.SQLITE_PRAGMA:
        return sqlite3.SQLITE_IGNORE
    return sqlite3.SQLITE_DENY if view or action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK
