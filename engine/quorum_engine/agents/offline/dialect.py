"""The offline agents' log holds session events as they are."""

from collections.abc import Iterable

from quorum_engine.contracts.session import SessionEvent
from quorum_engine.trace.dialect import Dialect, Record
from quorum_engine.trace.session_file import from_record


class OfflineDialect(Dialect):
    @classmethod
    def recognises(cls, record: Record) -> bool:
        return record.keys() == {"type", "thread", "time", "text"}

    def read(self, file: str, record: Record) -> Iterable[SessionEvent]:
        return (from_record(record),)
