"""An interactive program in a sandbox, on a pseudo-terminal that is relayed to the operator's.

The program never holds the operator's terminal, so it cannot type into it (TIOCSTI) or change its modes.
"""

import asyncio
import os
import signal
import termios
import tty
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from quorum_engine.sandbox.enclosure import Enclosure
from quorum_engine.sandbox.terminal import TAKE_TERMINAL

_KEYBOARD, _SCREEN = 0, 1
_CHUNK = 1 << 16


async def run_relayed(enclosure: Enclosure, argv: Sequence[str], *, cwd: Path, env: Mapping[str, str]) -> int:
    """The program's exit status. It is killed if the operator's terminal goes away."""
    relay = _Relay()
    try:
        with _raw():
            launcher = (*TAKE_TERMINAL, os.ttyname(relay.theirs))
            process = enclosure.start(
                argv, cwd=cwd, env=env, stdout=relay.theirs, stderr=relay.theirs, launcher=launcher
            )
            await asyncio.wait([asyncio.ensure_future(process.wait()), relay.gone], return_when=asyncio.FIRST_COMPLETED)
            await process.kill()
            while relay.show():
                pass
            return await process.wait()
    finally:
        relay.close()


@contextmanager
def _raw() -> Iterator[None]:
    before = termios.tcgetattr(_KEYBOARD)
    tty.setraw(_KEYBOARD, termios.TCSADRAIN)
    try:
        yield
    finally:
        with suppress(termios.error):  # flushing drops the terminal's answers to the program's last queries
            termios.tcsetattr(_KEYBOARD, termios.TCSAFLUSH, before)


class _Relay:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._ours, self.theirs = os.openpty()
        self._unsent = bytearray()
        self.gone: asyncio.Future[int] = self._loop.create_future()
        os.set_blocking(self._ours, False)
        self._resize()
        self._loop.add_signal_handler(signal.SIGWINCH, self._resize)
        self._loop.add_reader(self._ours, self.show)
        self._loop.add_reader(_KEYBOARD, self._take_keys)

    def show(self) -> bool:
        """Whether there was something to show."""
        try:
            data = os.read(self._ours, _CHUNK)
            with open(_SCREEN, "wb", closefd=False) as screen:
                return screen.write(data) > 0
        except OSError:
            return False

    def close(self) -> None:
        self._loop.remove_signal_handler(signal.SIGWINCH)
        self._loop.remove_reader(_KEYBOARD)
        self._loop.remove_reader(self._ours)
        self._loop.remove_writer(self._ours)
        os.close(self._ours)
        os.close(self.theirs)

    def _resize(self) -> None:
        with suppress(termios.error):
            termios.tcsetwinsize(self._ours, termios.tcgetwinsize(_KEYBOARD))

    def _take_keys(self) -> None:
        with suppress(OSError):
            if keys := os.read(_KEYBOARD, _CHUNK):
                self._unsent += keys
                self._loop.add_writer(self._ours, self._pass_keys)
                return
        self._loop.remove_reader(_KEYBOARD)
        self.gone.set_result(0)

    def _pass_keys(self) -> None:
        with suppress(BlockingIOError):
            del self._unsent[: os.write(self._ours, self._unsent)]
        if not self._unsent:
            self._loop.remove_writer(self._ours)
