"""A panel that scrolls through a document: cursor, follow, wrap and search."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from textual import events
from textual.strip import Strip

from quorum_engine.contracts.errors import ConfigError
from quorum_tui.keys import key
from quorum_tui.viewing.document import Document, FileDocument, Link
from quorum_tui.viewing.search import find
from quorum_tui.viewing.spans import Spans, joined
from quorum_tui.viewing.typeset import Setting
from quorum_tui.viewing.viewport import Viewport
from quorum_tui.widgets.panel import Panel

_MOST_READS = 8
_SHIFT = 16


class Reader(Panel, can_focus=True):
    KEYS_TITLE = "Reading"
    BINDINGS = [
        key("k up", "step(-1)", "up", "Move up"),
        key("j down", "step(1)", "down", "Move down"),
        key("h left", "shift(-1)", "left", "Scroll left in clipped lines"),
        key("l right", "shift(1)", "right", "Scroll right in clipped lines"),
        key("g home", "start", "top", "Go to the start"),
        key("G end", "end", "bottom", "Go to the end, and follow it"),
        key("pageup ctrl+u", "page(-1)", "page up", "Scroll up a page"),
        key("pagedown ctrl+d", "page(1)", "page down", "Scroll down a page"),
        key("enter", "open", "expand", "Expand the step, or follow the link", bar=True),
        key("/", "search", "search", "Search, through the whole file", bar=True),
        key("n", "find(False)", "next match", "Go to the next match of a search", bar=True),
        key("N", "find(True)", "previous match", "Go to the previous match of a search"),
        key("f", "follow", "follow", "Follow the end as it grows, or stay"),
        key("w", "wrap", "wrap", "Wrap long lines, or clip them"),
        key("escape", "back", "back", "End the search, or go back one level", bar=True),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.view = Viewport(Document())
        self.wrap = True
        self.sought = ""
        self._shift = 0
        self._body_top = 1
        self._lock = asyncio.Lock()

    def follow_link(self, link: Link) -> None:
        """Blocks with links appear only in readers that override this."""

    def background(self, job: Callable[[], Awaitable[object]]) -> None:
        """Runs a job that `show` cancels. Trouble with the client is reported, and ends only the job."""

        async def guarded() -> None:
            try:
                await job()
            except (OSError, ConfigError) as error:
                self.notify(f"Cannot read the run: {error}", severity="error")

        self.run_worker(guarded, group="reading")  # type: ignore[arg-type]

    def show(self, view: Viewport) -> None:
        self.workers.cancel_group(self, "reading")
        self.view, self._shift = view, 0
        self._fit(self.inner.height)
        if self.has_focus:
            self.refresh_bindings()

    async def load(self) -> None:
        """Brings the document up to date."""
        async with self._lock:
            await self.view.document.refresh(to_end=self.view.following)
            self.view.sync()
        await self._fill()

    async def go_to(self, key: int | None, *, expand: bool = False) -> None:
        """To the block with that key, or to the end."""
        async with self._lock:
            view = self.view
            await view.document.seek(key)
            view.following = key is None
            view.sync()
            if view.blocks and key is not None:
                index = view.index_of(key) if key else 0
                view.expanded |= {view.blocks[index].key} if expand else set()
                view.select(index, context=2)
            elif view.blocks:
                view.cursor = len(view.blocks) - 1
        await self._fill()

    def reading(self, above: Sequence[Strip], top: tuple[Spans, Spans], bottom: tuple[Spans, Spans]) -> list[Strip]:
        """The frame, with the document below the rows `above`."""
        view, offset = self.view, len(above)
        self._body_top = offset + 1
        self._fit(self.inner.height - offset)
        places = view.visible()
        rows = [view.rows(index)[row] for index, row in places]
        if not rows:
            rows = [self.row([(view.document.empty if view.loaded else "reading…", "dim")])]
        pointed = self.has_focus and (view.document.has_cursor or self.sought)
        cursor = {offset + y for y, (index, _) in enumerate(places) if pointed and index == view.cursor}
        cursor = {y for y in cursor if rows[y - offset].text.strip()}
        return self.framed([*above, *rows], top, bottom, cursor, {offset + y for y in view.thumb()})

    def modes(self, *, growing: bool) -> Spans:
        search = [(f"/{self.sought}", "indeterminate")] if self.sought else []
        follow = [("following", "running@follow")] if self.view.following else [("not following", "dim@follow")]
        follow = follow if growing and isinstance(self.view.document, FileDocument) else []
        shift = [(f"from column {self._shift + 1}", "indeterminate")] if self._shift else []
        wrap = [("wrap" if self.wrap else "no wrap", "dim@wrap")] if self.view.document.wraps else []
        return joined([search, shift, follow, wrap])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"find": bool(self.sought), "open": self.view.document.has_cursor}.get(action, True)

    def action_step(self, direction: int) -> None:
        self.view.step(direction)
        self.moved()

    def action_page(self, direction: int) -> None:
        self.view.scroll(direction * max(self.view.height - 1, 1))
        self.moved()

    def action_shift(self, direction: int) -> None:
        self._shift = max(self._shift + direction * _SHIFT, 0)
        self.redraw()

    def action_start(self) -> None:
        self.background(partial(self.go_to, 0))

    def action_end(self) -> None:
        self.background(partial(self.go_to, None))

    def action_follow(self) -> None:
        if self.view.following:
            self.view.following = False
            self.redraw()
        else:
            self.action_end()

    def action_wrap(self) -> None:
        self.wrap, self._shift = not self.wrap, 0
        self.redraw()

    def action_open(self) -> None:
        if (block := self.view.current) and block.link:
            self.follow_link(block.link)
        elif block:
            self.view.expanded ^= {block.key}
            self.view.select(self.view.cursor)
            self.redraw()

    def action_search(self) -> None:
        from quorum_tui.screens.dialogs import Prompt

        self.app.push_screen(Prompt("search", self.sought), self._seek)

    def action_find(self, backward: bool) -> None:
        self.background(partial(self._find, self.view.cursor + (-1 if backward else 1), backward))

    async def action_back(self) -> None:
        if self.sought:
            self._seek("")
        else:
            await self.run_action("screen.back")

    def on_click(self, event: events.Click) -> None:
        places = self.view.visible()
        if 0 <= (y := event.y - self._body_top) < len(places) and self.view.document.has_cursor:
            self.view.following, self.view.cursor = False, places[y][0]
            self.action_open()
            self.moved()

    def on_mouse_scroll_down(self) -> None:
        self.view.scroll(3)
        self.moved()

    def on_mouse_scroll_up(self) -> None:
        self.view.scroll(-3)
        self.moved()

    def moved(self) -> None:
        self.redraw()
        if not self._lock.locked():
            self.background(self._fill)

    def _fit(self, height: int) -> None:
        self.view.fit(Setting(self.palette, self.inner.width, self.wrap, self._shift, self.sought), height)

    async def _fill(self) -> None:
        self.redraw()
        view = self.view
        async with self._lock:
            for backward in (True, False):
                for _ in range(_MOST_READS):
                    if not (
                        view.runs_short(backward=backward)
                        and await view.document.grow(view.nearby(), backward=backward)
                    ):
                        break
                    view.sync()
                    self.redraw()

    def _seek(self, text: str | None) -> None:
        if text is not None:
            self.sought = text
            self.redraw()
            self.refresh_bindings()
        if text:
            view = self.view
            self.background(
                partial(self._find, len(view.blocks) - 1 if view.following else view.top[0], view.following)
            )

    async def _find(self, start: int, backward: bool) -> None:
        view, text = self.view, self.sought
        async with self._lock:
            home = view.current
            if (found := await find(view, text, start, backward=backward)) is not None:
                view.reveal(found, text)
        if found is None:
            unread = " What is clipped from long lines was not searched." * view.document.has_clipped_lines
            self.notify(f"No match for “{text}” {'above' if backward else 'below'}.{unread}")
            if home and view.current is not home:
                await self.go_to(None if view.following else home.key)
        await self._fill()
