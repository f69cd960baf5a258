"""Reads an ATIF trajectory: one of ours, anyone else's, or the TypeScript quorum's variant."""

from collections.abc import Iterator
from dataclasses import astuple

from quorum_engine.contracts.session import (
    MAIN,
    Call,
    Notice,
    Opened,
    Prompt,
    Result,
    Said,
    SessionEvent,
    Spawned,
    Usage,
)
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.trace.dialect import Record
from quorum_engine.trace.reader import is_sound
from quorum_engine.trace.records import text_of, time_of
from quorum_engine.trace.session_file import from_record
from quorum_engine.trace.trace import Trace

Placed = tuple[int | None, SessionEvent]
"""An event with its place among all threads' events, which only our own trajectories state."""


def is_atif(record: Record) -> bool:
    return str(record.get("schema_version")).startswith("ATIF-") and "steps" in record


def from_atif(document: Record, *, tsq: bool = False) -> Trace:
    """Raises ValueError for anything else. With `tsq`, or its telltale keys, `prompt_tokens` leaves out the cache."""
    try:
        return _read(document, tsq or _is_tsq(document))
    except (AttributeError, LookupError, TypeError, RecursionError) as error:
        raise ValueError(f"not an ATIF trajectory: {error!r:.200}") from error


def _read(document: Record, tsq: bool) -> Trace:
    about = document.get("agent") or {}
    events = _in_order(list(_trajectory(document, MAIN, tsq)))
    trace = Trace([Opened(MAIN, None, document.get("session_id"), about.get("version")), *events])
    totals = document.get("final_metrics") or {}
    rest = _beyond(_tokens(_without_total(totals), tsq), trace.tokens or Tokens())
    if rest and not (tsq and trace.usage):
        trace.extend([Usage(MAIN, None, "final_metrics", about.get("model_name"), rest)])
    if not all(map(is_sound, trace.events)):
        raise TypeError("a field has the wrong type")
    return trace


def _is_tsq(document: Record) -> bool:
    return "total_cached_tokens" in _extra(document.get("final_metrics") or {}) or any(
        "cache_write" in _extra(step)
        or ((metrics := step.get("metrics") or {}).get("cached_tokens") or 0) > (metrics.get("prompt_tokens") or 0)
        for step in document["steps"]
    )


def _in_order(placed: list[Placed]) -> list[SessionEvent]:
    if any(order is None for order, _ in placed):
        return [event for _, event in placed]
    events = [event for _, event in sorted(placed, key=lambda pair: pair[0] or 0)]
    clock = next((event.time for event in events if event.time is not None), None)
    if clock is not None:
        for event in events:  # threads are merged by time, so time must agree with the stated order
            clock = event.time = max(clock, event.time or 0)
    return events


def _trajectory(document: Record, thread: str, tsq: bool) -> Iterator[Placed]:
    model = (document.get("agent") or {}).get("model_name")
    for number, step in enumerate(document["steps"]):
        if not step.get("is_copied_context"):
            yield from _step(step, thread, f"{thread}:{number}", model, tsq)
    # The TypeScript quorum merges subagents' steps into the root.
    for number, child in enumerate(() if tsq else document.get("subagent_trajectories") or ()):
        yield from _trajectory(child, child.get("trajectory_id") or f"{thread}/{number}", tsq)


def _step(step: Record, thread: str, name: str, model: str | None, tsq: bool) -> Iterator[Placed]:
    time, text, extra = time_of(step.get("timestamp")), text_of(step.get("message")), _extra(step)
    order, response = extra.get("order"), extra.get("response_id") or name
    if step["source"] == "user":
        yield order, Prompt(thread, time, text)
    elif step["source"] == "agent":
        if (reasoning := step.get("reasoning_content")) is not None:
            yield extra.get("reasoning_order"), Said(thread, time, reasoning, response, reasoning=True)
        if text or order is not None:
            yield order, Said(thread, time, text, response)
    elif order is not None and "event" in extra:
        yield order, from_record({**extra["event"], "thread": thread, "time": time, "text": text})
    elif text:
        yield order, Notice(thread, time, text)
    for call in step.get("tool_calls") or ():
        yield _call(call, thread, time, response)
    for result in (step.get("observation") or {}).get("results") or ():
        yield from _result(result, thread, time)
    if metrics := step.get("metrics"):
        own = _extra(metrics)
        tokens = _tokens({**extra, **own, **metrics}, tsq)
        key = own["response_id"] if "order" in own else name
        yield own.get("order"), Usage(thread, time, key, step.get("model_name") or model, tokens)


def _call(call: Record, thread: str, time: float | None, response: str) -> Placed:
    extra, arguments = _extra(call), call.get("arguments") or {}
    time = time_of(extra.get("timestamp")) or time
    id, name = call.get("tool_call_id") or "", call["function_name"]
    return extra.get("order"), Call(thread, time, id, name, arguments, response, extra.get("native_name"))


def _result(result: Record, thread: str, time: float | None) -> Iterator[Placed]:
    extra, call_id = _extra(result), result.get("source_call_id") or ""
    time = time_of(extra.get("timestamp")) or time
    if result.get("content") is not None:
        text, failed = text_of(result["content"]), bool(extra.get("is_error"))
        yield extra.get("order"), Result(thread, time, call_id, text, failed, extra.get("exit_code"))
    for link in result.get("subagent_trajectory_ref") or ():
        if link.get("trajectory_id"):
            yield _extra(link).get("order"), Spawned(link["trajectory_id"], None, call_id)


def _tokens(counts: Record, tsq: bool) -> Tokens:
    def count(*names: str) -> int:
        return next((counts[name] for name in names if counts.get(name)), 0)

    read, written = count("cached_tokens"), count("cache_creation_input_tokens", "cache_write")
    fresh = count("prompt_tokens") if tsq else max(0, count("prompt_tokens") - read - written)
    return Tokens(fresh, written, read, count("completion_tokens"), count("cache_creation_1h_input_tokens"))


def _without_total(totals: Record) -> Record:
    present = {name: value for name, value in totals.items() if value is not None}
    return {name.removeprefix("total_"): value for name, value in {**_extra(totals), **present}.items()}


def _beyond(total: Tokens, counted: Tokens) -> Tokens | None:
    """What the totals hold besides the steps: subagents and earlier parts of the run that are in other files."""
    if total.total <= counted.total:
        return None
    return Tokens(*(max(0, whole - part) for whole, part in zip(astuple(total), astuple(counted), strict=True)))


def _extra(holder: Record) -> Record:
    return holder.get("extra") or {}
