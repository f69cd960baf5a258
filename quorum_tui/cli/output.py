"""Standard output and standard error, for every command."""

import io
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING

from quorum_engine.contracts.errors import ConfigError
from quorum_tui.safe_text import safe_line

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer
    from rich.console import Console


class _Outlet(io.FileIO):
    def write(self, data: "ReadableBuffer") -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return memoryview(data).nbytes


def forgive_streams() -> None:
    """Neither a reader that stops reading, as `head` does, nor a narrow locale may change the exit status."""
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(
            io.BufferedWriter(_Outlet(stream.fileno(), "w", closefd=False)),
            encoding=stream.encoding,
            errors="replace",
            line_buffering=stream is sys.stderr or stream.isatty(),
        )
        for stream in (sys.stdout, sys.stderr)
    )


def console(*, no_color: bool = False, stderr: bool = False) -> "Console":
    """Strings are plain text on it. Off a terminal nothing is wrapped or cut."""
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 1000
    made = Console(markup=False, emoji=False, highlight=False, stderr=stderr, width=width)
    if no_color or made.no_color:
        return Console(markup=False, emoji=False, highlight=False, stderr=stderr, width=width, color_system=None)
    return made


def working(doing: str) -> AbstractContextManager[object]:
    """A spinner on standard error, if that is a terminal."""
    return console(stderr=True).status(doing) if sys.stderr.isatty() else nullcontext()


def print_json(value: object) -> None:
    from quorum_engine.store.files import pretty

    sys.stdout.flush()
    sys.stdout.buffer.write(pretty(value))
    sys.stdout.flush()


@contextmanager
def exits_with(status: int) -> Iterator[None]:
    """For the commands whose mistakes have a status of their own in TSQ."""
    try:
        yield
    except ConfigError as error:
        complain(str(error))
        raise SystemExit(status) from error


def complain(message: str) -> None:
    print(f"quorum: {safe_line(message, 2000)}", file=sys.stderr)
