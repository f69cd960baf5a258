"""`attach`, `status`, `stop`, `resume` and `rerun`."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from quorum_tui.cli import output
from quorum_tui.cli.attaching import cockpit
from quorum_tui.cli.option_groups import grouped
from quorum_tui.cli.options import HERE, AsJson, LabDir, ReadOnly, ResultsRoot
from quorum_tui.cli.run_options import BudgetUsd, Jobs, Watching, listed

if TYPE_CHECKING:
    from collections.abc import Callable

    from quorum_engine.campaign.state import BatchState, CellKey
    from quorum_engine.contracts.control import Adjust, Command, Rerun, Start
    from quorum_engine.operations.away import Away

app = typer.Typer()


@dataclass
class Batch:
    batch: Annotated[
        str | None, Argument(help="A batch's id, the end of it, its folder, or HOST:BATCH.", show_default="the newest")
    ] = None
    lab: LabDir = HERE
    results_root: ResultsRoot = None

    @property
    def root(self) -> Path:
        from quorum_engine.store.targets import results_root

        return results_root(self.lab, self.results_root)

    @property
    def folder(self) -> Path:
        from quorum_engine.store.targets import find_batch

        return find_batch(self.batch, self.root)

    @property
    def is_away(self) -> bool:
        return ":" in (self.batch or "") and not os.path.exists(str(self.batch))

    def away(self) -> "tuple[Away, BatchState] | None":
        """The batch and its state, if it is named as HOST:BATCH."""
        if not self.is_away:
            return None
        from quorum_tui.cli.away_view import find

        return find(str(self.batch), self.lab, self.root)


@dataclass
class Cells:
    scenarios: Annotated[str | None, Option(metavar="A,B", help="Only these scenarios.")] = None
    arms: Annotated[str | None, Option(metavar="A,B", help="Only these arms.")] = None

    def of(self, state: "BatchState") -> "tuple[CellKey, ...]":
        from quorum_engine.operations.operate import chosen_cells

        return chosen_cells(state, listed(self.scenarios), listed(self.arms))


@app.command(rich_help_panel="Operate")
@grouped
def attach(*, target: Batch, read_only: ReadOnly = False) -> None:
    """Open the cockpit on a batch, running or finished."""
    if target.is_away:
        from quorum_tui.cli import away_view

        away_view.attach(str(target.batch), target.lab, target.root, read_only=read_only)
    else:
        cockpit(target.folder, read_only=read_only)


@app.command(rich_help_panel="Operate")
@grouped
def status(*, target: Batch, as_json: AsJson = False) -> None:
    """Say how far a batch has got, and what is running."""
    from quorum_engine.campaign.history import load_state

    found = target.away()
    _print_status(found[1] if found else load_state(target.folder), as_json)


@app.command(rich_help_panel="Operate")
@grouped
def stop(
    *,
    target: Batch,
    run: Annotated[list[str] | None, Option(metavar="RUN_ID", help="Stop only this run; repeatable.")] = None,
    cells: Cells,
    as_json: AsJson = False,
) -> None:
    """Stop a batch, some of its cells, or one run given by its id, and wait until its processes are gone."""
    from quorum_engine.campaign.history import batch_of_run
    from quorum_engine.operations.operate import stop_command

    owner = batch_of_run(target.root, target.batch) if target.batch else None
    runs = [*(run or ()), *([Path(str(target.batch)).name] if owner else ())]
    batch = Batch(str(owner)) if owner else target
    _print_status(_steer(batch, lambda state: stop_command(state, runs, cells.of(state))), as_json)


@app.command(rich_help_panel="Operate")
@grouped
def resume(*, target: Batch, cells: Cells, jobs: Jobs = None, budget_usd: BudgetUsd = None, watching: Watching) -> None:
    """Run what a batch skipped or cut short. No finished run is repeated."""
    from quorum_engine.contracts.control import Start
    from quorum_engine.operations.operate import adjustment

    whole = cells == Cells()
    adjust = adjustment(jobs=jobs, budget_usd=budget_usd, paused=False if whole else None)
    raise typer.Exit(_go_on(target, adjust, lambda state: Start(cells=cells.of(state), everything=whole), watching))


@app.command(rich_help_panel="Operate")
@grouped
def rerun(
    *,
    target: Batch,
    failed: Annotated[bool, Option("--failed", help="Add an extra run for each failure.")] = False,
    indeterminate: Annotated[bool, Option("--indeterminate", help="Try each indeterminate slot again.")] = False,
    cause: Annotated[str | None, Option(metavar="TEXT", help="Only runs with this in their label or reason.")] = None,
    cells: Cells,
    budget_usd: BudgetUsd = None,
    watching: Watching,
) -> None:
    """Add runs to a batch. None is replaced, so rerunning failures cannot raise a pass rate."""
    from quorum_engine.operations.operate import adjustment, rerun_command

    only: dict[Literal["fail", "indeterminate"], bool] = {"fail": failed, "indeterminate": indeterminate}
    finals = tuple(one for one in only if only[one])
    adjust = adjustment(budget_usd=budget_usd)
    raise typer.Exit(
        _go_on(target, adjust, lambda state: rerun_command(state, finals, cells.of(state), cause), watching)
    )


@app.command(rich_help_panel="Operate")
@grouped
def adjust(
    *,
    target: Batch,
    jobs: Jobs = None,
    budget_usd: BudgetUsd = None,
    pause: Annotated[bool | None, Option("--pause/--unpause", help="Hold the queue, or let it go on.")] = None,
    as_json: AsJson = False,
) -> None:
    """Change a running batch's jobs or budget, or pause its queue."""
    from quorum_engine.operations.operate import adjustment

    _print_status(_steer(target, lambda _: adjustment(jobs=jobs, budget_usd=budget_usd, paused=pause)), as_json)


@app.command(rich_help_panel="Operate")
def note(
    run_id: Annotated[str, Argument(help="The run's id.")],
    text: Annotated[str, Argument(help="What to remember about it.")],
    lab: LabDir = HERE,
    results_root: ResultsRoot = None,
) -> None:
    """Attach a note to a run."""
    import asyncio

    from quorum_engine.operations.operate import add_note

    asyncio.run(add_note(Batch(None, lab, results_root).root, run_id, text))


def _steer(target: Batch, command_for: "Callable[[BatchState], Command]") -> "BatchState":
    """The batch's state once the command has had its effect."""
    import asyncio

    from quorum_engine.campaign.history import load_state
    from quorum_engine.operations import operate

    if found := target.away():
        from quorum_engine.operations.away import carry_out

        return asyncio.run(carry_out(found[0], [command_for(found[1])]))
    folder = target.folder
    asyncio.run(operate.carry_out(folder, [command_for(load_state(folder))]))
    return load_state(folder)


def _go_on(
    target: Batch, adjust: "Adjust", command_for: "Callable[[BatchState], Start | Rerun]", watching: Watching
) -> int:
    import asyncio

    from quorum_engine.campaign.availability import refuse_unavailable
    from quorum_engine.campaign.history import load_state
    from quorum_tui.cli.launching import conduct, conduct_away
    from quorum_tui.cli.progress import show_installing

    if found := target.away():
        return conduct_away(found[0], [adjust, command_for(found[1])], watching)
    folder = target.folder
    command = command_for(load_state(folder))
    asyncio.run(refuse_unavailable(folder, command, on_host=show_installing))
    return conduct(folder, [adjust, command], watching)


def _print_status(state: "BatchState", as_json: bool) -> None:
    from quorum_engine.campaign import listing
    from quorum_tui.cli import batch_view

    if as_json:
        running = [
            {"run_id": run.id, "scenario": run.ticket.scenario, "arm": run.ticket.arm, "phase": run.phase}
            for run in state.running.values()
        ]
        hosts = {name: host.status for name, host in state.hosts.items() if state.engine == "up"}
        facts = {"pid": state.pid, "paused": state.paused, "running": running, "hosts": hosts}
        output.print_json(listing.header(state) | batch_view.summary(state) | facts)
    else:
        batch_view.status(output.console(), state)
