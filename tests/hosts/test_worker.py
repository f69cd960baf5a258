"""A worker in this process, spoken to message by message."""

import asyncio
import os
import socket
from contextlib import asynccontextmanager

import pytest

from quorum_engine.campaign.create import create_batch
from quorum_engine.campaign.draft import draft_batch
from quorum_engine.campaign.plan_file import read_plan
from quorum_engine.campaign.survey import survey_here
from quorum_engine.contracts import hosts as h
from quorum_engine.contracts.journal import Spending, Ticket
from quorum_engine.contracts.run import Conditions
from quorum_engine.contracts.suite import Suite
from quorum_engine.hosts import daemon
from quorum_engine.hosts.errand import checked_verdict, supply
from quorum_engine.hosts.parcels import Parcels
from quorum_engine.hosts.transfer import receive_archive
from quorum_engine.hosts.wire import LinkDown, Refusal, ServedWire, Wire
from quorum_engine.hosts.worker import Worker
from quorum_engine.lab.lab import Lab
from tests.support.campaigns import WORKS
from tests.support.labs import write
from tests.support.tools import until


@pytest.fixture
async def request_(local_lab, home):
    local_lab.scenario()
    local_lab.agent(f"{local_lab.WAITS}; {WORKS}")
    draft = await draft_batch(Lab(local_lab.root), Suite(coding_agents=("stub",)), local_lab.results)
    spec = read_plan(await create_batch(draft)).spec(Ticket("one", "stub", 0), local_lab.results / "the-run")
    return h.Attend(
        run_id=spec.run_id,
        spec=spec,
        sent=1,
        may_start=True,
        allow=h.Allow(),
        credentials="{}",
        started=0,
        spending=Spending(),
    )


@asynccontextmanager
async def talking(worker, message):
    ours, theirs = socket.socketpair()
    serving = asyncio.create_task(ServedWire(*await asyncio.open_connection(sock=theirs)).serve(worker.converse))
    with Wire(*await asyncio.open_connection(sock=ours)) as wire:
        await wire.send(message)
        yield wire
    await serving


async def collect(wire, folder):
    while not isinstance((first := await wire.receive())[0], h.Piece):
        pass
    async with receive_archive(wire, folder, first) as arrival:
        verdict, _ = checked_verdict(arrival)
    await wire.send(h.Done())
    with pytest.raises(LinkDown):
        await wire.receive()
    return verdict


async def test_a_request_that_is_repeated_at_any_time_and_to_any_worker_executes_once(local_lab, request_, tmp_path):
    first, newer = Worker(survey_here), Worker(survey_here)
    for worker in (first, first, newer):
        async with talking(worker, request_) as wire:
            await wire.expect(h.Progress)
    local_lab.go()
    async with talking(newer, request_) as wire:
        assert (await collect(wire, tmp_path)).final == "pass"
    async with talking(first, request_) as wire:
        await wire.expect(h.Absent)
    await until(lambda: not newer.busy)
    assert (len(local_lab.began()), os.listdir(first.depot.runs)) == (1, [])


async def test_a_start_that_arrives_after_the_run_was_given_up_does_nothing(local_lab, request_):
    worker = Worker(survey_here)
    for may_start in (False, True):
        async with talking(worker, request_.model_copy(update={"may_start": may_start})) as wire:
            await wire.expect(h.Absent)
    assert not worker.busy


async def test_a_parcel_is_on_the_disk_before_it_counts_as_present(home, tmp_path, monkeypatch):
    root = write(tmp_path / "lab", {"scenarios/one/story.md": "x"})
    shelf, worker, flushed = Parcels(Lab(root).files(), root / "results"), Worker(survey_here), {}
    (parcel,) = await shelf.of_lab()
    place = worker.depot.root / "parcels" / parcel.digest / "lab"
    monkeypatch.setattr(os, "fsync", lambda file: flushed.update({os.fstat(file).st_ino: place.exists()}))
    async with talking(worker, h.Survey(conditions=Conditions(lab=Lab(root).files()), parcels=(parcel,))) as wire:
        await supply(wire, shelf)
    shelf.close()
    assert flushed == {path.stat().st_ino: False for path in (place, *place.rglob("*"))}


@pytest.mark.parametrize("run_id", ["..", "../x", "/x", ""])
async def test_a_run_id_is_one_name(request_, run_id):
    async with talking(Worker(survey_here), request_.model_copy(update={"run_id": run_id})) as wire:
        with pytest.raises(Refusal, match="not a message"):
            await wire.receive()


async def test_a_worker_listens_for_its_user_alone_and_exits_when_idle(home, monkeypatch, tmp_path):
    monkeypatch.setattr(daemon, "IDLE_SECONDS", 0.5)
    monkeypatch.setattr("sys.prefix", str(tmp_path))
    life = asyncio.create_task(daemon.listen(Worker(survey_here), None))
    path = daemon.socket_path()
    await until(lambda: path.exists() and path.stat().st_mode & 0o777 == 0o600)
    await life
    assert not path.exists()


@pytest.mark.parametrize("is_home", [False, True])
async def test_keys_and_results_stay_here_and_so_does_the_rest_of_a_home(home, tmp_path, is_home):
    private = ("lib/keys", "scenarios/one/.env", ".ssh/id", "results/a", "old/batches/batch-1/plan.json", "big/file")
    files = dict.fromkeys((*private, "scenarios/one/story.md", "lib/helper.sh"), "x") | {".gitignore": "big/\n"}
    root = write(home if is_home else tmp_path / "lab", files)
    (root / ".env").symlink_to("lib/keys")
    (root / "setup-helpers").symlink_to(write(tmp_path / "common", {"helper": "x"}))
    parcels = Parcels(Lab(root).files(), root / "results")
    places = await parcels.copy_lab(tmp_path / "copy")
    parcels.close()
    copied = {str(path.relative_to(places[root])) for path in places[root].rglob("*") if path.is_file()}
    assert copied == {"scenarios/one/story.md", *(() if is_home else ["lib/helper.sh"])}
    assert os.listdir(places[root / "setup-helpers"]) == ["helper"]
