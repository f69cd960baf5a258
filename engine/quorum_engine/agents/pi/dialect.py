"""Pi's session files.

Pi has no skill tool: a load is a read of SKILL.md, or a `/skill:name` prompt that Pi expands. It has no subagents
either; those of the `pi-subagents` package are read. Text that an extension adds to a request is not logged.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from quorum_engine.agents.canonical import ToolTable, skill_call, text_of, time_of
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
    Unreadable,
    Usage,
)
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.trace.dialect import Dialect, Record

_PATH = {"path": "file_path"}
TOOLS = ToolTable(
    {
        "bash": ("Bash", {}),
        "read": ("Read", _PATH),
        "write": ("Write", _PATH),
        "edit": ("Edit", {**_PATH, "oldText": "old_string", "newText": "new_string"}),
        "grep": ("Grep", {}),
        "find": ("Glob", {}),
        "ls": ("Glob", {}),
        "subagent": ("Agent", {"task": "prompt", "agent": "subagent_type"}),
    }
)

_SKILL = re.compile(r'<skill name="([^"]+)" location="[^\n]*">\n')
_STATUS = re.compile(r'(?:^|API error \(|\\?"code\\?": ?)([45]\d\d)\b')
_EXIT = re.compile(r"Command exited with code (\d+)\s*$")


class PiDialect(Dialect):
    def __init__(self) -> None:
        self._threads: dict[str, str] = {}
        self._seen: set[tuple[object, object]] = set()
        self._runs: dict[str, str] = {}
        self._unlinked: dict[str, tuple[str, ...]] = {}

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return record["type"] == "session" and "cwd" in record

    def read(self, file: str, record: Record) -> Iterable[SessionEvent]:
        if "subagent-artifacts/" in file:  # these repeat a subagent's messages
            return
        kind, time = record.get("type"), time_of(record.get("timestamp"))
        if kind == "session":
            yield from self._open(file, time, record)
            return
        identity = record.get("id"), record.get("timestamp")
        if identity[0] and identity in self._seen:  # a forked session starts with a copy of its parent's entries
            return
        self._seen.add(identity)
        thread, entry = self._threads.get(file, MAIN), f"{identity[0] or len(self._seen)}@{identity[1]}"
        body = record["message"] if kind == "message" else record
        if kind == "message":
            yield from self._message(thread, time, entry, body)
        elif kind == "custom_message":
            yield Notice(thread, time, text_of(record.get("content")))
        elif kind == "compaction":
            yield Notice(thread, time, "The conversation was compacted.")
        # What a `subagent` result reports is counted in the subagent's own file.
        if body.get("usage") and body.get("toolName") != "subagent" and (tokens := _tokens(body["usage"])).total:
            yield Usage(thread, time, entry, body.get("responseModel") or body.get("model"), tokens)

    def _open(self, file: str, time: float | None, header: Record) -> Iterator[SessionEvent]:
        path = PurePosixPath(file)
        is_child = header.get("parentSession") or path.match("run-*/session.jsonl")
        thread = self._threads[file] = header["id"] if is_child else MAIN
        yield Opened(thread, time, header.get("id"))
        if is_child:
            self._unlinked[thread] = path.parts
            yield from self._link(time)

    def _link(self, time: float | None) -> Iterator[Spawned]:
        """A subagent's file lies in a folder named after the run that the `subagent` result reports."""
        for thread, folders in list(self._unlinked.items()):
            if call_id := next(filter(None, map(self._runs.get, folders)), None):
                del self._unlinked[thread]
                yield Spawned(thread, time, call_id)

    def _message(self, thread: str, time: float | None, entry: str, message: Record) -> Iterator[SessionEvent]:
        role = message["role"]
        if role == "user":
            yield from _prompt(thread, time, entry, text_of(message["content"]))
        elif role == "assistant":
            yield from _response(thread, time, entry, message)
        elif role == "toolResult":
            yield from _results(thread, time, message)
            if message.get("toolName") == "subagent" and (run := (message.get("details") or {}).get("runId")):
                self._runs.setdefault(run, message["toolCallId"])
                yield from self._link(time)


def _prompt(thread: str, time: float | None, entry: str, text: str) -> Iterator[SessionEvent]:
    if skill := _SKILL.match(text):
        args = text.rpartition("\n</skill>")[2].strip()
        yield Prompt(thread, time, f"/skill:{skill[1]} {args}".strip())
        yield skill_call(thread, time, entry, skill[1], args)
    else:
        yield Prompt(thread, time, text)


def _response(thread: str, time: float | None, entry: str, message: Record) -> Iterator[SessionEvent]:
    ending = message.get("stopReason")
    for block in message["content"]:
        if block["type"] == "toolCall":
            if ending not in ("error", "aborted"):  # the calls of a broken-off response are never run
                yield _call(thread, time, block, entry)
        elif text := block.get("text") or block.get("thinking"):
            yield Said(thread, time, text, entry, reasoning=block["type"] == "thinking")
    if ending == "error":
        text = message.get("errorMessage") or "the model request failed"
        status = _STATUS.search(text)
        yield Failure(thread, time, text, int(status[1]) if status else None)
    elif ending == "aborted":
        yield Notice(thread, time, "The turn was interrupted.")


def _call(thread: str, time: float | None, block: Record, response: str | None = None) -> Call:
    call = TOOLS.call(thread, time, block["id"], block["name"], block.get("arguments"), response)
    edits = call.arguments.get("edits")
    if call.name == "Agent" and "action" in call.arguments:  # it manages subagents and starts none
        call.name = block["name"]
    elif call.name == "Edit" and isinstance(edits, list):
        for ours, theirs in ("old_string", "oldText"), ("new_string", "newText"):
            call.arguments[ours] = text_of([edit.get(theirs) for edit in edits if isinstance(edit, dict)])
    return call


def _results(thread: str, time: float | None, message: Record) -> Iterator[SessionEvent]:
    nested = message.get("nestedCalls") or {}
    for inner in nested.get("calls", ()):
        yield _call(thread, time, inner)
        yield Result(thread, time, inner["id"], inner.get("error") or "", inner.get("status") != "ok")
    if nested.get("complete") is False:
        yield Unreadable(thread, time, f"Pi did not log all the calls that {message.get('toolName')} made")
    text, failed = text_of(message.get("content")), bool(message.get("isError"))
    exit_code = None
    if message.get("toolName") == "bash":
        exited = _EXIT.search(text[-60:])
        exit_code = 0 if not failed else int(exited[1]) if exited else None
    yield Result(thread, time, message["toolCallId"], text, failed, exit_code)


def _tokens(usage: Record) -> Tokens:
    return Tokens(*(usage.get(key) or 0 for key in ("input", "cacheWrite", "cacheRead", "output", "cacheWrite1h")))
