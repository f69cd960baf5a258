"""The main screen: the grid, the failures by cause, and the selected run."""

import asyncio
from contextlib import suppress

from textual.app import ComposeResult
from textual.geometry import Region
from textual.worker import Worker

from quorum_engine.campaign.state import CellKey, Run
from quorum_engine.contracts.control import Command, Rerun, Selecting, Start
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.journal import Ticket
from quorum_tui.keys import key
from quorum_tui.screens.steering import STEERING_KEYS, SteeringPage
from quorum_tui.viewing.cells import telling_run
from quorum_tui.viewing.live import LiveBatch
from quorum_tui.widgets.causes import CauseList
from quorum_tui.widgets.grid import Grid
from quorum_tui.widgets.panel import Panel
from quorum_tui.widgets.run_pane import TAB_KEYS, RunPane

MOST_PINS = 4
_PATIENCE_SECONDS = 0.3
_SIDE_BY_SIDE = 110
_NARROWEST_GRID = 48
_ROOMY_PANE = 78
_SHORTEST_CAUSES = 7


class BatchScreen(SteeringPage):
    """It follows the batch for as long as it is on the stack, and then closes the client."""

    KEYS_TITLE = "Batch"
    BINDINGS = [
        *STEERING_KEYS,
        key("n", "failure(1)", "next fail", "Show the next run that did not pass", bar=True),
        key("N", "failure(-1)", "previous failure", "Show the previous run that did not pass"),
        key("c", "causes", "causes", "Go to the failures by cause", bar=True),
        key("b", "results", "results", "Show the leaderboard, the A/B decision and plots", bar=True),
        key(".", "turn_run(1)", "next run", "Show the cell's next run"),
        key("comma", "turn_run(-1)", "previous run", "Show the cell's previous run"),
        *TAB_KEYS,
        key("tab", "switch", "switch", "Move between the grid and the run"),
        key("z", "zoom", "zoom", "Zoom the focused panel, or unzoom it"),
        key("p", "pin", "pin", f"Pin the run, or unpin it; up to {MOST_PINS}"),
        key("v", "pins", "pins", "View the pinned runs side by side"),
    ]

    def __init__(self, live: LiveBatch) -> None:
        super().__init__(live)
        self.grid, self.pane = Grid(live, self._moved), RunPane(live)
        self.causes = CauseList(live, self.grid.lens, self._choose)
        self.pins: list[Run] = []
        self._zoomed = False
        self._following: Worker[None] | None = None
        self._active: Panel = self.grid
        self._came_from: Panel = self.grid
        self._chosen: Run | None = None
        self._known: set[str] | None = None
        """The runs of the cursor's cell, while a new one is awaited there."""

    @property
    def current_run(self) -> Run | None:
        return self.pane.run

    def panels(self) -> list[Panel]:
        return [self.grid, self.causes, self.pane]

    def share_out(self, area: Region) -> None:
        places = self._places(area) if self.grid.is_open and not self._zoomed else {self._active: area}
        for panel in self.panels():
            panel.place(places.get(panel))

    def _places(self, area: Region) -> dict[Panel, Region]:
        grid, needed = self.grid, self.grid.rows_needed
        if area.width < _SIDE_BY_SIDE:
            side, pane = area.split_horizontal(
                area.height // 2 if self._active is self.causes else min(needed, max(area.height // 2, 7))
            )
        else:
            most = min(max(area.width - _ROOMY_PANE, grid.width_needed(grid.measures.tight)), area.width * 3 // 5)
            side, pane = area.split_vertical(max(min(grid.width_needed(grid.measures.roomy), most), _NARROWEST_GRID))
            if side.height >= 3 * _SHORTEST_CAUSES:
                above, below = side.split_horizontal(min(needed, side.height - max(side.height // 4, _SHORTEST_CAUSES)))
                return {grid: above, self.causes: below, self.pane: pane}
        return {self.causes if self._active is self.causes else grid: side, self.pane: pane}

    async def prepare(self) -> None:
        """A batch that opens quickly is in the first frame."""
        self._follow_batch()
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await self.live.caught_up.wait()

    def compose(self) -> ComposeResult:
        self._follow_batch()
        if self.live.ready:
            self.grid.open()
        yield from super().compose()

    def _follow_batch(self) -> None:
        self._following = self._following or self.app.run_worker(self._follow())

    async def on_unmount(self) -> None:  # type: ignore[override]
        if self._following:
            self._following.cancel()
        await self.live.client.close()

    async def _follow(self) -> None:
        try:
            await self.live.follow()
        except* (ConfigError, OSError) as errors:
            problem = f"cannot follow the batch: {errors.exceptions[0]}"
            if self not in self.app.screen_stack[1:]:
                self.app.exit(ConfigError(problem))
            else:
                self.app.notify(problem, severity="error", timeout=15)
                self.app.call_later(self.close)

    def sample(self, changed: set[Ticket]) -> None:
        if not self.grid.is_open:
            self.grid.open()
            self.lay_out()
            self.refresh_bindings()
        self.grid.sample(changed)
        self.causes.sample(changed)
        known, cell = self._known, self.grid.cell
        if known is not None and cell and (fresh := [run for run in cell.runs if run.id not in known]):
            self._choose(fresh[0])
        self._show()
        self.pane.sample()

    def selection(self) -> Selecting:
        if self._active is self.causes:
            return Selecting(tickets=tuple(run.ticket for run in self.causes.runs))
        if self._active is self.pane and self.current_run:
            return super().selection()
        here = [(cell.scenario, cell.arm)] if (cell := self.grid.cell) else []
        return Selecting(cells=tuple(sorted(self.grid.marks) or here))

    def hidden(self, cells: set[CellKey]) -> int:
        return sum(not self.grid.lens.admits(cell) for cell in cells & self.grid.marks)

    def steering(self, command: Command) -> None:
        """The pane goes to the first run that a start or a rerun brings about in its cell."""
        if isinstance(command, Selecting) and command.cells:
            self.grid.toggle_marks(self.grid.marks)
        if isinstance(command, Start | Rerun) and (cell := self.grid.cell):
            self._known = {run.id for run in cell.runs}

    def _moved(self) -> None:
        self._known = None
        self.causes.sample(())
        self.lay_out()
        self._show()

    def on_descendant_focus(self) -> None:
        if isinstance(self.focused, Panel) and self.focused is not self._active:
            self._activate(self.focused)

    def action_failure(self, direction: int) -> None:
        rows = {name: index for index, name in enumerate(self.grid.scenarios)}
        columns = {name: index for index, name in enumerate(self.grid.arms)}
        slots = (slot for cell in self.grid.lens.cells() for slot in cell.slots)
        runs = {
            (rows[slot.ticket.scenario], columns[slot.ticket.arm], slot.ticket.slot): slot.counted
            for slot in slots
            if slot.status in ("fail", "indeterminate") and slot.ticket.scenario in rows and slot.ticket.arm in columns
        }
        if not runs or not (cell := self.grid.cell):
            self.notify("No run in view has failed.")
            return
        here = (rows[cell.scenario], columns[cell.arm], self.current_run.ticket.slot if self.current_run else -1)
        order = sorted(runs, reverse=direction < 0)
        self._choose(runs[next((at for at in order if at != here and (at > here) == (direction > 0)), order[0])])

    def action_turn_run(self, direction: int) -> None:
        if (run := self.needed_run()) and (cell := self.grid.cell):
            self._choose(cell.runs[(cell.runs.index(run) + direction) % len(cell.runs)])

    def action_tab(self, name: str) -> None:
        self.pane.action_tab(name)

    def action_turn_tab(self, direction: int) -> None:
        self.pane.action_turn_tab(direction)

    def action_open_run(self) -> None:
        self._zoomed = True
        self._activate(self.pane)

    def action_causes(self) -> None:
        self._activate(self.grid if self._active is self.causes else self.causes)
        if self._active is self.causes:
            self.causes.action_turn(0)

    def action_switch(self) -> None:
        self._activate(self._came_from if self._active is self.pane else self.pane)

    def action_zoom(self) -> None:
        self._zoomed = not self._zoomed
        self.lay_out()

    def action_back(self) -> None:
        self._zoomed = False
        self._activate(self._came_from if self._active is self.pane else self.grid)

    def action_results(self) -> None:
        from quorum_tui.screens.results import ResultsScreen

        self.app.push_screen(ResultsScreen(self.live))

    def action_leave(self) -> None:
        self.close()

    def action_pin(self) -> None:
        if not (run := self.needed_run()):
            return
        if run in self.pins:
            self.pins.remove(run)
        elif len(self.pins) < MOST_PINS:
            self.pins.append(run)
            self.notify(f"Pinned {len(self.pins)} of {MOST_PINS}: v shows them side by side.")
        else:
            self.notify(f"{MOST_PINS} runs are pinned already: p unpins one.")
        self._show()
        self.pane.redraw()

    def action_pins(self) -> None:
        from quorum_tui.screens.pins import PinsScreen

        if self.pins:
            self.app.push_screen(PinsScreen(self.live, self.pins), lambda _: self.sample(set()))
        else:
            self.notify("No run is pinned: p pins one.")

    def _activate(self, panel: Panel) -> None:
        if panel is self.pane:
            self._chosen = self.current_run
        else:
            self._came_from = panel
        self._active = panel
        self.lay_out()
        self.set_focus(panel, scroll_visible=False)

    def _choose(self, run: Run | None) -> None:
        self._chosen = run
        self.grid.point_at(run)
        self._moved()

    def _show(self) -> None:
        """The run that was chosen in the cursor's cell, or else the most telling one."""
        cell, chosen = self.grid.cell, self._chosen
        if not cell or not chosen or chosen.ticket[:2] != (cell.scenario, cell.arm):
            self._chosen = None
        run = self._chosen or (telling_run(cell) if cell else None)
        if run is not self.pane.run:
            self.grid.point_at(run)
        self.pane.pinned = run in self.pins
        self.pane.show_run(cell, run)
