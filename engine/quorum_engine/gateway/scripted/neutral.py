"""A request and its answer, apart from any wire API."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, Protocol

import orjson

from quorum_engine.contracts.session import MAIN
from quorum_engine.contracts.solution import Step
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.gateway.documents import Json, objects, text
from quorum_engine.gateway.toolbox import NativeCall


@dataclass(frozen=True)
class Item:
    """One block of a conversation. The text of a call is its tool's name."""

    kind: Literal["system", "user", "assistant", "call", "result"]
    text: str
    call_id: str = ""


@dataclass(frozen=True)
class Request:
    model: str
    tools: frozenset[str]
    items: tuple[Item, ...]
    schema: Json | None
    """The JSON schema that the answer's text must fit."""
    body: Json

    @property
    def last_result(self) -> str:
        return next((item.text for item in reversed(self.items) if item.kind == "result"), "")


@dataclass(frozen=True)
class Answer:
    text: str = ""
    calls: tuple[NativeCall, ...] = ()
    thread: str = MAIN
    step: Step | None = None
    side: bool = False
    mark: str = ""
    """Letters and digits that go into the ids of the calls, and so come back in later requests."""


Responder = Callable[[Request], Answer]


@dataclass(frozen=True)
class Sent:
    """An answer as it went out."""

    thread: str
    step: Step | None
    calls: tuple[NativeCall, ...]
    side: bool
    text: str
    call_ids: tuple[str, ...]
    model: str
    response_id: str
    tokens: Tokens
    """What a correct meter reports."""
    reasoning: int
    """The part of the output tokens that was reasoning."""

    @property
    def identified_calls(self) -> Iterator[tuple[str, NativeCall]]:
        return zip(self.call_ids, self.calls, strict=True)


class Speaker(Protocol):
    """The provider's side of one wire API. Each is a module."""

    RESPONSE_PREFIX: str
    CALL_PREFIX: str
    COUNTS_CACHE_WRITES: bool

    def parse(self, model: str, body: Json) -> Request: ...

    def whole(self, sent: Sent) -> Json: ...

    def events(self, sent: Sent, body: Json) -> Iterator[Json | bytes]: ...


def texts(content: object) -> list[str]:
    """Content is a string, or a list of blocks of which some hold text."""
    if isinstance(content, str):
        return [content] if content else []
    return [found for block in objects({"": content}, "") if (found := text(block, "text"))]


def speech(role: object, content: object) -> list[Item]:
    if role in ("assistant", "model"):
        return [Item("assistant", "".join(texts(content)))]
    return [Item("system" if role in ("system", "developer") else "user", said) for said in texts(content)]


def arguments_text(call: NativeCall) -> str:
    return call.arguments if isinstance(call.arguments, str) else orjson.dumps(call.arguments).decode()


def arguments_object(call: NativeCall) -> Json:
    """For a wire that has no free-form tools."""
    return {"input": call.arguments} if isinstance(call.arguments, str) else call.arguments


def pieces(whole: str) -> list[str]:
    """Cuts text into the deltas of a stream: at most 64 of them."""
    size = max(24, -(-len(whole) // 64))
    return [whole[start : start + size] for start in range(0, len(whole), size)]
