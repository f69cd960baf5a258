"""Kimi's `wire.jsonl` files, one for each agent of a session.

The skill that a plugin's manifest injects at the start of a session is a notice and no call, like the start-up text
of a plugin in any other CLI.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from quorum_engine.agents.canonical import ToolTable, skill_call, text_of, time_of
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
TOOLS = ToolTable(
    {
        "Bash": ("Bash", {}),
        "Read": ("Read", _PATH),
        "ReadMediaFile": ("Read", _PATH),
        "Write": ("Write", _PATH),
        "Edit": ("Edit", _PATH),
        "Skill": ("Skill", {}),
        "Agent": ("Agent", {}),
        "AgentSwarm": ("Agent", {"prompt_template": "prompt"}),
        "AskUserQuestion": ("AskUserQuestion", {}),
        "TodoList": ("TodoWrite", {}),
        "FetchURL": ("WebFetch", {}),
    }
)

_PLACEHOLDER_MODEL = "__kimi_env_model__"
_AGENT_FOLDER = re.compile(r"(?:^|/)(agent-\d+)/[^/]+$")
_EXIT = re.compile(r"Command failed with exit code: (\d+)")
_STATUSES = {"provider.auth_error": 401, "auth.login_required": 401, "provider.rate_limit": 429}


@dataclass(slots=True)
class _Agent:
    """What one agent's file has told so far."""

    step: str | None = None
    asked_at: float = 0
    model: str | None = None
    usage: Usage | None = None
    """That of the step under way, whose model is named only when the step ends."""


class KimiDialect(Dialect):
    glob = "**/wire.jsonl"

    def __init__(self) -> None:
        self._agents: defaultdict[str, _Agent] = defaultdict(_Agent)
        self._commands: set[tuple[str, str]] = set()
        self._extra_responses = 0
        self._retry: Failure | None = None

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return record["type"] == "metadata" and "protocol_version" in record

    def read(self, file: str, record: Record) -> Iterable[SessionEvent]:
        kind, thread, time = record["type"], thread_of(file), time_of(record.get("time"))
        if kind == "context.append_loop_event":
            yield from self._loop_event(self._agents[thread], thread, time, record["event"])
        elif kind == "usage.record":
            yield self._usage(self._agents[thread], thread, time, record)
        elif kind in ("turn.prompt", "turn.steer"):
            yield from _input(thread, time, record)
        elif kind == "turn.ended":
            yield from _ending(thread, time, record)
        elif kind == "subagent.spawned" and record.get("parentToolCallId"):
            yield Spawned(record["subagentId"], time, record["parentToolCallId"])
        elif kind == "metadata":
            session = re.search(r"session_[^/]+", file)
            yield Opened(thread, time_of(record.get("created_at")), session[0] if session else None)
        elif kind == "plugin.session_start" and record.get("content"):
            yield Notice(thread, time, record["content"])
        elif kind == "context.apply_compaction":
            yield Notice(thread, time, "The conversation was compacted.")
        elif kind == "turn.step.retrying":
            self._retry = Failure(MAIN, time, record["error_message"], record.get("status_code"), retrying=True)
        if self._retry:
            yield from self._due_retry(self._retry)

    def _due_retry(self, retry: Failure) -> Iterator[Failure]:
        """Retries come in a file of their own. One counts only while the request that it belongs to is unanswered."""
        main = self._agents[MAIN]
        if main.step and main.usage is None:
            self._retry = None
            if (retry.time or 0) >= main.asked_at:
                yield retry

    def _loop_event(self, agent: _Agent, thread: str, time: float | None, event: Record) -> Iterator[SessionEvent]:
        kind = event["type"]
        if kind == "step.begin":
            agent.step, agent.asked_at, agent.usage = event["uuid"], time or 0, None
        elif kind == "content.part":
            if text := event["part"].get("text") or event["part"].get("think"):
                yield Said(thread, time, text, agent.step, reasoning=event["part"]["type"] == "think")
        elif kind == "tool.call":
            if event["name"] == "Bash":
                self._commands.add((thread, event["toolCallId"]))
            yield TOOLS.call(thread, time, event["toolCallId"], event["name"], event.get("args"), agent.step)
        elif kind == "tool.result":
            yield self._result(thread, time, event["toolCallId"], event["result"])
        elif kind == "step.end":
            agent.model = event.get("model") or agent.model
            if agent.usage and agent.model and agent.usage.model != agent.model:
                yield replace(agent.usage, model=agent.model)
            agent.step = agent.usage = None

    def _result(self, thread: str, time: float | None, call_id: str, result: Record) -> Result:
        text, failed, exit_code = text_of(result.get("output")), bool(result.get("isError")), None
        if (thread, call_id) in self._commands:
            codes = _EXIT.findall(text[-400:])
            exit_code = 0 if not failed else int(codes[-1]) if codes else None
        return Result(thread, time, call_id, text, failed, exit_code)

    def _usage(self, agent: _Agent, thread: str, time: float | None, record: Record) -> Usage:
        counts = (
            record["usage"].get(key) or 0 for key in ("inputOther", "inputCacheCreation", "inputCacheRead", "output")
        )
        model = agent.model or (record.get("model") if record.get("model") != _PLACEHOLDER_MODEL else None)
        if agent.step and agent.usage is None and record.get("usageScope") != "session":
            agent.usage = Usage(thread, time, agent.step, model, Tokens(*counts))
            return agent.usage
        self._extra_responses += 1
        return Usage(thread, time, f"extra-{self._extra_responses}", model, Tokens(*counts))


def thread_of(file: str) -> str:
    folder = _AGENT_FOLDER.search(file)
    return folder[1] if folder else MAIN


def _input(thread: str, time: float | None, record: Record) -> Iterator[SessionEvent]:
    origin = record.get("origin") or {"kind": "user"}
    text = text_of([part for part in record["input"] if "activationId" not in (part.get("meta") or ())])
    if origin["kind"] == "user" or origin.get("name") == "subagent":
        yield Prompt(thread, time, text)
    elif origin["kind"] == "skill_activation":
        yield Prompt(thread, time, f"/skill:{origin['skillName']} {origin.get('skillArgs') or ''}".strip())
    elif origin["kind"] == "plugin_command":
        command = f"/{origin['pluginId']}:{origin['commandName']} {origin.get('commandArgs') or ''}"
        yield Prompt(thread, time, command.strip())
    else:
        yield Notice(thread, time, text)
    for skill in [origin] if origin["kind"] == "skill_activation" else origin.get("skillActivations") or ():
        yield skill_call(thread, time, skill["activationId"], skill["skillName"], skill.get("skillArgs") or "")


def _ending(thread: str, time: float | None, record: Record) -> Iterator[SessionEvent]:
    error = record.get("error") or {}
    code, text = str(error.get("code")), error.get("message") or "The turn failed."
    status = (error.get("details") or {}).get("statusCode") or _STATUSES.get(code)
    if record["reason"] == "cancelled":
        yield Notice(thread, time, "The turn was interrupted.")
    elif record["reason"] == "failed":
        is_own_limit = code.startswith("loop.")
        yield Notice(thread, time, text) if is_own_limit else Failure(thread, time, text, status)
