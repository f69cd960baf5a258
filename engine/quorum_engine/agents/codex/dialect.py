"""Codex's rollout files: one for each thread."""

import re
from collections.abc import Iterator

from quorum_engine.agents.canonical import skill_call, text_of, time_of
from quorum_engine.agents.codex.actions import Actions
from quorum_engine.agents.codex.errors import failure
from quorum_engine.agents.codex.history import History
from quorum_engine.contracts.session import (
    MAIN,
    Call,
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
from quorum_engine.trace.records import parse_record
from quorum_engine.trace.tail import unreadable

_SKILL = re.compile(r"<skill>\s*<name>([^<]+)</name>")
_COUNTS = ("input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens")
_NOT_THE_MODELS = ("user_shell", "unified_exec_interaction")

Events = Iterator[SessionEvent]


class CodexDialect(Dialect):
    glob = "**/rollout-*.jsonl"

    def __init__(self) -> None:
        self._rollouts: dict[str, _Rollout] = {}
        self._histories: dict[str, History] = {}
        self._held: dict[str, list[Record]] = {}

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return record.get("type") in ("session_meta", "response_item", "event_msg") and "payload" in record

    def read(self, file: str, record: Record) -> Events:
        rollout = self._rollouts.get(file)
        if rollout is None:
            header = record["payload"] if record.get("type") == "session_meta" else {}
            rollout = self._rollouts[file] = _Rollout(header, len(self._rollouts))
            self._histories[rollout.history.id] = rollout.history
            yield Opened(rollout.thread, time_of(record.get("timestamp")), header.get("id"), header.get("cli_version"))
        parent = rollout.history.parent
        if parent and parent not in self._histories:
            self._held.setdefault(file, []).append(record)
            return
        if self._held:
            yield from self._release(file)
        yield from rollout.read(record, rollout.history.is_copy(record, self._histories))

    def finish(self) -> Events:
        for file in sorted(self._held):
            yield from self._release(file)
        for rollout in self._rollouts.values():
            yield from rollout.actions.finish()

    def _release(self, file: str) -> Events:
        rollout = self._rollouts[file]
        for record in self._held.pop(file, ()):
            try:
                yield from rollout.read(record, rollout.history.is_copy(record, self._histories))
            except Exception as error:
                yield unreadable(file, f"a record of an unexpected shape: {error!r:.200}")


class _Rollout:
    def __init__(self, header: Record, number: int) -> None:
        self.history = History(header)
        self.thread = self.history.thread
        self.actions = Actions()
        self.actions.cwd = header.get("cwd") or ""
        self.actions.itemised = header.get("history_mode") == "paginated"
        self._key = self.history.id or f"rollout{number}"
        self._time: float | None = None
        self._rows = 0
        self._responses = 0
        self._model: str | None = None
        self._total: list[int] | None = None
        self._has_usage_records = False
        self._last_prompt: tuple[str, str] | None = None
        self._spawns: dict[str, bool] = {}

    @property
    def _response(self) -> str:
        return f"{self._key}:{self._responses}"

    def read(self, record: Record, copied: bool) -> Events:
        kind, payload = (record.get("type"), record["payload"]) if "payload" in record else ("response_item", record)
        self._time = time_of(record.get("timestamp"))
        self._rows += 1
        if kind == "turn_context":
            self._model = payload.get("model") or self._model
            self.actions.cwd = payload.get("cwd") or self.actions.cwd
        elif kind == "event_msg" and payload["type"] == "token_count":
            yield from self._running_total(payload.get("info"), copied)
        elif copied:
            return
        elif kind == "response_item":
            yield from self._response_item(payload)
        elif kind == "event_msg":
            yield from self._event(payload)
        elif kind == "token_usage_record":
            self._has_usage_records = True
            yield self._usage(_counts(payload["usage"]), payload.get("model"))
        elif kind == "compacted":
            yield Notice(self.thread, self._time, "The conversation was compacted.")

    def _like(self, id: str | None, name: str = "") -> Call:
        return Call(self.thread, self._time, id or f"row{self._rows}", name, {}, self._response)

    def _response_item(self, item: Record) -> Events:
        match item.get("type"):
            case "message" if item.get("role") == "assistant":
                if text := text_of(item["content"]):
                    yield Said(self.thread, self._time, text, self._response)
            case "message" if item.get("role") == "user":
                if skill := _SKILL.match(text_of(item["content"])):
                    yield skill_call(self.thread, self._time, f"row{self._rows}", skill[1])
            case "reasoning":
                if text := text_of(item.get("summary")) or text_of(item.get("content")):
                    yield Said(self.thread, self._time, text, self._response, reasoning=True)
            case "agent_message":
                yield self._letter(item)
            case "custom_tool_call" if item["name"] == "exec":
                yield from self.actions.script(self._like(item.get("call_id")), item["input"])
            case "function_call" | "custom_tool_call":
                like = self._like(item.get("call_id"), _tool_name(item))
                if like.name == "spawn_agent":
                    self._spawns[like.id] = False
                yield from self.actions.direct(like, item.get("arguments", item.get("input")))
            case "local_shell_call" | "web_search_call":
                yield from self.actions.direct(self._like(item.get("call_id"), item["type"]), item.get("action"))
            case "tool_search_call":
                yield from self.actions.direct(self._like(item.get("call_id"), "ToolSearch"), item.get("arguments"))
            case "function_call_output" | "custom_tool_call_output" | "tool_search_output":
                like, output = self._like(item.get("call_id")), item.get("output")
                if like.id in self._spawns:
                    yield from self._spawned((parse_record(text_of(output)) or {}).get("agent_id"), like.id)
                yield from self.actions.output(like, output)

    def _letter(self, item: Record) -> Prompt | Notice:
        """A message between threads."""
        text = "".join(part.get("text") or part.get("encrypted_content") or "" for part in item["content"])
        from_above = self.thread != MAIN and item["recipient"].startswith(f"{item['author']}/")
        if from_above:
            return Prompt(self.thread, self._time, text.partition("Payload:\n")[2] or text)
        return Notice(self.thread, self._time, text)

    def _event(self, event: Record) -> Events:
        match event["type"]:
            case "item_completed":
                yield from self._item(event["item"])
            case "user_message":
                yield from self._prompt("event", event["message"])
            case "collab_agent_spawn_end":
                yield from self._spawned(event.get("new_thread_id"), event["call_id"])
            case "task_complete" if event.get("error"):
                yield failure(self.thread, self._time, event["error"])
            case "error" | "stream_error":
                yield failure(self.thread, self._time, event, retrying=event["type"] == "stream_error")
            case "turn_aborted":
                yield Notice(self.thread, self._time, "The turn was interrupted.")

    def _item(self, item: Record) -> Events:
        match item["type"]:
            case "UserMessage":
                self.actions.itemised = True
                yield from self._prompt("item", text_of(item["content"]))
            case "CommandExecution" | "FileChange" if item.get("source") not in _NOT_THE_MODELS:
                self.actions.itemised = True
                yield from self.actions.item(self._like(item["id"]), item)
            case "SubAgentActivity" if item.get("kind") == "started":
                yield from self._spawn(item, item["agent_thread_id"])
            case "CollabAgentToolCall" if item.get("tool") == "spawn_agent":
                yield from self._spawn(item, next(iter(item.get("receiver_thread_ids") or ()), None))

    def _spawn(self, item: Record, child: str | None) -> Events:
        if item["id"] in self._spawns:
            yield from self._spawned(child, item["id"])
            return
        for event in self.actions.item(self._like(item["id"]), item):
            yield event
            if type(event) is Result:
                yield from self._spawned(child, event.call_id)

    def _spawned(self, child: str | None, call_id: str) -> Events:
        if child and not self._spawns.get(call_id):
            self._spawns[call_id] = True
            yield Spawned(child, self._time, call_id)

    def _prompt(self, form: str, text: str) -> Events:
        """Some versions log a prompt in both forms."""
        last, self._last_prompt = self._last_prompt, (form, text)
        if last and last[0] != form and last[1] == text:
            self._last_prompt = None
        else:
            yield Prompt(self.thread, self._time, text)

    def _running_total(self, info: Record | None, copied: bool) -> Events:
        if self._has_usage_records or not info or not info.get("total_token_usage"):
            return
        before, self._total = self._total, _counts(info["total_token_usage"])
        if before is None or self._total[0] < before[0]:  # the count started elsewhere, or started again
            inherits = self.thread != MAIN or before is not None
            step = _counts(info["last_token_usage"]) if inherits and info.get("last_token_usage") else self._total
        else:
            step = [max(0, new - old) for new, old in zip(self._total, before, strict=True)]
        if any(step) and not copied:
            yield self._usage(step, None)

    def _usage(self, counts: list[int], model: str | None) -> Usage:
        prompt, cached, written, output = counts
        tokens = Tokens(max(0, prompt - cached - written), written, cached, output)
        usage = Usage(self.thread, self._time, self._response, model or self._model, tokens)
        self._responses += 1
        return usage


def _counts(usage: Record) -> list[int]:
    return [usage.get(key) or 0 for key in _COUNTS]


def _tool_name(item: Record) -> str:
    """An MCP tool keeps its server's prefix, as it does in Claude Code."""
    namespace = item.get("namespace") or ""
    return f"{namespace.rstrip('_')}__{item['name']}" if namespace.startswith("mcp__") else str(item["name"])
