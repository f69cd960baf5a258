"""The leaderboard, the decisions against the baseline, and two plots, all as they form."""

import asyncio
import time
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from textual.geometry import Region
from textual.strip import Strip

from quorum_engine.contracts.journal import Ticket
from quorum_tui import figures
from quorum_tui.keys import key
from quorum_tui.screens.page import BatchPage
from quorum_tui.viewing import board, plots
from quorum_tui.viewing.aside import aside
from quorum_tui.viewing.document import Line
from quorum_tui.viewing.live import LiveBatch
from quorum_tui.viewing.spans import Spans, joined
from quorum_tui.widgets.listing import Sheet
from quorum_tui.widgets.panel import Panel

if TYPE_CHECKING:
    from quorum_tui.viewing.standings import Standings

_LEAST_REST_SECONDS = 1
_REST_PER_SECOND_OF_WORK = 4
_SHORTEST_PLOT = 9


class ResultsScreen(BatchPage):
    KEYS_TITLE = "Results"
    BINDINGS = [
        key("z", "zoom", "zoom", "Hide the plots, or show them again", bar=True),
        key("escape b", "back", "back", "Go back to the grid", bar=True),
    ]

    def __init__(self, live: LiveBatch) -> None:
        super().__init__(live)
        self.found: Standings | None = None
        self._board, self._course, self._value = _Board(self), _Course(self), _Value(self)
        self._due = asyncio.Event()
        self._zoomed = False

    def panels(self) -> list[Panel]:
        return [self._board, self._course, self._value]

    def share_out(self, area: Region) -> None:
        spare = area.height - self._board.rows_needed(area.width)
        height = 0 if self._zoomed or area.height < 2 * _SHORTEST_PLOT else max(spare, _SHORTEST_PLOT)
        above, below = area.split_horizontal(area.height - height)
        for panel, region in zip(self.panels(), (above, *below.split_vertical(area.width // 2)), strict=True):
            panel.place(region)

    def on_mount(self) -> None:
        self.run_worker(self._keep_current())

    def sample(self, changed: set[Ticket]) -> None:
        if changed:
            self._due.set()

    def action_zoom(self) -> None:
        self._zoomed = not self._zoomed
        self.lay_out()

    async def _keep_current(self) -> None:
        await aside(lambda: import_module("quorum_tui.viewing.standings"))
        while True:
            self._due.clear()
            began = time.monotonic()
            self.found = await self._worked_out()
            self.lay_out()
            for panel in self.panels():
                panel.redraw()
            await asyncio.sleep(max(_LEAST_REST_SECONDS, _REST_PER_SECOND_OF_WORK * (time.monotonic() - began)))
            await self._due.wait()

    async def _worked_out(self) -> "Standings":
        from quorum_tui.viewing.standings import read, standings

        live = self.live
        async with live.still:
            reading = await aside(lambda: read(live.state, live.clock() if live.working else live.state.updated))
        return await aside(lambda: standings(reading))


class _Board(Sheet):
    def __init__(self, results: ResultsScreen) -> None:
        super().__init__()
        self._results = results

    def title(self) -> tuple[Spans, Spans]:
        return [("Results", "bold")], [("so far", "running")] if self._results.live.state.busy else []

    def lines(self, width: int) -> list[Line]:
        if not (found := self._results.found):
            return [Line([("working them out…", "dim")])]
        return [*board.table(found, width), Line(), *board.decisions(found)]


class _Plot(Panel):
    def __init__(self, results: ResultsScreen) -> None:
        super().__init__()
        self._results = results

    def plot(self, found: "Standings") -> tuple[str, Spans, list[Spans]]:
        """The title, a remark, and the rows."""
        raise NotImplementedError

    def draw(self) -> list[Strip]:
        if not self._results.found:
            return self.framed([], ([], []))
        title, remark, rows = self.plot(self._results.found)
        strips = [self.row(spans) for spans in rows or [[("Nothing to plot yet.", "dim")]]]
        return self.framed(strips, ([(title, "bold")], []), (remark, []))


class _Course(_Plot):
    def plot(self, found: "Standings") -> tuple[str, Spans, list[Spans]]:
        steps, real = found.reading.course, found.reading.real_money
        y_label: Callable[[float], str] = figures.dollars if real else "{:,.0f}".format
        rows = plots.area(steps, self.inner, figures.duration, y_label) if steps and steps[-1][1] else []
        if not real:
            return "Runs ended over time", [("no arm spends money", "dim")], rows
        unpriced = self._results.live.state.unpriced_runs
        remark = [(f"{figures.count(unpriced, 'run')} not fully priced", "indeterminate")] if unpriced else []
        return "Spend over time", remark, rows


class _Value(_Plot):
    def plot(self, found: "Standings") -> tuple[str, Spans, list[Spans]]:
        real = found.reading.real_money
        points, names = [], []
        for index, (standing, summary) in enumerate(found.board):
            x = summary.mean_cost_usd if real else summary.mean_seconds
            if x is not None and standing.pass_at_1 is not None and (standing.mode == "live" or not real):
                points.append(plots.Point(x, standing.pass_at_1, standing.interval, board.letter(index), standing.name))
                names.append([(board.letter(index), "accent bold"), (f" {standing.name}", "dim")])
        rows = plots.scatter(points, self.inner, figures.dollars if real else figures.duration) if points else []
        return f"Pass rate against {'cost' if real else 'time'} a run", joined(names, ("  ", "")), rows
