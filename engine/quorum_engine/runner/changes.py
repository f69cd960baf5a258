"""What the agent changed in its workdir. No git runs, so the agent can configure nothing to run or hide a file."""

import hashlib
import os
import re
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING, Literal

from quorum_engine.contracts.verdict import ChangedFile, Changes
from quorum_engine.runner.patch import Content, file_patch
from quorum_engine.sandbox import layout
from quorum_engine.sandbox.beneath import open_beneath, read_beneath

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_TEXT_BYTES = 8 << 20
MAX_PATCH_BYTES = 32 << 20
NEVER_COUNTED = layout.REPLACEABLE | {".git"}
_CLOCK_TICK_NS = 2_000_000_000  # the coarsest file times in use


@dataclass(frozen=True, slots=True)
class _Saved:
    stamp: tuple[int, int, int] | None
    """None if the file is so new that a further write could leave its times as they are."""
    mode: int
    offset: int
    size: int
    lines: int | None


class Baseline:
    """The workdir after setup. Only the .gitignore files of that moment decide what counts."""

    def __init__(self, workdir: Path) -> None:
        self._workdir = workdir
        self._store = SpooledTemporaryFile(1 << 16)  # noqa: SIM115
        self._rules: dict[str, GitIgnoreSpec] = {}
        self._folders = {""}
        self._saved: dict[str, _Saved] = {}
        settled = time.time_ns() - _CLOCK_TICK_NS
        for path, status in self._walk(learning=True):
            content = self._content(path, status)
            stamp = _stamp(status) if status.st_ctime_ns < settled else None
            self._saved[path] = _Saved(stamp, content.mode, self._store.tell(), len(content.data), content.lines)
            self._store.write(content.data)

    def compare(self) -> tuple[Changes, bytes]:
        """The changes, and their unified diff."""
        now = dict(self._walk(learning=False))
        files, patch = [], bytearray()
        for path in sorted(now.keys() | self._saved.keys()):
            saved, status = self._saved.get(path), now.get(path)
            if saved and status and saved.stamp == _stamp(status):
                continue
            before = self._restore(saved) if saved else None
            after = self._content(path, status) if status else None
            if before != after:
                name = os.fsencode(path).decode(errors="replace")
                added, removed, text = file_patch(name, before, after)
                files.append(ChangedFile(path=name, status=_status(before, after), added=added, removed=removed))
                patch += text if len(patch) < MAX_PATCH_BYTES else text[: text.index(b"\n") + 1]
        return Changes(files=tuple(files)), bytes(patch)

    def close(self) -> None:
        self._store.close()

    def _walk(self, *, learning: bool) -> Iterator[tuple[str, os.stat_result]]:
        pending = [""]
        while pending:
            folder = pending.pop()
            try:
                with os.scandir(self._workdir / folder) as listing:
                    entries = {entry.name: entry.stat(follow_symlinks=False) for entry in listing}
            except OSError:
                continue
            if learning:
                self._learn(folder, entries)
            elif ".git" in entries and folder not in self._folders and self._is_worktree(folder):
                yield folder[:-1], os.lstat(self._workdir / folder)
                continue
            for name, status in entries.items():
                path = f"{folder}{name}/" if stat.S_ISDIR(status.st_mode) else folder + name
                if name in NEVER_COUNTED or self._is_ignored(path):
                    continue
                if path.endswith("/"):
                    pending.append(path)
                else:
                    yield path, status

    def _is_worktree(self, folder: str) -> bool:
        """A second checkout of the workdir's own repository is one entry, not a copy of every file."""
        pointer = os.fsdecode(read_beneath(self._workdir, f"{folder}.git", 4096) or b"")
        name = pointer.strip().rpartition("/.git/worktrees/")[2]
        back = read_beneath(self._workdir, f".git/worktrees/{name}/gitdir", 4096) if name else None
        return os.fsdecode(back or b"").strip().endswith(f"/{folder}.git")

    def _learn(self, folder: str, entries: dict[str, os.stat_result]) -> None:
        self._folders.add(folder)
        if ".gitignore" in entries and (text := read_beneath(self._workdir, f"{folder}.gitignore")):
            from pathspec import GitIgnoreSpec

            rules = GitIgnoreSpec([])
            for line in text.decode("utf-8-sig", "replace").splitlines():
                with suppress(ValueError, re.error):  # git lets a malformed pattern match nothing
                    rules += GitIgnoreSpec.from_lines([line])
            self._rules[folder] = rules

    def _is_ignored(self, path: str) -> bool:
        end = len(path) - 1
        while self._rules and end >= 0:
            end = path.rfind("/", 0, end)
            rules = self._rules.get(path[: end + 1])
            if rules and (ignored := rules.check_file(path[end + 1 :]).include) is not None:
                return ignored
        return False

    def _content(self, path: str, status: os.stat_result) -> Content:
        if stat.S_ISLNK(status.st_mode):
            return Content(0o120000, os.fsencode(os.readlink(self._workdir / path)))
        mode = 0o100755 if status.st_mode & 0o100 else 0o100644
        try:
            with open_beneath(self._workdir, path) as file:
                if status.st_size <= MAX_TEXT_BYTES:
                    return Content(mode, file.read())
                digest, lines, is_binary = hashlib.sha256(), 0, False
                while not is_binary and (block := file.read(1 << 20)):
                    digest.update(block)
                    lines, is_binary = lines + block.count(b"\n"), b"\0" in block
                fingerprint = digest.digest() + (repr(_stamp(status)).encode() if is_binary else b"")
                return Content(mode, fingerprint, 0 if is_binary else lines)
        except OSError:  # a pipe, a socket, a nested repository, or unreadable
            return Content(mode, b"", 0)

    def _restore(self, saved: _Saved) -> Content:
        self._store.seek(saved.offset)
        return Content(saved.mode, self._store.read(saved.size), saved.lines)


def _status(before: Content | None, after: Content | None) -> Literal["added", "modified", "deleted"]:
    return "modified" if before and after else "added" if after else "deleted"


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_ctime_ns
