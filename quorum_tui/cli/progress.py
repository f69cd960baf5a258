"""Append-only progress lines, for a terminal or a CI log."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from rich.text import Text

from quorum_engine.campaign.state import BatchState, Run
from quorum_engine.contracts import journal as j
from quorum_tui import figures
from quorum_tui.cli import batch_view, output
from quorum_tui.safe_text import safe_line

_MOST_SKIP_LINES = 200
_HOST_STYLES = {"away": "yellow", "lost": "red"}


def host_line(event: j.HostChanged) -> Text:
    detail = f": {safe_line(event.detail, 400)}" if event.detail else ""
    return Text(f"{safe_line(event.host)} is {event.status}{detail}", _HOST_STYLES.get(event.status, "dim"))


def show_installing(event: j.HostChanged) -> None:
    if event.status == "installing":
        output.console(stderr=True).print(host_line(event), soft_wrap=True)


class Progress:
    """Lines are written from a thread, so that a stalled pager or terminal never stalls the runs."""

    def __init__(self, heartbeat_seconds: float, *, stderr: bool = False, quiet: bool = False) -> None:
        self._console = output.console(stderr=stderr)
        self._heartbeat_seconds = heartbeat_seconds
        self._quiet = quiet
        self._writer = ThreadPoolExecutor(1)
        self._state: BatchState | None = None
        self._widths = (0, 0)

    async def __aenter__(self) -> None:
        self._heart = asyncio.create_task(self._beat())

    async def __aexit__(self, *_: object) -> None:
        self._heart.cancel()
        self._writer.shutdown()

    def on_event(self, state: BatchState, event: j.Event) -> None:
        if self._state is None:
            self._state = state
            self._begin(state)
        if isinstance(event, j.Entered) and event.phase == "stopping":
            self._say(Text(f"stopping {safe_line(event.run_id)}", "dim"))
        elif isinstance(event, j.HostChanged) and event.status != "connecting":
            self._say(host_line(event))
        elif self._quiet:
            return
        elif isinstance(event, j.Finished | j.Collected):
            self._done(state, state.runs[event.run_id], event.outcome)
        elif isinstance(event, j.Reopened):
            news = "needs only to be graded" if event.grading else "is still at work on its host"
            self._say(Text(f"{safe_line(event.run_id)} {news}", "dim"))
        elif isinstance(event, j.Skipped):
            for ticket in event.tickets[:_MOST_SKIP_LINES]:
                self._skip(state, ticket.scenario, ticket.arm, event.reason, event.detail)
            if (more := len(event.tickets) - _MOST_SKIP_LINES) > 0:
                self._say(Text(f"and {more:,} more skipped: {event.reason}", "dim"))
        elif isinstance(event, j.Rationed) and event.waiting:
            self._say(Text("runs wait, since those in flight may need the rest of the budget", "yellow"))
        elif isinstance(event, j.Cooling) and (wait := event.until - event.at) > 0.5:
            self._say(
                Text(f"{safe_line(event.limiter)} is rate-limited: paused for {figures.duration(wait)}", "yellow")
            )

    def _begin(self, state: BatchState) -> None:
        self._widths = (max(map(len, state.scenarios), default=0), max(map(len, state.arms), default=0))
        if not self._quiet:
            self._say(batch_view.heading(state))
            for cell in () if state.runs else state.opened.excluded:
                self._skip(state, cell.scenario, cell.arm, cell.reason, cell.detail)

    def _done(self, state: BatchState, run: Run, outcome: j.Outcome) -> None:
        line = self._line(state, "done", run.ticket.scenario, run.ticket.arm)
        line.append(f"{figures.GLYPHS[outcome.final]} {outcome.final}", figures.COLOURS[outcome.final])
        cost = batch_view.cost(outcome.spending) if state.arms[run.ticket.arm].mode == "live" else None
        line.append("".join(f"  {fact}" for fact in (figures.duration(outcome.seconds), cost) if fact), "dim")
        if outcome.final != "pass":
            line.append(f"  {safe_line(outcome.reason, 200)}")
        self._say(line)

    def _skip(self, state: BatchState, scenario: str, arm: str, reason: str, detail: str) -> None:
        line = self._line(state, "skip", scenario, arm)
        line.append(f"— {reason}{': ' if detail else ''}{safe_line(detail, 200)}", "dim")
        self._say(line)

    def _line(self, state: BatchState, verb: str, scenario: str, arm: str) -> Text:
        total = str(state.tally.total())
        names = f"{safe_line(scenario):{self._widths[0]}}  {safe_line(arm):{self._widths[1]}}  "
        return Text.assemble((f"[{state.tally.settled:0{max(2, len(total))}}/{total:0>2}] {verb}  ", "dim"), names)

    async def _beat(self) -> None:
        while self._heartbeat_seconds:
            await asyncio.sleep(self._heartbeat_seconds)
            if state := self._state:
                pairs = ", ".join(f"{run.ticket.arm}:{run.ticket.scenario}" for run in state.running.values())
                counts = (
                    f"running {len(state.running)}/{state.jobs}, done {state.tally.settled}, queued {len(state.queue)}"
                )
                self._say(Text(f"{time.strftime('%H:%M:%SZ', time.gmtime())} {counts}  {safe_line(pairs, 400)}", "dim"))

    def _say(self, line: Text) -> None:
        self._writer.submit(self._write, line)

    def _write(self, line: Text) -> None:
        with suppress(OSError):
            if self._console.color_system:
                self._console.print(line, soft_wrap=True)
            else:
                print(line.plain, file=self._console.file, flush=True)
