"""Turns a CLI's logs into session events, as they grow or all at once."""

import sys
from collections.abc import Iterable, Iterator

from quorum_engine.contracts.session import (
    Call,
    Failure,
    Opened,
    Result,
    Said,
    SessionEvent,
    Spawned,
    Unreadable,
    Usage,
)
from quorum_engine.trace.dialect import Dialect, LogPlace
from quorum_engine.trace.tail import Entry, FileTail, unreadable

MAX_UNREADABLE = 1000
"""Further unreadable records say nothing new, and are passed over."""


class LogReader:
    def __init__(self, dialect: Dialect, place: LogPlace) -> None:
        self._dialect = dialect
        self._source = dialect.source(place)
        self._unreadable = 0
        self._read_any = False

    @property
    def log_found(self) -> bool:
        return self._read_any or (isinstance(self._source, FileTail) and self._source.found)

    def backlog(self) -> int | None:
        """About how many bytes wait, or None if nothing does. A source that cannot tell is taken to have many."""
        return self._source.backlog() if isinstance(self._source, FileTail) else sys.maxsize

    def poll(self, final: bool = False) -> list[SessionEvent]:
        return list(self.stream(final))

    def stream(self, final: bool = False) -> Iterator[SessionEvent]:
        """The same as `poll`, without holding the events."""
        for entry in self._source.poll(final):
            self._read_any = True
            for event in self._events(entry):
                if type(event) is Unreadable:
                    self._unreadable += 1
                    if self._unreadable > MAX_UNREADABLE:
                        continue
                yield event
        if final:
            yield from self._dialect.finish()

    def _events(self, entry: Entry) -> Iterable[SessionEvent]:
        name, record = entry
        if isinstance(record, Unreadable):
            return (record,)
        events = []
        try:
            for event in self._dialect.read(name, record):
                if not is_sound(event):
                    raise TypeError(f"a field of a {type(event).__name__} has the wrong type")
                events.append(event)
        except Exception as error:
            events.append(unreadable(name, f"a record of an unexpected shape: {error!r:.200}"))
        return events


def is_sound(event: SessionEvent) -> bool:
    """Dialects copy fields from records that the agent can write. Later code relies on the types of these."""
    if type(event.thread) is not str:
        return False
    if type(event) is Usage:
        tokens = event.tokens
        counts = tokens.input | tokens.cache_create | tokens.cache_read | tokens.output | tokens.cache_create_1h
        return 0 <= counts < 1 << 40 and type(event.response) is type(event.model or "") is str
    if type(event) is Call:
        named = type(event.id) is type(event.name) is type(event.native_name or "") is type(event.response or "") is str
        return named and type(event.arguments) is dict
    if type(event) is Result:
        return type(event.text) is type(event.call_id) is str and _is_code(event.exit_code)
    if type(event) is Said:
        return type(event.text) is type(event.response or "") is str
    if type(event) is Failure:
        return type(event.text) is str and _is_code(event.status)
    if isinstance(event, Opened):
        return type(event.session_id or "") is type(event.version or "") is str
    return type(event.call_id if isinstance(event, Spawned) else getattr(event, "text", None)) is str


def _is_code(code: int | None) -> bool:
    """One that was read from text can be too long for JSON."""
    return not code or (type(code) is int and abs(code) < 1 << 63)
