"""Copies the files that a cockpit tails from a remote run's folder into the local one, as they change."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from quorum_engine.contracts.hosts import Mirror
from quorum_engine.hosts.archive import PIECE_BYTES
from quorum_engine.hosts.wire import Refusal, Wire
from quorum_engine.sandbox import layout
from quorum_engine.sandbox.beneath import open_beneath
from quorum_engine.store.files import private, write_atomic

GROWING = (layout.SESSION, layout.OUTPUT)
REPLACED = (layout.PHASE, layout.SCREEN)
MAX_MIRRORED_BYTES = 1 << 30
_POLL_SECONDS = 0.1


def sizes(run_dir: Path) -> dict[str, int]:
    return {name: path.stat().st_size for name in GROWING if (path := run_dir / name).is_file()}


async def send_changes(wire: Wire, run_dir: Path, known: dict[str, int]) -> None:
    """Never returns."""
    offsets, stamps = dict.fromkeys(GROWING, 0) | known, dict[str, tuple[int, int]]()
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        for name in GROWING:
            while offsets[name] < MAX_MIRRORED_BYTES and (data := _read(run_dir, name, offsets[name])):
                await wire.send(Mirror(name=name, offset=offsets[name]), data)
                offsets[name] += len(data)
        for name in REPLACED:
            with suppress(FileNotFoundError):
                status = os.lstat(run_dir / name)
                if stamps.get(name) != (stamp := (status.st_ino, status.st_mtime_ns)):
                    stamps[name] = stamp
                    await wire.send(Mirror(name=name), _read(run_dir, name, 0))


def apply(run_dir: Path, change: Mirror, data: bytes) -> None:
    if change.name not in (REPLACED if change.offset is None else GROWING):
        raise Refusal(f"{change.name[:200]!r} is no file that is mirrored")
    with suppress(OSError):  # it is only for display, and the whole file comes with the results
        if change.offset is None:
            write_atomic(run_dir / change.name, data)
        elif change.offset < MAX_MIRRORED_BYTES:
            with open(run_dir / change.name, "ab", opener=private) as file:
                if file.tell() == change.offset:
                    file.write(data)


def _read(run_dir: Path, name: str, offset: int) -> bytes:
    try:
        with open_beneath(run_dir, name) as file:
            size = os.fstat(file.fileno()).st_size
            return os.pread(file.fileno(), min(max(size - offset, 0), PIECE_BYTES), offset)
    except OSError:
        return b""
