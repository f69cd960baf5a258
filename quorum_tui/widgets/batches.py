"""The panels of the home screen: the lab's batches, and the one under the cursor at a glance."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from textual.strip import Strip

from quorum_tui import figures
from quorum_tui.viewing.document import Line
from quorum_tui.viewing.shelf import Entry
from quorum_tui.viewing.spans import Spans, fit, joined, width_of
from quorum_tui.widgets.listing import Listing, Sheet

if TYPE_CHECKING:
    from quorum_tui.screens.home import HomeScreen

_WIDE = 130
_WAYS = {
    "N": ("new", "start a campaign"),
    "D": ("demo", "watch the demo: a real offline campaign, with no key and no cost"),
    "I": ("init", "make this folder a lab, with one scenario to start from"),
}


class BatchList(Listing):
    def __init__(self, home: "HomeScreen", synopsis: "Synopsis") -> None:
        super().__init__()
        self._home, self._synopsis = home, synopsis
        self.folders: list[Path] | None = None
        self._counts_width = 0

    @property
    def length(self) -> int:
        return len(self.folders or ())

    def show(self, folders: list[Path]) -> None:
        """The cursor stays on its batch, or at the top."""
        held = self.folders[self.cursor] if self.folders and self.cursor else None
        self.folders, self.cursor = folders, folders.index(held) if held in folders else 0
        self.redraw()

    def entry(self, index: int) -> Spans:
        folder, width = (self.folders or [])[index], self.inner.width
        name = fit([(folder.name, "accent")], 27) if width > _WIDE else fit([(folder.name[-4:], "accent")], 4)
        if not (entry := self._home.shelf.entries.get(folder)):
            self._home.wanted.set()
            return [*name, ("  …", "dim")]
        when = time.strftime("%Y-%m-%d %H:%M" if width > _WIDE else "%b %d %H:%M", time.localtime(entry.began or 0))
        head = [*name, (f"  {when if entry.began else ' ' * len(when)}  ", "dim"), *fit([entry.status], 13)]
        tail = [*fit(entry.counts, self._counts_width), (f"{entry.spend:>10}", "" if "$" in entry.spend else "dim")]
        return fit([*head, *entry.what], min(width, 150), [(" ", ""), *tail])

    def redraw(self) -> None:
        super().redraw()
        folder = self.folders[min(self.cursor, self.length - 1)] if self.folders else None
        self._synopsis.show(folder.name if folder else "", self._home.shelf.entries.get(folder) if folder else None)

    def draw(self) -> list[Strip]:
        home = self._home
        known = (home.shelf.entries.get((self.folders or [])[index]) for index in self.in_view())
        self._counts_width = max((width_of(entry.counts) for entry in known if entry), default=0)
        title = joined([[("quorum", "accent bold")], [(home.lab.resolve().name, "bold")]])
        count = f"{self.length:,} batches" if self.length > 1 else figures.count(self.length, "batch") * self.length
        foot = [("starting…", "running")] if home.starting else [] if home.is_lab else [("no lab here", "dim")]
        query = [(f"/{home.query_text}", "indeterminate")] if home.query_text else []
        return self.listed((title, joined([query, [(count, "dim")] if count else []])), foot, self._welcome())

    def _welcome(self) -> list[Spans]:
        if self.folders is None:
            return []
        if self._home.query_text:
            return [[("reading…" if self._home.shelf.unread else "Nothing matches. Esc clears the filter.", "dim")]]
        is_lab = self._home.is_lab
        said = "This lab has no batch yet." if is_lab else "This folder is not a lab: it has no scenarios/."
        ways = [
            [(" ", ""), (f" {name} ", f"inverse on-accent@screen.{action}"), (f"  {text}", f"@screen.{action}")]
            for name in ("ND" if is_lab else "DI")
            for action, text in [_WAYS[name]]
        ]
        return [[], [(f" {said}", "bold")], *(() if self._home.read_only else ([], ways[0], [], ways[1]))]


class Synopsis(Sheet, can_focus=False):
    _batch = ""
    _entry: Entry | None = None

    def show(self, name: str, entry: Entry | None) -> None:
        self.top = self.top if name == self._batch else 0
        self._batch, self._entry = name, entry
        self.redraw()

    def title(self) -> tuple[Spans, Spans]:
        return [(self._batch, "bold")], [self._entry.status] if self._entry else []

    def lines(self, width: int) -> Sequence[Line]:
        return self._entry.synopsis if self._entry else ()
