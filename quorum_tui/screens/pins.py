"""The pinned runs, live and side by side."""

from textual.geometry import Region

from quorum_engine.campaign.state import Run
from quorum_engine.contracts.journal import Ticket
from quorum_tui.keys import key
from quorum_tui.screens.steering import STEERING_KEYS, SteeringPage
from quorum_tui.viewing.live import LiveBatch
from quorum_tui.widgets.panel import Panel
from quorum_tui.widgets.run_pane import TAB_KEYS, RunPane

_NARROWEST = 64


class PinsScreen(SteeringPage):
    KEYS_TITLE = "Pinned runs"
    BINDINGS = [
        key("tab", "switch(1)", "next pane", "Go to the next pane", bar=True),
        key("shift+tab", "switch(-1)", "previous pane", "Go to the previous pane"),
        key("p", "unpin", "unpin", "Unpin the run", bar=True),
        key("v", "back", "grid", "Go back to the grid"),
        *STEERING_KEYS,
        *TAB_KEYS,
    ]

    def __init__(self, live: LiveBatch, pins: list[Run]) -> None:
        """Unpinning changes `pins`."""
        super().__init__(live)
        self._pins = pins
        self.panes = [RunPane(live) for _ in pins]

    @property
    def pane(self) -> RunPane:
        return self.focused if isinstance(self.focused, RunPane) else self.panes[0]

    @property
    def current_run(self) -> Run | None:
        return self.pane.run

    def panels(self) -> list[Panel]:
        return list(self.panes)

    def share_out(self, area: Region) -> None:
        count = len(self.panes)
        across = count if area.width >= count * _NARROWEST else 1 if count == 2 else 2
        bands = [self.panes[start : start + across] for start in range(0, count, across)]
        for row, band in enumerate(bands):
            top, bottom = (area.y + area.height * edge // len(bands) for edge in (row, row + 1))
            for column, pane in enumerate(band):
                left, right = (area.width * edge // len(band) for edge in (column, column + 1))
                pane.place(Region.from_corners(left, top, right, bottom))

    def on_mount(self) -> None:
        for pane, run in zip(self.panes, self._pins, strict=True):
            pane.show_run(self.live.state.cells[run.ticket[:2]], run)

    def sample(self, changed: set[Ticket]) -> None:
        for pane in self.panes:
            pane.sample()

    def action_switch(self, direction: int) -> None:
        self.set_focus(self.panes[(self.panes.index(self.pane) + direction) % len(self.panes)], scroll_visible=False)

    def action_tab(self, name: str) -> None:
        self.pane.action_tab(name)

    def action_turn_tab(self, direction: int) -> None:
        self.pane.action_turn_tab(direction)

    async def action_unpin(self) -> None:
        pane = self.pane
        del self._pins[self.panes.index(pane)]
        if not self._pins:
            self.dismiss()
            return
        self.action_switch(1)
        self.panes.remove(pane)
        await pane.remove()
        self.lay_out()
