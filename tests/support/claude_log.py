"""Rows in the shape of Claude Code's log."""

import json

from quorum_engine.agents.claude.dialect import ClaudeDialect
from quorum_engine.trace.dialect import LogPlace
from quorum_engine.trace.reader import LogReader
from quorum_engine.trace.trace import Trace


def user(content, **more):
    return {"type": "user", "message": {"role": "user", "content": content}, **more}


def assistant(id, *blocks, usage=None, **more):
    message = {"id": id, "model": "claude-opus-4-8", "content": list(blocks), "usage": usage}
    return {"type": "assistant", "message": message, **more}


def text(words):
    return {"type": "text", "text": words}


def use(id, name, **arguments):
    return {"type": "tool_use", "id": id, "name": name, "input": arguments}


def result(id, content, is_error=False, **more):
    return user([{"type": "tool_result", "tool_use_id": id, "content": content, "is_error": is_error}], **more)


def call(name, number=0):
    return assistant(f"m-{name}-{number}", use(f"t-{name}-{number}", name))


def lines(*rows):
    return b"".join(json.dumps(row).encode() + b"\n" for row in rows)


def read(folder, files):
    for name, rows in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(lines(*rows))
    return Trace(LogReader(ClaudeDialect(), LogPlace(folder, "", ClaudeDialect.glob)).poll(final=True))
