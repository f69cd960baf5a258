"""Keeps what is needed to undo, for the judge and for regrades, what post-checks do to the agent's files.

What was there before them is held in a file of the run's, so that a later engine can finish the work of a dead one.
Everything here blocks.
"""

import json
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

from quorum_engine.sandbox import layout
from quorum_engine.sandbox.beneath import read_beneath
from quorum_engine.store.files import private, write_atomic
from quorum_engine.store.work import CACHES, ORIGINALS, PACKAGES, UNDO, Entry, stored, walk

MAX_FILE_BYTES = 16 << 20
MAX_BYTES = 256 << 20
_OFFSET_BYTES = 8


def hold_work(run_dir: Path) -> None:
    """Before the post-checks. The file has the contents, then an index, then where that begins."""
    with open(run_dir / layout.HELD, "wb", opener=private) as file:
        began_ns = os.fstat(file.fileno()).st_ctime_ns
        index = [_hold(entry, file, began_ns) for entry in _watched(run_dir)]
        file.write(json.dumps(index).encode() + file.tell().to_bytes(_OFFSET_BYTES))


def keep_differences(run_dir: Path) -> None:
    """After the post-checks, or once the processes of those that were cut short are gone."""
    with open(run_dir / layout.HELD, "rb") as file:
        file.seek(-_OFFSET_BYTES, os.SEEK_END)
        file.seek(int.from_bytes(file.read()))
        index = json.loads(file.read()[:-_OFFSET_BYTES])
        if (run_dir / ORIGINALS).exists():  # from a try that a crash cut short
            shutil.rmtree(run_dir / ORIGINALS, ignore_errors=True)
        added, changed, lost = _Before(run_dir, file, [_Held(*one) for one in index]).keep_differences()
    if added or changed:
        (run_dir / UNDO).parent.mkdir(exist_ok=True)
        write_atomic(run_dir / UNDO, json.dumps({"added": added, "lost": lost}, indent=2).encode())
    (run_dir / layout.HELD).unlink()


def _watched(run_dir: Path) -> Iterator[Entry]:
    return chain(stored(run_dir), walk(run_dir, layout.HOME, CACHES))


class _Held(NamedTuple):
    path: str
    mode: int
    size: int
    mtime_ns: int
    stamp: str | None
    """None if the file is so new, by its file system's clock, that a write could leave its times as they are."""
    span: tuple[int, int] | None
    """Where its content is in the file, if it was kept."""


def _hold(entry: Entry, file: IO[bytes], began_ns: int) -> _Held:
    status, span = entry.status, None
    if entry.is_folder:
        return _Held(entry.path, status.st_mode, 0, 0, None, None)
    start = file.tell()
    parts, fits = entry.path.split("/"), status.st_size <= min(MAX_FILE_BYTES, MAX_BYTES - start)
    if fits and parts[0] != layout.HOME and PACKAGES.isdisjoint(parts) and (content := _content(entry)) is not None:
        span = start, file.write(content)
    stamp = _stamp(status) if status.st_ctime_ns < began_ns else None
    return _Held(entry.path, status.st_mode, status.st_size, status.st_mtime_ns, stamp, span)


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_ino} {status.st_ctime_ns}"


class _Before:
    def __init__(self, run_dir: Path, file: IO[bytes], held: list[_Held]) -> None:
        self._run_dir = run_dir
        self._file = file
        self._held = {one.path: one for one in held}

    def keep_differences(self) -> tuple[list[str], bool, list[str]]:
        """What was added, whether anything was changed, and of what no original could be kept."""
        now = {entry.path: entry for entry in _watched(self._run_dir)}
        new = {path for path, entry in now.items() if not self._had(entry)}
        added = sorted(path for path in new if path.rpartition("/")[0] not in new)
        changed = [held for path, held in self._held.items() if self._differs(held, now.get(path))]
        return added, bool(changed), [held.path for held in changed if not self._keep(held)]

    def _had(self, entry: Entry) -> bool:
        held = self._held.get(entry.path)
        return held is not None and stat.S_IFMT(held.mode) == stat.S_IFMT(entry.status.st_mode)

    def _differs(self, held: _Held, now: Entry | None) -> bool:
        if now is None or not self._had(now):
            return True
        if now.is_folder:
            return False
        if (now.status.st_mode, now.status.st_size) != (held.mode, held.size):
            return True
        if _stamp(now.status) == held.stamp:
            return False
        if held.span:
            return self._read(held.span) != _content(now)
        return now.status.st_mtime_ns != held.mtime_ns and "/.git/objects/" not in now.path  # git only touches those

    def _keep(self, held: _Held) -> bool:
        is_folder, target = stat.S_ISDIR(held.mode), self._run_dir / ORIGINALS / held.path
        if not (is_folder or held.span) or held.path.partition("/")[0] == layout.HOME:
            return False
        try:
            (target if is_folder else target.parent).mkdir(parents=True, exist_ok=True)
            if held.span and stat.S_ISLNK(held.mode):
                os.symlink(self._read(held.span), target)
            elif held.span:
                target.write_bytes(self._read(held.span))
                target.chmod(held.mode & 0o777)
                os.utime(target, ns=(held.mtime_ns, held.mtime_ns))
        except OSError:
            return False
        return True

    def _read(self, span: tuple[int, int]) -> bytes:
        self._file.seek(span[0])
        return self._file.read(span[1])


def _content(entry: Entry) -> bytes | None:
    if entry.is_link:
        with suppress(OSError):
            return os.fsencode(os.readlink(entry.root / entry.path))
    return read_beneath(entry.root, entry.path, MAX_FILE_BYTES) if entry.is_file else None
