"""What a reader scrolls through: blocks of lines, which are drawn only when they come into view."""

from collections.abc import Awaitable, Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from quorum_tui.viewing.spans import Spans
from quorum_tui.viewing.window import Record, RemoteFile, Window


class Line(NamedTuple):
    """`body` wraps beside `lead`, unless it is `single`; `tail` stands at the right."""

    body: Spans = ()
    lead: Spans = ()
    tail: Spans = ()
    single: bool = False
    ground: str = ""


class Link(NamedTuple):
    """A file of the run, and a place in it."""

    path: str
    offset: int | None = None


@dataclass(slots=True)
class Block:
    key: int
    """Stays the same while the document changes. In a file it is the line's offset."""
    draw: Callable[[bool], Iterable[Line]]
    """Is told whether the block is expanded."""
    stamp: Hashable = None
    """Changes whenever the drawing would."""
    link: Link | None = None
    joined_key: int | None = None
    """A later line of the file that it also shows."""

    @property
    def last_key(self) -> int:
        return self.joined_key or self.key


def block(key: int, lines: Sequence[Line], link: Link | None = None) -> Block:
    return Block(key, lambda _: lines, repr(lines), link)


def paragraphs(text: str, ink: str = "", lead: Spans = ()) -> list[Line]:
    return [Line([(line, ink)], lead) for line in text.splitlines()]


class Document:
    """All of it is in memory."""

    is_whole_before = True
    is_whole_after = True
    wraps = True

    def __init__(
        self, load: Callable[[], Awaitable[list[Block]]] | None = None, empty: str = "", *, has_cursor: bool = True
    ) -> None:
        self.has_cursor = has_cursor
        self.blocks: list[Block] = []
        self.empty = empty
        self._load = load

    async def refresh(self, *, to_end: bool) -> None:
        if self._load:
            self.blocks = await self._load()

    async def grow(self, keep: Sequence[Block], *, backward: bool) -> bool:
        """Loads more on one side without losing the blocks to `keep`, and says whether there was more."""
        return False

    async def seek(self, key: int | None) -> None:
        """Loads the part around `key`, or the end."""

    async def seek_text(self, text: str, beyond: int, *, backward: bool) -> int | None:
        """Loads the next part that may hold `text`, and says where."""
        return None

    def share(self, index: int) -> float:
        """How far into the whole a block is."""
        return index / max(len(self.blocks), 1)

    @property
    def has_clipped_lines(self) -> bool:
        return False

    @property
    def extent(self) -> tuple[int, int]:
        """The first key that is loaded, and the first that is not."""
        return 0, len(self.blocks)


class FileDocument(Document):
    """Only a window of it is in memory."""

    def __init__(self, file: RemoteFile, build: Callable[[list[Record]], list[Block]], empty: str) -> None:
        super().__init__(empty=empty, has_cursor=False)
        self._window = Window(file)
        self._build = build
        self._built: list[Record] = []

    async def refresh(self, *, to_end: bool) -> None:
        await self._window.refresh(to_end=to_end)
        self._rebuild()

    async def grow(self, keep: Sequence[Block], *, backward: bool) -> bool:
        before = self.extent
        if backward:
            await self._window.earlier(max((block.last_key for block in keep), default=before[1]))
        else:
            await self._window.later(min((block.key for block in keep), default=before[0]))
        self._rebuild()
        return self.extent != before

    async def seek(self, key: int | None) -> None:
        self._window.size = await self._window.file.size()
        await self._window.seek((self._window.size or 0) if key is None else key)
        self._rebuild()

    async def seek_text(self, text: str, beyond: int, *, backward: bool) -> int | None:
        start, end = (0, beyond) if backward else (beyond, self._window.size or 0)
        if (found := await self._window.file.find(self.spelled(text), start, end, backward=backward)) is not None:
            await self.seek(found)
        return found

    def spelled(self, text: str) -> str:
        """How the file writes `text`."""
        return text

    def share(self, index: int) -> float:
        if self.is_whole_before and self.is_whole_after:
            return super().share(index)
        return self.blocks[index].key / (self._window.size or 1) if index < len(self.blocks) else 1

    @property
    def has_clipped_lines(self) -> bool:
        return any(record.left_out for record in self._window.records)

    @property
    def extent(self) -> tuple[int, int]:
        return self._window.start, self._window.end

    def _rebuild(self) -> None:
        window = self._window
        self.is_whole_before, self.is_whole_after = window.start == 0, window.end >= (window.size or 0)
        if window.records is not self._built:
            self._built, self.blocks = window.records, self._build(window.records)
