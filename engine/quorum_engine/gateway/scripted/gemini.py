"""The scripted model's side of Gemini generateContent."""

import base64
from collections.abc import Iterator
from contextlib import suppress

import orjson

from quorum_engine.gateway.documents import Json, dig, objects, text
from quorum_engine.gateway.scripted.neutral import Item, Request, Sent, arguments_object, pieces, speech
from quorum_engine.gateway.wires.gemini import declared_functions

RESPONSE_PREFIX = "gen"
CALL_PREFIX = "call_"
COUNTS_CACHE_WRITES = False


def parse(model: str, body: Json) -> Request:
    items = speech("system", dig(body, "systemInstruction", "parts"))
    for content in objects(body, "contents"):
        parts = objects(content, "parts")
        items += [_result(part["functionResponse"]) for part in parts if "functionResponse" in part]
        items += speech(content.get("role"), [part for part in parts if not part.get("thought")])
        items += [Item("call", text(p, "functionCall", "name"), _call_id(p)) for p in parts if "functionCall" in p]
    tools = frozenset(text(function, "name") for function in declared_functions(body))
    config = body.get("generationConfig")
    return Request(model, tools, tuple(items), dig(config, "responseJsonSchema") or dig(config, "responseSchema"), body)


def whole(sent: Sent) -> Json:
    return _last_chunk(sent, sent.text)


def events(sent: Sent, body: Json) -> Iterator[Json | bytes]:
    *early, last = pieces(sent.text) or [""]
    prompt = sent.tokens.total - sent.tokens.output
    for piece in early:
        yield _chunk(sent, [{"text": piece}], {}, {"promptTokenCount": prompt, "totalTokenCount": prompt})
    yield _last_chunk(sent, last)


def _result(response: object) -> Item:
    content = dig(response, "response")
    said = text(content, "output") or text(content, "error") or orjson.dumps(content).decode()
    return Item("result", said, text(response, "id"))


def _call_id(part: Json) -> str:
    """A client may drop or rewrite a call's id, but it must return the thought signature."""
    with suppress(ValueError):
        if (signed := base64.urlsafe_b64decode(text(part, "thoughtSignature")).decode()).startswith(CALL_PREFIX):
            return signed
    return text(part, "functionCall", "id")


def _last_chunk(sent: Sent, said: str) -> Json:
    parts: list[Json] = [{"text": said}] if said else []
    for call_id, call in sent.identified_calls:
        function_call = {"id": call_id, "name": call.name, "args": arguments_object(call)}
        parts.append({"functionCall": function_call, "thoughtSignature": base64.b64encode(call_id.encode()).decode()})
    tokens = sent.tokens
    usage = {
        "promptTokenCount": tokens.total - tokens.output,
        "cachedContentTokenCount": tokens.cache_read,
        "candidatesTokenCount": tokens.output - sent.reasoning,
        "thoughtsTokenCount": sent.reasoning,
        "totalTokenCount": tokens.total,
    }
    return _chunk(sent, parts, {"finishReason": "STOP"}, usage)


def _chunk(sent: Sent, parts: list[Json], ending: Json, usage: Json) -> Json:
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "index": 0, **ending}],
        "usageMetadata": usage,
        "modelVersion": sent.model,
        "responseId": sent.response_id,
    }
