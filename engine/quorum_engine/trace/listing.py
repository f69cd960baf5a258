"""Finds the log files in a folder that an agent controls, cheaply enough to do it many times a second."""

import os
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from quorum_engine.trace.dialect import LogPlace

_SETTLED_NS = 2_000_000_000
"""A folder may change again within one tick of the file system's clock, so a younger listing is not reused."""


@dataclass(frozen=True, slots=True)
class _Folder:
    stamp: tuple[int, int] | None
    files: list[str]
    folders: list[str]


class Listing:
    def __init__(self, place: LogPlace) -> None:
        parts = PurePosixPath(place.folder).parts
        self._way = [os.path.join(place.root, *parts[: end + 1]) for end in range(len(parts))]
        self._base = os.path.join(place.root, *parts, "")
        self._pattern = PurePosixPath(place.glob).parts
        self._known: dict[str, _Folder] = {}

    def files(self) -> Iterator[tuple[str, os.stat_result]]:
        """The regular files that match, shallowest first, by their paths below the log folder."""
        try:
            if not all(stat.S_ISDIR(os.lstat(step).st_mode) for step in self._way):
                return
        except OSError:
            return
        pending = [""]
        for name in pending:
            with suppress(OSError):
                folder = self._list(name)
                pending += folder.folders
                yield from self._regular(folder.files)

    def _regular(self, names: list[str]) -> Iterator[tuple[str, os.stat_result]]:
        for name in names:
            try:
                status = os.lstat(self._base + name)
            except OSError:
                continue
            if stat.S_ISREG(status.st_mode):
                yield name, status

    def _list(self, name: str) -> _Folder:
        status = os.lstat(self._base + name)
        stamp = (status.st_ino, status.st_ctime_ns)
        if (known := self._known.get(name)) and known.stamp == stamp:
            return known
        folder = _Folder(stamp if time.time_ns() - status.st_ctime_ns > _SETTLED_NS else None, [], [])
        if stat.S_ISDIR(status.st_mode):
            with os.scandir(self._base + name) as entries:
                for entry in sorted(entries, key=lambda entry: entry.name):
                    self._enter(folder, f"{name}/{entry.name}" if name else entry.name, entry)
        self._known[name] = folder
        return folder

    def _enter(self, folder: _Folder, path: str, entry: os.DirEntry[str]) -> None:
        parts = path.split("/")
        if not entry.is_dir(follow_symlinks=False):
            if _matches(parts, self._pattern):
                folder.files.append(path)
        elif "**" in self._pattern or len(parts) < len(self._pattern):
            folder.folders.append(path)


def _matches(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    if not pattern or not parts:
        return not pattern and not parts
    if pattern[0] == "**":
        return len(pattern) == 1 or any(_matches(parts[start:], pattern[1:]) for start in range(len(parts)))
    return fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])
