"""Sends and receives folders over a wire."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from quorum_engine.contracts.hosts import Piece
from quorum_engine.hosts import archive
from quorum_engine.hosts.wire import Refusal, Wire
from quorum_engine.sandbox import layout
from quorum_engine.store.files import write_atomic
from quorum_engine.store.work import ORIGINALS, walk

_STAGING = ".incoming-"
_NEVER_LINKS = {name.casefold() for name in (*layout.EVIDENCE, layout.HOME, layout.WORKDIR)}


@dataclass(frozen=True)
class Arrival:
    folder: Path
    left_out: int


async def send_archive(wire: Wire, pieces: Iterable[bytes]) -> None:
    rest = iter(pieces)

    def two() -> list[bytes]:
        return [piece for piece in (next(rest, None), next(rest, None)) if piece is not None]

    while len(taken := await asyncio.to_thread(two)) == 2:
        await wire.send(Piece(), b"".join(taken))
    left_out = len(pieces.left_out) if isinstance(pieces, archive.Packer) else 0
    await wire.send(Piece(last=True, left_out=left_out), b"".join(taken))


@asynccontextmanager
async def receive_archive(wire: Wire, parent: Path, first: tuple[Piece, bytes] | None = None) -> AsyncIterator[Arrival]:
    """Unpacks it in a new folder below `parent`. What the caller does not move out of that is removed."""
    staging = parent / f"{_STAGING}{os.urandom(8).hex()}"
    try:
        with tempfile.SpooledTemporaryFile(4 * archive.PIECE_BYTES, dir=str(parent)) as spool:
            piece, data = first or await wire.expect(Piece)
            while not piece.last:
                spool.write(data)
                if spool.tell() > archive.MAX_BYTES:
                    raise Refusal(f"the archive is larger than {archive.MAX_BYTES >> 30} GiB")
                piece, data = await wire.expect(Piece)
            spool.write(data)
            spool.seek(0)
            staging.mkdir(mode=0o700)
            unnamed = await asyncio.to_thread(archive.unpack, spool, staging)
        yield Arrival(staging, piece.left_out + unnamed)
    finally:
        try:
            staging.rmdir()
        except FileNotFoundError:
            pass
        except OSError:
            await asyncio.to_thread(archive.remove_tree, staging)


def disarm(arrived: Path) -> None:
    """Removes the links that stand where quorum reads or writes a run's evidence."""
    with os.scandir(arrived) as entries:
        for entry in [entry for entry in entries if entry.name.casefold() in _NEVER_LINKS]:
            if entry.is_symlink():
                os.unlink(entry)
            elif entry.name.casefold() in layout.EVIDENCE and entry.is_dir():
                for link in [one.path for one in walk(arrived, entry.name) if one.is_link]:
                    if not link.startswith(f"{ORIGINALS}/"):  # those are the agent's own
                        (arrived / link).unlink()


def settle(arrived: Path, run_dir: Path, verdict: bytes, *, durable: bool) -> None:
    """Moves a run's files into its folder. The verdict comes last, since it is what says that a run is whole."""
    present = set(os.listdir(run_dir)) - {arrived.name}
    for name in (name for name in present if name.startswith(_STAGING)):
        archive.remove_tree(run_dir / name)
    for name in os.listdir(arrived):
        source, target = arrived / name, run_dir / name
        if name.casefold() == layout.VERDICT:
            source.unlink()
            continue
        if name in present and target.is_dir() and not target.is_symlink():
            archive.remove_tree(target)
        elif name in present and source.is_dir():
            target.unlink()
        if durable and name in layout.EVIDENCE and source.is_file():
            with source.open("rb") as file:
                os.fsync(file.fileno())
        source.replace(target)
    write_atomic(run_dir / layout.VERDICT, verdict, durable=durable)
