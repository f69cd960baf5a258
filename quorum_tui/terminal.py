"""A terminal driver that survives bytes that are not UTF-8, and ends the app when the terminal is gone."""

import codecs
import os
import re
import select
import time
from contextlib import suppress
from typing import Any

from textual._xterm_parser import XTermParser
from textual.constants import ESCAPE_DELAY
from textual.drivers.linux_driver import LinuxDriver

# A legacy mouse report ends in three raw bytes. One that is split over two reads matches up to the end of the first.
_LEGACY_MOUSE = re.compile(rb"\x1b\[M(?:...|(?P<cut>.{0,2})\Z)", re.DOTALL)


class KeyDecoder:
    """Turns what a terminal sends into text, without legacy mouse reports and malformed bytes."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("ignore")
        self._held = b""

    def feed(self, data: bytes) -> str:
        data, self._held = self._held + data, b""
        return self._decoder.decode(_LEGACY_MOUSE.sub(self._drop, data))

    def _drop(self, report: re.Match[bytes]) -> bytes:
        if report["cut"] is not None:
            self._held = report[0]
        return b""


class Outlet:
    """Writes to a terminal that may be gone. A writer thread that died of that would block the app for ever."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._pending: list[str] = []

    def write(self, text: str) -> None:
        self._pending.append(text)

    def flush(self) -> None:
        data = "".join(self._pending).encode(errors="replace")
        self._pending.clear()
        with suppress(OSError):
            while data:
                select.select([], [self._descriptor], [])
                data = data[os.write(self._descriptor, data) :]


class GuardedDriver(LinuxDriver):
    _file: Any

    def start_application_mode(self) -> None:
        self._file = Outlet(2)
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def _get_terminal_size(self) -> tuple[int, int]:
        """The terminal's own answer, since an exported COLUMNS goes stale with the first resize."""
        with suppress(OSError):
            if all(size := os.get_terminal_size(2)):
                return size.columns, size.lines
        return super()._get_terminal_size()

    def run_input_thread(self) -> None:
        parser, decoder, eager_until = XTermParser(), KeyDecoder(), 0.0
        while not self.exit_event.is_set():
            data = self._read(0.01 if time.monotonic() < eager_until else 0.1)
            if data == b"":
                self._loop.call_soon_threadsafe(self._app.exit)
                return
            if data and data.endswith(b"\x1b"):  # the Escape key, unless more follows soon
                eager_until = time.monotonic() + 2 * ESCAPE_DELAY
            text = decoder.feed(data) if data else ""
            for message in (*(parser.feed(text) if text else ()), *parser.tick()):
                self.process_message(message)

    def _read(self, seconds: float) -> bytes | None:
        """None if nothing was typed, and empty if nothing ever will be."""
        try:
            return os.read(self.fileno, 4096) if select.select([self.fileno], [], [], seconds)[0] else None
        except BlockingIOError:
            return None
        except OSError:
            return b""
