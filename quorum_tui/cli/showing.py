"""`show` and `grid-manifest`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from quorum_engine.contracts.errors import ConfigError
from quorum_tui.cli import output
from quorum_tui.cli.options import HERE, AsJson, CodingAgentsDir, LabDir, NoColor, ResultsRoot, ScenariosRoot

app = typer.Typer()


@app.command(rich_help_panel="Results")
def show(
    target: Annotated[
        str | None, Argument(help="A run, a batch, or a scenario's newest run.", show_default="the newest run")
    ] = None,
    quiet: Annotated[bool, Option("--quiet", "-q", help="Print only a run's verdict and reason.")] = False,
    as_json: AsJson = False,
    no_color: NoColor = False,
    lab: LabDir = HERE,
    results_root: ResultsRoot = None,
) -> None:
    """Print a run's verdict, or a batch's matrix."""
    from quorum_engine.store import targets

    with output.exits_with(1):
        if quiet and as_json:
            raise ConfigError("--quiet and --json cannot be combined")
        folder = targets.find_target(target, targets.results_root(lab, results_root))
    with output.exits_with(2):
        if targets.is_batch(folder):
            _show_batch(folder, as_json, no_color)
        else:
            from quorum_tui.cli import run_view

            run_view.show(folder, as_json=as_json, quiet=quiet, no_color=no_color)


def _show_batch(folder: Path, as_json: bool, no_color: bool) -> None:
    if as_json:
        from quorum_engine.campaign.history import load_state
        from quorum_tui.cli import batch_view

        output.print_json(batch_view.as_json(load_state(folder)))
    else:
        from quorum_engine.operations.viewing import overview
        from quorum_tui.cli import overview_view

        overview_view.show(output.console(no_color=no_color), overview(folder))


@app.command("grid-manifest", rich_help_panel="Upkeep")
def grid_manifest(
    out: Annotated[Path | None, Option(metavar="FILE", show_default="LAB/results/grid-manifest.json")] = None,
    as_json: AsJson = False,
    lab: LabDir = HERE,
    scenarios_root: ScenariosRoot = None,
    coding_agents_dir: CodingAgentsDir = None,
) -> None:
    """Write every scenario × agent of the lab, and why a cell would be skipped."""
    from quorum_engine.lab.lab import Lab
    from quorum_engine.operations.grid_manifest import GRID_MANIFEST, write_grid_manifest
    from quorum_engine.store.targets import results_root

    path = out or results_root(lab, None) / GRID_MANIFEST
    manifest = write_grid_manifest(Lab(lab, scenarios_root=scenarios_root, coding_agents_dir=coding_agents_dir), path)
    if as_json:
        output.print_json(manifest)
    else:
        output.console().print(f"{len(manifest['cells'])} cells written to {path}", soft_wrap=True)
