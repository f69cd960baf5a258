"""`attach`, `status`, `stop`, `resume` and `rerun`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from quorum_tui.cli import output
from quorum_tui.cli.option_groups import grouped
from quorum_tui.cli.options import HERE, AsJson, LabDir, ResultsRoot
from quorum_tui.cli.run_options import BudgetUsd, Jobs, Watching, listed

app = typer.Typer()


@dataclass
class Batch:
    batch: Annotated[
        str | None, Argument(help="A batch's id, the end of it, or its folder.", show_default="the newest")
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


@app.command(rich_help_panel="Operate")
@grouped
def attach(
    *, target: Batch, read_only: Annotated[bool, Option("--read-only", help="Watch without the means to act.")] = False
) -> None:
    """Open the cockpit on a batch, running or finished."""
    from quorum_tui.cli.attaching import cockpit

    cockpit(target.folder, read_only=read_only)


@app.command(rich_help_panel="Operate")
@grouped
def status(*, target: Batch, as_json: AsJson = False) -> None:
    """Say how far a batch has got, and what is running."""
    _print_status(target.folder, as_json)


@app.command(rich_help_panel="Operate")
@grouped
def stop(
    *,
    target: Batch,
    run: Annotated[list[str] | None, Option(metavar="RUN_ID", help="Stop only this run; repeatable.")] = None,
    as_json: AsJson = False,
) -> None:
    """Stop a batch, or one run given by its id, and wait until its processes are gone."""
    import asyncio

    from quorum_engine.campaign.history import batch_of_run, load_state
    from quorum_engine.operations.operate import carry_out, stop_command

    owner = batch_of_run(target.root, target.batch) if target.batch else None
    folder, runs = owner or target.folder, [*(run or ()), *([Path(str(target.batch)).name] if owner else ())]
    asyncio.run(carry_out(folder, [stop_command(load_state(folder), runs)]))
    _print_status(folder, as_json)


@app.command(rich_help_panel="Operate")
@grouped
def resume(*, target: Batch, jobs: Jobs = None, budget_usd: BudgetUsd = None, watching: Watching) -> None:
    """Run what a batch skipped or cut short. No finished run is repeated."""
    from quorum_engine.contracts.control import Start
    from quorum_engine.operations.operate import adjustment, refuse_unavailable
    from quorum_tui.cli.launching import conduct

    folder, command = target.folder, Start(everything=True)
    adjust = adjustment(jobs=jobs, budget_usd=budget_usd, paused=False)
    refuse_unavailable(folder, command)
    raise typer.Exit(conduct(folder, [adjust, command], watching))


@app.command(rich_help_panel="Operate")
@grouped
def rerun(
    *,
    target: Batch,
    failed: Annotated[bool, Option("--failed", help="Add an extra run for each failure.")] = False,
    indeterminate: Annotated[bool, Option("--indeterminate", help="Try each indeterminate slot again.")] = False,
    scenarios: Annotated[str | None, Option(metavar="A,B", help="Only these scenarios.")] = None,
    arms: Annotated[str | None, Option(metavar="A,B", help="Only these arms.")] = None,
    budget_usd: BudgetUsd = None,
    watching: Watching,
) -> None:
    """Add runs to a batch. None is replaced, so rerunning failures cannot raise a pass rate."""
    from quorum_engine.campaign.history import load_state
    from quorum_engine.operations.operate import adjustment, refuse_unavailable, rerun_command
    from quorum_tui.cli.launching import conduct

    only: dict[Literal["fail", "indeterminate"], bool] = {"fail": failed, "indeterminate": indeterminate}
    folder = target.folder
    command = rerun_command(load_state(folder), [one for one in only if only[one]], listed(scenarios), listed(arms))
    adjust = adjustment(budget_usd=budget_usd)
    refuse_unavailable(folder, command)
    raise typer.Exit(conduct(folder, [adjust, command], watching))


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
    import asyncio

    from quorum_engine.operations.operate import adjustment, carry_out

    folder = target.folder
    asyncio.run(carry_out(folder, [adjustment(jobs=jobs, budget_usd=budget_usd, paused=pause)]))
    _print_status(folder, as_json)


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


def _print_status(folder: Path, as_json: bool) -> None:
    from quorum_engine.campaign import listing
    from quorum_engine.campaign.history import load_state
    from quorum_tui.cli import batch_view

    state = load_state(folder)
    if as_json:
        running = [
            {"run_id": run.id, "scenario": run.ticket.scenario, "arm": run.ticket.arm, "phase": run.phase}
            for run in state.running.values()
        ]
        facts = {"pid": state.pid, "paused": state.paused, "running": running}
        output.print_json(listing.header(state) | batch_view.summary(state) | facts)
    else:
        batch_view.status(output.console(), state)
