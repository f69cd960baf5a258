"""The scripted model's HTTP."""

import asyncio
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from aiohttp import web

from quorum_engine.gateway.documents import Json
from quorum_engine.gateway.inbound import Refusal, json_response, keys_in, read_body, read_document, request_line
from quorum_engine.gateway.scripted import anthropic, chat, gemini, responses
from quorum_engine.gateway.scripted.neutral import Speaker
from quorum_engine.gateway.scripted.script import Outage, Script
from quorum_engine.gateway.sse import frame
from quorum_engine.gateway.wires.anthropic import AnthropicWire
from quorum_engine.gateway.wires.chat import ChatWire
from quorum_engine.gateway.wires.gemini import GeminiWire
from quorum_engine.gateway.wires.registry import wire_for
from quorum_engine.gateway.wires.responses import ResponsesWire
from quorum_engine.gateway.wires.wire import Wire

_SPEAKERS: dict[type[Wire], Speaker] = {
    AnthropicWire: anthropic,
    ChatWire: chat,
    ResponsesWire: responses,
    GeminiWire: gemini,
}
_LONG_CACHE = re.compile(rb'"ttl": ?"1h"')


async def serve(request: web.BaseRequest, scripts: Mapping[str, Script]) -> web.StreamResponse:
    script = next((scripts[key] for key in keys_in(request).values() if key in scripts), None)
    if script is None:
        return Refusal(401, "the scripted model does not know this key").response("anthropic")
    try:
        return await _answer(request, script)
    except Refusal as refusal:
        return refusal.response(script.api)


async def _answer(request: web.BaseRequest, script: Script) -> web.StreamResponse:
    wire = wire_for(script.api, request_line(request))
    if wire is None:
        raise Refusal(404, f"the scripted model has no {request_line(request)}")
    raw = await read_body(request)
    if not wire.inference.fullmatch(request_line(request)):
        return json_response(_harmless(request, wire, raw))
    body = await read_document(request, raw)
    script.requests.append(body)
    if outage := script.take_outage():
        return _failure(wire, outage)
    asked, speaker = wire.asked(request.path, body), _SPEAKERS[wire]
    try:
        parsed = speaker.parse(asked.model, body)
        sent = script.answer(parsed, speaker, long_cache=wire is AnthropicWire and bool(_LONG_CACHE.search(raw)))
    except Exception as error:  # a toolbox or responder is outside code, and a 500 would be retried for minutes
        raise Refusal(400, f"the scripted model cannot answer: {error!r}") from error
    if asked.stream:
        return await _stream(request, speaker.events(sent, body), script)
    return json_response(speaker.whole(sent))


def _harmless(request: web.BaseRequest, wire: type[Wire], body: bytes) -> Json:
    if request.method == "GET":
        return {"object": "list", "data": [], "models": [], "has_more": False}
    return {"totalTokens" if wire is GeminiWire else "input_tokens": len(body) // 4 + 1}


def _failure(wire: type[Wire], outage: Outage) -> web.Response:
    response = json_response(wire.error_body(outage.status, "a scripted failure"), outage.status)
    if outage.retry_after is not None:
        response.headers["Retry-After"] = f"{float(outage.retry_after):g}"
    return response


async def _stream(request: web.BaseRequest, events: Iterable[Json | bytes], script: Script) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "Cache-Control": "no-cache"})
    with suppress(ConnectionError):
        await response.prepare(request)
        for number, event in enumerate(events):
            if number and script.pace:
                await asyncio.sleep(script.pace)
            await response.write(frame(event))
        await response.write_eof()
    return response
