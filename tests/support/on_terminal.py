"""A program on a real pseudo-terminal, read through a terminal emulator."""

import os
import select
import subprocess
import termios
import time

import pyghostty

_TAKE_TERMINAL = ("/bin/sh", "-c", 'exec "$@" <>"$0"')


class OnTerminal:
    """Unless it is `controlling`, the terminal sends no SIGHUP when it closes."""

    def __init__(self, argv, *, size=(160, 50), cwd=None, controlling=True, stdin=None):
        self._ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, size[::-1])
        self._emulator = pyghostty.Terminal(*size, scrollback=0)
        self.output = bytearray()
        launcher = (*_TAKE_TERMINAL, os.ttyname(theirs)) if controlling and stdin is None else ()
        env = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES", "NO_COLOR")}
        self.began = time.perf_counter()
        self.process = subprocess.Popen(
            [*launcher, *map(str, argv)],
            stdin=theirs if stdin is None else stdin,
            stdout=theirs,
            stderr=theirs,
            cwd=cwd,
            env={**env, "TERM": "xterm-256color", "COLORTERM": "truecolor"},
            start_new_session=True,
        )
        os.close(theirs)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.hang_up()

    @property
    def text(self):
        return self._emulator.text()

    def send(self, keys):
        os.write(self._ours, keys.encode() if isinstance(keys, str) else keys)

    def hang_up(self):
        if self._ours is not None:
            os.close(self._ours)
            self._ours = None

    def read(self, seconds):
        """Takes in what arrives first within that time."""
        if select.select([self._ours], [], [], max(seconds, 0))[0]:
            try:
                data = os.read(self._ours, 1 << 20)
            except OSError:  # the program has closed its end
                time.sleep(0.01)
                return
            self.output += data
            self._emulator.feed(data)

    def until(self, condition, timeout=60):
        """The moment at which `condition` came to hold."""
        deadline = time.perf_counter() + timeout
        while not condition():
            assert time.perf_counter() < deadline, f"it never appeared on\n{self.text}"
            self.read(0.05)
        return time.perf_counter()

    def see(self, *texts, timeout=60):
        return self.until(lambda: all(text in screen for screen in [self.text] for text in texts), timeout)

    def exit_status(self):
        if self._ours is not None:
            self.until(lambda: self.process.poll() is not None)
            self.read(0)
        return self.process.wait(60)
