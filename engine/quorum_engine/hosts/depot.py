"""What a worker keeps on its machine's disk. Several workers, of several versions, may share it."""

import asyncio
import os
import tempfile
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

from quorum_engine.contracts.hosts import Need, Parcel
from quorum_engine.hosts.archive import remove_tree
from quorum_engine.hosts.transfer import receive_archive
from quorum_engine.hosts.wire import Refusal, Wire
from quorum_engine.sandbox.view import DEPOT
from quorum_engine.store.flush import flush_tree
from quorum_engine.store.locks import locked

KEPT_SECONDS = 30 * 86_400


class Depot:
    def __init__(self) -> None:
        self.root = (Path.home() / DEPOT).resolve()
        self.runs = self.root / "runs"
        self.results = self.root / "results"
        """Of the batches whose engine is on this machine."""
        self._parcels = self.root / "parcels"
        self._claims = self.root / "claims"
        for folder in (self.root, self.runs, self._parcels, self._claims):
            folder.mkdir(mode=0o700, exist_ok=True)

    async def stock(self, wire: Wire, parcels: Iterable[Parcel]) -> dict[Path, Path]:
        """Asks for the parcels that are not here. Returns where each one's origin is on this machine."""
        places = {}
        for parcel in parcels:
            place = places[parcel.origin] = self._parcels / parcel.digest / (parcel.origin.name or "lab")
            if not place.is_dir():
                await self._fetch(wire, parcel, place)
            os.utime(place.parent)
        return places

    @asynccontextmanager
    async def borrow(self, wire: Wire, run_id: str) -> AsyncIterator[Path]:
        """Receives a copy of a run's folder. It lies among the parcels, so one that a crash leaves is pruned.

        The place where the run was leads to it, since the work may name that, and only bubblewrap can redirect it.
        """
        scratch, old_place = Path(tempfile.mkdtemp(dir=self._parcels)), self.runs / run_id
        try:
            async with receive_archive(wire, scratch) as arrival:
                if arrival.left_out:
                    raise Refusal(f"{arrival.left_out} of the run's files could not be brought back")
                arrival.folder.rename(scratch / run_id)
            with suppress(OSError):  # the run itself may still be there
                old_place.unlink(missing_ok=True)
                old_place.symlink_to(scratch / run_id)
            yield scratch / run_id
        finally:
            if old_place.resolve().parent == scratch:
                old_place.unlink()
            await asyncio.to_thread(remove_tree, scratch)

    def claim(self, run_id: str) -> bool:
        """True the first time that a run is named, and never again: the claim outlives the run's folder."""
        try:
            (self._claims / run_id).touch(0o600, exist_ok=False)
        except FileExistsError:
            return False
        return True

    def hold(self, run_id: str) -> ExitStack:
        """Marks the run as having a live worker. Raises BlockingIOError if it has one."""
        holding = ExitStack()
        holding.enter_context(locked(self._claims / run_id, wait=False))
        return holding

    def prune(self) -> None:
        """Removes what has not been used for a month. Results that nobody has collected stay."""
        for path in (*self._parcels.iterdir(), *self._claims.iterdir()):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > KEPT_SECONDS and not (self.runs / path.name).exists():
                    doomed = path.rename(path.with_name(f".{path.name}"))
                    remove_tree(doomed) if doomed.is_dir() else doomed.unlink()

    async def _fetch(self, wire: Wire, parcel: Parcel, place: Path) -> None:
        place.parent.mkdir(exist_ok=True)
        async with _turn(place.parent / ".lock"):
            if not place.is_dir():
                await wire.send(Need(digest=parcel.digest))
                async with receive_archive(wire, place.parent) as arrival:
                    await asyncio.to_thread(flush_tree, arrival.folder)
                    with suppress(OSError):  # another conversation was quicker
                        arrival.folder.rename(place)


@asynccontextmanager
async def _turn(lock: Path, seconds: float = 30) -> AsyncIterator[None]:
    """Waits for whoever is receiving the same parcel, but not for long: their link may be dead."""
    with ExitStack() as stack:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                stack.enter_context(locked(lock, wait=False))
                break
            await asyncio.sleep(0.01)
        yield
