"""A run as four kinds of linked event: the form in which it is replayed and diagnosed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, get_args

from quorum_engine.contracts.session import MAIN, Call, Failure, Result, Spawned
from quorum_engine.trace.dialect import Record
from quorum_engine.trace.records import bounded
from quorum_engine.trace.trace import Trace

Kind = Literal["tool_call", "state_write", "model_retry", "task_end"]
_WRITERS = ("Write", "Edit")


@dataclass(slots=True)
class Event:
    event_id: str
    run_id: str
    step: int
    type: Kind
    params: Record
    upstream: str | None = None
    downstream: str | None = None
    ts: Any = None

    @property
    def thread(self) -> str:
        return str(self.params.get("thread", MAIN))


def events_of(trace: Trace, run_id: str, status: str | None) -> list[Event]:
    """Each thread is a chain. A subagent's starts from the call that spawned it."""
    spawners = {event.thread: event.call_id for event in trace.events if type(event) is Spawned}
    events, calls = list[Event](), dict[str, str]()
    for step, (kind, params, time) in enumerate(_happenings(trace, status), 1):
        event = Event(f"{run_id}:{step}", run_id, step, kind, params, ts=time)
        if event.thread in spawners:
            event.upstream = calls.get(spawners.pop(event.thread))
        if kind == "tool_call":
            calls[params["call_id"]] = event.event_id
        events.append(event)
    return _linked(events)


def _happenings(trace: Trace, status: str | None) -> Iterator[tuple[Kind, Record, float | None]]:
    results = {(event.thread, event.call_id): event for event in trace.events if type(event) is Result}
    for event in trace.in_order():
        where = {} if event.thread == MAIN else {"thread": event.thread}
        if type(event) is Call:
            result = results.get((event.thread, event.id)) if event.id else None
            failed = bool(result and (result.is_error or result.exit_code))
            answer = {"result": result.text, "error": failed, "exit_code": result.exit_code} if result else {}
            call = {"tool": event.name, "args": bounded(event.arguments), "call_id": event.id}
            yield "tool_call", call | answer | where, event.time
            if event.name in _WRITERS and not failed and isinstance(path := event.arguments.get("file_path"), str):
                yield "state_write", {"path": path, **where}, result.time if result else event.time
        elif type(event) is Failure:
            yield "model_retry", {"reason": event.text, "status": event.status, "provider": True, **where}, event.time
    last = trace.replies[-1:]
    end = max((event.time for event in trace.events if event.time is not None), default=None)
    yield "task_end", {"status": status or "unknown", "message": last[0].text if last else None}, end


def is_event(record: object) -> bool:
    return isinstance(record, dict) and record.get("type") in get_args(Kind)


def read_events(records: Iterable[Any], run_id: str) -> list[Event]:
    """Stored events in their order, with missing ids, steps and links filled in. Raises ValueError."""
    events = []
    for number, record in enumerate(records, 1):
        if not is_event(record):
            raise ValueError(f"event {number}: its type must be one of {', '.join(get_args(Kind))}")
        params, step, run = record.get("params") or {}, record.get("step"), str(record.get("run_id") or run_id)
        if not isinstance(params, dict):
            raise ValueError(f"event {number}: its params must be an object")
        id, step = str(record.get("event_id") or f"{run}:{number}"), step if type(step) is int and step else number
        upstream = None if record.get("upstream") is None else str(record["upstream"])
        events.append(Event(id, run, step, record["type"], bounded(params), upstream, ts=bounded(record.get("ts"))))
    return _linked(events)


def _linked(events: list[Event]) -> list[Event]:
    """A link never leaves its run."""
    known = {(event.run_id, event.event_id) for event in events}
    newest: dict[tuple[str, str], Event] = {}
    for event in events:
        before = newest.get((event.run_id, event.thread))
        if (event.run_id, event.upstream) not in known:
            event.upstream = before.event_id if before else None
        if before:
            before.downstream = event.event_id
        newest[event.run_id, event.thread] = event
    return events
