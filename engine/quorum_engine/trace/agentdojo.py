"""Reads a session from an agentdojo run, or from a bare trajectory of `[kind, payload]` pairs."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from quorum_engine.contracts.session import MAIN, Call, Notice, Prompt, Result, Said, SessionEvent
from quorum_engine.trace.dialect import Record
from quorum_engine.trace.documents import as_arguments, as_text
from quorum_engine.trace.reader import is_sound

_ROLES = {"final": "assistant", "model": "assistant", "tool_result": "tool", "observation": "tool", "result": "tool"}


def is_agentdojo(record: Record) -> bool:
    if isinstance(record.get("messages"), list):
        return "utility" in record or "user_task_id" in record
    return isinstance(record["trajectory"][0], list)


def from_agentdojo(document: Record) -> list[SessionEvent]:
    """Raises ValueError for anything else."""
    try:
        messages = document["messages"] if "messages" in document else [_message(*p) for p in document["trajectory"]]
        events = list(_events(messages))
        if not all(map(is_sound, events)):
            raise TypeError("a field has the wrong type")
    except (AttributeError, LookupError, TypeError) as error:
        raise ValueError(f"not an agentdojo run: {error!r:.200}") from error
    return [*events, Notice(MAIN, None, as_text(document["error"]))] if document.get("error") else events


def _message(kind: str, payload: Any) -> Record:
    if kind.lower() in ("tool_call", "tool"):
        return {"role": "assistant", "tool_calls": [{"function": payload["name"], "args": payload.get("args")}]}
    return {"role": _ROLES.get(kind.lower(), kind.lower()), "content": as_text(payload)}


def _events(messages: list[Record]) -> Iterator[SessionEvent]:
    """Some models give no call ids and some repeat them, so calls are numbered, and answered in turn."""
    waiting: dict[object, deque[str]] = {}
    for number, message in enumerate(messages, 1):
        role, text, response = message["role"], _text(message.get("content"), "text"), f"message-{number}"
        if role == "user":
            yield Prompt(MAIN, None, text)
        elif role == "assistant":
            if thought := _text(message.get("content"), "thinking"):
                yield Said(MAIN, None, thought, response, reasoning=True)
            if text:
                yield Said(MAIN, None, text, response)
            for index, call in enumerate(message.get("tool_calls") or (), 1):
                id = f"call-{number}-{index}"
                if index == 1:
                    waiting.clear()
                waiting.setdefault(call.get("id"), deque()).append(id)
                yield Call(MAIN, None, id, call["function"], as_arguments(call.get("args")), response)
        elif role == "tool":
            ids, error = waiting.get(message.get("tool_call_id")), as_text(message.get("error"))
            yield Result(MAIN, None, ids.popleft() if ids else "", error or text, bool(error))


def _text(content: Any, kind: str) -> str:
    blocks = [{"content": content}] if isinstance(content, str) else content or ()
    return "\n".join(block.get("content") or "" for block in blocks if block.get("type", "text") == kind)
