"""Keeps what is needed to undo, for the judge and for regrades, what post-checks do to the agent's files.

What was there before them is held in a file of the run's, so that a later engine can finish the work of a dead one.
Everything here blocks.
"""

import hashlib
import json
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from quorum_engine.checks.script import literal_checks
from quorum_engine.contracts.run import RunSpec
from quorum_engine.sandbox import layout, tags
from quorum_engine.sandbox.beneath import read_beneath
from quorum_engine.store.files import private, write_atomic
from quorum_engine.store.work import ORIGINALS, PACKAGES, UNDO, Entry, stored, walk

MAX_FILE_BYTES = 16 << 20
MAX_BYTES = 256 << 20
_CACHES = frozenset({"__pycache__", ".cache", ".npm", ".vite"})
_OFFSET_BYTES = 8


def runs_commands(spec: RunSpec) -> bool:
    """Post-checks that run no command change nothing, and need nothing but the files."""
    checks = literal_checks(spec.scenario.checks, "post")
    return checks is None or any("command-succeeds" in words for words in checks)


def hold_work(spec: RunSpec) -> None:
    """Before the post-checks. The file has the contents, then an index, then where that begins."""
    with open(spec.run_dir / layout.HELD, "wb", opener=private) as file:
        held = [_hold(entry, file) for entry in stored(spec.run_dir)]
        index = {"held": held, "home": _home_digest(spec.run_dir), "passing": _passing(spec)}
        file.write(json.dumps(index).encode() + file.tell().to_bytes(_OFFSET_BYTES))


def keep_differences(run_dir: Path, *, cut: bool) -> None:
    """After the post-checks, or once the processes of those that were `cut` short are gone."""
    with open(run_dir / layout.HELD, "rb") as file:
        file.seek(-_OFFSET_BYTES, os.SEEK_END)
        file.seek(int.from_bytes(file.read()))
        index = json.loads(file.read()[:-_OFFSET_BYTES])
        shutil.rmtree(run_dir / ORIGINALS, ignore_errors=True)
        added, changed, lost = _Before(run_dir, file, [_Held(*one) for one in index["held"]]).keep_differences()
    undo: dict[str, object] = {"added": added, "lost": lost}
    if why := cut and (index["passing"] or _spoiled(run_dir, lost, index["home"])):
        undo["unrepeatable"] = why
    if added or changed or why:
        (run_dir / UNDO).parent.mkdir(exist_ok=True)
        write_atomic(run_dir / UNDO, json.dumps(undo, indent=2).encode())
    (run_dir / layout.HELD).unlink()


def _passing(spec: RunSpec) -> str | None:
    """What the post-checks may use, and what ends with the run."""
    if tags.living(tags.family(str(spec.run_dir))):
        return "its post-checks may need a process that ended with the run"
    if "/tmp" in spec.scenario.checks and any(entry.is_file for entry in walk(spec.run_dir, layout.TMP)):
        return "its post-checks may need its /tmp, which ended with the run"
    return None


def _spoiled(run_dir: Path, lost: list[str], home: str) -> str | None:
    if paths := [path for path in lost if _CACHES.isdisjoint(path.split("/"))]:
        return f"its post-checks changed {min(paths)}, of which no copy was kept"
    return "its post-checks changed its home" if _home_digest(run_dir) != home else None


def _home_digest(run_dir: Path) -> str:
    files = (
        (entry.path, entry.status.st_size, entry.status.st_mtime_ns)
        for entry in walk(run_dir, layout.HOME, _CACHES)
        if not (entry.is_folder or entry.path.startswith(f"{layout.HOME}/.checks-"))
    )
    return hashlib.sha256(json.dumps(sorted(files)).encode()).hexdigest()


class _Held(NamedTuple):
    path: str
    mode: int
    size: int
    mtime_ns: int
    span: tuple[int, int] | None
    """Where its content is in the file, if it was kept."""


def _hold(entry: Entry, file: IO[bytes]) -> _Held:
    status, start, span = entry.status, file.tell(), None
    fits = status.st_size <= min(MAX_FILE_BYTES, MAX_BYTES - start) and PACKAGES.isdisjoint(entry.path.split("/"))
    if fits and (content := _content(entry)) is not None:
        span = start, file.write(content)
    return _Held(entry.path, status.st_mode, status.st_size, status.st_mtime_ns, span)


class _Before:
    def __init__(self, run_dir: Path, file: IO[bytes], held: list[_Held]) -> None:
        self._run_dir = run_dir
        self._file = file
        self._held = {one.path: one for one in held}

    def keep_differences(self) -> tuple[list[str], bool, list[str]]:
        """What was added, whether anything was changed, and of what no original could be kept."""
        now = {entry.path: entry for entry in stored(self._run_dir)}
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
        if held.span:
            return self._read(held.span) != _content(now)
        return now.status.st_mtime_ns != held.mtime_ns and "/.git/objects/" not in now.path  # git only touches those

    def _keep(self, held: _Held) -> bool:
        is_folder, target = stat.S_ISDIR(held.mode), self._run_dir / ORIGINALS / held.path
        if not (is_folder or held.span):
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
