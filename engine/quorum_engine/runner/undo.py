"""Keeps what is needed to undo, for the judge and for regrades, what post-checks do to the agent's files."""

import asyncio
import json
import os
import stat
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile

from quorum_engine.checks.script import literal_checks
from quorum_engine.contracts.run import RunSpec
from quorum_engine.sandbox.beneath import read_beneath
from quorum_engine.store.files import write_atomic
from quorum_engine.store.work import ORIGINALS, PACKAGES, UNDO, Entry, stored

MAX_FILE_BYTES = 16 << 20
MAX_BYTES = 256 << 20


@asynccontextmanager
async def undoable(spec: RunSpec) -> AsyncIterator[None]:
    """Around the post-checks. Those that run no command change nothing."""
    checks = literal_checks(spec.scenario.checks, "post")
    if checks is not None and not any("command-succeeds" in words for words in checks):
        yield
        return
    with SpooledTemporaryFile(1 << 20) as spool:
        before = await asyncio.to_thread(_Before, spec.run_dir, spool)
        try:
            yield
        finally:
            await asyncio.to_thread(before.keep_differences)


@dataclass(frozen=True, slots=True)
class _Held:
    entry: Entry
    span: tuple[int, int] | None
    """Where its content is in the spool, if it was kept."""


class _Before:
    def __init__(self, run_dir: Path, spool: "SpooledTemporaryFile[bytes]") -> None:
        self._run_dir = run_dir
        self._spool = spool
        self._held = {entry.path: _Held(entry, self._hold(entry)) for entry in stored(run_dir)}

    def keep_differences(self) -> None:
        now = {entry.path: entry for entry in stored(self._run_dir)}
        new = {path for path, entry in now.items() if not self._had(entry)}
        added = sorted(path for path in new if path.rpartition("/")[0] not in new)
        changed = [held for path, held in self._held.items() if self._differs(held, now.get(path))]
        lost = [held.entry.path for held in changed if not self._keep(held)]
        if added or changed:
            (self._run_dir / UNDO).parent.mkdir(exist_ok=True)
            write_atomic(self._run_dir / UNDO, json.dumps({"added": added, "lost": lost}, indent=2).encode())

    def _hold(self, entry: Entry) -> tuple[int, int] | None:
        start, size = self._spool.tell(), entry.status.st_size
        if size > MAX_FILE_BYTES or start + size > MAX_BYTES or not PACKAGES.isdisjoint(entry.path.split("/")):
            return None
        content = _content(entry)
        return None if content is None else (start, self._spool.write(content))

    def _had(self, entry: Entry) -> bool:
        held = self._held.get(entry.path)
        return held is not None and stat.S_IFMT(held.entry.status.st_mode) == stat.S_IFMT(entry.status.st_mode)

    def _differs(self, held: _Held, now: Entry | None) -> bool:
        then = held.entry.status
        if now is None or not self._had(now):
            return True
        if now.is_folder:
            return False
        if (now.status.st_mode, now.status.st_size) != (then.st_mode, then.st_size):
            return True
        if held.span:
            return self._read(held.span) != _content(now)
        return now.status.st_mtime_ns != then.st_mtime_ns and "/.git/objects/" not in now.path  # git only touches those

    def _keep(self, held: _Held) -> bool:
        entry, target = held.entry, self._run_dir / ORIGINALS / held.entry.path
        if not (entry.is_folder or held.span):
            return False
        try:
            (target if entry.is_folder else target.parent).mkdir(parents=True, exist_ok=True)
            if held.span and entry.is_link:
                os.symlink(self._read(held.span), target)
            elif held.span:
                target.write_bytes(self._read(held.span))
                target.chmod(entry.status.st_mode & 0o777)
                os.utime(target, ns=(entry.status.st_atime_ns, entry.status.st_mtime_ns))
        except OSError:
            return False
        return True

    def _read(self, span: tuple[int, int]) -> bytes:
        self._spool.seek(span[0])
        return self._spool.read(span[1])


def _content(entry: Entry) -> bytes | None:
    if entry.is_link:
        with suppress(OSError):
            return os.fsencode(os.readlink(entry.root / entry.path))
    return read_beneath(entry.root, entry.path, MAX_FILE_BYTES) if entry.is_file else None
