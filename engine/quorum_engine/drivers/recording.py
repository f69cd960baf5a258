"""terminal.cast (asciicast v2) and screen.txt."""

import codecs
import time
from contextlib import suppress
from pathlib import Path

import orjson

from quorum_engine.sandbox import layout
from quorum_engine.sandbox.terminal import COLUMNS, ROWS
from quorum_engine.store.files import private, write_atomic
from quorum_engine.store.scrub import ScrubbedStream, Scrubber

MAX_CAST_BYTES = 32 << 20
_SCREEN_SECONDS = 0.3


class Recording:
    """Both files are only for display, so a failed write is passed over."""

    def __init__(self, run_dir: Path, scrubber: Scrubber) -> None:
        self._run_dir = run_dir
        self._scrubber = scrubber
        self._stream = ScrubbedStream(scrubber)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unwritten = bytearray()
        self._started = time.monotonic()
        self._room = MAX_CAST_BYTES
        self._screen = ""
        self._screen_due = 0.0
        header = {"version": 2, "width": COLUMNS, "height": ROWS, "timestamp": int(time.time())}
        self._append(header | {"env": {"TERM": "xterm-256color"}})

    def output(self, data: bytes) -> None:
        if self._room > 0:
            self._unwritten += self._stream.feed(data)

    def tick(self, screen: str) -> None:
        """What came since the last tick is one frame."""
        self._frame()
        if time.monotonic() >= self._screen_due:
            self._show(screen)

    def close(self, screen: str) -> None:
        self._unwritten += self._stream.finish()
        self._frame()
        self._show(screen)

    def _frame(self) -> None:
        if self._unwritten and self._room > 0:
            text = self._decoder.decode(self._scrubber.pieces(bytes(self._unwritten)))
            at = round(time.monotonic() - self._started, 3)
            self._append([at, "o", text])
            if self._room <= 0:
                self._append([at, "m", "the rest was not kept"])
        self._unwritten.clear()

    def _show(self, screen: str) -> None:
        if screen != self._screen:
            self._screen, self._screen_due = screen, time.monotonic() + _SCREEN_SECONDS
            with suppress(OSError):
                write_atomic(self._run_dir / layout.SCREEN, self._scrubber.pieces(screen.encode(errors="replace")))

    def _append(self, record: object) -> None:
        line = orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)
        self._room -= len(line)
        with suppress(OSError), open(self._run_dir / layout.CAST, "ab", opener=private) as file:
            file.write(line)
