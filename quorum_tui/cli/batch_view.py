"""A batch as text or JSON."""

import time
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.text import Text

from quorum_engine.campaign import listing
from quorum_engine.campaign.actions import is_unfinished
from quorum_engine.campaign.overview import heading_of, standing_of
from quorum_engine.campaign.samples import groups_of
from quorum_engine.campaign.state import BatchState, Tally
from quorum_engine.contracts.journal import Spending
from quorum_engine.operations.saved_results import saved
from quorum_tui import figures
from quorum_tui.cli import overview_view
from quorum_tui.safe_text import safe_line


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
    return overview_view.heading(heading_of(state))


def conclude(console: Console, state: BatchState, batch_dir: Path) -> None:
    console.print()
    tally(console, state)
    console.print(f"artifacts: {safe_line(str(batch_dir))}", soft_wrap=True)


def status(console: Console, state: BatchState) -> None:
    console.print(heading(state), soft_wrap=True)
    now = time.time()
    console.print(_activity(state, now))
    for run in state.running.values():
        facts = (run.phase, figures.duration(run.seconds(now)), cost(run.spending))
        console.print(
            Text.assemble(("  ● ", "cyan"), safe_line(run.id), ("  " + "  ".join(filter(None, facts)), "dim"))
        )
    for host in state.hosts.values() if state.engine == "up" else ():
        console.print(safe_line(f"  {host.host} is {host.status}{': ' * bool(host.detail)}{host.detail}"), style="dim")
    for limiter, until in state.cooling.items():
        if until > now and state.busy:
            console.print(f"  {safe_line(limiter)} is paused for {figures.duration(until - now)}", style="yellow")
    tally(console, state)


def tally(console: Console, state: BatchState) -> None:
    overview_view.tally(console, standing_of(state))


def cost(spending: Spending) -> str | None:
    return overview_view.cost(spending.usd, spending.is_lower_bound)


def _counts(counts: Tally) -> dict[str, Any]:
    return {status: counts[status] for status in overview_view.MARKS} | {"pass_rate": counts.pass_rate}  # type: ignore[index]


def _activity(state: BatchState, now: float) -> str:
    done = f"{state.tally.settled} of {state.tally.total()} runs settled"
    if state.engine == "lost":
        return f"its engine died, with {done}; `quorum resume` continues it"
    if not state.busy:
        return f"{'stopped' if is_unfinished(state) else 'finished'}: {done}"
    left = state.seconds_left(now)
    done += "; runs wait, since those in flight may need the budget" * state.rationed
    return f"{'paused' if state.paused else 'running'}: {done}" + (
        f", about {figures.duration(left)} left" if left else ""
    )
