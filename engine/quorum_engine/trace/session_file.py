"""`session.jsonl`: one session event per line, for display while a run goes on."""

from dataclasses import asdict
from typing import get_args

import orjson

from quorum_engine.contracts.session import SessionEvent, Usage
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.trace.dialect import Record
from quorum_engine.trace.records import bounded, parse_record

LONGEST_TEXT = 16_000
_KINDS = {kind.__name__.lower(): kind for kind in get_args(SessionEvent)}


def as_record(event: SessionEvent) -> Record:
    record = {"type": type(event).__name__.lower(), **{name: getattr(event, name) for name in event.__slots__}}
    if type(event) is Usage:
        record["tokens"] = asdict(event.tokens)
    return record


def from_record(record: Record) -> SessionEvent:
    """Raises KeyError or TypeError for anything but an event. Fields of other versions are ignored."""
    kind = _KINDS[record["type"]]
    fields = {name: record[name] for name in kind.__slots__ if name in record}
    if kind is Usage:
        fields["tokens"] = Tokens(**fields["tokens"])
    event: SessionEvent = kind(**fields)
    return event


def encode(event: SessionEvent, longest: int | None = LONGEST_TEXT) -> bytes:
    return orjson.dumps(bounded(as_record(event), longest), option=orjson.OPT_APPEND_NEWLINE)


def decode(line: bytes | str) -> SessionEvent | None:
    try:
        return from_record(parse_record(line) or {})
    except (KeyError, TypeError):
        return None
