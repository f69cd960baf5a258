"""Brings home the results of a batch whose engine is on another machine."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from quorum_engine.campaign import listing
from quorum_engine.campaign.ledger import engine_alive, open_ledger
from quorum_engine.campaign.plan_file import read_plan
from quorum_engine.campaign.remote_client import RemoteClient
from quorum_engine.campaign.state import BatchState, Run
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.journal import EngineChanged, Event
from quorum_engine.hosts.archive import remove_tree
from quorum_engine.hosts.errand import checked_verdict
from quorum_engine.hosts.parcels import relocate
from quorum_engine.hosts.tether import OnChange
from quorum_engine.hosts.wire import LinkDown, Refusal
from quorum_engine.operations.away import SENT, Away
from quorum_engine.store.files import pretty_shape, write_atomic
from quorum_engine.store.journal_file import JournalReader
from quorum_engine.store.runs import regrades
from quorum_engine.store.targets import BATCHES, JOURNAL, PLAN

_AT_ONCE = 4


@dataclass(frozen=True)
class Pulled:
    batch_dir: Path
    fetched: int
    """Runs that were not here before, or have been graded since."""
    unfinished: int
    warnings: list[str]


async def pull(away: Away, on_host: OnChange | None = None) -> Pulled:
    """The copy of a batch that is still at work has no plan, so that it cannot be resumed here as well."""
    async with away.client(on_host) as client:
        try:
            (away.results / BATCHES).mkdir(parents=True, exist_ok=True)
            async with client.folder(None, away.results) as arrival:
                batch_dir = away.results / BATCHES / str(client.batch)
                for link in [path for path in arrival.folder.iterdir() if path.is_symlink()]:
                    link.unlink()
                state, is_newer = await _put_to_rest(arrival.folder), _supersedes(arrival.folder, batch_dir)
                fetched, warnings = await _fetch_runs(client, state, away.results, is_newer)
                if is_newer:
                    await asyncio.to_thread(_replace, batch_dir, arrival.folder)
                    await asyncio.to_thread(_return_to_lab, batch_dir, away)
        except LinkDown as error:
            raise ConfigError(f"host {away.host}: {error}; pull again, and only the rest is fetched") from error
        except OSError as error:
            raise ConfigError(f"cannot store results in {away.results}: {error.strerror}") from error
    return Pulled(batch_dir, fetched, len(state.running) + len(state.queue), warnings)


async def _put_to_rest(arrived: Path) -> BatchState:
    """The copy has no engine, whatever the original has."""
    async with open_ledger(arrived) as ledger:
        if ledger.state.engine == "up":
            ledger.record(EngineChanged(status="down", at=ledger.state.updated))
    if ledger.state.busy:
        (arrived / PLAN).unlink(missing_ok=True)
    listing.write(arrived, ledger.state)
    return ledger.state


def _story(batch_dir: Path) -> list[Event]:
    return [event for event in JournalReader(batch_dir).read() if not isinstance(event, EngineChanged)]


def _supersedes(arrived: Path, batch_dir: Path) -> bool:
    if not (batch_dir / JOURNAL).is_file():
        return True
    ours, theirs = _story(batch_dir), _story(arrived)
    if ours[: len(theirs)] == theirs:
        return False
    if engine_alive(batch_dir) or theirs[: len(ours)] != ours:
        raise ConfigError(f"{batch_dir}: it has changed both here and on the host; pull it with another --out-root")
    return True


def _replace(batch_dir: Path, arrived: Path) -> None:
    old = arrived.with_name(f"{arrived.name}.old")
    if batch_dir.exists():
        batch_dir.rename(old)
    arrived.rename(batch_dir)
    remove_tree(old)


def _return_to_lab(batch_dir: Path, away: Away) -> None:
    """In the lab that sent it, a regrade finds that lab's checks and keys, and not the copy that travelled."""
    if (away.results / SENT / batch_dir.name).is_file() and (batch_dir / PLAN).is_file():
        plan = read_plan(batch_dir)
        if (copy := plan.conditions.lab.root).name == away.lab.root.name:
            write_atomic(batch_dir / PLAN, pretty_shape(relocate(plan, {copy: away.lab.root})))


def _keep(arrived: Path, run_dir: Path) -> None:
    """A run that is here already gains only its later gradings."""
    if not run_dir.exists():
        arrived.rename(run_dir)
    for folder in regrades(arrived):
        if not (target := run_dir / folder.relative_to(arrived)).exists():
            target.parent.mkdir(exist_ok=True)
            folder.rename(target)


async def _fetch_runs(client: RemoteClient, state: BatchState, results: Path, is_newer: bool) -> tuple[int, list[str]]:
    def is_behind(run: Run) -> bool:
        return not (results / run.id).exists() or (is_newer and run.regrades > len(regrades(results / run.id)))

    wanted = [run.id for run in state.runs.values() if run.outcome and is_behind(run)]
    rest, fetched, warnings = iter(wanted), list[str](), list[str]()

    async def fetch() -> None:
        for run_id in rest:
            try:
                async with client.folder(run_id, results) as arrival:
                    await asyncio.to_thread(checked_verdict, arrival)
                    _keep(arrival.folder, results / run_id)
            except (Refusal, ValidationError) as error:
                warnings.append(f"{run_id} was not fetched: {error}")
                continue
            fetched.append(run_id)
            if arrival.left_out:
                warnings.append(f"{run_id}: {arrival.left_out} files could not be brought here, and stay there")

    for ending in await asyncio.gather(*(fetch() for _ in range(_AT_ONCE)), return_exceptions=True):
        if ending:
            raise ending
    return len(fetched), warnings
