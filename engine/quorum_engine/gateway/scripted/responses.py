"""The scripted model's side of OpenAI Responses."""

import time
from collections.abc import Iterator

from quorum_engine.gateway.documents import Json, dig, objects, text
from quorum_engine.gateway.scripted.chat import usage
from quorum_engine.gateway.scripted.neutral import Item, Request, Sent, arguments_text, pieces, speech, texts
from quorum_engine.gateway.toolbox import NativeCall
from quorum_engine.gateway.wires.responses import offered_tools

RESPONSE_PREFIX = "resp_"
CALL_PREFIX = "call_"
COUNTS_CACHE_WRITES = True


def parse(model: str, body: Json) -> Request:
    items = speech("system", body.get("instructions")) + speech("user", text(body, "input"))
    for item in objects(body, "input"):
        kind = text(item, "type")
        if kind.endswith("_call"):
            items.append(Item("call", text(item, "name"), text(item, "call_id")))
        elif kind.endswith("_output"):
            items.append(Item("result", "\n".join(texts(item.get("output"))), text(item, "call_id")))
        elif kind == "agent_message":  # the sender's words come back where a real model's would be encrypted
            blocks = objects(item, "content")
            items.append(Item("user", "".join(text(b, "text") or text(b, "encrypted_content") for b in blocks)))
        elif kind != "reasoning":
            items += speech(item.get("role"), item.get("content"))
    tools = frozenset(name for tool in offered_tools(body) for name in _names(tool))
    return Request(model, tools, tuple(items), dig(body, "text", "format", "schema"), body)


def whole(sent: Sent) -> Json:
    output = [_message(sent)] if sent.text else []
    return {
        "id": sent.response_id,
        "object": "response",
        "created_at": int(time.time()),
        "status": "completed",
        "model": sent.model,
        "error": None,
        "incomplete_details": None,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "output": output + [_call(call_id, call) for call_id, call in sent.identified_calls],
        "usage": usage(sent, "input", "output"),
    }


def events(sent: Sent, body: Json) -> Iterator[Json | bytes]:
    response = whole(sent)
    opening: Json = response | {"status": "in_progress", "output": [], "usage": None}
    stream: list[tuple[str, Json]] = [("created", {"response": opening}), ("in_progress", {"response": opening})]
    for index, item in enumerate(response["output"]):
        stream += [(kind, {"output_index": index, **fields}) for kind, fields in _item_events(item)]
    stream.append(("completed", {"response": response}))
    for number, (kind, fields) in enumerate(stream):
        yield {"type": f"response.{kind}", "sequence_number": number, **fields}


def _names(tool: Json) -> list[str]:
    if tool.get("type") == "namespace":
        return [f"{text(tool, 'name')}.{text(member, 'name')}" for member in objects(tool, "tools")]
    return [text(tool, "name") or text(tool, "type")]


def _message(sent: Sent) -> Json:
    return {
        "type": "message",
        "id": f"msg_{sent.response_id.removeprefix(RESPONSE_PREFIX)}",
        "role": "assistant",
        "status": "completed",
        "phase": "commentary" if sent.calls else "final_answer",
        "content": [{"type": "output_text", "text": sent.text, "annotations": []}],
    }


def _call(call_id: str, call: NativeCall) -> Json:
    custom = isinstance(call.arguments, str)
    kind, prefix, key = ("custom_tool_call", "ctc_", "input") if custom else ("function_call", "fc_", "arguments")
    item_id = prefix + call_id.removeprefix(CALL_PREFIX)
    item = {"type": kind, "id": item_id, "call_id": call_id, "name": call.name, "status": "completed"}
    return item | {key: arguments_text(call)} | ({"namespace": call.namespace} if call.namespace else {})


def _item_events(item: Json) -> Iterator[tuple[str, Json]]:
    key = next(key for key in ("content", "input", "arguments") if key in item)
    yield "output_item.added", {"item": item | {"status": "in_progress", key: [] if key == "content" else ""}}
    if key == "content":
        yield from _text_events({"item_id": item["id"], "content_index": 0}, item["content"][0])
    else:
        for piece in pieces(item[key]):
            yield f"{item['type']}_{key}.delta", {"item_id": item["id"], "delta": piece}
        yield f"{item['type']}_{key}.done", {"item_id": item["id"], "name": item["name"], key: item[key]}
    yield "output_item.done", {"item": item}


def _text_events(place: Json, part: Json) -> Iterator[tuple[str, Json]]:
    yield "content_part.added", place | {"part": part | {"text": ""}}
    for piece in pieces(part["text"]):
        yield "output_text.delta", place | {"delta": piece, "logprobs": []}
    yield "output_text.done", place | {"text": part["text"], "logprobs": []}
    yield "content_part.done", place | {"part": part}
