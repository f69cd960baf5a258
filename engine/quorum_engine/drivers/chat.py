"""One conversation with the QA model: retried, scrubbed and minuted. The user and the judge each hold one."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ValidationError

from quorum_engine.contracts.errors import RunError
from quorum_engine.drivers.driver import QaModel
from quorum_engine.drivers.minutes import Minutes
from quorum_engine.gateway.scripted.neutral import Responder
from quorum_engine.gateway.tap import Tap

if TYPE_CHECKING:
    from quorum_engine.drivers.sdk.dialogue import Dialogue

ATTEMPTS = 6
REQUEST_SECONDS = 300
Tools = Mapping[str, type[BaseModel]]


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

    async def reply(self) -> tuple[str, list[Use]]:
        """Raises ModelTrouble, or RunError if the budget is spent."""
        self._turn += 1
        self._minutes.event("llm_request", turn=self._turn)
        text, calls = await self._request()
        self._minutes.event("llm_response", turn=self._turn, text=text, toolCalls=[call.tool_name for call in calls])
        for call in calls:
            arguments = call.args_as_dict()
            self._minutes.event(
                "tool_call", turn=self._turn, toolUseId=call.tool_call_id, name=call.tool_name, arguments=arguments
            )
        return text, [Use(call.tool_call_id, call.tool_name, self._read(call.tool_name, call.args)) for call in calls]

    async def _request(self) -> tuple[str, list[Any]]:
        attempt = 0
        while True:
            try:
                async with asyncio.timeout(REQUEST_SECONDS):
                    reply = await self._dialogue.reply()
            except Exception as error:  # each SDK has errors of its own, and the gateway has seen the cause
                attempt += 1
                await asyncio.sleep(self._pause(error, attempt))
            else:
                self._refuse_fatal()
                return reply

    def _pause(self, error: Exception, attempt: int) -> float:
        self._refuse_fatal()
        trouble = self._tap.trouble
        said = trouble.message if trouble else f"{type(error).__name__}: {error}"[:600]
        self._minutes.event("run_error", message=said)
        status = (trouble.status or 500) if trouble else 408 if isinstance(error, TimeoutError) else 400
        if attempt >= ATTEMPTS or (400 <= status < 500 and status not in (408, 409, 429)):
            raise ModelTrouble(said) from error
        return trouble.retry_after if trouble and trouble.retry_after is not None else 2.0 ** (attempt - 1)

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
    try:
        return tool.model_validate_json(arguments) if isinstance(arguments, str) else tool.model_validate(arguments)
    except ValidationError as error:
        return "; ".join(f"{'.'.join(map(str, one['loc'])) or 'input'}: {one['msg']}" for one in error.errors()[:5])
