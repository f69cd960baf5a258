"""The scripted model's side of OpenAI Chat Completions."""

import time
from collections.abc import Iterator

from quorum_engine.gateway.documents import Json, dig, objects, text
from quorum_engine.gateway.scripted.neutral import Item, Request, Sent, arguments_text, pieces, speech, texts
from quorum_engine.gateway.sse import DONE
from quorum_engine.gateway.toolbox import NativeCall

RESPONSE_PREFIX = "chatcmpl-"
CALL_PREFIX = "call_"
COUNTS_CACHE_WRITES = True


def parse(model: str, body: Json) -> Request:
    items: list[Item] = []
    for message in objects(body, "messages"):
        if message.get("role") == "tool":
            items.append(Item("result", "\n".join(texts(message.get("content"))), text(message, "tool_call_id")))
        else:
            items += speech(message.get("role"), message.get("content"))
            items += [Item("call", _name(call), text(call, "id")) for call in objects(message, "tool_calls")]
    tools = frozenset(map(_name, objects(body, "tools")))
    return Request(model, tools, tuple(items), dig(body, "response_format", "json_schema", "schema"), body)


def whole(sent: Sent) -> Json:
    message: Json = {"role": "assistant", "content": sent.text or None, "refusal": None}
    if sent.calls:
        message["tool_calls"] = [_call(call_id, call, arguments_text(call)) for call_id, call in sent.identified_calls]
    choice = {"index": 0, "message": message, "finish_reason": _finish_reason(sent), "logprobs": None}
    return _envelope(sent, "chat.completion") | {"choices": [choice], "usage": usage(sent, "prompt", "completion")}


def events(sent: Sent, body: Json) -> Iterator[Json | bytes]:
    """As with the real API, usage comes only if the request asks for it."""
    envelope = _envelope(sent, "chat.completion.chunk")

    def chunk(delta: Json, finish_reason: str | None = None) -> Json:
        return envelope | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}

    yield chunk({"role": "assistant", "content": ""})
    for piece in pieces(sent.text):
        yield chunk({"content": piece})
    for index, (call_id, call) in enumerate(sent.identified_calls):
        yield chunk({"tool_calls": [{"index": index, **_call(call_id, call, "")}]})
        kind, key = _kind(call)
        for piece in pieces(arguments_text(call)):
            yield chunk({"tool_calls": [{"index": index, kind: {key: piece}}]})
    yield chunk({}, _finish_reason(sent))
    if dig(body, "stream_options", "include_usage"):
        yield envelope | {"choices": [], "usage": usage(sent, "prompt", "completion")}
    yield DONE


def usage(sent: Sent, input_word: str, output_word: str) -> Json:
    """OpenAI's two APIs differ only in what they call the two directions."""
    tokens = sent.tokens
    return {
        f"{input_word}_tokens": tokens.total - tokens.output,
        f"{input_word}_tokens_details": {"cached_tokens": tokens.cache_read, "cache_write_tokens": tokens.cache_create},
        f"{output_word}_tokens": tokens.output,
        f"{output_word}_tokens_details": {"reasoning_tokens": sent.reasoning},
        "total_tokens": tokens.total,
    }


def _name(tool: Json) -> str:
    return text(tool, "function", "name") or text(tool, "custom", "name")


def _kind(call: NativeCall) -> tuple[str, str]:
    return ("custom", "input") if isinstance(call.arguments, str) else ("function", "arguments")


def _call(call_id: str, call: NativeCall, arguments: str) -> Json:
    kind, key = _kind(call)
    return {"id": call_id, "type": kind, kind: {"name": call.name, key: arguments}}


def _envelope(sent: Sent, kind: str) -> Json:
    return {"id": sent.response_id, "object": kind, "created": int(time.time()), "model": sent.model}


def _finish_reason(sent: Sent) -> str:
    return "tool_calls" if sent.calls else "stop"
