"""A program on a pseudo-terminal of our own, behind a terminal emulator."""

import asyncio
import os
import termios
from collections.abc import Mapping, Sequence
from pathlib import Path

from quorum_engine.sandbox.enclosure import Enclosure
from quorum_engine.sandbox.spawn import Sink

COLUMNS, ROWS = 120, 40
KEYS = {
    "enter": "\r",
    "escape": "\x1b",
    "tab": "\t",
    "shift+tab": "\x1b[Z",
    "space": " ",
    "backspace": "\x7f",
    "up": "\x1b[A",
    "down": "\x1b[B",
    "right": "\x1b[C",
    "left": "\x1b[D",
    **{f"ctrl+{letter}": chr(ord(letter) - 96) for letter in "abcdefghijklmnopqrstuvwxyz"},
}
# A session leader that opens a terminal by name makes it its controlling terminal.
TAKE_TERMINAL = ("/bin/sh", "-c", 'exec "$@" <>"$0"')


class Terminal:
    def __init__(
        self,
        enclosure: Enclosure,
        argv: Sequence[str],
        *,
        cwd: Path,
        env: Mapping[str, str],
        on_output: Sink | None = None,
    ) -> None:
        import pyghostty

        self._loop = asyncio.get_running_loop()
        self._on_output = on_output
        self._unsent = bytearray()
        self._emulator = pyghostty.Terminal(COLUMNS, ROWS, scrollback=0, fg=(220, 220, 220), bg=(0, 0, 0))
        self._emulator.on_reply(self._send)
        # Our copy of the program's end stays open, so that reading never fails between its exit and `close`.
        self._ours, self._theirs = os.openpty()
        self._open = True
        os.set_blocking(self._ours, False)
        termios.tcsetwinsize(self._theirs, (ROWS, COLUMNS))
        self._loop.add_reader(self._ours, self._receive)
        self.process = enclosure.start(
            argv,
            cwd=cwd,
            env={**env, "TERM": "xterm-256color"},
            stdout=self._theirs,
            stderr=self._theirs,
            launcher=(*TAKE_TERMINAL, os.ttyname(self._theirs)),
        )

    @property
    def text(self) -> str:
        """The screen as a person would see it."""
        return str(self._emulator.text())

    @property
    def title(self) -> str:
        from pyghostty._ffi import ffi, lib

        title = ffi.new("GhosttyString*")
        lib.ghostty_terminal_get(self._emulator._t[0], lib.GHOSTTY_TERMINAL_DATA_TITLE, title)
        return bytes(ffi.buffer(title.ptr, title.len)).decode(errors="replace") if title.len else ""

    @property
    def accepts_paste(self) -> bool:
        return bool(self._emulator.mode(2004))

    def type(self, text: str) -> None:
        self._send(text.encode())

    def paste(self, text: str) -> None:
        self.type(f"\x1b[200~{text}\x1b[201~")

    def press(self, key: str) -> None:
        """Sends one of KEYS, or a single character."""
        self.type(KEYS.get(key, key))

    def close(self) -> None:
        """Releases the terminal. End the process first."""
        if self._open:
            self._receive()
            self._open = False
            self._loop.remove_reader(self._ours)
            self._loop.remove_writer(self._ours)
            os.close(self._ours)
            os.close(self._theirs)

    def _receive(self) -> None:
        try:
            data = os.read(self._ours, 1 << 16)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            self._loop.remove_reader(self._ours)
            return
        self._emulator.feed(data)
        if self._on_output:
            self._on_output(data)

    def _send(self, data: bytes = b"") -> None:
        if not self._open:
            return
        self._unsent += data
        try:
            del self._unsent[: os.write(self._ours, self._unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent.clear()
        if self._unsent:
            self._loop.add_writer(self._ours, self._send)
        else:
            self._loop.remove_writer(self._ours)
