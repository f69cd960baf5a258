"""A framed list with a cursor, and a framed sheet of text that scrolls."""

from collections.abc import Sequence

from textual import events
from textual.strip import Strip

from quorum_tui.keys import key
from quorum_tui.viewing.document import Line
from quorum_tui.viewing.spans import Spans
from quorum_tui.viewing.typeset import Setting
from quorum_tui.widgets.panel import FRAME, Panel

_FAR = 10**9


class Scrolling(Panel, can_focus=True):
    KEYS_TITLE = "Lists"
    BINDINGS = [
        key("k up", "move(-1)", "up", "Move up"),
        key("j down", "move(1)", "down", "Move down"),
        key("g home", f"move(-{_FAR})", "top", "Go to the top"),
        key("G end", f"move({_FAR})", "bottom", "Go to the bottom"),
        key("pageup ctrl+u", "page(-1)", "page up", "Move up a page"),
        key("pagedown ctrl+d", "page(1)", "page down", "Move down a page"),
    ]
    top = 0

    def action_move(self, down: int) -> None:
        raise NotImplementedError

    def action_page(self, direction: int) -> None:
        self.action_move(direction * max(self.inner.height - 1, 1))

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1)


class Listing(Scrolling):
    """A click moves the cursor, and a click on the cursor's row runs the screen's `choose` action."""

    cursor = 0

    @property
    def length(self) -> int:
        raise NotImplementedError

    def entry(self, index: int) -> Spans:
        raise NotImplementedError

    def in_view(self) -> range:
        self.cursor = max(min(self.cursor, self.length - 1), 0)
        self.top = max(
            min(self.top, self.cursor, self.length - self.inner.height), self.cursor - self.inner.height + 1, 0
        )
        return range(self.top, min(self.top + self.inner.height, self.length))

    def listed(self, title: tuple[Spans, Spans], foot: Spans = (), empty: Sequence[Spans] = ()) -> list[Strip]:
        shown = self.in_view()
        rows = [self.row(self.entry(index), ground="on-cursor" * (index == self.cursor)) for index in shown]
        place = [(f"{self.cursor + 1:,}/{self.length:,}", "dim")] if len(shown) < self.length else []
        cursor = {self.cursor - self.top} if rows else ()
        return self.framed(rows or [self.row(spans) for spans in empty], title, (foot, place), cursor)

    def action_move(self, down: int) -> None:
        self.cursor = max(min(self.cursor + down, self.length - 1), 0)
        self.redraw()

    async def on_click(self, event: events.Click) -> None:
        if (index := self.top + event.y - 1) in self.in_view():
            if index == self.cursor:
                self.app.call_later(self.app.run_action, "choose", self.screen)
            self.action_move(index - self.cursor)


class Sheet(Scrolling):
    def lines(self, width: int) -> Sequence[Line]:
        raise NotImplementedError

    def title(self) -> tuple[Spans, Spans]:
        raise NotImplementedError

    def rows_needed(self, width: int) -> int:
        return len(self._rows(max(width - FRAME.width, 1))) + FRAME.height

    def _rows(self, width: int) -> list[Strip]:
        setting = Setting(self.palette, width)
        return [row for line in self.lines(width) for row in setting.rows(line)]

    def draw(self) -> list[Strip]:
        rows = self._rows(self.inner.width)
        self.top = max(min(self.top, len(rows) - self.inner.height), 0)
        below = len(rows) - self.top - self.inner.height
        return self.framed(rows[self.top :], self.title(), ([], [(f"↓ {below:,} more", "accent")] if below > 0 else []))

    def action_move(self, down: int) -> None:
        self.top = max(self.top + down, 0)
        self.redraw()
