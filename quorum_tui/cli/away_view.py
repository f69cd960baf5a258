"""What the commands do for a batch whose engine is on another machine."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

import typer

from quorum_engine.campaign.state import BatchState
from quorum_engine.contracts.control import Command
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.lab.lab import Lab
from quorum_engine.operations.away import Away, OutOfTouch, carry_out, hand_over
from quorum_engine.operations.pull import Pulled, pull
from quorum_tui import figures
from quorum_tui.cli import output
from quorum_tui.cli.attaching import cockpit, need_terminal
from quorum_tui.cli.progress import Progress, show_installing
from quorum_tui.cli.run_options import Watching
from quorum_tui.safe_text import safe_line


def named(address: str, lab: Path, results: Path) -> Away:
    """`address` is HOST:BATCH, or HOST: for its newest."""
    host, _, batch = address.rpartition(":")
    return Away(host, batch or None, Lab(lab), results)


def find(address: str, lab: Path, results: Path) -> tuple[Away, BatchState]:
    return asyncio.run(named(address, lab, results).found(show_installing))


def attach(address: str, lab: Path, results: Path, *, read_only: bool) -> None:
    need_terminal()
    away = asyncio.run(named(address, lab, results).resolved(show_installing))
    cockpit(away.client(for_ever=True), read_only=read_only)


def leave(away: Away, commands: Sequence[Command], watching: Watching) -> int:
    if watching.tui:
        need_terminal()
    tickets = asyncio.run(hand_over(away, commands))
    if watching.tui:
        cockpit(away.client(for_ever=True))
    elif watching.as_json:
        output.print_json({"id": away.batch, "address": away.address, "queued": len(tickets)})
    else:
        output.console().print(f"Queued {figures.count(len(tickets), 'run')}. {_ways_back(away)}", soft_wrap=True)
    return 0


def follow(away: Away, commands: Sequence[Command], watching: Watching) -> Path | None:
    """The batch's folder here, once it has ended and been pulled. None if the operator left before that."""
    progress = Progress(watching.heartbeat_seconds, stderr=watching.as_json)

    async def work() -> None:
        async with progress:
            await carry_out(away, commands, progress.on_event)

    output.console(stderr=True).print(f"The batch does not need this machine. {_ways_back(away)}", soft_wrap=True)
    has_ended = False
    try:
        asyncio.run(work())
        has_ended = True
        return bring_home(away).batch_dir
    except KeyboardInterrupt:
        output.complain(f"the batch goes on; `quorum stop {away.address}` stops it")
        return None
    except ConfigError as error:
        if not (has_ended or isinstance(error, OutOfTouch)):
            raise
        output.complain(str(error))
        raise typer.Exit(2) from error  # 64 would say that nothing was spent


def bring_home(away: Away) -> Pulled:
    pulled = asyncio.run(pull(away, show_installing))
    for warning in pulled.warnings:
        output.complain(warning)
    return pulled


def _ways_back(away: Away) -> str:
    address = safe_line(away.address, 400)
    return f"Watch with `quorum attach {address}`, and fetch the results with `quorum pull {address}`."
