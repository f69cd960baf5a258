"""Gemini CLI's chat files: a journal that repeats a message whenever it changes or, in older versions, one document.

Rows that remove or rewind messages are passed over: what happened stays in the trace.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from quorum_engine.agents.canonical import text_of, time_of
from quorum_engine.agents.gemini.errors import API_ERROR, status_in
from quorum_engine.agents.gemini.tools import TOOLS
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
from quorum_engine.trace.dialect import Dialect, Record

_HOOK_START, _HOOK_END = "<hook_context>", "</hook_context>"
_INJECTED = ("<session_context>", "<state_snapshot>", "System: Please continue.")
_MEMORY = "\n<loaded_context>"
_ATTACHED = ("\n--- Content from referenced files ---", "\n<system_note>", _HOOK_START)
_EXIT_CODE = re.compile(r"^Exit Code: (-?\d+)\n(?:Signal: .*\n)?(?:Background PIDs: .*\n)?Process Group PGID", re.M)
_ENDED = ("success", "error", "cancelled")

Events = Iterator[SessionEvent]


@dataclass(slots=True)
class _Told:
    """What has been reported of one message."""

    text: bool = False
    thoughts: int = 0
    tokens: Tokens | None = None
    calls: set[str] = field(default_factory=set)
    results: set[str] = field(default_factory=set)


class GeminiDialect(Dialect):
    glob = "**/chats/**/*.json*"

    def __init__(self) -> None:
        self._threads: dict[str, str] = {}
        self._told: dict[tuple[str, str], _Told] = {}
        self._unlinked_calls: dict[str, Call] = {}
        self._tasks: dict[str, Prompt] = {}
        self._linked: set[str] = set()

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return ("sessionId" in record and "projectHash" in record) or record.get("type") == "gemini"

    def read(self, file: str, record: Record) -> Events:
        if "sessionId" in record and file not in self._threads:
            thread = self._threads[file] = record["sessionId"] if record.get("kind") == "subagent" else MAIN
            yield Opened(thread, time_of(record.get("startTime")), record["sessionId"])
        thread = self._threads.get(file, MAIN)
        messages = [record] if "type" in record else record.get("$set", record).get("messages", ())
        for index, message in enumerate(messages):
            yield from self._message(thread, message.get("id") or f"{file}:{index}", message)

    def finish(self) -> Events:
        """A call names its subagent only when it ends, so one that was cut short is linked by its prompt."""
        for thread, task in self._tasks.items():
            calls = (call for call in self._unlinked_calls.values() if call.arguments.get("prompt") == task.text)
            if thread not in self._linked and (call := next(calls, None)):
                yield from self._link(thread, call.id, call.time)

    def _message(self, thread: str, id: str, message: Record) -> Events:
        time, is_new = time_of(message.get("timestamp")), (thread, id) not in self._told
        told = self._told.setdefault((thread, id), _Told())
        if message["type"] == "gemini":
            yield from self._response(thread, time, id, message, told)
        elif is_new and message["type"] == "user":
            yield from self._user(thread, time, message["content"])
        elif is_new and (text := text_of(message.get("content"))):
            failed = message["type"] == "error" and text.startswith(API_ERROR)
            yield Failure(thread, time, text, status_in(text)) if failed else Notice(thread, time, text)

    def _user(self, thread: str, time: float | None, content: object) -> Events:
        parts = content if isinstance(content, list) else [content]
        if any(isinstance(part, dict) and "functionResponse" in part for part in parts):
            return
        texts = [text for text in map(text_of, parts) if not text.startswith(_MEMORY)]
        own = next((index for index, text in enumerate(texts) if index and text.startswith(_ATTACHED)), len(texts))
        text = "".join(texts[:own])
        if text.startswith(_HOOK_START) and _HOOK_END in text:
            injected, _, text = text.removeprefix(_HOOK_START).partition(_HOOK_END)
            text = text.removeprefix("\n\n")
            yield Notice(thread, time, injected)
        if text and not text.startswith(_INJECTED):
            prompt = Prompt(thread, time, text)
            if thread != MAIN:
                self._tasks.setdefault(thread, prompt)
            yield prompt

    def _response(self, thread: str, time: float | None, id: str, message: Record, told: _Told) -> Events:
        response = f"{thread}:{id}"
        for thought in (message.get("thoughts") or [])[told.thoughts :]:
            told.thoughts += 1
            text = "\n".join(filter(None, (thought.get("subject"), thought.get("description"))))
            yield Said(thread, time, text, response, reasoning=True)
        if not told.text and (text := _spoken(message.get("content"))):
            told.text = True
            yield Said(thread, time, text, response)
        if message.get("tokens") and (tokens := _tokens(message["tokens"])) != told.tokens:
            told.tokens = tokens
            yield Usage(thread, time, response, message.get("model"), tokens)
        for index, logged in enumerate(message.get("toolCalls") or ()):
            call_id = logged.get("id") or f"{id}:{index}"
            call = TOOLS.call(thread, time, call_id, logged["name"], logged.get("args"), response)
            yield from self._call(call, logged, told)

    def _call(self, call: Call, logged: Record, told: _Told) -> Events:
        if call.id not in told.calls:
            told.calls.add(call.id)
            if call.name == "Agent":
                self._unlinked_calls[call.id] = call
            yield call
        if logged.get("agentId") and logged["agentId"] not in self._linked:
            yield from self._link(logged["agentId"], call.id, call.time)
        if logged.get("status") in _ENDED and call.id not in told.results:
            told.results.add(call.id)
            yield _result(call, logged)

    def _link(self, thread: str, call_id: str, time: float | None) -> Events:
        self._linked.add(thread)
        self._unlinked_calls.pop(call_id, None)
        yield Spawned(thread, time, call_id)


def _spoken(content: object) -> str:
    if isinstance(content, list):
        content = [part for part in content if not (isinstance(part, dict) and part.get("thought"))]
    return text_of(content)


def _tokens(counts: Record) -> Tokens:
    prompt, cached, tool, output, thoughts = (
        counts.get(key) or 0 for key in ("input", "cached", "tool", "output", "thoughts")
    )
    return Tokens(input=max(0, prompt - cached) + tool, cache_read=cached, output=output + thoughts)


def _result(call: Call, logged: Record) -> Result:
    parts = logged.get("result") or []
    answers = (part["functionResponse"]["response"] for part in parts if "functionResponse" in part)
    text = text_of([answer.get("output", answer.get("error")) for answer in answers])
    code = None
    if call.name == "Bash" and logged["status"] == "success" and not call.arguments.get("run_in_background"):
        code = int((_EXIT_CODE.findall(text) or [0])[-1])
    failed = logged["status"] != "success" or bool(code)
    return Result(call.thread, time_of(logged.get("timestamp")) or call.time, call.id, text, failed, code)
