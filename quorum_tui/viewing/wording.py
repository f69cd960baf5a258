"""The glyphs and words for the state of a slot or a run."""

import shlex
from collections.abc import Mapping
from typing import Any

from quorum_engine.campaign.actions import is_unfinished
from quorum_engine.campaign.state import BatchState, Cell, Run, Slot, Status, Tally
from quorum_engine.contracts.journal import Outcome, Spending
from quorum_tui import figures
from quorum_tui.safe_text import safe_line
from quorum_tui.viewing.live import LiveBatch
from quorum_tui.viewing.spans import Span, joined

GLYPHS: dict[str, Span] = {final: (glyph, final) for final, glyph in figures.GLYPHS.items()}
GLYPHS |= {"running": ("●", "running"), "queued": ("·", "dim"), "skipped": ("○", "dim")}
LEGEND: list[tuple[Span, str]] = [
    (GLYPHS["pass"], "Passed"),
    (GLYPHS["fail"], "Failed, by the agent's doing"),
    (GLYPHS["indeterminate"], "Indeterminate: no verdict, and in no pass rate"),
    (GLYPHS["running"], "Running; quiet if it has long been silent"),
    (GLYPHS["queued"], "Waiting in the queue"),
    (GLYPHS["skipped"], "Not started"),
    (("+", "dim"), "Reruns follow; they are in no pass rate"),
    (("–", "dim"), "Not in the plan; the run pane says why"),
    (("◆", "accent"), "Marked"),
]
EXCLUSIONS = {
    "directive": "other agent",
    "os": "other OS",
    "draft": "draft",
    "tier": "other tier",
    "harness": "unsupported",
    "unavailable": "unavailable",
}
HOLDUPS = {
    "stopped": "it was taken out of the queue",
    "rate-limited": "the provider is limiting this credential",
    "auth": "the provider refused this credential",
    "budget": "the budget is spent",
    "no-host": "no host could take it",
    "smoke": "this arm failed its smoke run",
    "settled": "the comparison was already decided",
}
_FAULTS = {
    "environment missing": "the environment's",
    "check broken": "the scenario's",
    "judge errored": "the judge's",
    "judge unsure": "the judge's",
    "provider trouble": "the provider's",
    "agent crashed": "the agent CLI's",
    "capture failed": "the log capture's",
    "stopped": "nobody's",
    "host lost": "the host's",
    "quorum broke": "quorum's",
}
_BAR: tuple[tuple[Status, str], ...] = (
    ("pass", "━"),
    ("fail", "━"),
    ("indeterminate", "━"),
    ("skipped", "╌"),
    ("running", "╍"),
    ("queued", "─"),
)


def progress(tally: Tally, width: int) -> list[Span]:
    spans, done, drawn = [], 0, 0
    for status, mark in _BAR:
        done += tally[status]
        reach = round(width * done / (tally.total() or 1))
        spans.append((mark * (reach - drawn), "faint" if status == "queued" else GLYPHS[status][1]))
        drawn = reach
    return spans


def counted(numbers: Mapping[Any, int]) -> list[Span]:
    """Slots by status."""
    parts = [[(f"{glyph}{numbers[name]:,}", ink)] for name, (glyph, ink) in GLYPHS.items() if numbers.get(name)]
    return joined(parts, (" ", ""))


def at_rest(state: BatchState) -> Span:
    """How a batch stands that no engine is working on."""
    if state.engine == "lost" and state.busy:
        return "! no engine", "fail"
    if not (state.begun or state.runs):
        return "not started", "dim"
    return ("unfinished", "indeterminate") if is_unfinished(state) else ("finished", "dim")


def tallied(state: BatchState, tally: Tally, *left_out: Status) -> list[Span]:
    """Without an engine, no run is running."""
    lost = tally["running"] if state.engine != "up" else 0
    numbers = {status: number for status, number in tally.items() if status not in left_out}
    remark = [(f"!{lost:,} lost", "indeterminate")] if lost else []
    return joined([counted(numbers | ({"running": 0} if lost else {})), remark], (" ", ""))


def term_ink(term: str) -> str:
    """For a sentence that the operator is asked to agree to."""
    return "indeterminate bold" if term.startswith("Real money") else ""


def fault(outcome: Outcome) -> str:
    if outcome.final == "fail":
        return "the agent's fault"
    return f"{_FAULTS[outcome.triage]} fault" if outcome.triage in _FAULTS else "not held against the agent"


def label(outcome: Outcome) -> str:
    return outcome.triage or outcome.cause or outcome.final


def stage(name: str) -> str:
    return "drive" if name == "gauntlet" else name


def stopwatch(seconds: float) -> str:
    minutes, rest = divmod(max(int(seconds), 0), 60)
    return f"{minutes}:{rest:02}" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02}"


def activity(batch: LiveBatch, run: Run) -> tuple[str, str, str]:
    """What an unfinished run is doing, for how long, and the ink for that."""
    if batch.state.engine != "up":
        return "lost", "", "indeterminate"
    if (silence := batch.quiet_for(run)) is not None:
        return "quiet", stopwatch(silence), "indeterminate"
    return run.phase, stopwatch(run.seconds(batch.clock())), "indeterminate" if run.phase == "stopping" else "running"


def run_glyph(run: Run) -> Span:
    return GLYPHS[run.outcome.final if run.outcome else "running"]


def run_name(state: BatchState, run: Run) -> str:
    slot = state.slot(run.ticket)
    attempt = f", try {slot.runs.index(run) + 1}" if len(slot.runs) > 1 else ""
    return f"{run.ticket.scenario} × {run.ticket.arm} #{run.ticket.slot + 1}{attempt}"


def cost(state: BatchState, run: Run) -> str:
    """Dollars only where they are real."""
    mode = state.arms[run.ticket.arm].mode
    return spent(run.spending) if mode == "live" else mode


def spent(spending: Spending) -> str:
    if spending.agent_usd is None and spending.qa_usd is None:
        return "cost unknown" if spending.is_lower_bound else ""
    return figures.dollars(spending.usd, spending.is_lower_bound)


def why_no_run(cell: Cell) -> tuple[str, str]:
    """A headline and an explanation for a cell that has nothing to show."""
    if cell.excluded:
        return f"– not in the plan: {EXCLUSIONS[cell.excluded.reason]}", cell.excluded.detail
    if any(slot.status == "queued" for slot in cell.slots):
        return "· waiting in the queue", ""
    return "○ not started", next(filter(None, map(holdup, cell.slots)), "")


def farewell(state: BatchState, address: str) -> str:
    """How to come back, if there is something to come back to."""
    if not state.busy:
        return ""
    address = safe_line(shlex.quote(address))
    if state.engine != "up":
        return f"The batch is unfinished and has no engine.\n  carry on:  quorum resume {address}\n"
    left = f"{figures.count(len(state.running), 'run')} in progress and {len(state.queue):,} waiting"
    return f"Detached, with {left}.\n  come back:  quorum attach {address}\n  stop it:    quorum stop {address}\n"


def holdup(slot: Slot) -> str:
    return ": ".join(filter(None, (HOLDUPS.get(slot.holdup or "", ""), slot.detail)))
