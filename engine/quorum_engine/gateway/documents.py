"""Reads JSON of unknown shape: a missing or mistyped value is an empty one."""

import json
from typing import Any

import orjson

Json = dict[str, Any]


def parse(data: bytes) -> Any:
    """None if it is not JSON."""
    try:
        return orjson.loads(data)
    except ValueError:
        pass
    try:
        return json.loads(data)  # JavaScript writes lone surrogates, which orjson refuses
    except (ValueError, RecursionError):
        return None


def dig(value: object, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text(value: object, *keys: str) -> str:
    found = dig(value, *keys)
    return found if isinstance(found, str) else ""


def count(value: object, *keys: str) -> int:
    found = dig(value, *keys)
    return int(found) if isinstance(found, int | float) and 0 < found < 1e12 else 0


def objects(value: object, *keys: str) -> list[Json]:
    found = dig(value, *keys)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []
