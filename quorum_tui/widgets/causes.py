"""The list of failures by cause, under the grid."""

from collections.abc import Callable, Iterable

from textual import events
from textual.strip import Strip

from quorum_engine.campaign.state import Run
from quorum_engine.contracts.journal import Ticket
from quorum_tui import figures
from quorum_tui.keys import key
from quorum_tui.viewing.causes import Causes, Kind
from quorum_tui.viewing.lens import Lens
from quorum_tui.viewing.live import LiveBatch
from quorum_tui.viewing.spans import Spans, joined
from quorum_tui.viewing.typeset import Setting
from quorum_tui.widgets.panel import Panel

_NAMED = 4


class CauseList(Panel, can_focus=True):
    KEYS_TITLE = "Failures by cause"
    BINDINGS = [
        key("k up", "move(-1)", "up", "Show the previous cause"),
        key("j down", "move(1)", "down", "Show the next cause"),
        key("h left", "turn(-1)", "previous run", "Show the previous run with this cause"),
        key("l right", "turn(1)", "next run", "Show the next run with this cause", bar=True),
        key("enter", "screen.open_run", "open", "Open the run at full size", bar=True),
        key("escape", "screen.back", "back", "Go back to the grid", bar=True),
    ]

    def __init__(self, live: LiveBatch, lens: Lens, chosen: Callable[[Run], None]) -> None:
        super().__init__()
        self._chosen = chosen
        self.live, self._lens = live, lens
        self._within = lens.matching
        self._causes = Causes()
        self._entries: list[tuple[Kind, str]] | None = None
        self._cursor = self._top = self._turn = 0
        self._at_row: list[int | None] = []

    @property
    def runs(self) -> list[Run]:
        """Those with the cause under the cursor."""
        entries = self._listed()
        return sorted(self._group(entries[self._cursor]).values(), key=lambda run: run.ticket) if entries else []

    def sample(self, changed: Iterable[Ticket]) -> None:
        held = self._entries[self._cursor] if self._entries and self.has_focus else None
        if self._within != self._lens.matching:
            self._within, changed = self._lens.matching, {run.ticket for run in self.live.state.runs.values()}
            self.redraw()
        if self._causes.update(self.live.state, changed, self._within):
            self._entries = None
            if held in (entries := self._listed() if held else []):
                self._cursor = entries.index(held)
            self.redraw()

    def action_move(self, down: int) -> None:
        self._cursor, self._turn = max(min(self._cursor + down, len(self._listed()) - 1), 0), 0
        self.action_turn(0)

    def action_turn(self, direction: int) -> None:
        if runs := self.runs:
            self._turn = (self._turn + direction) % len(runs)
            self._chosen(runs[self._turn])
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        if 0 < event.y <= len(self._at_row) and (index := self._at_row[event.y - 1]) is not None:
            self.action_move(index - self._cursor)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1)

    def draw(self) -> list[Strip]:
        entries, height = self._listed(), self.inner.height
        self._top = max(min(self._top, self._cursor), self._cursor - height // 2)
        rows = self._rows(entries)
        while self._top < self._cursor and any(at is not None and at <= self._cursor for at, _ in rows[height:]):
            self._top += 1
            rows = self._rows(entries)
        self._at_row = [index for index, _ in rows[:height]]
        cursor = {y for y, index in enumerate(self._at_row) if self.has_focus and index == self._cursor}
        total = [(figures.count(len(self._causes), "run"), "dim")] if entries else []
        hidden = len(rows) > height or self._top
        place = [(f"cause {self._cursor + 1:,}/{len(entries):,}", "dim")] if hidden else []
        strips = [strip for _, strip in rows] or [
            self.row([("No run in view has failed." if self._lens.query else "No run has failed.", "dim")])
        ]
        query = [(f"/{self._lens.query}", "indeterminate")] if self._lens.query else []
        return self.framed(strips, ([("Failures by cause", "bold")], joined([query, total])), ([], place), cursor)

    def _group(self, entry: tuple[Kind, str]) -> dict[Ticket, Run]:
        return self._causes.groups[entry[0]][entry[1]]

    def _listed(self) -> list[tuple[Kind, str]]:
        """Failures before indeterminates, and the commonest reason of each kind first."""
        if self._entries is None:
            causes = self._causes
            self._entries = [(kind, reason) for kind in sorted(causes.groups) for reason in causes.reasons(kind)]
            self._cursor = max(min(self._cursor, len(self._entries) - 1), 0)
        return self._entries

    def _rows(self, entries: list[tuple[Kind, str]]) -> list[tuple[int | None, Strip]]:
        rows: list[tuple[int | None, Strip]] = []
        setting = Setting(self.palette, self.inner.width)
        for index in range(self._top, len(entries)):
            kind, reason = entries[index]
            if len(rows) > self.inner.height and index > self._cursor:
                break
            if not rows or entries[index - 1][0] != kind:
                heading = setting.rows(self._causes.heading(kind))
                rows += [(None, strip) for strip in ([self.row([]), *heading] if rows else heading)]
            line = self._causes.line(kind, reason, 2 * self.inner.width)
            rows += [(index, strip) for strip in setting.at_most(3, line)]
            rows.append((index, self.row([("     ", ""), *_where(self._group(entries[index]))])))
        return rows


def _where(tickets: Iterable[Ticket]) -> Spans:
    scenarios, arms = (sorted(set(names)) for names in list(zip(*tickets, strict=True))[:2])
    named = (
        ", ".join(names) if len(names) <= _NAMED else f"{len(names):,} {noun}"
        for names, noun in ((scenarios, "scenarios"), (arms, "arms"))
    )
    return [(" × ".join(named), "dim")]
