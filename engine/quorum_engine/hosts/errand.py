"""The engine's side of one remote run: it is asked for, followed over as many links as it takes, and brought home."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NoReturn

from pydantic import ValidationError

from quorum_engine.contracts import hosts as h
from quorum_engine.contracts.clock import iso
from quorum_engine.contracts.journal import Spending
from quorum_engine.contracts.run import RunSpec
from quorum_engine.contracts.verdict import Verdict
from quorum_engine.hosts import mirror
from quorum_engine.hosts.archive import Packer
from quorum_engine.hosts.host import HostLink
from quorum_engine.hosts.parcels import Parcels
from quorum_engine.hosts.tether import Tether
from quorum_engine.hosts.transfer import Arrival, disarm, receive_archive, send_archive, settle
from quorum_engine.hosts.transport import AtWork
from quorum_engine.hosts.wire import MAX_FRAME_BYTES, LinkDown, Refusal, Wire, first_of
from quorum_engine.runner.regrade import next_folder
from quorum_engine.runner.ungraded import is_ungraded
from quorum_engine.sandbox import layout
from quorum_engine.sandbox.beneath import read_beneath
from quorum_engine.store.files import pretty, pretty_shape, write_atomic
from quorum_engine.store.flush import flush_tree


class NoResults(Exception):
    """The run is not on the host, and never will be."""


@dataclass(frozen=True)
class Outfit:
    """What a run needs besides its spec."""

    shelf: Parcels
    parcels: tuple[h.Parcel, ...]
    variables: dict[str, str] = field(repr=False)
    credentials: str


@dataclass
class Errand:
    spec: RunSpec
    link: HostLink
    started: float
    spending: Spending
    may_start: bool
    finished_only: bool = False
    grading: bool = False
    was_sent: bool = False
    was_seen: bool = False
    _throttles: int = 0

    @property
    def may_have_begun(self) -> bool:
        return self.was_sent or not self.may_start

    async def run(self, tether: Tether, outfit: Outfit) -> Verdict:
        """Raises NoResults, AtWork, RunLost or Refusal."""
        while True:
            with suppress(LinkDown):
                return await self.try_once(tether, outfit)
            await asyncio.sleep(0.05)

    async def try_once(self, tether: Tether, outfit: Outfit) -> Verdict:
        """Raises LinkDown too."""
        with await self._reach(tether) as wire:
            try:
                return await self._attend(wire, outfit)
            finally:
                self.link.lease.on_grant = None

    async def _reach(self, tether: Tether) -> Wire:
        if self.may_have_begun:
            return await tether.open(self.spec.run_id)
        return await first_of(tether.open(self.spec.run_id, fresh=True), self._until_withdrawn())

    async def _until_withdrawn(self) -> NoReturn:
        await self.link.stop.wait()
        raise NoResults

    async def _attend(self, wire: Wire, outfit: Outfit) -> Verdict:
        request = h.Attend(
            run_id=self.spec.run_id,
            spec=self.spec,
            sent=time.time(),
            may_start=self.may_start and not self.was_seen and not self.link.stop.is_set(),
            finished_only=self.finished_only,
            grading=self.grading,
            allow=self.link.lease.allow,
            parcels=outfit.parcels,
            variables=outfit.variables,
            credentials=outfit.credentials,
            started=self.started,
            spending=self.spending,
            mirrored=mirror.sizes(self.spec.run_dir),
        )
        self.was_sent = True
        await wire.send(request)
        first = await supply(wire, outfit.shelf)
        if self.grading:
            await first_of(send_archive(wire, Packer(self.spec.run_dir)), self._until_withdrawn())
        self.link.lease.on_grant = wire.post
        if self.link.lease.allow != request.allow:
            wire.post(self.link.lease.allow)
        piece = await first_of(self._follow(wire, *first), self._pass_on_stop(wire))
        async with receive_archive(wire, self.spec.run_dir, piece) as arrival:
            verdict = await asyncio.to_thread(self._keep, arrival)
        with suppress(LinkDown, Refusal):
            await wire.send(h.Done(whole=not arrival.left_out))
            await wire.receive()  # it hangs up once it has let go of its copy
        return verdict

    async def _follow(self, wire: Wire, message: h.Message, data: bytes) -> tuple[h.Piece, bytes]:
        while not isinstance(message, h.Piece):
            if isinstance(message, h.Absent):
                raise AtWork if message.at_work else NoResults
            if isinstance(message, h.Progress):
                self._note(message)
            elif isinstance(message, h.Mirror):
                mirror.apply(self.spec.run_dir, message, data)
            message, data = await wire.receive()
        return message, data

    async def _pass_on_stop(self, wire: Wire) -> tuple[h.Piece, bytes]:
        await self.link.stop.wait()
        wire.post(h.Halt())
        return await asyncio.Future()

    def _note(self, progress: h.Progress) -> None:
        self.was_seen = True
        if self.finished_only:
            return
        self.link.entered(progress.phase)
        if progress.spending != self.spending:
            self.spending = progress.spending
            self.link.spent(progress.spending)
        if progress.throttles > self._throttles:
            self._throttles = progress.throttles
            self.link.throttled(progress.retry_after)
        self.link.lease.accepted(progress.serial)

    def _keep(self, arrival: Arrival) -> Verdict:
        verdict, text = checked_verdict(arrival)
        if arrival.left_out:
            note = f"{arrival.left_out} files could not be brought here, and stay in ~/.quorum/runs on the host"
            verdict = verdict.model_copy(update={"notes": (*verdict.notes, note)})
            text = pretty_shape(verdict)
        folder = next_folder(self.spec.run_dir) if self.grading else self.spec.run_dir
        folder.mkdir(exist_ok=True)
        if is_ungraded(verdict):
            flush_tree(arrival.folder)
        settle(arrival.folder, folder, text, durable=self.spec.arm.is_paid)
        return verdict


async def supply(wire: Wire, shelf: Parcels) -> tuple[h.Message, bytes]:
    """Sends each parcel that the worker asks for, and returns the first other thing that it says."""
    while True:
        message, data = await wire.receive()
        if not isinstance(message, h.Need):
            return message, data
        await send_archive(wire, shelf.archive(message.digest))


def checked_verdict(arrival: Arrival) -> tuple[Verdict, bytes]:
    """Makes a run that has arrived safe to keep, and reads its verdict."""
    disarm(arrival.folder)
    if arrival.left_out:  # so that a regrade does not take a missing file for the agent's failure
        record = {"schema_version": 1, "pruned_at": iso(time.time()), "paths": []}
        write_atomic(arrival.folder / layout.PRUNED, pretty(record))
    text = read_beneath(arrival.folder, layout.VERDICT, MAX_FRAME_BYTES) or b""
    try:
        return Verdict.model_validate_json(text), text
    except ValidationError:
        raise Refusal("the results hold no readable verdict") from None
