"""Parses the JSON that agents write, which is not always strict."""

import json
from typing import Any

import orjson

from quorum_engine.contracts.clock import epoch
from quorum_engine.trace.dialect import Record

MAX_DEPTH = 64
"""How deeply a tool call's arguments are kept nested."""
_YEAR_5000 = 95_617_584_000


def parse_record(data: bytes | str) -> Record | None:
    """The JSON object in `data`, or None. Bytes that are not UTF-8 and lone surrogates are replaced."""
    try:
        value = orjson.loads(data)
    except orjson.JSONDecodeError:
        value = _parse_leniently(data)
    return value if type(value) is dict else None


def _parse_leniently(data: bytes | str) -> object:
    text = data if isinstance(data, str) else data.decode("utf-8-sig", errors="replace")
    try:
        value = json.loads(text, strict=False, parse_constant=lambda _: None)
        return orjson.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None


def text_of(content: object) -> str:
    """The text of a message's content, which is a string, a block with `text`, or a list of those."""
    if isinstance(content, str):
        return content
    blocks = content if isinstance(content, list) else [content]
    texts = (block.get("text") if isinstance(block, dict) else block for block in blocks)
    return "\n".join(text for text in texts if isinstance(text, str))


def time_of(stamp: object) -> float | None:
    """Epoch seconds from ISO text, or from epoch seconds or milliseconds. None for anything else."""
    if isinstance(stamp, str):
        try:
            stamp = epoch(stamp)
        except (ValueError, OverflowError):
            return None
    elif not isinstance(stamp, int | float):
        return None
    elif stamp >= _YEAR_5000:
        stamp /= 1000
    return stamp if 0 <= stamp < _YEAR_5000 else None


def bounded(value: Any, longest: int | None = None, depth: int = MAX_DEPTH) -> Any:
    """A copy that any JSON writer accepts, with texts and lists clipped to `longest`."""
    if isinstance(value, str):
        if longest is None or len(value) <= longest:
            return value
        return f"{value[:longest]}… ({len(value) - longest:,} more characters)"
    if not isinstance(value, dict | list):
        return value
    if not depth:
        return "…"
    if isinstance(value, list):
        return [bounded(item, longest, depth - 1) for item in value[:longest]]
    return {key: bounded(item, longest, depth - 1) for key, item in value.items()}
