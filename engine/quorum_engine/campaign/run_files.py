"""Reads the files of a batch's runs for a client, following no link."""

import itertools
import os
from contextlib import suppress
from pathlib import Path

from quorum_engine.campaign.client import RunFile
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.sandbox import layout
from quorum_engine.sandbox.beneath import open_beneath, walk_beneath
from quorum_engine.store.runs import read_json
from quorum_engine.trace.session_file import encode

MAX_LISTED = 5000
_NOT_LISTED = layout.REPLACEABLE | {".git"}


class RunFiles:
    """A TSQ run has no session.jsonl, so with `tsq` one is made from its trajectory."""

    def __init__(self, root: Path, *, tsq: bool) -> None:
        self._root = root
        self._tsq = tsq
        self._session = ("", b"")

    def stat(self, run_id: str, path: str) -> RunFile | None:
        if self._tsq and path == layout.SESSION:
            return RunFile(path, len(self._made_session(run_id)), 0)
        try:
            with open_beneath(self._root, f"{run_id}/{path}") as file:
                status = os.fstat(file.fileno())
        except OSError:
            return None
        return RunFile(path, status.st_size, status.st_mtime)

    def read(self, run_id: str, path: str, offset: int, size: int) -> bytes:
        if self._tsq and path == layout.SESSION:
            return self._made_session(run_id)[offset : offset + size]
        try:
            with open_beneath(self._root, f"{run_id}/{path}") as file:
                return os.pread(file.fileno(), size, offset)
        except OSError:
            return b""

    def listing(self, run_id: str) -> list[RunFile]:
        run_dir, found = self._root / Path(run_id).name, list[RunFile]()
        with suppress(OSError), os.scandir(run_dir) as entries:
            for entry in sorted(entries, key=lambda entry: (_rank(entry), entry.name)):
                is_folder = entry.is_dir(follow_symlinks=False)
                below = walk_beneath(run_dir, entry.name, _NOT_LISTED) if is_folder else [(entry.name, entry)]
                paths = sorted(path for path, _ in itertools.islice(below, max(0, MAX_LISTED - len(found))))
                found += filter(None, (self.stat(run_id, path) for path in paths))
        return found

    def _made_session(self, run_id: str) -> bytes:
        from quorum_engine.trace.atif_import import from_atif

        if self._session[0] != run_id:
            try:
                events = from_atif(read_json(self._root / run_id / layout.TRAJECTORY), tsq=True).in_order()
            except (ConfigError, ValueError):
                events = []
            self._session = (run_id, b"".join(map(encode, events)))
        return self._session[1]


def _rank(entry: os.DirEntry[str]) -> tuple[bool, bool, bool]:
    return entry.name not in layout.EVIDENCE - {layout.YARD, layout.TMP}, entry.name == layout.HOME, entry.is_dir()
