"""One client's dealings with the scripted model."""

import secrets
from dataclasses import dataclass

from quorum_engine.contracts.credential import Api
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.gateway.documents import Json
from quorum_engine.gateway.scripted.neutral import Request, Responder, Sent, Speaker


@dataclass
class Outage:
    status: int
    retry_after: float | None
    remaining: int | None


class Script:
    def __init__(self, url: str, api: Api, responder: Responder) -> None:
        self.url = url
        self.api = api
        self.key = f"scripted-{secrets.token_hex(20)}"
        self.sent: list[Sent] = []
        self.requests: list[Json] = []
        self.answer_as: str | None = None
        """The model that it claims to be, instead of the one asked for."""
        self.pace = 0.0
        """Seconds between the events of a stream."""
        self._responder = responder
        self._outage: Outage | None = None
        self._nonce = secrets.token_hex(4)

    def fail_with(self, status: int, retry_after: float | None = None, *, times: int | None = None) -> None:
        """Fails the next `times` inference requests, or all of them."""
        self._outage = Outage(status, retry_after, times)

    def take_outage(self) -> Outage | None:
        outage = self._outage
        if outage is None or outage.remaining == 0:
            return None
        if outage.remaining:
            outage.remaining -= 1
        return outage

    def answer(self, request: Request, speaker: Speaker, *, long_cache: bool) -> Sent:
        answer = self._responder(request)
        number = len(self.sent) + 1
        serial = f"{self._nonce}n{number}"
        sent = Sent(
            thread=answer.thread,
            step=answer.step,
            calls=answer.calls,
            side=answer.side,
            text=answer.text,
            call_ids=tuple(f"{speaker.CALL_PREFIX}{answer.mark}{serial}c{n}" for n in range(len(answer.calls))),
            model=self.answer_as or request.model,
            response_id=speaker.RESPONSE_PREFIX + serial,
            tokens=_tokens(number, speaker.COUNTS_CACHE_WRITES, long_cache),
            reasoning=13 + 2 * number,
        )
        self.sent.append(sent)
        return sent


def _tokens(number: int, cache_writes: bool, long_cache: bool) -> Tokens:
    """Odd, and different in every bucket and response, so that a count in the wrong place shows in the totals."""
    return Tokens(
        input=1009 + 14 * number,
        cache_create=307 + 10 * number if cache_writes else 0,
        cache_read=4001 + 26 * number,
        output=83 + 6 * number,
        cache_create_1h=101 + 4 * number if cache_writes and long_cache else 0,
    )
