"""What happened in an agent's session, whichever CLI logged it.

These are plain dataclasses because a long log makes hundreds of thousands of them.
`time` is in epoch seconds. `thread` is MAIN or a subagent's id. Events with the same `response` came from one
model response.
"""

from dataclasses import dataclass
from typing import Any, Literal

from quorum_engine.contracts.tokens import Tokens

MAIN = "main"


@dataclass(slots=True)
class Opened:
    """Facts about the session, from a log's header."""

    thread: str
    time: float | None
    session_id: str | None = None
    version: str | None = None


@dataclass(slots=True)
class Prompt:
    """A message from the user or, in a subagent's thread, from its parent. Never injected context."""

    thread: str
    time: float | None
    text: str


@dataclass(slots=True)
class Said:
    thread: str
    time: float | None
    text: str
    response: str | None = None
    reasoning: bool = False


@dataclass(slots=True)
class Call:
    """A tool call, under its canonical name and argument keys. `id` is unique within its thread."""

    thread: str
    time: float | None
    id: str
    name: str
    arguments: dict[str, Any]
    response: str | None = None
    native_name: str | None = None


@dataclass(slots=True)
class Result:
    thread: str
    time: float | None
    call_id: str
    text: str
    is_error: bool = False
    exit_code: int | None = None


@dataclass(slots=True)
class Usage:
    """The tokens of one response. A later Usage with the same `response` replaces it."""

    thread: str
    time: float | None
    response: str
    model: str | None
    tokens: Tokens


@dataclass(slots=True)
class Spawned:
    """Links the subagent `thread` to the call that started it."""

    thread: str
    time: float | None
    call_id: str


@dataclass(slots=True)
class Failure:
    """The CLI's own record of a failed model request; never derived from text that the agent or a tool wrote."""

    thread: str
    time: float | None
    text: str
    status: int | None = None
    retrying: bool = False


@dataclass(slots=True)
class Notice:
    """Something else worth showing: an interrupt, a compaction, text injected by a plugin."""

    thread: str
    time: float | None
    text: str


@dataclass(slots=True)
class Unreadable:
    """A record that could not be parsed, so the trace may lack a call."""

    thread: str
    time: float | None
    text: str


SessionEvent = Opened | Prompt | Said | Call | Result | Usage | Spawned | Failure | Notice | Unreadable

Activity = Literal["starting", "working", "idle", "asking"]
"""What an interactive CLI is doing."""
