"""The base of journal events and control messages.

They are msgspec structs so that watching a batch needs no pydantic, whose import is a quarter of the cockpit's start.
"""

from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec.json import encode as encode

R = TypeVar("R", bound="Record")


class Record(msgspec.Struct, frozen=True):
    """Its types are checked when it is decoded, not when it is made. Keys from other versions are ignored."""


def decode(kind: Any, text: bytes) -> Any:
    """Raises ValueError, which names the place and the cause."""
    try:
        return _decoder(kind).decode(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def checked(record: R) -> R:
    """For a record that was made of values from outside. Raises ValueError."""
    same: R = decode(type(record), encode(record))
    return same


@cache
def _decoder(kind: Any) -> "msgspec.json.Decoder[Any]":
    return msgspec.json.Decoder(kind)
