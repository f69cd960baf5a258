"""Result files are private to the user, and appear whole or not at all."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import orjson

if TYPE_CHECKING:
    from pydantic import BaseModel


def private(path: str, flags: int) -> int:
    """An `opener` for open()."""
    return os.open(path, flags | os.O_NOFOLLOW, 0o600)


def write_atomic(path: Path, data: bytes, *, durable: bool = False) -> None:
    """`durable` also waits for the disk, so call it off the event loop."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(draft, "xb", opener=private) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def pretty(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def pretty_shape(shape: "BaseModel") -> bytes:
    return shape.model_dump_json(indent=2).encode() + b"\n"
