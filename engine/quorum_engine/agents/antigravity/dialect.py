"""Antigravity's transcripts: one for each conversation, with no header and no call ids."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePath

import orjson

from quorum_engine.agents.antigravity.tools import TOOLS
from quorum_engine.agents.canonical import arguments_of, text_of, time_of
from quorum_engine.contracts.session import (
    MAIN,
    Call,
    Failure,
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
from quorum_engine.trace.dialect import Dialect, LogPlace, LogSource, Record
from quorum_engine.trace.tail import Entry, FileTail

_FULL = "transcript_full.jsonl"
_CHILD = re.compile(r'"conversationId":\s*"([^"]+)"')
_EXIT_CODE = re.compile(r"(?:exited with code|failed with exit code:?) (-?\d+)")
_API_ERROR = re.compile(r"API error|[A-Z_]+ \(code \d{3}\)|\d{3} [A-Z_]+:")
_STATUS = re.compile(r"\b([45]\d\d)\b")
_COUNTS = ("input_tokens", "cache_creation_tokens", "cache_read_tokens", "output_tokens")

Events = Iterator[SessionEvent]


@dataclass
class _Conversation:
    file: str
    thread: str
    steps: int = 0
    waiting: deque[list[Call]] = field(default_factory=deque)
    """The calls without a result, in order. One native call may start several subagents."""


class AntigravityDialect(Dialect):
    glob = "**/transcript*.jsonl"

    def __init__(self) -> None:
        self._conversations: dict[str, _Conversation] = {}

    def source(self, place: LogPlace) -> LogSource:
        return _RootFirst(place)

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return "step_index" in record and record.get("type") in ("USER_INPUT", "PLANNER_RESPONSE")

    def read(self, file: str, record: Record) -> Events:
        id, time = _conversation_id(file), time_of(record.get("created_at"))
        if id not in self._conversations:
            self._conversations[id] = _Conversation(file, id if self._conversations else MAIN)
            yield Opened(self._conversations[id].thread, time, id)
        conversation = self._conversations[id]
        if conversation.file != file:
            return
        conversation.steps += 1
        thread, kind, text = conversation.thread, record.get("type"), text_of(record.get("content"))
        error = record.get("error") or text if kind == "ERROR_MESSAGE" else ""
        if kind == "USER_INPUT":
            conversation.waiting.clear()
            yield Prompt(thread, time, _request(text))
        elif kind == "PLANNER_RESPONSE":
            yield from _response(conversation, time, record)
        elif _API_ERROR.match(error) and not conversation.waiting:
            yield Failure(thread, time, error, status_in(error), retrying="(attempt " in error)
        elif conversation.waiting and (error or record.get("source", "MODEL") == "MODEL"):
            yield from _results(conversation.waiting.popleft(), time, error or text, bool(error), record)
        elif error or (text and kind == "SYSTEM_MESSAGE"):
            yield Notice(thread, time, error or text)


class _RootFirst(FileTail):
    """Only a parent's transcript tells that a conversation is a subagent's, so the first read sorts the files."""

    _sorted = False

    def poll(self, final: bool) -> Iterator[Entry]:
        if self._sorted:
            return super().poll(final)
        entries = list(super().poll(final))
        self._sorted = bool(entries)
        children = {
            child
            for name, record in entries
            if isinstance(record, dict) and "Created the following subagents" in text_of(record.get("content"))
            for child in _CHILD.findall(text_of(record["content"]))
            if child != _conversation_id(name)
        }
        return iter(sorted(entries, key=lambda entry: (_conversation_id(entry[0]) in children, _FULL not in entry[0])))


def status_in(error: str) -> int | None:
    if stated := _STATUS.search(error):
        return int(stated[1])
    return 429 if "RESOURCE_EXHAUSTED" in error else None


def _conversation_id(file: str) -> str:
    return PurePath(file.partition("/.system_generated/")[0]).name if "/.system_generated/" in file else file


def _request(text: str) -> str:
    if "</USER_REQUEST>" not in text:
        return text
    request = text.partition("<USER_REQUEST>")[2].rpartition("</USER_REQUEST>")[0]
    return request.removeprefix("\n").removesuffix("\n")


def _response(conversation: _Conversation, time: float | None, record: Record) -> Events:
    thread, response = conversation.thread, f"{conversation.thread}:{conversation.steps}"
    conversation.waiting.clear()
    if record.get("thinking"):
        yield Said(thread, time, record["thinking"], response, reasoning=True)
    if record.get("content"):
        yield Said(thread, time, record["content"], response)
    for index, logged in enumerate(record.get("tool_calls") or ()):
        arguments = arguments_of(logged.get("args"))
        if conversation.file.endswith("transcript.jsonl"):
            arguments = {key: _decoded(value) for key, value in arguments.items()}
        several = arguments.get("Subagents") if logged["name"] == "invoke_subagent" else None
        calls = [
            TOOLS.call(thread, time, f"{response}.{index}.{number}", logged["name"], each, response)
            for number, each in enumerate(several if several and isinstance(several, list) else [arguments])
        ]
        conversation.waiting.append(calls)
        yield from calls
    if any(key in record for key in _COUNTS):
        yield Usage(thread, time, response, record.get("model"), Tokens(*(record.get(key) or 0 for key in _COUNTS)))


def _decoded(value: object) -> object:
    """The short transcript holds each argument as JSON text."""
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(value) if isinstance(value, str) else value
    return value


def _results(calls: list[Call], time: float | None, text: str, failed: bool, record: Record) -> Events:
    if calls[0].name == "Agent":
        for call, child in zip(calls, _CHILD.findall(text), strict=False):
            yield Spawned(child, time, call.id)
    stated = _EXIT_CODE.search(text[:300]) if calls[0].name == "Bash" else None
    code = int(stated[1]) if stated else None
    for call in calls:
        yield Result(call.thread, time, call.id, text, failed or bool(code) or record.get("status") == "ERROR", code)
