"""The scripted model's side of Anthropic Messages."""

from collections.abc import Iterator

import orjson

from quorum_engine.gateway.documents import Json, dig, objects, text
from quorum_engine.gateway.scripted.neutral import Item, Request, Sent, arguments_object, pieces, speech, texts

RESPONSE_PREFIX = "msg_"
CALL_PREFIX = "toolu_"
COUNTS_CACHE_WRITES = True


def parse(model: str, body: Json) -> Request:
    items = speech("system", body.get("system"))
    for message in objects(body, "messages"):
        for block in objects(message, "content"):
            if block.get("type") == "tool_result":
                items.append(Item("result", "\n".join(texts(block.get("content"))), text(block, "tool_use_id")))
        items += speech(message.get("role"), message.get("content"))
        for block in objects(message, "content"):
            if block.get("type") == "tool_use":
                items.append(Item("call", text(block, "name"), text(block, "id")))
    tools = frozenset(text(tool, "name") for tool in objects(body, "tools"))
    schema = dig(body, "output_config", "format", "schema") or dig(body, "output_format", "schema")
    return Request(model, tools, tuple(items), schema, body)


def whole(sent: Sent) -> Json:
    tokens = sent.tokens
    content: list[Json] = [{"type": "text", "text": sent.text}] if sent.text else []
    for call_id, call in sent.identified_calls:
        content.append({"type": "tool_use", "id": call_id, "name": call.name, "input": arguments_object(call)})
    return {
        "id": sent.response_id,
        "type": "message",
        "role": "assistant",
        "model": sent.model,
        "content": content,
        "stop_reason": "tool_use" if sent.calls else "end_turn",
        "stop_sequence": None,
        "usage": {
            "input_tokens": tokens.input,
            "cache_creation_input_tokens": tokens.cache_create,
            "cache_read_input_tokens": tokens.cache_read,
            "cache_creation": {
                "ephemeral_5m_input_tokens": tokens.cache_create - tokens.cache_create_1h,
                "ephemeral_1h_input_tokens": tokens.cache_create_1h,
            },
            "output_tokens": tokens.output,
            "service_tier": "standard",
        },
    }


def events(sent: Sent, body: Json) -> Iterator[Json | bytes]:
    message = whole(sent)
    opening = {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": message | opening}
    for index, block in enumerate(message["content"]):
        yield from _block_events(index, block)
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": message["stop_reason"], "stop_sequence": None},
        "usage": {key: value for key, value in message["usage"].items() if key.endswith("_tokens")},
    }
    yield {"type": "message_stop"}


def _block_events(index: int, block: Json) -> Iterator[Json]:
    if block["type"] == "text":
        empty: Json = {"text": ""}
        deltas = [{"type": "text_delta", "text": piece} for piece in pieces(block["text"])]
    else:
        empty = {"input": {}}
        arguments = orjson.dumps(block["input"]).decode()
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces(arguments)]
    yield {"type": "content_block_start", "index": index, "content_block": block | empty}
    for delta in deltas:
        yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}
