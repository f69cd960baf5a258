"""`regrade`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from quorum_tui.cli import output
from quorum_tui.cli.option_groups import grouped
from quorum_tui.cli.options import HERE, AsJson, CredentialsFile, ResultsRoot, ScenariosRoot
from quorum_tui.cli.run_options import listed

if TYPE_CHECKING:
    from collections.abc import Coroutine

    from quorum_engine.operations.regrade import Regraded

app = typer.Typer()


@dataclass
class How:
    snapshot: Annotated[bool, Option("--snapshot", help="Use the scenarios as the batch ran them.")] = False
    grader_model: Annotated[str | None, Option(metavar="MODEL", help="The judge's model.")] = None
    grader_credential: Annotated[str | None, Option(metavar="NAME", help="The judge's credential.")] = None
    jobs: Annotated[int, Option(min=1, metavar="N", help="Runs at once.")] = 4
    sandbox: Annotated[Literal["auto", "none"], Option(help="`none` runs the agent's code unconfined.")] = "auto"
    lab: Annotated[Path | None, Option(metavar="DIR", help="The lab.", show_default="the batch's")] = None
    scenarios_root: ScenariosRoot = None
    credentials_file: CredentialsFile = None


@app.command(rich_help_panel="Operate")
@grouped
def regrade(
    *,
    target: Annotated[str | None, Argument(help="A batch or a run.", show_default="the newest batch")] = None,
    checks: Annotated[bool, Option("--checks", help="Run the post-checks again. Without either flag, both.")] = False,
    judge: Annotated[bool, Option("--judge", help="Ask the judge again.")] = False,
    failed: Annotated[bool, Option("--failed", help="Only runs that failed.")] = False,
    indeterminate: Annotated[bool, Option("--indeterminate", help="Only indeterminate runs.")] = False,
    scenarios: Annotated[str | None, Option(metavar="A,B", help="Only these scenarios.")] = None,
    arms: Annotated[str | None, Option(metavar="A,B", help="Only these arms.")] = None,
    how: How,
    results_root: ResultsRoot = None,
    as_json: AsJson = False,
) -> None:
    """Grade stored runs again with the lab's current checks and criteria. No agent runs; the originals stay."""
    import asyncio

    from quorum_engine.operations.regrade import Options, exit_status, regrade_target
    from quorum_engine.store import targets

    root = targets.results_root(how.lab or HERE, results_root)
    only: dict[Literal["fail", "indeterminate"], bool] = {"fail": failed, "indeterminate": indeterminate}
    work = regrade_target(
        targets.find_target(target, root) if target else targets.find_batch(None, root),
        Options(checks=checks or not judge, judge=judge or not checks, **asdict(how)),
        finals=[final for final in only if only[final]],
        scenarios=listed(scenarios) or (),
        arms=listed(arms) or (),
        on_result=(lambda _: None) if as_json else _print,
    )
    try:
        results = asyncio.run(_until_signalled(work))
    except asyncio.CancelledError:
        output.complain("stopped; the regrades that had finished are kept")
        raise typer.Exit(2) from None
    if as_json:
        output.print_json({"results": [_as_json(result) for result in results]})
    raise typer.Exit(exit_status(results))


async def _until_signalled(work: "Coroutine[None, None, list[Regraded]]") -> "list[Regraded]":
    import asyncio
    import signal

    task = asyncio.create_task(work)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, lambda: task.cancelling() or task.cancel())
    return await task


def _print(result: "Regraded") -> None:
    from quorum_tui.safe_text import safe_line

    before, after = result.before.final, result.after
    said = f"{before} → {after.final}: {after.final_reason}" if after else f"{before}, not regraded: {result.skipped}"
    print(safe_line(f"{result.run_id}: {'; '.join(filter(None, (said, result.unjudged)))}"), flush=True)


def _as_json(result: "Regraded") -> dict[str, object]:
    verdict = result.after or result.before
    return {
        "run_id": result.run_id,
        "scenario": verdict.scenario,
        "coding_agent": verdict.coding_agent,
        "previous": result.before.final,
        "final": verdict.final,
        "final_reason": verdict.final_reason,
        "skipped": result.skipped,
        "unjudged": result.unjudged,
    }
