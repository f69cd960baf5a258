"""`quorum costs`: what a run or a batch cost."""

from typing import Annotated

import typer

from quorum_tui.cli.options import HERE, AsJson, LabDir, NoColor, ResultsRoot

app = typer.Typer()


@app.command(rich_help_panel="Results")
def costs(
    target: Annotated[
        str | None, typer.Argument(help="A batch, a run or a scenario's name.", show_default="the newest run")
    ] = None,
    with_gauntlet: Annotated[bool, typer.Option("--with-gauntlet", help="Also show what the QA agent cost.")] = False,
    lab: LabDir = HERE,
    results_root: ResultsRoot = None,
    as_json: AsJson = False,
    no_color: NoColor = False,
) -> None:
    """Show tokens and dollars for each run, retried and stopped ones included."""
    from quorum_engine.operations.viewing import as_rows, cost_sheet
    from quorum_engine.store import targets
    from quorum_tui.cli import cost_table, output

    sheet = cost_sheet(targets.find_target(target, targets.results_root(lab, results_root)))
    if as_json:
        output.print_json({"rows": as_rows(sheet["columns"]), "aggregate": sheet["aggregate"]})
        return
    heading, *lines = cost_table.table(sheet["columns"], with_gauntlet)
    output.console(no_color=no_color).print(heading, style="bold", soft_wrap=True)
    print("\n".join([*lines, "", *cost_table.footer(sheet["aggregate"], with_gauntlet)]))
