"""Writes a trace as a trajectory in ATIF, Harbor's Agent Trajectory Interchange Format.

What the standard has no field for goes under `extra`. `order` there numbers the events of all threads together.
"""

from collections.abc import Iterable, Mapping

from quorum_engine.contracts.clock import iso
from quorum_engine.contracts.session import MAIN, Call, Opened, Prompt, Result, Said, SessionEvent, Spawned, Usage
from quorum_engine.contracts.tokens import Charge, Tokens
from quorum_engine.trace.dialect import Record
from quorum_engine.trace.records import bounded
from quorum_engine.trace.session_file import as_record
from quorum_engine.trace.trace import Trace

SCHEMA_VERSION = "ATIF-v1.8"


def to_atif(
    trace: Trace, *, agent: str, version: str | None, model: str | None, charges: Iterable[Charge] = ()
) -> Record | None:
    """None if nothing happened in the session: a trajectory needs a step."""
    charges = list(charges)
    events = trace.in_order()
    threads = _threads(events, trace.usage, {charge.response_id: charge.usd for charge in charges})
    if not threads:
        return None
    opened = next((event for event in trace.events if type(event) is Opened and event.thread == MAIN), None)
    opened = opened or Opened(MAIN, None)
    about = _present(name=agent, version=version or opened.version or "unknown", model_name=model)
    if MAIN not in threads:
        threads[MAIN] = _Thread()
        threads[MAIN].begin("system", None, "")
    _link(events, threads)
    root = threads.pop(MAIN)
    subagents = [
        {"schema_version": SCHEMA_VERSION, "trajectory_id": name, "agent": about, "steps": thread.steps}
        for name, thread in threads.items()
    ]
    return _present(
        schema_version=SCHEMA_VERSION,
        session_id=opened.session_id,
        agent=about,
        steps=root.steps,
        final_metrics=_final_metrics(trace.tokens, charges, len(root.steps)),
        subagent_trajectories=subagents or None,
    )


class _Thread:
    """The steps of one thread. A step is one message, with at most one text and one piece of reasoning."""

    def __init__(self) -> None:
        self.steps: list[Record] = []
        self.step_of_call: dict[str, Record] = {}
        self._step_of_response: dict[str, Record] = {}

    def begin(self, source: str, time: float | None, message: str, **extra: object) -> Record:
        step = _present(step_id=len(self.steps) + 1, timestamp=_stamp(time), source=source, message=message)
        step["extra"] = _present(**extra)
        self.steps.append(step)
        return step

    def add(self, event: SessionEvent, order: int) -> None:
        if type(event) is Prompt:
            self.begin("user", event.time, event.text, order=order)
        elif type(event) is Said:
            self._say(event, order)
        elif type(event) is Call:
            self._call(event, order)
        elif type(event) is Result and event.call_id in self.step_of_call:
            self._answer(event, order)
        else:
            rest = as_record(event)
            del rest["thread"], rest["time"]
            self.begin("system", event.time, rest.pop("text"), order=order, event=rest)

    def count(self, usage: Usage, order: int, usd: float | None) -> None:
        step = self._step_of_response.get(usage.response) or self._unclaimed() or self._respond(usage)
        tokens = usage.tokens
        step.update(_present(model_name=usage.model))
        step["metrics"] = _present(
            prompt_tokens=tokens.total - tokens.output,
            completion_tokens=tokens.output,
            cached_tokens=tokens.cache_read,
            cost_usd=usd,
            extra={**_cache_writes(tokens), "response_id": usage.response, "order": order},
        )

    def _unclaimed(self) -> Record | None:
        """The newest step, if it is the agent's and its log did not say which response it came from."""
        step = self.steps[-1] if self.steps else {}
        is_free = step.get("source") == "agent" and "metrics" not in step and "response_id" not in step["extra"]
        return step if is_free else None

    def _respond(self, event: Said | Call | Usage) -> Record:
        step = self.begin("agent", event.time, "", response_id=event.response)
        if event.response is not None:
            self._step_of_response[event.response] = step
        return step

    def _current(self, response: str | None) -> Record | None:
        step = self._step_of_response.get(response or "")
        return step if step is not None and step is self.steps[-1] else None

    def _say(self, said: Said, order: int) -> None:
        field, mark = ("reasoning_content", "reasoning_order") if said.reasoning else ("message", "order")
        step = self._current(said.response)
        if step is None or mark in step["extra"] or "tool_calls" in step:
            step = self._respond(said)
        step[field], step["extra"][mark] = said.text, order

    def _call(self, call: Call, order: int) -> None:
        step = self._current(call.response)
        if step is None or self.step_of_call.get(call.id) is step:
            step = self._respond(call)
        extra = _present(order=order, timestamp=_stamp(call.time), native_name=call.native_name)
        step.setdefault("tool_calls", []).append(
            {"tool_call_id": call.id, "function_name": call.name, "arguments": bounded(call.arguments), "extra": extra}
        )
        self.step_of_call[call.id] = step

    def _answer(self, result: Result, order: int) -> None:
        extra = _present(
            order=order, timestamp=_stamp(result.time), is_error=result.is_error or None, exit_code=result.exit_code
        )
        self.results(result.call_id).append({"source_call_id": result.call_id, "content": result.text, "extra": extra})

    def results(self, call_id: str) -> list[Record]:
        results: list[Record] = self.step_of_call[call_id].setdefault("observation", {"results": []})["results"]
        return results


def _threads(
    events: list[SessionEvent], usage: Mapping[str, Usage], costs: Mapping[str | None, float | None]
) -> dict[str, _Thread]:
    threads: dict[str, _Thread] = {}
    for order, event in enumerate(events):
        if type(event) in (Opened, Spawned) or (type(event) is Usage and usage[event.response] is not event):
            continue
        thread = threads.get(event.thread) or threads.setdefault(event.thread, _Thread())
        if type(event) is Usage:
            thread.count(event, order, costs.get(event.response))
        else:
            thread.add(event, order)
    return threads


def _link(events: list[SessionEvent], threads: dict[str, _Thread]) -> None:
    spawned = {event.thread: (order, event.call_id) for order, event in enumerate(events) if type(event) is Spawned}
    for child, (order, call_id) in spawned.items():
        parents = (thread for name, thread in threads.items() if name != child and call_id in thread.step_of_call)
        if child in threads and (parent := next(parents, None)):
            results = parent.results(call_id)
            result = next((result for result in results if result["source_call_id"] == call_id), None)
            if result is None:
                results.append(result := {"source_call_id": call_id})
            result.setdefault("subagent_trajectory_ref", []).append({"trajectory_id": child, "extra": {"order": order}})


def _final_metrics(tokens: Tokens | None, charges: list[Charge], steps: int) -> Record:
    """Subagents are included. So are, in the cost, requests that the gateway saw and the log leaves out."""
    costs = [charge.usd for charge in charges if charge.usd is not None]
    totals = _present(total_steps=steps, total_cost_usd=sum(costs) if costs and len(costs) == len(charges) else None)
    if tokens is not None:
        totals["total_prompt_tokens"] = tokens.total - tokens.output
        totals["total_completion_tokens"] = tokens.output
        totals["total_cached_tokens"] = tokens.cache_read
        totals["extra"] = {f"total_{name}": count for name, count in _cache_writes(tokens).items()}
    return totals


def _cache_writes(tokens: Tokens) -> Record:
    return _present(
        cache_creation_input_tokens=tokens.cache_create, cache_creation_1h_input_tokens=tokens.cache_create_1h or None
    )


def _stamp(time: float | None) -> str | None:
    return None if time is None else iso(time)


def _present(**fields: object) -> Record:
    return {name: value for name, value in fields.items() if value is not None}
