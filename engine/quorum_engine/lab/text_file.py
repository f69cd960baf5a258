"""Finds and reads the files that people write."""

import os
import stat
from collections.abc import Collection
from pathlib import Path

from quorum_engine.contracts.errors import ConfigError

MAX_BYTES = 4 << 20


def read_text(path: Path) -> str:
    """The file's text with no byte-order mark and with LF line ends."""
    try:
        if not stat.S_ISREG((status := path.stat()).st_mode):
            raise ConfigError(f"{path}: is not a regular file")
        with path.open("rb") as file:
            data = file.read(min(status.st_size or MAX_BYTES, MAX_BYTES) + 1)
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise ConfigError(f"{path}: is larger than {MAX_BYTES >> 20} MiB")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{path}:{line}: is not UTF-8; save the file as UTF-8") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ConfigError(f"{path}:{line}: holds a NUL character; save the file as plain UTF-8 text")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def entries(folder: Path) -> list[str]:
    """The names in a folder, by code point."""
    try:
        return sorted(os.listdir(folder))
    except OSError as error:
        raise ConfigError(f"{folder}: {error.strerror}") from None


def proper_name(entry: str) -> str:
    """What a file would be called without the usual slips of letter case and suffix."""
    name = entry.lower().removesuffix(".txt")
    return name.removesuffix(".yml") + ".yaml" if name.endswith(".yml") else name


def find(folder: Path, name: str, present: Collection[str]) -> Path | None:
    """`folder/name` if it is among `present`. A file that was meant to be it is an error, not an absence."""
    if name in present:
        return folder / name
    for entry in present:
        if proper_name(entry) == name.lower():
            raise ConfigError(f"{folder / entry}: is not read under this name; rename it to {name}")
    return None
