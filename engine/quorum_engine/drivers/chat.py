"""One conversation with the QA model: retried, scrubbed and minuted. The user and the judge each hold one."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, get_origin

import orjson
from pydantic import BaseModel, TypeAdapter, ValidationError

from quorum_engine.contracts.errors import RunError
from quorum_engine.drivers.driver import QaModel
from quorum_engine.drivers.minutes import Minutes
from quorum_engine.gateway.scripted.neutral import Responder
from quorum_engine.gateway.tap import Tap

if TYPE_CHECKING:
    from quorum_engine.drivers.sdk.dialogue import Dialogue

ATTEMPTS = 6
LONGEST_PAUSE_SECONDS = 60
REQUEST_SECONDS = 300
Tools = Mapping[str, type[BaseModel]]
_OBJECT = TypeAdapter(dict[str, Any])


class ModelTrouble(Exception):
    """The QA model gave no reply."""


@dataclass(frozen=True)
class Use:
    """One tool call."""

    id: str
    name: str
    request: BaseModel | str
    """Its arguments, or what is wrong with them."""


@asynccontextmanager
async def chat(
    qa: QaModel, minutes: Minutes, instructions: str, tools: Tools, rehearsal: Responder
) -> AsyncIterator["Chat"]:
    def begin() -> "Dialogue":
        from quorum_engine.drivers.sdk.dialogue import Dialogue

        return Dialogue(tap, instructions, tools)

    async with qa.tap(rehearsal) as tap:
        dialogue = await asyncio.to_thread(begin)
        minutes.event("system_prompt", content=instructions)
        minutes.event("tool_definitions", tools=list(tools))
        try:
            yield Chat(tap, dialogue, minutes, tools)
        finally:
            await dialogue.close()
            await tap.close()
            minutes.used(tap.charges)


class Chat:
    def __init__(self, tap: Tap, dialogue: "Dialogue", minutes: Minutes, tools: Tools) -> None:
        self.characters = 0
        """How much it has been told."""
        self._tap = tap
        self._dialogue = dialogue
        self._minutes = minutes
        self._tools = tools
        self._turn = 0

    def tell(self, text: str) -> None:
        self._minutes.event("user_message", content=text)
        self._dialogue.tell(self._outgoing(text))

    def give(self, use: Use, text: str, *, error: bool = False) -> None:
        self._minutes.event("tool_result", toolUseId=use.id, name=use.name, text=text, error=error)
        self._dialogue.give(use.name, use.id, self._outgoing(text))

    async def reply(self, patience: float = 0) -> tuple[str, list[Use]]:
        """Goes on trying for at least `patience` seconds. Raises ModelTrouble, or RunError if the budget is spent."""
        self._turn += 1
        self._minutes.event("llm_request", turn=self._turn)
        text, calls = await self._request(time.monotonic() + patience)
        self._minutes.event("llm_response", turn=self._turn, text=text, toolCalls=[call.tool_name for call in calls])
        for call in calls:
            arguments = call.args_as_dict()
            self._minutes.event(
                "tool_call", turn=self._turn, toolUseId=call.tool_call_id, name=call.tool_name, arguments=arguments
            )
        return text, [Use(call.tool_call_id, call.tool_name, self._read(call.tool_name, call.args)) for call in calls]

    async def _request(self, patient_until: float) -> tuple[str, list[Any]]:
        attempt = 0
        while True:
            try:
                async with asyncio.timeout(REQUEST_SECONDS):
                    reply = await self._dialogue.reply()
            except Exception as error:  # each SDK has errors of its own, and the gateway has seen the cause
                attempt += 1
                await asyncio.sleep(self._pause(error, attempt, patient_until - time.monotonic()))
            else:
                self._refuse_fatal()
                return reply

    def _pause(self, error: Exception, attempt: int, patience: float) -> float:
        self._refuse_fatal()
        trouble = self._tap.trouble
        said = trouble.message if trouble else f"{type(error).__name__}: {error}"[:600]
        self._minutes.event("run_error", message=said)
        status = (trouble.status or 500) if trouble else 408 if isinstance(error, TimeoutError) else 400
        if (attempt >= ATTEMPTS and patience <= 0) or (400 <= status < 500 and status not in (408, 409, 429)):
            raise ModelTrouble(said) from error
        asked, usual = trouble.retry_after if trouble else None, min(2.0 ** (attempt - 1), LONGEST_PAUSE_SECONDS)
        if attempt >= ATTEMPTS:
            return max(asked or 0, min(usual, patience))
        return usual if asked is None else asked

    def _refuse_fatal(self) -> None:
        if fatal := self._tap.fatal:
            raise (
                RunError("stopped", "budget", fatal.message) if fatal.cause == "budget" else ModelTrouble(fatal.message)
            )

    def _outgoing(self, text: str) -> str:
        self.characters += len(text)
        return self._minutes.scrubber.text(text)

    def _read(self, name: str, arguments: str | dict[str, Any] | None) -> BaseModel | str:
        if name not in self._tools:
            return f"there is no such tool; use one of {', '.join(self._tools)}"
        return parse(self._tools[name], arguments or {})


def parse(tool: type[BaseModel], arguments: str | dict[str, Any]) -> BaseModel | str:
    """A null stands for an argument that is left out."""
    try:
        given = _OBJECT.validate_json(arguments) if isinstance(arguments, str) else arguments
        return tool.model_validate({name: _as_meant(tool, name, one) for name, one in given.items() if one is not None})
    except ValidationError as error:
        return "; ".join(f"{'.'.join(map(str, one['loc'])) or 'input'}: {one['msg']}" for one in error.errors()[:5])


def _as_meant(tool: type[BaseModel], name: str, value: object) -> object:
    """Models at times give a list as a string that holds its JSON."""
    if isinstance(value, str) and name in tool.model_fields and get_origin(tool.model_fields[name].annotation) is list:
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(value)
    return value
