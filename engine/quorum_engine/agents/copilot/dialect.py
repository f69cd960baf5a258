"""Copilot's `events.jsonl`, which holds the subagents too. Retries are not logged, only the final failure."""

from collections.abc import Iterable, Iterator

from quorum_engine.agents.canonical import ToolTable, arguments_of, patch_calls, skill_call, text_of, time_of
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
from quorum_engine.trace.dialect import Dialect, Record

_PATH = {"path": "file_path"}
_SEARCH = {"paths": "path"}
TOOLS = ToolTable(
    {
        "bash": ("Bash", {}),
        "view": ("Read", _PATH),
        "create": ("Write", {**_PATH, "file_text": "content"}),
        "edit": ("Edit", {**_PATH, "old_str": "old_string", "new_str": "new_string"}),
        "grep": ("Grep", _SEARCH),
        "rg": ("Grep", _SEARCH),
        "glob": ("Glob", _SEARCH),
        "skill": ("Skill", {}),
        "task": ("Agent", {"agent_type": "subagent_type"}),
        "ask_user": ("AskUserQuestion", {"message": "question", "choices": "options"}),
        "update_todo": ("TodoWrite", {}),
        "web_fetch": ("WebFetch", {}),
        "web_search": ("WebSearch", {}),
    }
)

_STATUSES = {"authentication": 401, "authorization": 403, "quota": 402, "rate_limit": 429}
_NOTICES = {"abort": "The turn was interrupted.", "session.compaction_complete": "The conversation was compacted."}


class CopilotDialect(Dialect):
    glob = "**/events.jsonl"

    def __init__(self) -> None:
        self._responses: dict[str, str] = {}
        self._totals: dict[str, Usage] = {}

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return record["type"] == "session.start" and "sessionId" in record["data"]

    def read(self, file: str, record: Record) -> Iterable[SessionEvent]:
        kind, data = record["type"], record.get("data") or {}
        thread, time = record.get("agentId") or MAIN, time_of(record.get("timestamp"))
        if kind == "assistant.message":
            yield from _response(thread, time, data, self._responses.get(thread) or data.get("messageId"))
        elif kind == "tool.execution_complete":
            yield _result(thread, time, data)
        elif kind == "session.usage_record":
            response = self._responses[thread] = record["id"]
            yield Usage(thread, time, response, data["usage"].get("model"), _tokens(data["usage"]))
        elif kind == "user.message":
            yield from _user_message(thread, time, data)
        elif kind == "subagent.started" and thread != MAIN:
            yield Spawned(thread, time, data["toolCallId"])
        elif kind in ("skill.invoked", "skill.invoked_ref"):
            if data.get("trigger") in ("user-invoked", "context-load"):
                yield skill_call(thread, time, record["id"], data["name"])
        elif kind == "session.error":
            status = data.get("statusCode") or _STATUSES.get(data.get("errorType", ""))
            yield Failure(thread, time, data["message"], status)
        elif kind == "session.start":
            yield Opened(thread, time, data.get("sessionId"), data.get("copilotVersion"))
        elif kind == "session.shutdown":
            for model, metrics in (data.get("modelMetrics") or {}).items():
                key = f"{file}:{model}"
                self._totals[key] = Usage(MAIN, time, key, model, _tokens(metrics["usage"]))
        elif text := _notice(kind, data):
            yield Notice(thread, time, text)

    def finish(self) -> Iterable[SessionEvent]:
        """Versions that log no usage per response leave only running totals, one set for each process."""
        return () if self._responses else self._totals.values()


def is_typed(message: Record) -> bool:
    """Whether a `user.message` of the main agent came from the user."""
    return message.get("source") in (None, "user") and not message.get("isAutopilotContinuation")


def _user_message(thread: str, time: float | None, data: Record) -> Iterator[SessionEvent]:
    if is_typed(data) or (thread != MAIN and str(data.get("source")).startswith("agent-")):
        yield Prompt(thread, time, data["content"])


def _response(thread: str, time: float | None, data: Record, response: str | None) -> Iterator[SessionEvent]:
    if data.get("reasoningText"):
        yield Said(thread, time, data["reasoningText"], response, reasoning=True)
    if data.get("content"):
        yield Said(thread, time, data["content"], response)
    for request in data.get("toolRequests") or ():
        id, name, arguments = request["toolCallId"], request["name"], request.get("arguments")
        if name == "apply_patch":
            yield from patch_calls(thread, time, id, name, text_of(list(arguments_of(arguments).values())), response)
        else:
            yield TOOLS.call(thread, time, id, name, arguments, response)


def _result(thread: str, time: float | None, data: Record) -> Result:
    text = (data.get("result") or {}).get("content") or (data.get("error") or {}).get("message") or ""
    exit_code = (data.get("shellExecution") or {}).get("exitCode")
    return Result(thread, time, data["toolCallId"], text, not data.get("success") or bool(exit_code), exit_code)


def _notice(kind: str, data: Record) -> str | None:
    if kind == "hook.end":
        return text_of((data.get("output") or {}).get("additionalContext"))
    return text_of(data.get("content")) if kind == "system.notification" else _NOTICES.get(kind)


def _tokens(usage: Record) -> Tokens:
    """Copilot's input count includes both cache buckets."""
    written, read = usage.get("cacheWriteTokens") or 0, usage.get("cacheReadTokens") or 0
    return Tokens(
        max(0, (usage.get("inputTokens") or 0) - written - read), written, read, usage.get("outputTokens") or 0
    )
