"""Serf's transcripts: one for each session. Its own ATIF export is not read, since that leaves subagents out."""

from collections.abc import Iterator

import orjson

from quorum_engine.agents.canonical import arguments_of, patch_calls, text_of, time_of
from quorum_engine.agents.serf.tools import REPLY_TOOL, TOOLS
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

_COUNTS = ("input_tokens", "cache_write_tokens", "cache_read_tokens", "output_tokens")

Events = Iterator[SessionEvent]


class SerfDialect(Dialect):
    glob = "**/*.transcript.jsonl"

    def __init__(self) -> None:
        self._headers: dict[str, Record] = {}
        self._responses = 0

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return record.get("kind") in ("header", "entry") and ("format_version" in record or "turn" in record)

    def read(self, file: str, record: Record) -> Events:
        if record["kind"] == "header":
            self._headers[file] = record
        header = self._headers.get(file, {})
        thread = header["session_id"] if header.get("parent_session_id") else MAIN
        if record["kind"] == "header":
            time = time_of(record.get("created_at"))
            yield Opened(thread, time, record.get("session_id"), record.get("build_version"))
            if record.get("parent_tool_call_id"):
                yield Spawned(thread, time, record["parent_tool_call_id"])
        elif record["kind"] == "entry":
            yield from self._turn(thread, record["turn"], header.get("model"))

    def _turn(self, thread: str, turn: Record, model: str | None) -> Events:
        time, parts = time_of(turn.get("timestamp")), (turn.get("message") or {}).get("content") or []
        match turn["kind"]:
            case "USER_INPUT":
                yield Prompt(thread, time, text_of([part for part in parts if not part.get("machinery")]))
            case "ASSISTANT":
                self._responses += 1
                response = f"{thread}:{self._responses}"
                for part in parts:
                    yield from _part(thread, time, part, response)
                if usage := turn.get("usage"):
                    yield Usage(thread, time, response, turn.get("response_model") or model, _tokens(usage))
            case "TOOL_RESULTS" | "TOOL":
                yield from (_result(thread, time, part["tool_result"]) for part in parts if part.get("tool_result"))
            case "TURN_FAILURE":
                error = turn.get("error") or {}
                status = (error.get("cause") or {}).get("status")
                yield Failure(thread, time, error.get("message") or text_of(parts), status)
            case "STEERING" | "HOOK_COMPLETED" | "MODEL_SWITCH":
                yield Notice(thread, time, text_of(parts))
            case "CHECKPOINT" | "SUMMARY":
                yield Notice(thread, time, "The conversation was compacted.")


def _part(thread: str, time: float | None, part: Record, response: str) -> Events:
    if part.get("text"):
        yield Said(thread, time, part["text"], response)
    if thought := text_of(part.get("thinking")):
        yield Said(thread, time, thought, response, reasoning=True)
    if not (call := part.get("tool_call")):
        return
    arguments = arguments_of(call.get("arguments"))
    if call["name"] == "apply_patch":
        yield from patch_calls(thread, time, call["id"], call["name"], arguments.get("patch") or "", response)
        return
    if call["name"] == REPLY_TOOL and arguments.get("message"):
        yield Said(thread, time, arguments["message"], response)
    yield TOOLS.call(thread, time, call["id"], call["name"], arguments, response)


def _result(thread: str, time: float | None, result: Record) -> Result:
    content = result.get("content") or ""
    text = content if isinstance(content, str) else orjson.dumps(content).decode()
    return Result(thread, time, result["tool_call_id"], text, bool(result.get("is_error")))


def _tokens(usage: Record) -> Tokens:
    return Tokens(*(usage.get(key) or 0 for key in _COUNTS))
