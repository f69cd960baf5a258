"""Carries one request to the credential's endpoint, and its response back."""

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress

import aiohttp
from aiohttp import web
from yarl import URL

from quorum_engine.contracts.credential import Credential
from quorum_engine.gateway.exchange import Exchange
from quorum_engine.gateway.inbound import (
    KEY_HEADERS,
    MAX_BODY,
    Refusal,
    keys_in,
    read_body,
    read_document,
    request_line,
)
from quorum_engine.gateway.tap import Tap
from quorum_engine.gateway.trouble import Trouble
from quorum_engine.gateway.upstream import FAILURES, Upstream, describe
from quorum_engine.gateway.wires.registry import wire_for
from quorum_engine.gateway.wires.wire import Wire
from quorum_engine.store.scrub import ScrubbedStream

_PER_HOP = {"connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "content-length"}
_NOT_SENT = {*_PER_HOP, *KEY_HEADERS, "host", "expect", "proxy-authorization", "proxy-connection", "accept-encoding"}
_NOT_SENT |= {"x-http-method-override", "x-http-method", "x-method-override", "x-original-url", "x-rewrite-url"}
_NOT_RETURNED = {*_PER_HOP, "content-encoding", "alt-svc"}
_READABLE_ENCODINGS = ("gzip", "deflate", "identity")


async def serve(request: web.BaseRequest, taps: Mapping[str, Tap], upstream: Upstream) -> web.StreamResponse:
    tap = next((taps[key] for key in keys_in(request).values() if key in taps), None)
    if tap is None:
        return Refusal(401, "this token belongs to no run").response("anthropic")
    handler = asyncio.current_task()
    assert handler
    tap.handlers.add(handler)
    try:
        return await Relay(request, tap, upstream).run()
    except Refusal as refusal:
        return refusal.response(tap.route.credential.api)
    finally:
        tap.handlers.discard(handler)


def target(credential: Credential, wire: type[Wire], path: str) -> URL:
    """`path` has matched one of the wire's patterns, so it cannot leave the base."""
    base = URL(credential.base_url or wire.default_url)
    prefix = base.path.rstrip("/")
    if not wire.base_path:
        prefix = re.sub(r"/v1(beta|alpha)?$", "", prefix)
    return base.with_path(prefix + path.removeprefix(wire.base_path))


class Relay:
    def __init__(self, request: web.BaseRequest, tap: Tap, upstream: Upstream) -> None:
        self._request, self._tap, self._upstream = request, tap, upstream
        wire = wire_for(tap.route.credential.api, request_line(request))
        if wire is None or request.headers.get("upgrade", "").lower() == "websocket":
            raise Refusal(404, "the gateway carries only inference, token counts and the model list")
        self._wire = wire
        self._exchange: Exchange | None = None
        """None for a harmless request."""

    async def run(self) -> web.StreamResponse:
        request = self._request
        if request.headers.get("expect", "").lower() == "100-continue":
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        body = await read_body(request)
        if not self._wire.inference.fullmatch(request_line(request)):
            return await self._forward(body)
        asked = self._wire.asked(request.path, await read_document(request, body))
        await self._tap.await_funds()
        self._exchange = exchange = Exchange(asked, self._wire())
        if refusal := asked.refusal or self._tap.admit(exchange):
            raise Refusal(400, refusal)  # the one status that no CLI retries
        try:
            return await self._forward(body)
        finally:
            self._tap.settle(exchange)

    async def _forward(self, body: bytes) -> web.StreamResponse:
        request = self._request
        query = [(name, value) for name, value in request.query.items() if name != "key"]
        url = target(self._tap.route.credential, self._wire, request.path).extend_query(query)
        try:
            answer = await self._upstream.send(request.method, url, self._headers_sent(), body)
        except FAILURES as error:
            raise self._failure(f"{url.host} could not be reached: {describe(error)}", billable=False) from None
        try:
            if 300 <= answer.status < 400 and answer.status != 304:
                raise self._failure(f"{url.host} answered with a redirect, which is not followed", billable=False)
            if self._exchange and self._is_stream(answer, self._exchange):
                return await self._stream(answer, self._exchange)
            return await self._whole(answer)
        finally:
            answer.release()

    @staticmethod
    def _is_stream(answer: aiohttp.ClientResponse, exchange: Exchange) -> bool:
        unlabelled = exchange.asked.stream and answer.content_type != "application/json"
        return answer.status == 200 and (answer.content_type == "text/event-stream" or unlabelled)

    async def _whole(self, answer: aiohttp.ClientResponse) -> web.Response:
        received = bytearray()
        while chunk := await self._next_chunk(answer):
            received += chunk
            if len(received) > MAX_BODY:
                raise self._failure(f"the provider's response is larger than {MAX_BODY // 2**20} MiB")
        body = self._tap.scrubber.clean(bytes(received))
        if self._exchange:
            self._exchange.whole(answer.status, body, answer.headers.get("retry-after"))
        return web.Response(status=answer.status, headers=self._headers_returned(answer), body=body)

    async def _stream(self, answer: aiohttp.ClientResponse, exchange: Exchange) -> web.StreamResponse:
        response = web.StreamResponse(headers=self._headers_returned(answer))
        scrubbed = ScrubbedStream(self._tap.scrubber)
        with suppress(ConnectionError):
            await response.prepare(self._request)
            try:
                while chunk := await self._next_chunk(answer):
                    await response.write(self._metered(exchange, scrubbed.feed(chunk)))
            except Refusal:
                if self._request.transport:
                    self._request.transport.close()  # the client must see a broken stream, not a short one
                return response
            rest = self._metered(exchange, scrubbed.finish())
            exchange.end_stream()
            self._tap.settle(exchange)
            await response.write_eof(rest)
        return response

    def _metered(self, exchange: Exchange, data: bytes) -> bytes:
        """A response is booked before the client sees its end, so that the client's next request meets the caps."""
        exchange.feed(data)
        if exchange.ended:
            self._tap.settle(exchange)
        return data

    async def _next_chunk(self, answer: aiohttp.ClientResponse) -> bytes:
        try:
            chunk = await answer.content.readany()
        except FAILURES as error:
            raise self._failure(f"the provider's response broke off: {describe(error)}") from None
        if self._exchange:
            self._tap.heard(self._exchange)
        return chunk

    def _failure(self, message: str, *, billable: bool = True) -> Refusal:
        message = self._tap.scrubber.text(message)
        if self._exchange:
            self._exchange.trouble = self._exchange.trouble or Trouble("provider-error", message)
            self._exchange.billable = billable
        return Refusal(502, message)

    def _headers_sent(self) -> list[tuple[str, str]]:
        given, key = self._request.headers, self._tap.route.key
        headers = [(name, value) for name, value in given.items() if name.lower() not in _NOT_SENT]
        encodings = [part.strip() for part in given.get("accept-encoding", "").split(",")]
        if readable := [encoding for encoding in encodings if encoding.startswith(_READABLE_ENCODINGS)]:
            headers.append(("Accept-Encoding", ", ".join(readable)))
        keys = keys_in(self._request)
        places = [name for name in self._wire.key_headers if keys.get(name) == self._tap.token]
        for name in places or self._wire.key_headers[:1]:
            headers.append((name, f"Bearer {key}" if name == "authorization" else key))
        return headers

    def _headers_returned(self, answer: aiohttp.ClientResponse) -> list[tuple[str, str]]:
        clean = self._tap.scrubber.text
        return [
            (clean(name), clean(value)) for name, value in answer.headers.items() if name.lower() not in _NOT_RETURNED
        ]
