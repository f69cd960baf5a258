"""A run's workdir and the folders beside it, as the agent left them: without what the post-checks then did there."""

import json
import os
import stat
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePath
from typing import NamedTuple

from quorum_engine.sandbox import layout
from quorum_engine.sandbox.beneath import read_beneath

UNDO = f"{layout.BEFORE_CHECKS}/undo.json"
"""`added`: what the post-checks made. `lost`: what they changed or removed, and of which no original was kept."""
ORIGINALS = f"{layout.BEFORE_CHECKS}/files"
PACKAGES = frozenset({"node_modules", ".venv", "__pycache__"})
CACHES = frozenset({"__pycache__", ".cache", ".npm", ".vite"})


class Entry(NamedTuple):
    path: str
    """From the run's folder."""
    root: Path
    """The folder under which `path` is stored."""
    status: os.stat_result

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.status.st_mode)

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.status.st_mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.status.st_mode)


def stored(run_dir: Path, skip: frozenset[str] = frozenset()) -> Iterator[Entry]:
    """What is there now, each folder before its content. No link is followed."""
    for name, root in _tops(run_dir).items():
        yield from walk(root, name, skip)


def walk(root: Path, top: str, skip: frozenset[str] = frozenset()) -> Iterator[Entry]:
    pending, prefix = [top], f"{root}/"
    while pending:
        path = pending.pop()
        try:
            entry = Entry(path, root, os.lstat(prefix + path))
            names = os.listdir(prefix + path) if entry.is_folder else ()
        except OSError:
            continue
        yield entry
        if names:
            pending += [f"{path}/{name}" for name in names if name not in skip]


class Work:
    def __init__(self, run_dir: Path) -> None:
        self._run_dir = run_dir
        undo = json.loads((run_dir / UNDO).read_bytes()) if (run_dir / UNDO).is_file() else {}
        self._added = frozenset(undo.get("added", ()))
        self.lost: frozenset[str] = frozenset(undo.get("lost", ()))

    def entries(self, *, skip_bulk: bool = False) -> Iterator[Entry]:
        skip = PACKAGES | {".git"} if skip_bulk else frozenset()
        yield from (entry for path, entry in self._originals.items() if skip.isdisjoint(path.split("/")))
        for entry in stored(self._run_dir, skip):
            if entry.path not in self._originals and not self._is_added(entry.path):
                yield entry

    def home(self) -> Iterator[Entry]:
        """Of its files no originals are kept, since they may hold a login."""
        return (entry for entry in walk(self._run_dir, layout.HOME) if not self._is_added(entry.path))

    def read(self, path: str, limit: int) -> bytes | None:
        """None for anything but a regular file of the agent's."""
        if "\0" in path or path in self.lost:
            return None
        if path in self._originals:
            return read_beneath(self._run_dir / ORIGINALS, path, limit)
        root = self._tops.get(path.partition("/")[0])
        return None if root is None or self._is_added(path) else read_beneath(root, path, limit)

    @cached_property
    def _tops(self) -> dict[str, Path]:
        return _tops(self._run_dir)

    @cached_property
    def _originals(self) -> dict[str, Entry]:
        root = self._run_dir / ORIGINALS
        return {entry.path: entry for name in _names(root) for entry in walk(root, name)}

    def _is_added(self, path: str) -> bool:
        return bool(self._added) and any(str(one) in self._added for one in (path, *PurePath(path).parents))


def _tops(run_dir: Path) -> dict[str, Path]:
    """Until a run ends, what lies beside its workdir is in the yard."""
    roots = (run_dir, run_dir / layout.YARD)
    tops = {name: root for root in roots for name in _names(root) if name not in {*layout.EVIDENCE, layout.HOME}}
    return tops | {layout.WORKDIR: run_dir}


def _names(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
