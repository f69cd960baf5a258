"""Claude Code's session log: one row per content block, and one file per subagent."""

import re
from collections.abc import Iterable, Iterator

from quorum_engine.agents.canonical import ToolTable, skill_call, text_of, time_of
from quorum_engine.agents.claude.spawns import Spawns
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
    Usage,
)
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.trace.dialect import Dialect, Record

_TOOLS = ToolTable({"Task": ("Agent", {}), "MultiEdit": ("Edit", {}), "Skill": ("Skill", {"command": "skill"})})
"""What earlier versions called them."""
_CALL_BLOCKS = ("tool_use", "server_tool_use")
_SUBAGENT_FILE = re.compile(r"subagents/(?:.*/)?agent-([^/]+)\.jsonl$")
_EXIT_CODE = re.compile(r"Exit code (\d{1,3})\b")
_STATUS = re.compile(r"API Error:? \(?(\d{3})\b")
_STATUS_OF_KIND = {"rate_limit": 429, "authentication_failed": 401, "billing_error": 402}
_INJECTED = ("<task-notification>", "<local-command-", "<system-reminder>", "[Request interrupted by user")


class ClaudeDialect(Dialect):
    def __init__(self) -> None:
        self._opened = False
        self._file = ""
        self._file_thread: str | None = None
        self._file_of_row: dict[int, str] = {}
        self._calls: set[int] = set()
        self._only_started: dict[str, Call] = {}
        """Calls whose own row is not written yet, and never will be if the CLI is killed."""
        self._sidechains: dict[str, str] = {}
        self._command: dict[str, Call] = {}
        """By thread, the skill that its newest prompt named, until a row shows that it was loaded."""
        self._spawns = Spawns()

    @classmethod
    def recognises(cls, record: Record) -> bool:
        kind, message = record.get("type"), record.get("message")
        if kind in ("user", "assistant") and isinstance(message, dict):
            return "content" in message or "usage" in message
        return kind in ("queue-operation", "api-request-route") or ("isSidechain" in record and "parentUuid" in record)

    def read(self, file: str, record: Record) -> Iterable[SessionEvent]:
        kind = record.get("type")
        if kind not in ("assistant", "user", "system", "attachment", "call-started"):
            return ()
        if file is not self._file:
            named = _SUBAGENT_FILE.search(file)
            self._file, self._file_thread = file, named[1] if named else None
        thread = self._file_thread or (self._sidechain(record) if record.get("isSidechain") else MAIN)
        if self._is_copy(thread, record):
            return ()
        time = time_of(record.get("timestamp"))
        if kind == "assistant":
            return self._assistant(thread, time, record)
        if kind == "user":
            return self._user(thread, time, record)
        if kind == "call-started":
            self._started(thread, time, str(record["toolUseId"]), str(record["name"]), record.get("input"))
            return ()
        return _system(thread, time, record) if kind == "system" else _attachment(thread, time, record["attachment"])

    def finish(self) -> Iterable[SessionEvent]:
        calls, self._only_started = self._only_started, {}
        return calls.values()

    def _started(self, thread: str, time: float | None, id: str, name: str, arguments: object) -> None:
        if hash(id) not in self._calls:
            self._only_started[id] = _TOOLS.call(thread, time, id, name, arguments)

    def _sidechain(self, record: Record) -> str:
        """Version 1 kept subagents in the main file with no id, each as a chain of rows of its own."""
        if agent := record.get("agentId"):
            return str(agent)
        row = str(record.get("uuid"))
        thread = self._sidechains[row] = self._sidechains.get(str(record.get("parentUuid")), f"sidechain-{row}")
        return thread

    def _is_copy(self, thread: str, record: Record) -> bool:
        """Some versions resume a session by copying its rows into a new file."""
        if (row := record.get("uuid")) is None:
            return False
        key = hash((thread, row, record.get("timestamp")))
        return self._file_of_row.setdefault(key, self._file) != self._file

    def _assistant(self, thread: str, time: float | None, record: Record) -> Iterator[SessionEvent]:
        message = record["message"]
        model, content = message.get("model"), message.get("content") or ()
        if record.get("isApiErrorMessage"):
            yield _failure(thread, time, record)
            return
        if model == "<synthetic>":
            yield Notice(thread, time, text_of(content))
            return
        response = message.get("id") or record.get("requestId") or record.get("uuid") or f"row-{hash(repr(record))}"
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            kind = block["type"]
            if kind in _CALL_BLOCKS:
                yield from self._call(thread, time, block, response)
            elif kind in ("text", "thinking") and block.get(kind):
                yield Said(thread, time, block[kind], response, kind == "thinking")
        if usage := message.get("usage"):
            yield Usage(thread, time, response, model, _tokens(usage))

    def _call(self, thread: str, time: float | None, block: Record, response: str) -> Iterator[SessionEvent]:
        id, name = block["id"], block["name"]
        if (key := hash((thread, response, id))) in self._calls:
            return
        self._calls.update((key, hash(id)))
        self._only_started.pop(id, None)
        call = _TOOLS.call(thread, time, id, name, block.get("input"), response)
        yield call
        if call.name == "Agent":
            yield from self._spawns.asked(call)

    def _user(self, thread: str, time: float | None, record: Record) -> Iterator[SessionEvent]:
        if not self._opened and thread == MAIN:
            self._opened = True
            yield Opened(MAIN, time, text_of(record.get("sessionId")) or None, text_of(record.get("version")) or None)
        content = record["message"]["content"]
        results = [block for block in content if block["type"] == "tool_result"] if type(content) is list else []
        for block in results:
            yield _result(thread, time, block)
        if not results:
            yield from self._words(thread, time, record, text_of(content))
        elif isinstance(outcome := record.get("toolUseResult"), dict) and outcome.get("agentId"):
            yield from self._spawns.confirmed(str(outcome["agentId"]), time, results[0]["tool_use_id"])

    def _words(self, thread: str, time: float | None, record: Record, text: str) -> Iterator[SessionEvent]:
        named = self._command.pop(thread, None)
        if record.get("isMeta"):
            if named and not text.startswith(_INJECTED):
                yield named
        elif record.get("isCompactSummary") or _is_injected(record, text):
            yield Notice(thread, time, text)
        elif text.startswith("<command-") and (name := _tagged("command-name", text).removeprefix("/")):
            args = _tagged("command-args", text)
            self._command[thread] = skill_call(thread, time, f"command-{record.get('uuid')}", name, args)
            yield Prompt(thread, time, f"/{name} {args}" if args else f"/{name}")
        else:
            yield Prompt(thread, time, text)
            if thread != MAIN:
                yield from self._spawns.started(thread, time, text)


def _tagged(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0]


def _is_injected(record: Record, text: str) -> bool:
    if isinstance(origin := record.get("origin"), dict):
        return origin.get("kind") != "human"
    return text.startswith(_INJECTED) and "sentAtMs" not in record


def _result(thread: str, time: float | None, block: Record) -> Result:
    text, failed = text_of(block.get("content")), bool(block.get("is_error"))
    status = _EXIT_CODE.match(text) if failed else None
    return Result(thread, time, block["tool_use_id"], text, failed, int(status[1]) if status else None)


def _tokens(usage: Record) -> Tokens:
    by_lifetime = usage.get("cache_creation") or {}
    one_hour = by_lifetime.get("ephemeral_1h_input_tokens") or 0
    return Tokens(
        usage.get("input_tokens") or 0,
        usage.get("cache_creation_input_tokens") or one_hour + (by_lifetime.get("ephemeral_5m_input_tokens") or 0),
        usage.get("cache_read_input_tokens") or 0,
        usage.get("output_tokens") or 0,
        one_hour,
    )


def _failure(thread: str, time: float | None, record: Record) -> Failure:
    text = text_of(record["message"].get("content"))
    in_text = _STATUS.match(text)
    status = record.get("apiErrorStatus") or (in_text and in_text[1]) or _STATUS_OF_KIND.get(str(record.get("error")))
    return Failure(thread, time, text, int(status) if status else None)


def _system(thread: str, time: float | None, record: Record) -> Iterator[SessionEvent]:
    if record.get("subtype") == "api_error":
        error = record.get("error") or {}
        status = int(error["status"]) if error.get("status") else None
        text = error.get("formatted") or error.get("message") or f"API error {status or '(no response)'}"
        yield Failure(thread, time, str(text), status, retrying=True)
    elif record.get("subtype") == "compact_boundary":
        yield Notice(thread, time, "The conversation was compacted.")


def _attachment(thread: str, time: float | None, attachment: Record) -> Iterator[SessionEvent]:
    kind = attachment.get("type")
    if kind in ("hook_success", "hook_additional_context") and (text := text_of(attachment.get("content"))):
        yield Notice(thread, time, text)
    elif kind == "queued_command" and attachment.get("commandMode") == "prompt":
        yield Prompt(thread, time, text_of(attachment.get("prompt")))
