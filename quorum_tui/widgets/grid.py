"""The grid of scenarios and arms. Its headers and pass rates stay in place, and it draws only the cells in view."""

from collections.abc import Callable, Iterable

from textual import events
from textual.strip import Strip

from quorum_engine.campaign.state import Cell, CellKey, Run
from quorum_engine.contracts.journal import Ticket
from quorum_tui import figures
from quorum_tui.keys import key
from quorum_tui.viewing.cells import MARGINS, Measures, cell_spans, pass_rate
from quorum_tui.viewing.lens import FILTER_HINT, ORDERS, STATES, Lens
from quorum_tui.viewing.live import LiveBatch
from quorum_tui.viewing.spans import Span, Spans, fit, joined
from quorum_tui.widgets.panel import FRAME, Panel

_FAR = 10**9


class Grid(Panel, can_focus=True):
    KEYS_TITLE = "Grid"
    BINDINGS = [
        key("k up", "move(-1, 0)", "up", "Move up"),
        key("j down", "move(1, 0)", "down", "Move down"),
        key("h left", "move(0, -1)", "left", "Move left"),
        key("l right", "move(0, 1)", "right", "Move right"),
        key("g home", f"move(-{_FAR}, 0)", "top", "Go to the first scenario"),
        key("G end", f"move({_FAR}, 0)", "bottom", "Go to the last scenario"),
        key("pageup ctrl+u", "page(-1)", "page up", "Move up a page"),
        key("pagedown ctrl+d", "page(1)", "page down", "Move down a page"),
        key("enter", "screen.open_run", "open", "Open the run at full size", bar=True),
        key("/", "filter", "filter", "Filter by text, tag:NAME or is:STATE", bar=True),
        key("space", "mark", "mark", "Mark the cell, for start, stop and rerun", bar=True),
        key("a", "mark_all", "mark all", "Mark every cell that the filter matches"),
        key("o", "sort", "sort", "Sort by " + ", ".join(ORDERS)),
        key("escape", "clear", "clear", "Clear the marks, then the filter, then go back"),
    ]

    def __init__(self, live: LiveBatch, moved: Callable[[], None]) -> None:
        """`moved` is called when the cursor is on another cell, or the grid has another shape."""
        super().__init__()
        self._moved = moved
        self.live = live
        self.lens = Lens(live)
        self.marks: set[CellKey] = set()
        self.scenarios: list[str] = []
        self.arms: list[str] = []
        self.measures = Measures(12, 12, 12)
        self._shown: Run | None = None
        self._y = self._x = self._top = self._left = 0
        self._rows: dict[str, Strip] = {}
        self._rows_for: object = None
        self._head_height = 1
        self.is_open = False

    @property
    def cell(self) -> Cell | None:
        return (
            self.live.state.cells[self.scenarios[self._y], self.arms[self._x]] if self.scenarios and self.arms else None
        )

    @property
    def rows_needed(self) -> int:
        return max(len(self.scenarios), 1) + self._head_height + 2 + FRAME.height

    def width_needed(self, column: int) -> int:
        return self.measures.names + column * len(self.live.state.arms) + FRAME.width

    def open(self) -> None:
        self.measures = Measures.of(self.live.state)
        self._head_height = 1 + any(arm.mode != "live" for arm in self.live.state.arms.values())
        self.scenarios, self.arms = self.lens.axes()
        self.is_open = True

    def sample(self, changed: Iterable[Ticket]) -> None:
        for ticket in changed:
            self._rows.pop(ticket.scenario, None)
        if self.lens.moves:
            self._arrange()
        self.redraw()

    def point_at(self, run: Run | None) -> None:
        """Moves to a run's cell, giving up a filter that hides it, and underlines its glyph."""
        self._shown = run
        if run and (run.ticket.scenario not in self.scenarios or run.ticket.arm not in self.arms):
            self.lens.query = ""
            self.scenarios, self.arms = self.lens.axes()
            self._rows.clear()
        if run:
            self._go(self.scenarios.index(run.ticket.scenario), self.arms.index(run.ticket.arm))

    def toggle_marks(self, cells: Iterable[CellKey]) -> None:
        keys = set(cells)
        self.marks = self.marks - keys if keys <= self.marks else self.marks | keys
        self._rows.clear()
        self.redraw()

    def action_move(self, down: int, right: int) -> None:
        before = self.cell
        self._go(self._y + down, self._x + right)
        if self.cell is not before:
            self._moved()

    def action_page(self, direction: int) -> None:
        self.action_move(direction * self._body_height, 0)

    def action_mark(self) -> None:
        if cell := self.cell:
            self.toggle_marks([(cell.scenario, cell.arm)])

    def action_mark_all(self) -> None:
        self.toggle_marks((cell.scenario, cell.arm) for cell in self.lens.cells() if not cell.excluded)

    def action_sort(self) -> None:
        self.lens.order = ORDERS[(ORDERS.index(self.lens.order) + 1) % len(ORDERS)]
        self._arrange()

    def action_filter(self) -> None:
        from quorum_tui.screens.dialogs import Prompt

        before = self.lens.query
        prompt = Prompt("filter", before, FILTER_HINT, on_change=self._filter)
        self.app.push_screen(prompt, lambda query: self._filter(before if query is None else query))

    def action_clear(self) -> None:
        if self.marks:
            self.toggle_marks(self.marks)
        elif self.is_open and self.lens.query:
            self._filter("")
        else:
            self.app.call_next(self.app.run_action, "leave", self.screen)

    def on_click(self, event: events.Click) -> None:
        names, column, shown = self._columns()
        y, x = event.y - 1 - self._head_height, (event.x - 2 - names) // column
        if 0 <= y < min(self._body_height, len(self.scenarios) - self._top):
            self.action_move(self._top + y - self._y, self._left + x - self._x if 0 <= x < shown else 0)
            if event.chain == 2:
                self.call_later(self.run_action, "screen.open_run")

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1, 0)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1, 0)

    def draw(self) -> list[Strip]:
        if not self.is_open:
            return self.framed([], ([], []))
        names, column, shown = self._columns()
        height = self._body_height
        self._top = max(min(self._top, self._y, len(self.scenarios) - height), self._y - height + 1, 0)
        self._left = max(min(self._left, self._x, len(self.arms) - shown), self._x - shown + 1, 0)
        arms = self.arms[self._left : self._left + shown]
        if self._rows_for != (look := (self._look(), arms, self.live.state.engine)):
            self._rows_for, self._rows = look, {}
        in_view = self.scenarios[self._top : self._top + height]
        self._rows = {name: self._rows.get(name) or self._scenario(name, arms, names, column) for name in in_view}
        body = list(self._rows.values()) or [self.row([(self._why_empty(), "dim")])]
        body += [self.row([])] * (height - len(body))
        rows = [*self._head(arms, names, column), *body, *self._foot(arms, names, column)]
        return self.framed(rows, self._title(), self._status(len(in_view), len(arms)))

    @property
    def _body_height(self) -> int:
        return max(self.inner.height - self._head_height - 2, 1)

    def _why_empty(self) -> str:
        if self.lens.names_unknown_state:
            return f"is: takes {', '.join(STATES)}"
        return "Nothing matches. Esc clears the filter."

    def _columns(self) -> tuple[int, int, int]:
        return self.measures.columns(self.inner.width, len(self.arms))

    def _filter(self, query: str) -> None:
        self.lens.query = query.strip()
        self._arrange()
        if (cell := self.cell) and not self.lens.admits((cell.scenario, cell.arm)):
            self._go(self._y, next(x for x, arm in enumerate(self.arms) if self.lens.admits((cell.scenario, arm))))
        self._moved()

    def _arrange(self) -> None:
        before, shape = self.cell, (len(self.scenarios), len(self.arms))
        self.scenarios, self.arms = self.lens.axes()
        y = self.scenarios.index(before.scenario) if before and before.scenario in self.scenarios else 0
        x = self.arms.index(before.arm) if before and before.arm in self.arms else 0
        self._rows.clear()
        self._y, self._x = y, x
        self.redraw()
        if self.cell is not before or shape != (len(self.scenarios), len(self.arms)):
            self._moved()

    def _go(self, y: int, x: int) -> None:
        if self.cell:
            self._rows.pop(self.scenarios[self._y], None)
            self._y, self._x = min(max(y, 0), len(self.scenarios) - 1), min(max(x, 0), len(self.arms) - 1)
            self._rows.pop(self.scenarios[self._y], None)
            self.redraw()

    def _scenario(self, name: str, arms: list[str], names: int, column: int) -> Strip:
        current = self.cell
        spans = fit([(name, "bold" if current and current.scenario == name else "")], names - 1)
        spans.append((" ", ""))
        for arm in arms:
            cell = self.live.state.cells[name, arm]
            here = cell is current
            content = cell_spans(self.live, cell, column - MARGINS, self._shown if here else None)
            content = content if self.lens.admits((name, arm)) else [(text, "faint") for text, _ in content]
            mark = ("◆", "accent") if (name, arm) in self.marks else (" ", "")
            inside = [("▸" if here else " ", "accent"), mark, *fit(content, column - MARGINS), (" ", "")]
            spans += [(text, ink + " on-cursor" * here) for text, ink in inside]
        return self.row(spans)

    def _across(self, first: Span, cells: Iterable[Spans], names: int, column: int) -> Strip:
        spans = [span for cell in cells for span in (("  ", ""), *fit(cell, column - 2))]
        return self.row([*fit([first], names), *spans])

    def _head(self, arms: list[str], names: int, column: int) -> list[Strip]:
        current, infos = self.cell, self.live.state.arms
        titles = [[(arm, "accent bold" if current and current.arm == arm else "bold")] for arm in arms]
        modes = [[(infos[arm].mode, "dim italic")] for arm in arms]
        rows = [self._across(("scenario", "dim"), titles, names, column), self._across(("", ""), modes, names, column)]
        return rows[: self._head_height]

    def _foot(self, arms: list[str], names: int, column: int) -> list[Strip]:
        rates = [pass_rate(self.live.state.arm_tallies[arm], column - 2) for arm in arms]
        label = "rate of all" if self.lens.query else "pass rate"
        return [self.row([("─" * self.inner.width, "faint")]), self._across((label, "dim"), rates, names, column)]

    def _title(self) -> tuple[Spans, Spans]:
        query = [(f"/{self.lens.query}", "indeterminate")] if self.lens.query else []
        order = [(f"by {self.lens.order}", "dim")] if self.lens.order != "plan" else []
        return [("Grid", "bold")], joined([query, order])

    def _status(self, rows: int, columns: int) -> tuple[Spans, Spans]:
        marks = [(f"◆ {figures.count(len(self.marks), 'cell')} marked", "accent")] if self.marks else []
        down = [(f"scenario {self._y + 1:,}/{len(self.scenarios):,}", "dim")] if rows < len(self.scenarios) else []
        across = [(f"arm {self._x + 1}/{len(self.arms)}", "dim")] if columns < len(self.arms) else []
        return marks, joined([down, across])
