"""One run's line to its provider: what it has used, what went wrong, and whether it may go on."""

import asyncio
import secrets
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from quorum_engine.contracts.credential import Credential
from quorum_engine.contracts.economics import CUT_SHORT, Approximation
from quorum_engine.contracts.purse import Purse, Refillable, Spender
from quorum_engine.contracts.run import Caps
from quorum_engine.contracts.tokens import Charge, Tokens, Uncounted
from quorum_engine.contracts.verdict import Limit
from quorum_engine.gateway.ceiling import beyond
from quorum_engine.gateway.exchange import Exchange
from quorum_engine.gateway.models import is_related, never_used, wrong_answer
from quorum_engine.gateway.trouble import Trouble
from quorum_engine.gateway.waits import Waits
from quorum_engine.gateway.wires.wire import Asked
from quorum_engine.store.scrub import Scrubber
from quorum_engine.trace.pricing import price

NO_USAGE = "response-without-usage"
MAX_ABANDONED = 10
"""How many responses a client may drop before their usage comes. After that the run's cost is unknown."""

_APPROXIMATIONS = {
    CUT_SHORT: "ended before the final token count; only the tokens reported until then are counted",
    NO_USAGE: "came without a token count, so the cost is unknown",
}


@dataclass(frozen=True)
class Route:
    credential: Credential
    key: str = field(repr=False)


class Tap:
    def __init__(
        self,
        route: Route,
        url: str,
        *,
        caps: Caps,
        purse: Purse,
        spender: Spender,
        on_change: Callable[[], None],
        on_close: Callable[["Tap"], object],
    ) -> None:
        self.route = route
        self.url = url
        self.token = f"quorum-{secrets.token_hex(24)}"
        self.scrubber = Scrubber([route.key, quote(route.key, safe=""), route.key.replace("/", r"\/")])
        self.charges: list[Charge] = []
        self.models: list[str] = []
        self.turns = 0
        """Responses to requests that offered tools."""
        self.tool_calls_seen = 0
        self.limit_reached: Limit | None = None
        self.fatal: Trouble | None = None
        self.handlers: set[asyncio.Task[Any]] = set()
        self._caps, self._purse, self._spender = caps, purse, spender
        self._on_change, self._on_close = on_change, on_close
        self._in_flight: set[Exchange] = set()
        self._conversation_models: dict[str, None] = {}
        self._conversing = False
        self.conversation_trouble: Trouble | None = None
        self._side_trouble: Trouble | None = None
        self._side_failed_at: float | None = None
        self._waits = Waits()
        self._gaps: Counter[str] = Counter()
        self._uncounted: Uncounted | None = None
        self._abandoned = 0
        self._unpriced: str | None = None
        self._fresh_tokens = 0
        self._usd = 0.0

    @property
    def trouble(self) -> Trouble | None:
        """A side request's success does not clear a failure of the conversation."""
        return self.conversation_trouble or self._side_trouble

    @property
    def waited_seconds(self) -> float:
        return self._waits.seconds

    @property
    def approximations(self) -> list[Approximation]:
        return [
            Approximation(
                kind=kind,
                detail=f"{number} of the responses {_APPROXIMATIONS[kind]}",
                at_most=self._uncounted if kind == CUT_SHORT else None,
            )
            for kind, number in self._gaps.items()
        ]

    def wrong_model(self) -> Trouble | None:
        """For the end of the run: a wrong answer, or a conversation that never used the credential's model."""
        if self.fatal and self.fatal.cause == "wrong-model":
            return self.fatal
        return never_used(self.route.credential, self._conversation_models if self._conversing else self.models)

    async def close(self) -> None:
        """The token stops working. Requests in flight are cut, and what they had used is charged."""
        self._on_close(self)
        for handler in self.handlers:
            handler.cancel()
        for exchange in list(self._in_flight):
            self.settle(exchange)
        self._waits.end_all()
        if self.handlers:
            await asyncio.wait(self.handlers)

    async def await_funds(self) -> None:
        if self.fatal is None and self._purse.exhausted and isinstance(self._purse, Refillable):
            await self._purse.refill()

    def admit(self, exchange: Exchange) -> str | None:
        """Why the request may not be sent, or None: it must then be settled."""
        refusal = self._refusal(exchange.asked)
        if refusal is None:
            self._conversing |= exchange.asked.has_tools
            self._in_flight.add(exchange)
            self.heard(exchange)
        self._on_change()
        return refusal

    def heard(self, exchange: Exchange) -> None:
        if exchange not in self._in_flight:
            return
        if self._is_conversation(exchange.asked):
            self._waits.expect(exchange)
        else:
            self._waits.end(exchange, time.monotonic())

    def settle(self, exchange: Exchange) -> None:
        """Books a response, however it ended. Only the first call counts."""
        if exchange not in self._in_flight:
            return
        self._in_flight.remove(exchange)
        self._waits.end(exchange, time.monotonic())
        if exchange.billable:
            self._charge(exchange)
            self._note_model(exchange)
        if exchange.trouble:
            self._fail(exchange, exchange.trouble)
        elif exchange.reading.finished:
            self._succeed(exchange)
        self._on_change()

    def _is_conversation(self, asked: Asked) -> bool:
        return asked.has_tools or not self._conversing

    def _refusal(self, asked: Asked) -> str | None:
        if self.fatal is None:
            if limit := self._limit(asked):
                self.limit_reached = self.limit_reached or limit
                return f"this run has reached its {limit} limit"
            self.fatal = self._money_trouble()
        return self.fatal.message if self.fatal else None

    def _limit(self, asked: Asked) -> Limit | None:
        caps = self._caps
        if caps.max_turns and asked.has_tools and self.turns >= caps.max_turns:
            return "turns"
        if caps.max_tokens and self._fresh_tokens >= caps.max_tokens:
            return "tokens"
        if caps.max_run_cost_usd and round(self._usd, 10) >= caps.max_run_cost_usd:
            return "cost"
        return None

    def _money_trouble(self) -> Trouble | None:
        if self._unpriced and (self._caps.max_run_cost_usd or self._purse.exhausted):
            return Trouble("budget", f"a dollar limit cannot be kept: {self._unpriced}")
        return Trouble("budget", "the batch's budget is spent") if self._purse.exhausted else None

    def _charge(self, exchange: Exchange) -> None:
        reading = exchange.reading
        model = reading.model or exchange.asked.model or self.route.credential.model
        response_id = reading.response_id or None
        if reading.tokens and reading.tokens.total:
            charge = price(
                model,
                reading.tokens,
                credential=self.route.credential,
                time=exchange.time,
                response_id=response_id,
                terms=reading.terms,
                web_searches=reading.web_searches,
            )
            self._book(charge)
            for other, tokens in reading.consulted:
                self._book(price(other, tokens, credential=self.route.credential, time=exchange.time))
            if not reading.finished:
                self._cut_short(charge, exchange)
            return
        unknown = Charge(model, Tokens(), None, exchange.time, None, response_id)
        if exchange.ended and exchange.trouble is None:
            self._gaps[NO_USAGE] += 1
            self._book(unknown, f"{model} reports no usage")
            return
        self._cut_short(unknown, exchange)
        self._abandoned += exchange.trouble is None
        if self._abandoned > MAX_ABANDONED:
            self._book(unknown, f"{self._abandoned} responses were dropped before their usage came")

    def _cut_short(self, counted: Charge, exchange: Exchange) -> None:
        more = beyond(counted, exchange, self.route.credential)
        self._gaps[CUT_SHORT] += 1
        self._uncounted = Uncounted.total((self._uncounted, more))
        self._purse.cut_short(self._spender, more)

    def _book(self, charge: Charge, why_unpriced: str | None = None) -> None:
        self.charges.append(charge)
        self._fresh_tokens += charge.tokens.fresh
        self._usd += charge.usd or 0
        if charge.usd is None:
            self._unpriced = why_unpriced or f"{charge.model} has no known price"
        self._purse.charge(self._spender, charge)

    def _note_model(self, exchange: Exchange) -> None:
        asked, answered, credential = exchange.asked, exchange.reading.model, self.route.credential
        if not answered:
            return
        if answered not in self.models:
            self.models.append(answered)
        if asked.has_tools:
            self._conversation_models[answered] = None
        if asked.has_tools or is_related(credential, asked.model):
            self.fatal = self.fatal or wrong_answer(credential, asked.model or credential.model, answered)

    def _succeed(self, exchange: Exchange) -> None:
        self.tool_calls_seen += exchange.reading.tool_calls
        self.turns += exchange.asked.has_tools
        self._side_trouble = self._side_failed_at = None
        if self._is_conversation(exchange.asked):
            self.conversation_trouble = None
            self._waits.end(self, exchange.started)

    def _fail(self, exchange: Exchange, trouble: Trouble) -> None:
        asked = exchange.asked
        is_optional = not asked.has_tools and not is_related(self.route.credential, asked.model)
        if is_optional and trouble.status != 401 and (self._conversing or trouble.status == 403):
            return  # a key that may not use the small model for titles can still run the agent
        if trouble.is_fatal:
            self.fatal = self.fatal or trouble
        if self._is_conversation(asked):
            self.conversation_trouble = trouble
            self._waits.begin(self, exchange.started)
        else:
            self._side_trouble = trouble
            self._side_failed_at = self._side_failed_at or exchange.started
            self._waits.add(self._side_failed_at, time.monotonic())
