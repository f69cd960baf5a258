"""Feeds the dialect from OpenCode's database, and keeps a scrubbed copy of the rows as JSON lines.

An imported folder may hold `*.db` files, SQL dumps of them (`*.sql`), such copies (`opencode*.jsonl`) and, at its
top, `opencode export` documents (`*.json`).
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath

import orjson

from quorum_engine.agents.opencode.dialect import DATA_FOLDER, RETRIES
from quorum_engine.agents.opencode.mirror import Mirror
from quorum_engine.store.files import private
from quorum_engine.trace.dialect import LogPlace, Record
from quorum_engine.trace.listing import Listing
from quorum_engine.trace.records import bounded, parse_record
from quorum_engine.trace.tail import Entry, FileTail, line_records, unreadable

_TSQ_EXPORTS = ".quorum/session-exports"
_LATE_COMMIT_SECONDS = 30
_SETTLED_MS = 100
"""A younger row may be written again with the same time."""

_SESSIONS = "SELECT id, parent_id, version, time_created FROM session ORDER BY time_created, id"
# Each message comes after its parts, as its error and its tokens do.
_KEYS = """
    SELECT m.time_created, m.id, 0, p.time_created, p.id, p.time_updated
    FROM part p JOIN message m ON m.id = p.message_id WHERE p.time_updated >= :since
    UNION ALL SELECT time_created, id, 1, 0, id, time_updated FROM message WHERE time_updated >= :since
    ORDER BY 1, 2, 3, 4, 5
"""


class OpenCodeSource:
    def __init__(self, place: LogPlace) -> None:
        if place.folder == _TSQ_EXPORTS:  # where TSQ's agent file looks; nothing is exported there
            place = replace(place, folder=DATA_FOLDER, glob="opencode.db")
        databases: list[str] = []
        if place.glob == "**/*":
            databases, files = ["**/*.db", "**/*.sql"], ["**/opencode*.jsonl", "*.json"]
        elif place.glob.endswith((".db", ".sql")):
            databases, files = [place.glob], [RETRIES]
        else:
            files = [place.glob]
        self._place = place
        self._listings = [Listing(replace(place, glob=glob)) for glob in databases]
        self._tails = [FileTail(replace(place, glob=glob)) for glob in files]
        self._databases: dict[str, _Database] = {}

    def poll(self, final: bool) -> Iterator[Entry]:
        for listing in self._listings:
            for name, _ in listing.files():
                if name not in self._databases:
                    self._databases[name] = _Database(self._place, name)
        for database in self._databases.values():
            yield from database.poll(final)
        for tail in self._tails:
            yield from tail.poll(final)


class _Database:
    def __init__(self, place: LogPlace, name: str) -> None:
        self._place = place
        self._name = name
        self._mirror = Mirror(place.root, PurePath(place.folder, name))
        self._stamp: object = None
        self._since = 0.0
        self._updated: dict[str, object] = {}
        self._kept: set[int] = set()

    def poll(self, final: bool) -> Iterator[Entry]:
        stamp, began = self._mirror.stamp(), time.time()
        if stamp == self._stamp and not final:
            return
        try:
            with self._mirror.connect() as connection:
                for record in self._rows(connection, began, final):
                    yield from self._keep(record)
            self._stamp, self._since = stamp, (began - _LATE_COMMIT_SECONDS) * 1000
        except (OSError, sqlite3.Error) as error:  # until the end, this may be a write that is under way
            if final:
                yield self._name, unreadable(self._name, f"the database cannot be read: {error}")
        finally:
            if final:
                self._mirror.close()

    def _rows(self, connection: sqlite3.Connection, began: float, everything: bool) -> Iterator[Record | None]:
        for id, parent, version, created in connection.execute(_SESSIONS):
            yield {"session": {"id": id, "parentID": parent, "version": version, "time": {"created": created}}}
        message: Record | None = None
        since = 0 if everything else self._since
        for _, message_id, is_message, _, id, updated in connection.execute(_KEYS, {"since": since}):
            if not everything and self._updated.get(id) == updated:
                continue
            if message is None or message["id"] != message_id:
                message = _row(connection, "message", message_id)
            part = None if is_message else _row(connection, "part", id)
            yield _record(message, part) if message and (is_message or part) else None
            if isinstance(updated, int) and updated < began * 1000 - _SETTLED_MS:
                self._updated[id] = updated

    def _keep(self, record: Record | None) -> Iterator[Entry]:
        line = orjson.dumps(bounded(record), default=repr)
        if hash(line) in self._kept:
            return
        self._kept.add(hash(line))
        if self._place.scrubber:
            line = self._place.scrubber.clean(line)
        if self._place.copy_to:
            copy = (self._place.copy_to / self._name).with_suffix(".jsonl")
            with suppress(OSError):  # a copy that cannot be written must not cost the trace its records
                copy.parent.mkdir(parents=True, exist_ok=True)
                with open(copy, "ab", opener=private) as file:
                    file.write(line + b"\n")
        yield from line_records(self._name, [line])


def _row(connection: sqlite3.Connection, table: str, id: str) -> Record | None:
    found = connection.execute(f"SELECT session_id, CAST(data AS BLOB) FROM {table} WHERE id = ?", (id,)).fetchone()
    data = parse_record(found[1] or b"") if found else None
    return data and {**data, "id": id, "sessionID": found[0]}


def _record(message: Record, part: Record | None) -> Record:
    """It leaves out what is rewritten at every step: the diff so far, and the output of a running command."""
    message = {**message, "summary": message.get("summary") is True}
    if part is None:
        return {"message": message}
    state = part.get("state")
    if isinstance(state, dict) and state.get("status") == "running" and isinstance(state.get("metadata"), dict):
        state["metadata"].pop("output", None)
    created = message["time"].get("created") if isinstance(message.get("time"), dict) else None
    of = {"role": message.get("role"), "summary": message["summary"], "time": {"created": created}}
    return {"part": {**part, "messageID": message["id"]}, "of": of}
