"""What `--dry-run` prints, and the warnings of a real start."""

from dataclasses import asdict

from msgspec import to_builtins
from rich.table import Table
from rich.text import Text

from quorum_engine.campaign.draft import Draft
from quorum_engine.operations.estimate import CellEstimate, Estimate, estimate
from quorum_tui import figures
from quorum_tui.cli import output
from quorum_tui.safe_text import safe_line


def show(draft: Draft, *, as_json: bool) -> int:
    expected = estimate(draft)
    if as_json:
        output.print_json(
            {
                "scenarios": [scenario.name for scenario in draft.scenarios],
                "arms": list(draft.arms),
                "repeat": draft.suite.repeat,
                "skipped": [to_builtins(cell) for cell in draft.excluded],
                "unavailable": {name: str(gap) for name, gap in draft.unavailable.items()},
                "warnings": draft.warnings,
                **asdict(expected),
            }
        )
        return 0
    console = output.console()
    console.print(_matrix(draft, expected))
    for cell in draft.excluded:
        console.print(safe_line(f"skip  {cell.scenario} × {cell.arm}  {cell.reason}: {cell.detail}"), style="dim")
    warn(draft)
    cost = total(figures.dollars(expected.usd), expected.runs_of_unknown_cost, expected.runs)
    time = total(figures.duration(expected.seconds), expected.runs_of_unknown_time, expected.runs)
    console.print(f"\n{figures.count(expected.runs, 'run')}, {draft.suite.jobs} at once. Cost: {cost}. Time: {time}.")
    return 0


def warn(draft: Draft) -> None:
    absent = [name for name in draft.unavailable if name not in draft.arms]
    if absent:
        output.complain(f"left out as unavailable (see `quorum doctor`): {', '.join(absent)}")
    for warning in draft.warnings:
        output.complain(warning)


def _matrix(draft: Draft, expected: Estimate) -> Table:
    cells = {(cell.scenario, cell.arm): _cell(cell, draft.suite.repeat) for cell in expected.cells}
    cells |= {(cell.scenario, cell.arm): Text(f"— {cell.reason}", "dim") for cell in draft.excluded}
    titles = (name if arm.mode == "live" else f"{name} ({arm.mode})" for name, arm in draft.arms.items())
    table = Table("scenario", *map(safe_line, titles), box=None, pad_edge=False)
    for scenario in draft.scenarios:
        table.add_row(safe_line(scenario.name), *(cells[scenario.name, arm] for arm in draft.arms))
    return table


def _cell(cell: CellEstimate, repeat: int) -> Text:
    facts = (figures.dollars(cell.usd) if cell.usd else None, figures.duration(cell.seconds) if cell.seconds else None)
    return Text(f"{repeat} × {', '.join(filter(None, facts)) or 'unknown'}")


def total(figure: str, unknown: int, runs: int) -> str:
    if unknown == runs:
        return "unknown, with no earlier result to go by"
    return f"about {figure}" + (f", plus {figures.count(unknown, 'run')} with no earlier result" if unknown else "")
