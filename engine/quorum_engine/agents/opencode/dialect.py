"""OpenCode's sessions: rows of its database, the copy that a run keeps of them, or `opencode export` documents.

A record is `{"session": ...}`, `{"message": ...}`, `{"part": ..., "of": its message}` or, from quorum's own plugin,
`{"retry": ...}`. Rows change in place, so the same one may come many times. Limits of the log itself: on the
chat-completions wire cache writes count as input, and text that a plugin adds to a request is missing.
"""

import re
from collections.abc import Iterable, Iterator

from quorum_engine.agents.canonical import ToolTable, patch_calls, skill_call, text_of, time_of
from quorum_engine.contracts.session import (
    MAIN,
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

DATA_FOLDER = ".local/share/opencode"
RETRIES = "opencode.retries.jsonl"

_PATH = {"filePath": "file_path"}
TOOLS = ToolTable(
    {
        "bash": ("Bash", {}),
        "read": ("Read", _PATH),
        "write": ("Write", _PATH),
        "edit": ("Edit", {**_PATH, "oldString": "old_string", "newString": "new_string", "replaceAll": "replace_all"}),
        "grep": ("Grep", {"include": "glob"}),
        "glob": ("Glob", {}),
        "list": ("Glob", {}),
        "skill": ("Skill", {"name": "skill"}),
        "task": ("Agent", {}),
        "question": ("AskUserQuestion", {}),
        "todowrite": ("TodoWrite", {}),
        "webfetch": ("WebFetch", {}),
        "websearch": ("WebSearch", {}),
    }
)

_SKILL_COMMAND = re.compile(r"^Base directory for this skill: .*/([^/\n]+)\nRelative paths in this skill", re.MULTILINE)
_RATE_LIMIT = re.compile("rate.?limit|too many requests|usage limit", re.IGNORECASE)
_NOT_THE_PROVIDER = {
    "MessageAbortedError": "The turn was interrupted.",
    "MessageOutputLengthError": "The response reached the limit on output.",
}


class OpenCodeDialect(Dialect):
    glob = "**/*"
    suffixes = (".db", ".sql")

    def __init__(self) -> None:
        self._children: set[str] = set()
        self._told: set[tuple[str, str]] = set()
        self._tokens: dict[str, Tokens] = {}
        self._answered: dict[str, float] = {}
        self._unfinished: dict[str, Said] = {}

    def source(self, place: LogPlace) -> LogSource:
        from quorum_engine.agents.opencode.source import OpenCodeSource

        return OpenCodeSource(place)

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return str((record.get("session") or record["info"])["id"]).startswith("ses_")

    def read(self, file: str, record: Record) -> Iterable[SessionEvent]:
        if "part" in record and "of" in record:
            yield from self._part(record["part"], record["of"])
        elif "message" in record:
            yield from self._message(record["message"])
        elif "session" in record:
            yield from self._session(record["session"])
        elif "retry" in record:
            yield from self._retry(record["retry"])
        elif "info" in record and "messages" in record:
            yield from self._session(record["info"])
            for message in record["messages"]:
                for part in message["parts"]:
                    yield from self._part(part, message["info"])
                yield from self._message(message["info"])

    def finish(self) -> Iterable[SessionEvent]:
        return self._unfinished.values()

    def _is_new(self, what: str, id: str) -> bool:
        known = len(self._told)
        self._told.add((what, id))
        return len(self._told) > known

    def _thread(self, row: Record) -> str:
        return row["sessionID"] if row["sessionID"] in self._children else MAIN

    def _retry(self, retry: Record) -> Iterator[Failure]:
        """Retries come in a file of their own, so one may be read after the answer that ended it."""
        thread, time = self._thread(retry), time_of(retry["time"])
        if (time or 0) > self._answered.get(thread, 0):
            yield Failure(thread, time, retry["message"], 429 if _RATE_LIMIT.search(retry["message"]) else None, True)

    def _note_answer(self, thread: str, time: float | None) -> None:
        self._answered[thread] = max(self._answered.get(thread, 0), time or 0)

    def _session(self, session: Record) -> Iterator[SessionEvent]:
        id = session["id"]
        if self._is_new("session", id):
            if session.get("parentID"):
                self._children.add(id)
            thread = id if id in self._children else MAIN
            yield Opened(thread, time_of(session["time"]["created"]), id, session.get("version"))

    def _message(self, message: Record) -> Iterator[SessionEvent]:
        if message["role"] != "assistant":
            return
        id, thread = message["id"], self._thread(message)
        time = time_of(message["time"].get("completed") or message["time"]["created"])
        self._note_answer(thread, time)
        tokens = _tokens(message.get("tokens") or {})
        if tokens.total > self._tokens.get(id, Tokens()).total:
            self._tokens[id] = tokens
            yield Usage(thread, time, id, message.get("modelID"), tokens)
        if message.get("error") and self._is_new("error", id):
            yield _error(thread, time, message["error"])

    def _part(self, part: Record, message: Record) -> Iterator[SessionEvent]:
        kind, thread, time = part["type"], self._thread(part), time_of(message["time"]["created"])
        if kind == "tool":
            yield from self._tool(thread, part)
        elif kind == "compaction" and self._is_new("text", part["id"]):
            yield Notice(thread, time, "The conversation was compacted.")
        elif kind not in ("text", "reasoning") or not part["text"] or message.get("summary") is True:
            return
        elif message["role"] == "assistant":
            yield from self._said(thread, time, part)
        elif self._is_new("text", part["id"]):
            yield (Notice if part.get("synthetic") else Prompt)(thread, time, part["text"])
            if skill := _SKILL_COMMAND.search(part["text"]):
                yield skill_call(thread, time, part["id"], skill[1])

    def _said(self, thread: str, time: float | None, part: Record) -> Iterator[SessionEvent]:
        id, span = part["id"], part.get("time") or {}
        said = Said(thread, time_of(span.get("start")) or time, part["text"], part["messageID"], part["type"] != "text")
        if span and "end" not in span:
            self._unfinished[id] = said
        elif self._is_new("text", id):
            self._unfinished.pop(id, None)
            yield said

    def _tool(self, thread: str, part: Record) -> Iterator[SessionEvent]:
        state, name, id, response = part["state"], part["tool"], part["callID"], part["messageID"]
        if state["status"] == "pending":  # its arguments are still arriving
            return
        span, details = state.get("time") or {}, state.get("metadata") or {}
        time = time_of(span.get("start"))
        self._note_answer(thread, time)
        if self._is_new("call", part["id"]):
            if name == "apply_patch":
                yield from patch_calls(thread, time, id, name, text_of(state["input"].get("patchText")), response)
            else:
                yield TOOLS.call(thread, time, id, name, state["input"], response)
        if name == "task" and details.get("sessionId") and self._is_new("spawn", details["sessionId"]):
            yield Spawned(details["sessionId"], time, id)
        if state["status"] != "running" and self._is_new("result", part["id"]):
            exit_code = details.get("exit") if name == "bash" else None
            text, failed = state.get("output") or state.get("error") or "", state["status"] == "error"
            yield Result(thread, time_of(span.get("end")), id, text, failed or bool(exit_code), exit_code)


def _error(thread: str, time: float | None, error: Record) -> SessionEvent:
    name, data = error["name"], error.get("data") or {}
    if name in _NOT_THE_PROVIDER:
        return Notice(thread, time, _NOT_THE_PROVIDER[name])
    status = 401 if name == "ProviderAuthError" else data.get("statusCode")
    return Failure(thread, time, data.get("message") or name, status)


def _tokens(tokens: Record) -> Tokens:
    """OpenCode's output count leaves out reasoning."""
    cache, output = tokens.get("cache") or {}, (tokens.get("output") or 0) + (tokens.get("reasoning") or 0)
    return Tokens(tokens.get("input") or 0, cache.get("write") or 0, cache.get("read") or 0, output)
