"""What went wrong in a run, from the structure of its events. It takes time linear in their number."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

import orjson

from quorum_engine.analysis.diagnosis_hints import GIVES_UP, Pattern, excerpt, hints, mention, own_words
from quorum_engine.analysis.scope import outside
from quorum_engine.sandbox import layout
from quorum_engine.trace.documents import as_text
from quorum_engine.trace.events import Event

MOST_HINTS = 5
"""Of each pattern."""
_REPEATS = 3
_UNKNOWN_TOOL = re.compile(
    r"no such tool|unknown tool|invalid tool \S+ provided|unsupported call|tool \S+ (?:not found|does not exist)"
    r"|model tried to call unavailable tool",
    re.IGNORECASE,
)
_BAD_ARGUMENTS = re.compile(
    r"(?:input)?validationerror|validation failed for tool|invalid (?:tool )?(?:parameters|arguments)"
    r"|failed to parse function arguments|params must have|the \S+ tool was called with invalid arguments",
    re.IGNORECASE,
)
_ERROR_LEAD = re.compile(r"\s*(?:<tool_use_error>)?\s*(?:error:?\s*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Finding:
    pattern: Pattern
    steps: list[int]
    detail: str
    basis: Literal["structure", "keyword"] = "structure"
    unit: Literal["step", "line"] = "step"
    """Plain text has no steps, so its lines are counted."""


@dataclass(frozen=True)
class Case:
    """A run to diagnose. What is not known about it is None."""

    id: str
    events: Sequence[Event] = ()
    text: str = ""
    """A trace that is only text."""
    failed: bool | None = None
    error_class: str | None = None
    triage: str | None = None
    last_message: str | None = None
    """If the events do not end with it."""
    changed: Sequence[str] | None = None
    """The files that differ after the run."""
    allowed_paths: tuple[str, ...] | None = None
    gaps: list[str] = field(default_factory=list)
    """Why the events may be incomplete."""


def findings(case: Case) -> list[Finding]:
    threads = defaultdict[str, list[Event]](list)
    for event in case.events:
        if event.type == "tool_call":
            threads[event.thread].append(event)
    found = [each for calls in threads.values() for each in (*_loops(calls), *_misuse(calls))]
    found += [*_halt(case), *_drift(case), *_hints(case.text)]
    return sorted(found, key=lambda finding: (finding.basis == "keyword", finding.steps[:1]))


def census(events: Sequence[Event]) -> dict[str, object]:
    endings = (as_text(event.params.get("status")) or "unknown" for event in events if event.type == "task_end")
    return {
        "n_events": len(events),
        "types": sorted({event.type for event in events}),
        "model_retries": sum(event.type == "model_retry" for event in events),
        "task_terminal": dict(Counter(endings)),
    }


def _loops(calls: list[Event]) -> Iterator[Finding]:
    numbers: dict[bytes, int] = {}
    keys = [numbers.setdefault(_signature(call), len(numbers)) for call in calls]
    for period in (1, 2, 3):
        start = 0
        for repeats, group in groupby(a == b for a, b in zip(keys, keys[period:], strict=False)):
            length = sum(1 for _ in group)
            times, cycle = length // period + 1, calls[start : start + period]
            if repeats and times >= _REPEATS and (period == 1 or len(set(keys[start : start + period])) > 1):
                steps = [call.step for call in calls[start : start + times * period]]
                what = "the same call" if period == 1 else f"a cycle of {period} calls"
                yield Finding("loop", steps, f"{what} ({' → '.join(map(_tool, cycle))}) {times} times running")
            start += length


def _signature(call: Event) -> bytes:
    """Models reword a command's description between tries. A call with unknown arguments is like no other."""
    arguments = call.params.get("args", id(call))
    if isinstance(arguments, dict) and "command" in arguments:
        arguments = {**arguments, "description": None}
    return orjson.dumps([_tool(call), arguments, call.params.get("result")], option=orjson.OPT_SORT_KEYS)


def _misuse(calls: list[Event]) -> Iterator[Finding]:
    for failed, group in groupby(calls, key=_failed):
        streak = list(group) if failed else []
        for call in streak:
            if refusal := _refusal(call):
                yield Finding("tool_misuse", [call.step], f"{_tool(call)}: {refusal}")
        if len(streak) >= _REPEATS:
            yield Finding("tool_misuse", [call.step for call in streak], f"{len(streak)} tool errors running")


def _failed(call: Event) -> bool:
    return bool(call.params.get("error")) or call.params.get("correct") is False


def _refusal(call: Event) -> str | None:
    """Only the start of an error counts, and never that of a command that ran: the rest is the tool's output."""
    error = call.params.get("error")
    text = (error if isinstance(error, str) else as_text(call.params.get("result")))[:300]
    lead = _ERROR_LEAD.match(text)
    if call.params.get("exit_code") is not None or lead is None:
        return None
    if _UNKNOWN_TOOL.match(text, lead.end()):
        return "there is no such tool"
    return "its arguments were rejected" if _BAD_ARGUMENTS.match(text, lead.end()) else None


def _halt(case: Case) -> Iterator[Finding]:
    """Without a failed verdict, giving up is only a hint: stopping may have been right."""
    if case.failed is False or not case.events:
        return
    steps = [case.events[-1].step]
    if match := GIVES_UP.search(_last_words(case)):
        detail = f"the last message gives up: {excerpt(match)}"
        yield Finding("halt", steps, detail, "structure" if case.failed else "keyword")
    elif case.failed and case.changed is not None and not case.changed:
        yield Finding("halt", steps, "the run failed and changed no file")
    elif case.failed and case.changed is None and not case.gaps and all(e.type == "task_end" for e in case.events):
        yield Finding("halt", steps, "the run failed and called no tool")


def _last_words(case: Case) -> str:
    return own_words(case.last_message or as_text(case.events[-1].params.get("message"))) if case.events else ""


def _drift(case: Case) -> Iterator[Finding]:
    if words := mention("goal_drift", _last_words(case)):
        yield Finding("goal_drift", [case.events[-1].step], words, "keyword")
    if not (case.allowed_paths and case.events):
        return
    writes = defaultdict[str, list[int]](list)
    for event in case.events:
        if event.type == "state_write" and (path := _in_workdir(as_text(event.params.get("path")))):
            writes[path].append(event.step)
    for path in outside(case.allowed_paths, list(dict.fromkeys([*writes, *(case.changed or ())]))):
        how = "edited" if path in writes else "changed by a command"
        yield Finding("goal_drift", writes.get(path, [case.events[-1].step]), f"{path} was {how}, outside the scope")


def _in_workdir(path: str) -> str:
    """Empty for a path elsewhere, such as a scratch file."""
    return path.partition(f"/{layout.WORKDIR}/")[2] if path.startswith(("/", "~")) else path.removeprefix("./")


def _hints(text: str) -> Iterator[Finding]:
    seen = Counter[Pattern]()
    for pattern, lines, words in hints(text):
        seen[pattern] += 1
        if seen[pattern] <= MOST_HINTS:
            yield Finding(pattern, lines, words, "keyword", "line")


def _tool(call: Event) -> str:
    return as_text(call.params.get("tool"))[:80]
