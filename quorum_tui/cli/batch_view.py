"""A batch as text or JSON."""

import time
from collections import Counter
from pathlib import Path
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from quorum_engine.campaign import listing
from quorum_engine.campaign.samples import groups_of
from quorum_engine.campaign.state import BatchState, Cell, Slot, Tally
from quorum_engine.contracts.journal import Spending
from quorum_engine.operations.saved_results import saved
from quorum_tui import figures
from quorum_tui.safe_text import safe_line

_MARKS = {**figures.GLYPHS, "running": "●", "queued": "·", "skipped": "—"}
_STYLES = {**figures.COLOURS, "running": "cyan", "queued": "dim", "skipped": "dim"}
_MOST_MARKS = 12
_MOST_REASONS = 20


def as_json(state: BatchState) -> dict[str, Any]:
    return listing.header(state) | summary(state) | {"results": list(listing.results(state))} | saved(groups_of(state))


def summary(state: BatchState) -> dict[str, Any]:
    return {
        "engine": state.engine,
        "tally": _counts(state.tally),
        "arms": {name: {"mode": state.arms[name].mode} | _counts(one) for name, one in state.arm_tallies.items()},
        "spent_usd": state.spent_usd if any(run.spending.usd for run in state.runs.values()) else None,
        "spend_is_complete": not state.unpriced_runs,
        "budget_usd": state.budget_usd,
    }


def heading(state: BatchState) -> Text:
    size = f"{figures.count(len(state.scenarios), 'scenario')} × {figures.count(len(state.arms), 'arm')}"
    facts = [state.opened.title, size + (f" × {state.opened.repeat}" if state.opened.repeat > 1 else "")]
    facts += [figures.count(state.jobs, "job"), *sorted({arm.mode for arm in state.arms.values()} - {"live"})]
    return Text.assemble((safe_line(state.id), "bold"), "  ", safe_line(" · ".join(filter(None, facts))))


def show(console: Console, state: BatchState) -> None:
    console.print(heading(state), end="\n\n", soft_wrap=True)
    _matrix(console, state)
    console.print()
    _reasons(console, state)
    tally(console, state)


def conclude(console: Console, state: BatchState, batch_dir: Path) -> None:
    console.print()
    tally(console, state)
    console.print(f"artifacts: {safe_line(str(batch_dir))}", soft_wrap=True)


def status(console: Console, state: BatchState) -> None:
    console.print(heading(state), soft_wrap=True)
    now = time.time()
    console.print(_activity(state, now))
    for run in state.running.values():
        facts = (run.phase, figures.duration(now - run.started), cost(run.spending))
        console.print(
            Text.assemble(("  ● ", "cyan"), safe_line(run.id), ("  " + "  ".join(filter(None, facts)), "dim"))
        )
    for limiter, until in state.cooling.items():
        if until > now and state.busy:
            console.print(f"  {safe_line(limiter)} is paused for {figures.duration(until - now)}", style="yellow")
    tally(console, state)


def tally(console: Console, state: BatchState) -> None:
    width = max((cell_len(safe_line(name)) for name in state.arms), default=0)
    for name, counts in state.arm_tallies.items():
        if counts.total():
            rate = f"{counts['pass']}/{counts.graded} passed" if counts.graded else "no pass rate"
            line = Text(f"{_padded(safe_line(name), width)}  {figures.percent(counts.pass_rate):>4}  {rate}")
            for status in ("indeterminate", "running", "queued", "skipped"):
                line.append(f", {counts[status]} {status}" if counts[status] else "", _STYLES[status])
            line.append("" if state.arms[name].mode == "live" else f"  ({state.arms[name].mode})", "dim")
            console.print(line, soft_wrap=True)
    for note in _notes(state):
        console.print(safe_line(note), soft_wrap=True)


def cost(spending: Spending) -> str | None:
    if spending.unpriced:
        return f"at least {figures.dollars(spending.usd)}" if spending.usd else "unpriced"
    return figures.dollars(spending.usd) if spending.usd else None


def _counts(counts: Tally) -> dict[str, Any]:
    return {status: counts[status] for status in _MARKS} | {"pass_rate": counts.pass_rate}  # type: ignore[index]


def _activity(state: BatchState, now: float) -> str:
    done = f"{state.tally.settled} of {state.tally.total()} runs settled"
    if state.engine == "lost":
        return f"its engine died, with {done}; `quorum resume` continues it"
    if not state.busy:
        return f"{'stopped' if state.tally['skipped'] else 'finished'}: {done}"
    left = state.seconds_left(now)
    return f"{'paused' if state.paused else 'running'}: {done}" + (
        f", about {figures.duration(left)} left" if left else ""
    )


def _notes(state: BatchState) -> list[str]:
    notes = []
    unavailable = Counter((cell.arm, cell.detail) for cell in state.opened.excluded if cell.reason == "unavailable")
    notes += [
        f"{arm} is unavailable for {figures.count(n, 'scenario')}: {why}" for (arm, why), n in unavailable.items()
    ]
    if spent := cost(Spending(agent_usd=state.spent_usd, unpriced=bool(state.unpriced_runs))):
        budget = f" of {figures.dollars(state.budget_usd)}" if state.budget_usd else ""
        gap = f" (incomplete: {figures.count(state.unpriced_runs, 'run')} unpriced)" if state.unpriced_runs else ""
        notes.append(f"{'spent' if state.real_money else 'simulated spend, no money'}: {spent}{budget}{gap}")
    if extra := Counter(slot.status for slot in state.slots() if slot.extra):
        notes.append(f"extra runs, in no pass rate: {', '.join(f'{n} {status}' for status, n in extra.items())}")
    if regraded := sum(bool(run.regrades) for run in state.runs.values()):
        notes.append(f"{figures.count(regraded, 'run')} regraded; the newest grade is shown")
    if held := Counter(slot.holdup or "stopped" for slot in state.slots() if slot.status == "skipped"):
        advice = "; stopping early biases the rates" if held.keys() == {"settled"} else "; `quorum resume` runs them"
        notes.append(f"not run: {', '.join(f'{n} {why}' for why, n in held.items())}{advice}")
    return notes


def _matrix(console: Console, state: BatchState) -> None:
    rows = [[Text("scenario", "bold"), *(Text(safe_line(name), "bold") for name in state.arms)]]
    rows += [
        [Text(safe_line(name)), *(_marks(state.cells[name, arm]) for arm in state.arms)] for name in state.scenarios
    ]
    widths = [max(text.cell_len for text in column) + 2 for column in zip(*rows, strict=True)]
    for row in rows:
        for text, width in zip(row[:-1], widths, strict=False):
            text.append(" " * (width - text.cell_len))
    page = Text("\n").join(Text().join(row) for row in rows)
    if console.color_system:
        console.print(page, soft_wrap=True)
    else:
        print(page.plain, file=console.file)


def _marks(cell: Cell) -> Text:
    if cell.excluded:
        return Text(f"— {cell.excluded.reason}", "dim")
    marks = Text()
    for extra in (False, True):
        slots = [slot for slot in cell.slots if slot.extra == extra]
        marks.append(" +" if extra and slots else "", "dim")
        if len(slots) <= _MOST_MARKS:
            marks.append_tokens((_mark(slot), _STYLES[slot.status]) for slot in slots)
        else:
            counts = Counter(slot.status for slot in slots)
            marks.append_tokens((f"{_MARKS[one]}{counts[one]} ", _STYLES[one]) for one in sorted(counts, reverse=True))
    return marks


def _mark(slot: Slot) -> str:
    run = slot.counted
    is_unknown = run and run.outcome and run.outcome.stage == "unknown" and run.outcome.seconds is None
    return "?" if is_unknown else _MARKS[slot.status]


def _reasons(console: Console, state: BatchState) -> None:
    runs = [slot.counted for slot in state.slots() if slot.status in ("fail", "indeterminate")]
    for run in runs[:_MOST_REASONS]:
        if run and (outcome := run.outcome):
            mark = Text(figures.GLYPHS[outcome.final], figures.COLOURS[outcome.final])
            why = (f"\n    {outcome.triage}: " if outcome.triage else "\n    ", "dim")
            console.print(
                Text.assemble(mark, f" {safe_line(run.id)}", why, safe_line(outcome.reason, 200)), soft_wrap=True
            )
    if len(runs) > _MOST_REASONS:
        console.print(f"and {len(runs) - _MOST_REASONS:,} more; `quorum attach` groups them by cause", style="dim")
    if runs:
        console.print()


def _padded(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))
