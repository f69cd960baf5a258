"""A sliding window of lines on a run's file, so that time and memory do not depend on the file's size."""

from bisect import bisect
from collections.abc import AsyncIterator
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from quorum_engine.campaign.client import BatchClient

_STRIDE = 1 << 20
_USUAL_CHUNKS = 8
_MOST_CHUNKS = 64
_LINE_COST = 16
_LONGEST_LINE = 64 << 20
"""Looking back for a line's start ends here, and the rest counts as another line."""


class Record(NamedTuple):
    """One line. `head` is its beginning, without the line feed."""

    start: int
    end: int
    head: bytes
    closed: bool

    @property
    def left_out(self) -> int:
        return self.end - self.start - self.closed - len(self.head)


@dataclass(frozen=True)
class RemoteFile:
    client: BatchClient
    run_id: str
    path: str
    chunk: int = 64 << 10
    """How much is read at once."""
    head: int = 4 << 10
    """How much of a line is kept."""

    async def size(self) -> int | None:
        found = await self.client.stat(self.run_id, self.path)
        return found.size if found else None

    async def read(self, start: int, end: int) -> bytes:
        return await self.client.read(self.run_id, self.path, start, end - start) if end > start else b""

    async def line_start(self, offset: int) -> int:
        """Where the line that holds the byte at `offset` begins."""
        floor, stride = max(offset - _LONGEST_LINE, 0), self.head
        while offset > floor:
            start = max(offset - stride, floor)
            if (found := (await self.read(start, offset)).rfind(b"\n")) >= 0:
                return start + found + 1
            offset, stride = start, _STRIDE
        return floor

    async def extend(self, records: list[Record], start: int, end: int) -> None:
        """Adds the lines of a range that follows the last of `records`, which may be unfinished."""
        while data := await self.read(start, min(start + _STRIDE, end)):
            *lines, rest = data.split(b"\n")
            for line, closed in (*((line, True) for line in lines), *([(rest, False)] if rest else [])):
                first, head = start, line
                if records and not records[-1].closed:
                    first, _, begun, _ = records.pop()
                    head = begun + line[: self.head]
                start += len(line) + closed
                records.append(Record(first, start, head[: self.head], closed))

    async def scan(self) -> AsyncIterator[list[Record]]:
        """Every finished line from the start, a stride at a time."""
        records: list[Record] = []
        size = await self.size() or 0
        for start in range(0, size, _STRIDE):
            await self.extend(records, start, min(start + _STRIDE, size))
            yield [record for record in records if record.closed]
            records = [record for record in records[-1:] if not record.closed]

    async def find(self, needle: str, start: int, end: int, *, backward: bool) -> int | None:
        """The offset of the first or last occurrence in a range. Only ASCII letters match in either case."""
        wanted = needle.encode(errors="replace").lower()
        offsets = range(start, end, _STRIDE)
        for offset in reversed(offsets) if backward else offsets:
            data = (await self.read(offset, min(offset + _STRIDE + len(wanted), end))).lower()
            if (found := data.rfind(wanted) if backward else data.find(wanted)) >= 0:
                return offset + found
        return None


class Window:
    """It holds whole lines; only the file's last one can be unfinished."""

    def __init__(self, file: RemoteFile) -> None:
        self.file = file
        self.records: list[Record] = []
        self.size: int | None = None
        """None while there is no such file."""

    @property
    def start(self) -> int:
        return self.records[0].start if self.records else 0

    @property
    def end(self) -> int:
        return self.records[-1].end if self.records else 0

    async def refresh(self, *, to_end: bool) -> None:
        self.size = await self.file.size()
        size = self.size or 0
        if size < self.end or not self.records or (to_end and size - self.end > self.file.chunk):
            await self.seek(size if to_end else 0)
        elif to_end and size > self.end:
            await self.later(keep=self.end - self.file.chunk)

    async def seek(self, offset: int) -> None:
        """Moves to the lines around `offset`."""
        start = await self.file.line_start(max(offset - self.file.chunk, 0))
        self.records = await self._extended([], start, offset + self.file.chunk)

    async def later(self, keep: int) -> None:
        """Reads on. To stay small it forgets early lines, but none from the offset `keep` on."""
        records = await self._extended(self.records, self.end, self.end + self.file.chunk)
        needed = sum(record.end > keep for record in records)
        if needed <= self._room(records[::-1], _MOST_CHUNKS):
            self.records = records[-max(self._room(records[::-1], _USUAL_CHUNKS), needed) :]

    async def earlier(self, keep: int) -> None:
        start = await self.file.line_start(max(self.start - self.file.chunk, 0))
        records: list[Record] = []
        await self.file.extend(records, start, self.start)
        records += self.records
        needed = sum(record.start <= keep for record in records)
        if needed <= self._room(records, _MOST_CHUNKS):
            self.records = records[: max(self._room(records, _USUAL_CHUNKS), needed)]

    async def _extended(self, records: list[Record], start: int, end: int) -> list[Record]:
        """With the lines that begin before `end`."""
        records, size, stride = list(records), self.size or 0, self.file.head
        await self.file.extend(records, start, min(end, size))
        count = len(records)
        while count and not (last := records[count - 1]).closed and last.end < min(size, end + _LONGEST_LINE):
            await self.file.extend(records, last.end, min(last.end + stride, size))
            if records[count - 1] is last:
                break
            stride = _STRIDE
        return records[:count]

    def _room(self, records: list[Record], chunks: int) -> int:
        """How many of `records`, from the first on, fit in that many chunks of memory."""
        sizes = accumulate(len(record.head) + _LINE_COST for record in records)
        return bisect(list(sizes), self.file.chunk * chunks)
