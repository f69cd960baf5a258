"""Reads a whole file of JSON, whether it is one value, a value a line, or values run together."""

import json
import os
import re
from pathlib import Path
from typing import Any

import orjson

from quorum_engine.sandbox.beneath import open_beneath
from quorum_engine.trace.lines import MAX_RECORD
from quorum_engine.trace.records import bounded

MAX_BYTES = 4 * MAX_RECORD
_BLANK = re.compile(r"\s*")
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


def read_whole(folder: Path, name: str) -> bytes:
    """Raises OSError, or ValueError for a file past MAX_BYTES."""
    with open_beneath(folder, name) as file:
        if os.fstat(file.fileno()).st_size > MAX_BYTES:
            raise ValueError(f"larger than {MAX_BYTES >> 20} MiB")
        return file.read()


def read_text(path: Path) -> str:
    """Raises OSError, or ValueError for a folder or a file past MAX_BYTES."""
    if path.is_dir():
        raise ValueError("this format is read from one file, not from a folder")
    return read_whole(path.parent, path.name).decode("utf-8-sig", errors="replace")


def read_items(path: Path) -> list[Any]:
    """The file's values, or the items of its one list. Raises ValueError, naming the line, if any part is corrupt."""
    text = read_text(path)
    try:
        values = [orjson.loads(text)]
    except orjson.JSONDecodeError:
        values = _values(text)
    return values[0] if len(values) == 1 and type(values[0]) is list else values


def _values(text: str) -> list[Any]:
    values, place = [], 0
    try:
        while (blank := _BLANK.match(text, place)) and blank.end() < len(text):
            value, place = _DECODER.raw_decode(text, blank.end())
            values.append(orjson.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace")))
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: not JSON: {error.msg}") from error
    except RecursionError as error:
        raise ValueError("its JSON is nested too deeply") from error
    return values


def decoded(value: object) -> Any:
    """Exporters often put JSON inside a string. Any other value is returned as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return bounded(orjson.loads(value))
        except orjson.JSONDecodeError:
            return value
    return bounded(value)


def as_arguments(value: object) -> dict[str, Any]:
    value = decoded(value)
    return value if isinstance(value, dict) else {} if value in (None, "") else {"input": value}


def as_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else orjson.dumps(bounded(value)).decode()
