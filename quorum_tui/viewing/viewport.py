"""A place in a document. It is held as a block and a row in it, so nothing out of view is ever laid out."""

from textual.strip import Strip

from quorum_tui.viewing.document import Block, Document
from quorum_tui.viewing.typeset import Setting

Place = tuple[int, int]
"""The index of a block, and a row of it."""

_CACHED_BLOCKS = 1000


class Viewport:
    setting: Setting

    def __init__(self, document: Document, *, following: bool = False) -> None:
        self.document = document
        self.following = following
        self.loaded = False
        self.blocks: list[Block] = []
        self.top: Place = (0, 0)
        self.cursor = 0
        self.height = 1
        self.expanded: set[int] = set()
        self._rows: dict[object, list[Strip]] = {}

    def fit(self, setting: Setting, height: int) -> None:
        if getattr(self, "setting", None) != setting:
            self._rows.clear()
        self.setting, self.height = setting, max(height, 1)

    def sync(self) -> None:
        """Takes up the document's blocks, and stays on the ones that were in view."""
        old, self.blocks, self.loaded = self.blocks, self.document.blocks, True
        if old and old is not self.blocks and not self.following:
            self.top = (self.index_of(old[self.top[0]].key), self.top[1])
            self.cursor = self.index_of(old[self.cursor].key)
        elif old is not self.blocks:
            self.cursor = max(len(self.blocks) - 1, 0) if self.following else 0
            self.top = (self.cursor, 0)

    def index_of(self, key: int) -> int:
        """The block that shows `key`, or else the nearest."""
        distances = [0 if key == block.joined_key else abs(block.key - key) for block in self.blocks]
        return distances.index(min(distances)) if distances else 0

    @property
    def current(self) -> Block | None:
        return self.blocks[self.cursor] if self.blocks else None

    def rows(self, index: int) -> list[Strip]:
        block = self.blocks[index]
        identity = (block.key, block.stamp, is_open := block.key in self.expanded)
        if (rows := self._rows.get(identity)) is None:
            if len(self._rows) > _CACHED_BLOCKS:
                self._rows.clear()
            rows = self._rows[identity] = [row for line in block.draw(is_open) for row in self.setting.rows(line)]
        return rows

    def visible(self) -> list[Place]:
        if not self.blocks:
            return []
        index, row = self.top
        last_top = self._last_top() if self.following or index + self.height >= len(self.blocks) else None
        self.top = (index, min(row, len(self.rows(index)) - 1))
        if last_top and (self.following or self.top > last_top):
            self.top = last_top
        places: list[Place] = []
        index, row = self.top
        while index < len(self.blocks) and len(places) < self.height:
            places += [(index, each) for each in range(row, min(len(self.rows(index)), row + self.height))]
            index, row = index + 1, 0
        return places[: self.height]

    def scroll(self, rows: int) -> None:
        """The cursor is dragged along if it would leave the view."""
        if self.visible():
            self.following = self.following and rows > 0
            self.top = self._from(self.top, rows)
            shown = self.visible()
            self.cursor = min(max(self.cursor, shown[0][0]), shown[-1][0])

    def step(self, direction: int) -> None:
        """To the next block, after scrolling through what is hidden of this one."""
        if not (shown := self.visible()):
            return
        edge = (self.cursor, len(self.rows(self.cursor)) - 1 if direction > 0 else 0)
        if not self.document.has_cursor or edge not in shown:
            self.scroll(direction)
        elif 0 <= self.cursor + direction < len(self.blocks):
            self.select(self.cursor + direction)

    def select(self, index: int, *, context: int = 0) -> None:
        """Puts the cursor on a block and brings that into view, with `context` rows above it if it was not."""
        shown = self.visible()
        self.following, self.cursor = False, index
        last = (index, min(len(self.rows(index)), self.height) - 1)
        if (index, 0) in shown and last in shown:
            return
        above = context or (index, 0) < self.top
        self.top = self._from((index, 0), -context) if above else self._from(last, 1 - self.height)

    def reveal(self, index: int, text: str) -> None:
        """Selects a block, expanded if need be, and scrolls to the first row that holds `text`."""
        if not self.holds(index, text, expanded=False):
            self.expanded.add(self.blocks[index].key)
        self.select(index, context=self.height // 3)
        row = next((row for row, strip in enumerate(self.rows(index)) if text.lower() in strip.text.lower()), 0)
        if (index, row) not in self.visible():
            self.top = self._from((index, row), -(self.height // 3))

    def holds(self, index: int, text: str, *, expanded: bool = True) -> bool:
        lines = self.blocks[index].draw(expanded)
        return any(text.lower() in "".join(part for part, _ in (*line.lead, *line.body)).lower() for line in lines)

    def nearby(self) -> list[Block]:
        """The blocks in view, and more than a page on either side."""
        return self.blocks[max(self.top[0] - 2 * self.height, 0) : self.top[0] + 3 * self.height]

    def runs_short(self, *, backward: bool) -> bool:
        """Whether turning a page could need blocks that are not loaded."""
        self.visible()
        if backward:
            return not self.document.is_whole_before and self.top[0] <= self.height
        return not self.document.is_whole_after and len(self.blocks) - self.top[0] <= 2 * self.height

    def thumb(self) -> range:
        """The rows of a scroll bar's thumb; none if everything shows."""
        shown = self.visible()
        at_start = self.top == (0, 0) and self.document.is_whole_before
        at_end = not shown or (shown[-1] == self._bottom() and self.document.is_whole_after)
        if not shown or (at_start and at_end):
            return range(0)
        first, last = self.document.share(shown[0][0]), self.document.share(shown[-1][0] + 1)
        size = max(min(round((last - first) * self.height), self.height - 1), 1)
        start = self.height - size if at_end else min(round(first * self.height), self.height - size)
        return range(start, start + size)

    def _bottom(self) -> Place:
        return len(self.blocks) - 1, len(self.rows(len(self.blocks) - 1)) - 1

    def _last_top(self) -> Place:
        return self._from(self._bottom(), 1 - self.height)

    def _from(self, place: Place, rows: int) -> Place:
        index, row = place[0], place[1] + rows
        while row < 0 and index > 0:
            index -= 1
            row += len(self.rows(index))
        while row >= len(self.rows(index)) and index < len(self.blocks) - 1:
            row -= len(self.rows(index))
            index += 1
        return index, min(max(row, 0), len(self.rows(index)) - 1)
