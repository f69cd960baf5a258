"""A batch's heading, matrix and tally as text."""

from collections import Counter
from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from quorum_engine.contracts.overview import Heading, Overview, Standing
from quorum_tui import figures
from quorum_tui.safe_text import safe_line

MARKS = {**figures.GLYPHS, "running": "●", "queued": "·", "skipped": "—"}
_STYLES = {**figures.COLOURS, "running": "cyan", "queued": "dim", "skipped": "dim"}
_SLOT_MARKS = {status: (mark, _STYLES[status]) for status, mark in MARKS.items()} | {"unknown": ("?", "yellow")}
_MOST_MARKS = 12

Pieces = list[tuple[str, str]]
"""Texts and their styles."""


def show(console: Console, overview: Overview) -> None:
    console.print(heading(overview["heading"]), end="\n\n", soft_wrap=True)
    _matrix(console, overview)
    console.print()
    _faults(console, overview)
    tally(console, overview["standing"])


def heading(batch: Heading) -> Text:
    size = f"{figures.count(batch['scenarios'], 'scenario')} × {figures.count(len(batch['modes']), 'arm')}"
    facts = [batch["title"], size + (f" × {batch['repeat']}" if batch["repeat"] > 1 else "")]
    modes = sorted(set(batch["modes"].values()))
    facts += [figures.count(batch["jobs"], "job"), "" if modes == ["live"] else " and ".join(modes)]
    return Text.assemble((safe_line(batch["id"]), "bold"), "  ", safe_line(" · ".join(filter(None, facts))))


def tally(console: Console, standing: Standing) -> None:
    width = max((cell_len(safe_line(name)) for name in standing["modes"]), default=0)
    for name, mode in standing["modes"].items():
        if counts := Counter(standing["tallies"][name]):
            graded, shown = counts["pass"] + counts["fail"], safe_line(name)
            rate = f"{counts['pass']}/{graded} passed" if graded else "no pass rate"
            share = figures.percent(counts["pass"] / graded if graded else None)
            line = Text(f"{shown}{' ' * (width - cell_len(shown))}  {share:>4}  {rate}")
            for status in ("indeterminate", "running", "queued", "skipped"):
                line.append(f", {counts[status]} {status}" if counts[status] else "", _STYLES[status])
            line.append("" if mode == "live" else f"  ({mode})", "dim")
            console.print(line, soft_wrap=True)
    for note in _notes(standing):
        console.print(safe_line(note), soft_wrap=True)


def cost(usd: float, lower_bound: bool) -> str | None:
    if lower_bound:
        return f"at least {figures.dollars(usd)}" if usd else "unpriced"
    return figures.dollars(usd) if usd else None


def _notes(standing: Standing) -> Iterator[str]:
    for arm, why, scenarios in standing["unavailable"]:
        yield f"{arm} is unavailable for {figures.count(scenarios, 'scenario')}: {why}"
    unpriced = standing["unpriced_runs"]
    if spent := cost(standing["spent_usd"], bool(unpriced)):
        budget = f" of {figures.dollars(standing['budget_usd'])}" if standing["budget_usd"] else ""
        gap = f" (incomplete: {figures.count(unpriced, 'run')} not fully priced)" if unpriced else ""
        kind = "spent" if "live" in standing["modes"].values() else "simulated spend, no money"
        yield f"{kind}: {spent}{budget}{gap}"
    if extra := standing["extra"]:
        yield f"extra runs, in no pass rate: {', '.join(f'{n} {status}' for status, n in extra.items())}"
    if standing["regraded"]:
        yield f"{figures.count(standing['regraded'], 'run')} regraded; the newest grade is shown"
    if held := standing["not_run"]:
        advice = "; stopping early biases the rates" if held.keys() == {"settled"} else "; `quorum resume` runs them"
        yield f"not run: {', '.join(f'{n} {why}' for why, n in held.items())}{advice}"


def _matrix(console: Console, overview: Overview) -> None:
    """Styled here, piece by piece: Rich takes half a second over the 10,000 spans of one Text."""
    rows = [[[(safe_line(name), "bold")] for name in ("scenario", *overview["heading"]["modes"])]]
    rows += [[[(safe_line(name), "")], *map(_marks, cells)] for name, cells in overview["matrix"].items()]
    pieces = {piece for row in rows for cell in row for piece in cell}
    lengths = {piece: cell_len(piece[0]) for piece in pieces}
    styled = {piece: _styled(console, *piece) for piece in pieces}
    columns: list[list[str]] = []
    for cells in zip(*rows, strict=True):
        widths = [sum(map(lengths.__getitem__, cell)) for cell in cells]
        widest = max(widths) + 2 if len(columns) < len(rows[0]) - 1 else 0
        texts = ("".join(map(styled.__getitem__, cell)) for cell in cells)
        columns.append([text + " " * (widest - width) for text, width in zip(texts, widths, strict=True)])
    print("\n".join(map("".join, zip(*columns, strict=True))), file=console.file)


def _styled(console: Console, text: str, style: str) -> str:
    return console.get_style(style).render(text) if style and console.color_system else text


def _marks(cell: str | list[list[str]]) -> Pieces:
    if isinstance(cell, str):
        return [(f"— {cell}", "dim")]
    planned, extra = cell
    return [*_slot_marks(planned), (" +", "dim"), *_slot_marks(extra)] if extra else _slot_marks(planned)


def _slot_marks(statuses: list[str]) -> Pieces:
    if len(statuses) <= _MOST_MARKS:
        return [_SLOT_MARKS[status] for status in statuses]
    counts = Counter("indeterminate" if status == "unknown" else status for status in statuses)
    return [(f"{MARKS[one]}{counts[one]} ", _STYLES[one]) for one in sorted(counts, reverse=True)]


def _faults(console: Console, overview: Overview) -> None:
    for fault in overview["faults"]:
        why = (f"\n    {fault['triage']}: " if fault["triage"] else "\n    ", "dim")
        run, reason = safe_line(fault["run_id"]), safe_line(fault["reason"], 200)
        console.print(Text.assemble(_SLOT_MARKS[fault["final"]], f" {run}", why, reason), soft_wrap=True)
    if more := overview["more_faults"]:
        console.print(f"and {more:,} more; `quorum attach` groups them by cause", style="dim")
    if overview["faults"]:
        console.print()
