"""A copy of a finished run's folders, in which post-checks can run again."""

import os
import re
import shutil
from itertools import chain
from pathlib import Path

from quorum_engine.contracts.verdict import Verdict
from quorum_engine.sandbox import layout
from quorum_engine.sandbox.beneath import open_beneath, read_beneath
from quorum_engine.store.work import Entry, Work

_MAX_POINTER_BYTES = 1 << 20
_GIT_POINTERS = re.compile(r"(.*/)?(\.git|\.git/(.*/)?(gitdir|commondir|alternates)|\.quorum-launch-cwd)")
_HOLDS_PATHS = re.compile(
    r".*/(\.git/(.*/)?config(\.worktree)?|\.?venv/(bin/[^/]+|pyvenv\.cfg)|node_modules/\.bin/[^/]+"
    r"|site-packages/(__editable__[^/]*|[^/]+\.(pth|egg-link)))"
)


def where_it_ran(run_dir: Path, verdict: Verdict) -> Path:
    """Another folder, if the run was on another host or has been moved."""
    stated = Path(verdict.provenance.run_dir or "")
    return stated if stated.is_absolute() and stated.name == run_dir.name else run_dir


class Replica:
    """Git, virtual environments and links name the run's folder, and in the copy they name the copy's. It blocks."""

    def __init__(self, run_dir: Path, target: Path, ran_in: Path) -> None:
        self._run_dir = run_dir
        self._target = target
        self._old, self._new = os.fsencode(ran_in), os.fsencode(target)
        # TSQ does not record where a run was, so where a line is one path, the run's name finds its folder.
        self._prefix = re.compile(rb"^(gitdir: |)/.*/" + re.escape(os.fsencode(run_dir.name)) + rb"(?=/|$)", re.M)

    def make(self) -> None:
        work, folders = Work(self._run_dir), []
        self._target.mkdir()
        for entry in chain(work.entries(), work.home()):
            path = self._target / entry.path
            if entry.is_folder:
                path.mkdir(exist_ok=True)
                folders.append(entry)
            elif entry.is_link:
                os.symlink(self._repointed(os.fsencode(os.readlink(entry.root / entry.path))), path)
            elif entry.is_file:
                self._copy(entry, path)
        for entry in folders:
            (self._target / entry.path).chmod(entry.status.st_mode & 0o777 | 0o700)
        if trajectory := read_beneath(self._run_dir, layout.TRAJECTORY, 1 << 32):
            (self._target / layout.TRAJECTORY).write_bytes(trajectory.replace(self._old, self._new))

    def _copy(self, entry: Entry, path: Path) -> None:
        if not os.access(entry.root / entry.path, os.R_OK):
            raise OSError(f"{entry.root / entry.path} cannot be read, so it cannot be copied; chmod it, and try again")
        is_small = entry.status.st_size <= _MAX_POINTER_BYTES
        with open_beneath(entry.root, entry.path) as source, path.open("xb") as copy:
            if is_small and _GIT_POINTERS.fullmatch(entry.path):
                copy.write(self._repointed(source.read()))
            elif is_small and _HOLDS_PATHS.fullmatch(entry.path):
                data = source.read()
                copy.write(data if b"\0" in data else data.replace(self._old, self._new))
            else:
                shutil.copyfileobj(source, copy)
        path.chmod(entry.status.st_mode & 0o777)
        os.utime(path, ns=(entry.status.st_atime_ns, entry.status.st_mtime_ns))

    def _repointed(self, text: bytes) -> bytes:
        return self._prefix.sub(lambda found: found[1] + self._new, text)
