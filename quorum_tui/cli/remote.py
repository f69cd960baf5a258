"""`hosts` and `pull`."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument

from quorum_tui.cli.options import HERE, AsJson, LabDir, ResultsRoot

if TYPE_CHECKING:
    from quorum_engine.operations.hosts import HostReport

app = typer.Typer()


@app.command(rich_help_panel="Upkeep")
def hosts(
    names: Annotated[
        list[str] | None, Argument(help="SSH hosts, `ray` or `local`.", show_default="those of quorum.yaml")
    ] = None,
    lab: LabDir = HERE,
    as_json: AsJson = False,
) -> None:
    """Say whether each host answers, how busy it is, and which agents it has. Exits 1 if one has a problem."""
    import asyncio
    from dataclasses import asdict

    from quorum_engine.lab.lab import Lab
    from quorum_engine.operations.hosts import inspect_hosts
    from quorum_tui.cli import output
    from quorum_tui.cli.progress import show_installing

    reports = asyncio.run(inspect_hosts(Lab(lab), names or (), show_installing))
    if as_json:
        output.print_json({"hosts": list(map(asdict, reports))})
    else:
        for report in reports:
            _show(report)
    raise typer.Exit(int(any(report.problem for report in reports)))


@app.command(rich_help_panel="Operate")
def pull(
    batch: Annotated[str, Argument(metavar="HOST:BATCH", help="A batch started with --on; HOST: is its newest.")],
    lab: LabDir = HERE,
    results_root: ResultsRoot = None,
    as_json: AsJson = False,
) -> None:
    """Bring home the results of a batch on another machine. Runs that are here already are not fetched again."""
    from quorum_engine.contracts.errors import ConfigError
    from quorum_engine.store import targets
    from quorum_tui import figures
    from quorum_tui.cli import away_view, output
    from quorum_tui.safe_text import safe_line

    if ":" not in batch:
        raise ConfigError(f"{batch}: name the batch as HOST:BATCH, or as HOST: for the newest there")
    pulled = away_view.bring_home(away_view.named(batch, lab, targets.results_root(lab, results_root)))
    if as_json:
        counts = {"fetched": pulled.fetched, "unfinished": pulled.unfinished, "warnings": pulled.warnings}
        output.print_json({"id": pulled.batch_dir.name, "path": str(pulled.batch_dir), **counts})
    else:
        rest = f"; {pulled.unfinished} more are unfinished there, so pull again later" if pulled.unfinished else ""
        output.console().print(f"Fetched {figures.count(pulled.fetched, 'run')}{rest}.")
        output.console().print(f"artifacts: {safe_line(str(pulled.batch_dir), 4096)}", soft_wrap=True)
    raise typer.Exit(2 if pulled.warnings else 0)


def _show(report: "HostReport") -> None:
    from rich.text import Text

    from quorum_tui import figures
    from quorum_tui.cli import output
    from quorum_tui.safe_text import safe_line

    console, status = output.console(), "fail" if report.problem else "pass"
    mark = (f"{figures.GLYPHS[status]} ", figures.COLOURS[status])
    where = f"{report.node}, {report.platform}, quorum {report.version}" if report.reachable else "unreachable"
    console.print(Text.assemble(mark, (safe_line(report.name), "bold"), f"  {safe_line(where)}"), soft_wrap=True)
    if report.reachable:
        room = f"{(report.free_bytes or 0) / 1e9:.0f} GB free, {report.slots} slots"
        running = "" if report.running is None else f", {report.running} running"
        agents = ", ".join(f"{name} ({version or 'version unknown'})" for name, version in report.agents.items())
        console.print(f"    load {report.load:.1f} on {report.cpus} CPUs, {room}{running}")
        console.print(f"    agents: {safe_line(agents, 2000) or 'none'}", soft_wrap=True)
    if report.problem:
        console.print(f"    {safe_line(report.problem, 2000)}", soft_wrap=True)
