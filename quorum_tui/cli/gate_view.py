"""A gate's ruling as text."""

from itertools import groupby
from pathlib import Path

from rich.console import Console
from rich.text import Text

from quorum_engine.analysis.gate_checks import Check
from quorum_engine.analysis.gates import Ruling
from quorum_engine.contracts.gates import Gates, flag
from quorum_engine.operations.sources import Source
from quorum_tui import figures
from quorum_tui.cli import output
from quorum_tui.safe_text import safe_line

_LIKE = {"pass": "pass", "fail": "fail", "blocked": "indeterminate"}
_MOST_RUNS = 3


def show(console: Console, ruling: Ruling, title: str = "") -> None:
    if title:
        console.print(safe_line(title), style="bold", soft_wrap=True)
    width = max((len(_name(check)) for check in ruling.checks), default=0)
    for arm, checks in groupby(ruling.checks, key=lambda check: check.arm):
        console.print(f"\n{safe_line(arm)}", style="bold", soft_wrap=True)
        for check in checks:
            console.print(_entry(console, check, width), soft_wrap=True)
    if ruling.reported_only:
        console.print(f"\nheld to no gate: {safe_line(', '.join(ruling.reported_only))}", style="dim")
    console.print()
    console.print(safe_line(ruling.sentence), style=figures.COLOURS[_LIKE[ruling.status]])


def keep_evidence(folder: Path, source: Source, ruling: Ruling) -> None:
    from quorum_engine.operations.evidence import write_evidence

    if lacking := write_evidence(folder, source, ruling):
        output.complain(f"{folder} lacks the files of {figures.count(lacking, 'run')}: no run folder was found")


def _name(check: Check) -> str:
    return flag(check.gate) if check.gate in Gates.model_fields else check.gate.replace("_", " ")


def _entry(console: Console, check: Check, width: int) -> Text:
    like = _LIKE[check.status]
    head = Text.assemble("  ", (figures.GLYPHS[like], figures.COLOURS[like]), f" {_name(check):<{width}}  ")
    lines = Text(safe_line(check.reason)).wrap(console, max(console.width - len(head), 20))
    for line in lines:
        line.rstrip()
    runs = [Text(f"      {safe_line(run_id, 200)}", "dim") for run_id in check.runs[:_MOST_RUNS]]
    return Text("\n").join([head + Text("\n" + " " * len(head)).join(lines), *runs])
