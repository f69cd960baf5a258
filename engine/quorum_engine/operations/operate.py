"""Gives a batch commands, whether or not it has an engine, and sees them through."""

from collections.abc import Callable, Sequence
from contextlib import aclosing
from itertools import product
from pathlib import Path
from typing import Literal

from quorum_engine.campaign.client import BatchClient
from quorum_engine.campaign.history import batch_of_run, load_state
from quorum_engine.campaign.ledger import BatchBusy
from quorum_engine.campaign.local_client import LocalClient
from quorum_engine.campaign.samples import status_of
from quorum_engine.campaign.serve import Ending, serve
from quorum_engine.campaign.state import BatchState, CellKey, fold
from quorum_engine.contracts.control import Adjust, Command, Note, Rerun, Start, Stop
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.journal import Event, Ticket
from quorum_engine.contracts.record import checked
from quorum_engine.lab.names import hint

OnEvent = Callable[[BatchState, Event], None]


async def carry_out(batch_dir: Path, commands: Sequence[Command], on_event: OnEvent | None = None) -> Ending:
    """Runs the engine in this process or, if the batch has one, follows that until the commands' runs have ended."""
    try:
        return await serve(batch_dir, commands, on_event=on_event)
    except BatchBusy:
        async with LocalClient(batch_dir) as client:
            return Ending(await _follow(client, commands, on_event))


async def hand_over(batch_dir: Path, commands: Sequence[Command]) -> list[Ticket]:
    """Leaves the commands with a detached engine."""
    async with LocalClient(batch_dir) as client:
        return await send_all(client, commands)


async def send_all(client: BatchClient, commands: Sequence[Command]) -> list[Ticket]:
    tickets: list[Ticket] = []
    for command in commands:
        if not (reply := await client.send(command)).ok:
            raise ConfigError(reply.message)
        tickets += reply.tickets
    return tickets


def chosen_cells(state: BatchState, scenarios: Sequence[str] | None, arms: Sequence[str] | None) -> tuple[CellKey, ...]:
    """Empty if neither is narrowed."""
    for kind, names, known in (("scenario", scenarios, state.scenarios), ("arm", arms, state.arms)):
        for name in set(names or ()) - known.keys():
            raise ConfigError(f"{state.id} has no {kind} {name!r}{hint(name, known)}")
    return tuple(product(scenarios or state.scenarios, arms or state.arms)) if scenarios or arms else ()


def stop_command(state: BatchState, run_ids: Sequence[str], cells: tuple[CellKey, ...]) -> Stop:
    for run_id in run_ids:
        if run_id not in state.runs:
            raise ConfigError(f"{run_id} is no run of {state.id}")
    newest = (run for run in map(state.runs.__getitem__, run_ids) if run is state.slot(run.ticket).runs[-1])
    running = tuple(run.ticket for run in newest if run.id in state.running or run.is_lost)
    return Stop(cells=cells, tickets=running, everything=not (run_ids or cells))


def rerun_command(
    state: BatchState, only: tuple[Literal["fail", "indeterminate"], ...], cells: tuple[CellKey, ...], cause: str | None
) -> Rerun:
    if cause is not None and not cause.strip():
        raise ConfigError("--cause: it is empty, and so would match every run; name something, or leave the option out")
    if not (only or cells or cause):
        raise ConfigError("say what to rerun: --failed, --indeterminate, --cause, --scenarios or --arms")
    if not cause:
        return Rerun(cells=cells, everything=not cells, only=only)
    tickets = tuple(
        slot.ticket
        for key in cells or state.cells
        for slot in state.cells[key].slots
        if slot.status in ("fail", "indeterminate") and not slot.extra and slot.counted
        if (outcome := slot.counted.outcome)
        and cause.casefold() in f"{outcome.triage or ''} {outcome.reason}".casefold()
    )
    if not tickets:
        raise ConfigError(f"--cause: no run that did not pass has {cause!r} in its triage label or its reason")
    return Rerun(tickets=tickets, only=only)


def adjustment(*, jobs: int | None = None, paused: bool | None = None, budget_usd: float | None = None) -> Adjust:
    try:
        return Adjust(jobs=jobs, paused=paused, budget_usd=budget_usd)
    except ValueError as error:
        raise ConfigError(str(error)) from error


async def add_note(root: Path, run_id: str, text: str) -> None:
    if not (batch_dir := batch_of_run(root, run_id)):
        raise ConfigError(f"{run_id}: no batch under {root} has this run")
    try:
        note = checked(Note(run_id=Path(run_id).name, text=text))
    except ValueError as error:
        raise ConfigError(str(error)) from error
    await carry_out(batch_dir, [note])


def exit_status(state: BatchState) -> int:
    """0 if every planned run that was needed passed, 1 if one failed, else 2."""
    if state.tally["fail"]:
        return 1
    unavailable = any(cell.reason == "unavailable" for cell in state.opened.excluded)
    planned = (status_of(slot) for slot in state.slots() if not slot.extra)
    return 2 if unavailable or any(status not in ("pass", "settled") for status in planned) else 0


async def _follow(client: LocalClient, commands: Sequence[Command], on_event: OnEvent | None) -> BatchState:
    async with aclosing(client.events()) as batches:
        state = fold(await anext(batches))
        tickets = await send_all(client, commands)
        if not tickets and isinstance(commands[-1], Start) and load_state(client.batch_dir).busy:
            raise BatchBusy(client.batch_dir)
        waiting, seen = dict.fromkeys(tickets), set[Ticket]()
        while waiting and state.engine != "lost":
            for event in await anext(batches):
                seen.update(state.apply(event))
                if on_event:
                    on_event(state, event)
            waiting = {one: None for one in waiting if one not in seen or state.slot(one).status in _UNDER_WAY}
        return state


_UNDER_WAY = ("queued", "running")
