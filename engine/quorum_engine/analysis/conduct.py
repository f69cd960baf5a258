"""What metrics count in a run's events, and the class of its failure."""

from collections.abc import Sequence
from typing import Literal

from quorum_engine.contracts.sample import Conduct
from quorum_engine.trace.dialect import Record
from quorum_engine.trace.events import Event

ErrorClass = Literal["timeout", "planning_loop", "tool_error", "unknown"]

_TIMED_OUT = ("timeout", "timed_out", "timed out")
_RETRIES_IN_A_LOOP = 3


def conduct_of(events: Sequence[Event], calls: Sequence[Record] = ()) -> Conduct:
    """`calls` are a runs file's `tool_calls`, which stand in for the calls among the events."""
    calls = _calls(events, calls)
    return Conduct(
        calls=len(calls),
        labelled=sum(isinstance(call.get("correct"), bool) for call in calls),
        correct=sum(call.get("correct") is True for call in calls),
        answered=sum("error" in call or "result" in call for call in calls),
        errors=sum(bool(call.get("error")) for call in calls),
        events=len(events),
        retries=sum(map(_is_own_retry, events)),
    )


def error_class(events: Sequence[Event], status: object = None, calls: Sequence[Record] = ()) -> ErrorClass:
    """Of a failed run. A command that ran and exited with a failure, as a red test does, is no tool error."""
    if any(str(one).casefold() in _TIMED_OUT for one in (status, *(event.params.get("status") for event in events))):
        return "timeout"
    if sum(map(_is_own_retry, events)) >= _RETRIES_IN_A_LOOP:
        return "planning_loop"
    wrong = (
        c.get("correct") is False or (c.get("error") and c.get("exit_code") is None) for c in _calls(events, calls)
    )
    return "tool_error" if any(wrong) else "unknown"


def _calls(events: Sequence[Event], calls: Sequence[Record]) -> Sequence[Record]:
    return calls or [event.params for event in events if event.type == "tool_call"]


def _is_own_retry(event: Event) -> bool:
    status = str(event.params.get("status"))
    by_provider = event.params.get("provider") or status == "429" or (status.isdigit() and status.startswith("5"))
    return event.type == "model_retry" and not by_provider
