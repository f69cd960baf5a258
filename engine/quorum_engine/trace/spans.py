"""OpenTelemetry spans, from OTLP JSON, Tempo's export, the SDK's console exporter or a flat list."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from quorum_engine.trace.dialect import Record
from quorum_engine.trace.records import time_of

_HOLDERS = ("resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_ERROR_CODES = ("2", "ERROR", "STATUS_CODE_ERROR")


@dataclass(slots=True, eq=False)
class Span:
    id: str
    name: str
    start: float | None
    end: float | None
    attributes: Record
    error: str | None
    parent: "Span | None" = None

    def get(self, *names: str) -> Any:
        """The first of these attributes that is set."""
        return next((value for name in names if (value := self.attributes.get(name)) is not None), None)


def holds_spans(record: Record) -> bool:
    return next(_raw_spans([record]), None) is not None


def read_spans(records: Iterable[Record]) -> list[Span]:
    """In the order of starting. A span that was exported twice is there once."""
    spans: dict[tuple[str, str], Span] = {}
    parents: dict[tuple[str, str], str] = {}
    for number, raw in enumerate(_raw_spans(records)):
        context = {**raw, **(raw.get("context") or {})}
        key = str(_first(context, "traceId", "trace_id")), str(_first(context, "spanId", "span_id") or number)
        spans[key], parents[key] = _span(key[1], raw), str(_first(raw, "parentSpanId", "parent_span_id", "parent_id"))
    for key, span in spans.items():
        span.parent = spans.get((key[0], parents[key]))
    return sorted(spans.values(), key=lambda span: span.start or 0)


def _raw_spans(records: Iterable[Record]) -> Iterator[Record]:
    for record in records:
        if holder := next((name for name in _HOLDERS if name in record), None):
            yield from _raw_spans(record[holder] or ())
        elif "spans" in record:
            yield from record["spans"] or ()
        elif isinstance(record.get("trace"), dict):  # Tempo's second API
            yield from _raw_spans([record["trace"]])
        elif "name" in record and _first({**record, **(record.get("context") or {})}, "spanId", "span_id"):
            yield record


def _span(id: str, raw: Record) -> Span:
    attributes, status = raw.get("attributes") or {}, raw.get("status") or {}
    status = status if isinstance(status, dict) else {"code": status}
    failed = str(_first(status, "code", "status_code")).upper() in _ERROR_CODES
    return Span(
        id,
        str(raw.get("name") or ""),
        _time(_first(raw, "startTimeUnixNano", "start_time_unix_nano", "start_time")),
        _time(_first(raw, "endTimeUnixNano", "end_time_unix_nano", "end_time")),
        attributes if isinstance(attributes, dict) else _pairs(attributes),
        str(_first(status, "message", "description") or "error") if failed else None,
    )


def _pairs(pairs: Iterable[Record]) -> Record:
    return {pair["key"]: _value(pair.get("value") or {}) for pair in pairs}


def _value(wrapped: Record) -> Any:
    value: Any
    kind, value = next(iter(wrapped.items()), ("", None))
    if kind in ("arrayValue", "array_value"):
        return [_value(item) for item in value.get("values") or ()]
    if kind in ("kvlistValue", "kvlist_value"):
        return _pairs(value.get("values") or ())
    return int(value) if kind in ("intValue", "int_value") else value


def _time(stamp: Any) -> float | None:
    stamp = int(stamp) if isinstance(stamp, str) and stamp.isdecimal() else stamp
    if isinstance(stamp, int | float) and stamp > 1e14:
        stamp /= 1e9 if stamp > 1e17 else 1e6
    return time_of(stamp)


def _first(record: Record, *names: str) -> Any:
    return next((record[name] for name in names if record.get(name)), None)
