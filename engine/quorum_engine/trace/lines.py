"""Reads each line of a growing file once, even if the file is cut short or written anew."""

from array import array
from collections import Counter
from collections.abc import Iterator
from typing import BinaryIO

MAX_RECORD = 128 << 20
_CHUNK = 1 << 18
_ANCHOR = 1024


class Lines:
    def __init__(self) -> None:
        self.offset = 0
        self._anchor = b""
        """The bytes just before `offset`. While they are in place, the file has only grown."""
        self._unfinished = bytearray()
        self._given = array("q")
        """The hash of every line handed out."""
        self._repeats: Counter[int] = Counter()
        """The lines handed out that have not turned up again since the file was rewritten."""
        self._abandoned: list[bytes] = []
        """Unfinished lines that a rewrite removed and has not completed."""

    def read(self, file: BinaryIO, size: int, replaced: bool) -> Iterator[list[bytes]]:
        """The new complete lines in the file's first `size` bytes, in batches. An overlong line is cut off."""
        file.seek(self.offset - len(self._anchor))
        if self.offset and (replaced or size <= self.offset or file.read(len(self._anchor)) != self._anchor):
            self._start_again()
            file.seek(0)
        while chunk := file.read(min(_CHUNK, size - self.offset)):
            self.offset += len(chunk)
            self._anchor = (self._anchor + chunk[-_ANCHOR:])[-_ANCHOR:]
            *lines, rest = chunk.split(b"\n")
            if lines:
                lines[0] = bytes(self._unfinished) + lines[0]
                self._unfinished.clear()
            if len(self._unfinished) < MAX_RECORD:
                self._unfinished += rest
            yield self._new(lines)

    def rest(self) -> list[bytes]:
        """The lines that never got their line end."""
        last = self._new([bytes(self._unfinished)] if self._unfinished else [])
        self._unfinished.clear()
        abandoned, self._abandoned = self._abandoned, []
        return self._new(abandoned) + last

    def _start_again(self) -> None:
        if self._unfinished:
            self._forget_completed([bytes(self._unfinished)])
            self._abandoned.append(bytes(self._unfinished))
        self._unfinished.clear()
        self._repeats = Counter(self._given)
        self.offset, self._anchor = 0, b""

    def _new(self, lines: list[bytes]) -> list[bytes]:
        if self._abandoned:
            self._forget_completed(lines)
        if self._repeats:
            lines = [line for line in lines if not self._is_repeat(hash(line))]
        self._given.extend(map(hash, lines))
        return lines

    def _forget_completed(self, lines: list[bytes]) -> None:
        self._abandoned = [start for start in self._abandoned if not any(line.startswith(start) for line in lines)]

    def _is_repeat(self, key: int) -> bool:
        if not self._repeats[key]:
            return False
        self._repeats[key] -= 1
        return True
