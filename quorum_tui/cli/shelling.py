"""`shell`."""

from typing import Annotated

import typer
from typer import Argument

from quorum_tui.cli.options import HERE, LabDir, ResultsRoot

app = typer.Typer()


@app.command(rich_help_panel="Operate")
def shell(
    run: Annotated[
        str | None, Argument(help="A run's id or folder, or a scenario.", show_default="the newest run")
    ] = None,
    lab: LabDir = HERE,
    results_root: ResultsRoot = None,
) -> None:
    """Open a shell in a sandboxed copy of a finished run's workdir. The copy is removed when the shell ends."""
    from quorum_engine.contracts.errors import ConfigError
    from quorum_engine.operations.shell import open_shell
    from quorum_engine.store import targets
    from quorum_tui.cli.attaching import has_terminal
    from quorum_tui.safe_text import safe_line

    run_dir = targets.find_target(run, targets.results_root(lab, results_root))
    if not has_terminal():
        raise ConfigError("a shell needs a terminal")
    greeting = f"A sandboxed copy of {safe_line(run_dir.name)}. `exit` leaves it, and removes it."
    raise typer.Exit(open_shell(run_dir, lab, lambda: print(greeting, flush=True)))
