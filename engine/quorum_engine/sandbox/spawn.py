"""The only module that starts processes."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from quorum_engine.sandbox import tags
from quorum_engine.sandbox.vigil import Vigil

Sink = Callable[[bytes], None]
OUTPUT_LIMIT = 1 << 20
_STARTING = threading.Lock()


@dataclass(frozen=True, slots=True)
class Completed:
    status: int
    """The exit status, 128 + n after signal n."""
    stdout: bytes = b""
    stderr: bytes = b""
    timed_out: bool = False
    stalled_seconds: float = 0
    """For how long quorum itself stood still meanwhile."""

    @property
    def ok(self) -> bool:
        return self.status == 0 and not self.timed_out

    @property
    def text(self) -> str:
        return self.stdout.decode(errors="replace").strip()

    @property
    def complaint(self) -> str:
        """The end of what it printed, for an error message."""
        return (self.stdout + self.stderr).decode(errors="replace").strip()[-2000:]


class Output:
    """A sink that keeps the start and the end of a stream, `limit` bytes in all."""

    def __init__(self, limit: int = OUTPUT_LIMIT) -> None:
        self._half = limit // 2
        self._kept = bytearray()

    def __call__(self, data: bytes) -> None:
        self._kept += data
        del self._kept[self._half : -self._half]

    def __bytes__(self) -> bytes:
        return bytes(self._kept)


class Process:
    """A child in a session of its own, tagged so that all its descendants can be found.

    Create it on the event loop's thread: a sandbox dies with the thread that started it. `stdin` is the bytes to
    send, or a descriptor. `wrappers` is how many sandbox processes stand between this one and the real program.
    """

    def __init__(
        self,
        argv: Sequence[str],
        *,
        cwd: Path,
        env: Mapping[str, str],
        tag: int | None = None,
        stdin: bytes | int | None = None,
        stdout: Sink | int | None = None,
        stderr: Sink | int | None = None,
        pass_fds: Sequence[int] = (),
        wrappers: int = 0,
    ) -> None:
        self._loop = asyncio.get_running_loop()
        tag = tags.family(uuid.uuid4().hex).start if tag is None else tag
        self._tags = range(tag, tag + 1)
        self._wrappers = wrappers
        self._sinks: dict[int, Sink] = {}
        self._feeding: int | None = None
        self._exit: asyncio.Future[int] = self._loop.create_future()
        theirs: list[int] = []
        try:
            streams = self._input(stdin, theirs), self._output(stdout, theirs), self._output(stderr, theirs)
            with _STARTING, tags.marking(tag) as mark:
                self._child = subprocess.Popen(
                    argv,
                    cwd=cwd,
                    env={**env, **mark},
                    stdin=streams[0],
                    stdout=streams[1],
                    stderr=streams[2],
                    pass_fds=pass_fds,
                    start_new_session=True,
                )
        except BaseException:
            self.close()
            raise
        finally:
            for descriptor in theirs:
                os.close(descriptor)
        self._watch_exit()

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def running(self) -> bool:
        return not self._exit.done()

    async def wait(self) -> int:
        """The exit status. All that the process wrote has reached its sinks by then."""
        return await asyncio.shield(self._exit)

    async def stop(self, grace: float, first: signal.Signals = signal.SIGINT, *, group: bool = False) -> None:
        """Asks the program to end, waits up to `grace` seconds, then kills it and every descendant."""
        if self.running and self._signal(first, group):
            await asyncio.wait([self._exit], timeout=grace)
        await self.kill()

    async def kill(self) -> None:
        if self.running:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
        await tags.sweep(self._tags)
        await self.wait()
        self.close()

    def close(self) -> None:
        """Lets go of the pipes, which descendants may still hold."""
        for descriptor in list(self._sinks):
            self._drop(descriptor)
        self._stop_feeding()

    def _signal(self, number: signal.Signals, group: bool) -> bool:
        """Signals the program itself: a sandbox process would die of it and leave no time to clean up."""
        chain = [self.pid]
        try:
            for _ in range(self._wrappers):
                chain.append(int(Path(f"/proc/{chain[-1]}/task/{chain[-1]}/children").read_text().split()[0]))
        except (OSError, IndexError):
            return False
        for pid in set(tags.living(self._tags)) - set(chain[:-1]) if group else chain[-1:]:
            with suppress(ProcessLookupError):
                if not group or os.getpgid(pid) == self.pid:
                    os.kill(pid, number)
        return True

    def _watch_exit(self) -> None:
        try:
            handle = os.pidfd_open(self.pid)
        except (AttributeError, OSError):
            threading.Thread(target=self._wait_in_thread, daemon=True).start()
            return

        def exited() -> None:
            self._loop.remove_reader(handle)
            os.close(handle)
            self._finish()

        self._loop.add_reader(handle, exited)

    def _wait_in_thread(self) -> None:
        self._child.wait()
        self._loop.call_soon_threadsafe(self._finish)

    def _finish(self) -> None:
        status = self._child.wait()
        self._exit.set_result(status if status >= 0 else 128 - status)
        for descriptor in list(self._sinks):
            for _ in range(32):  # more than a pipe holds; a descendant may go on writing for ever
                if not self._read(descriptor):
                    break

    def _input(self, source: bytes | int | None, theirs: list[int]) -> int:
        if not isinstance(source, bytes):
            return subprocess.DEVNULL if source is None else source
        reading, self._feeding = os.pipe()
        theirs.append(reading)
        os.set_blocking(self._feeding, False)
        self._feed(self._feeding, memoryview(source))
        return reading

    def _feed(self, descriptor: int, rest: memoryview) -> None:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            rest = rest[:0]
        if rest:
            self._loop.add_writer(descriptor, self._feed, descriptor, rest)
        else:
            self._stop_feeding()

    def _stop_feeding(self) -> None:
        if self._feeding is not None:
            self._loop.remove_writer(self._feeding)
            os.close(self._feeding)
            self._feeding = None

    def _output(self, sink: Sink | int | None, theirs: list[int]) -> int:
        if not callable(sink):
            return subprocess.DEVNULL if sink is None else sink
        reading, writing = os.pipe()
        theirs.append(writing)
        os.set_blocking(reading, False)
        self._sinks[reading] = sink
        self._loop.add_reader(reading, self._read, reading)
        return writing

    def _read(self, descriptor: int) -> bool:
        try:
            data = os.read(descriptor, 1 << 16)
        except BlockingIOError:
            return False
        if data:
            self._sinks[descriptor](data)
        else:
            self._drop(descriptor)
        return bool(data)

    def _drop(self, descriptor: int) -> None:
        self._loop.remove_reader(descriptor)
        os.close(descriptor)
        del self._sinks[descriptor]


async def complete(start: Callable[[Sink, Sink], Process], timeout: float, limit: int = OUTPUT_LIMIT) -> Completed:
    """Waits for the process that `start(stdout, stderr)` makes. A time-out or a cancellation kills all of it."""
    stdout, stderr = Output(limit), Output(limit)
    try:
        process = start(stdout, stderr)
    except OSError as error:
        return Completed(127 if isinstance(error, FileNotFoundError) else 126, stderr=str(error).encode())
    timed_out, vigil = False, Vigil(timeout)
    try:
        async with vigil:
            await process.wait()
    except TimeoutError:
        timed_out = True
    finally:
        if process.running:
            await process.kill()
    return Completed(await process.wait(), bytes(stdout), bytes(stderr), timed_out, vigil.stalled_seconds)


async def run(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    stdin: bytes | None = None,
    limit: int = OUTPUT_LIMIT,
) -> Completed:
    """Runs a trusted program that belongs to no run."""
    return await complete(
        lambda out, err: Process(argv, cwd=cwd, env=env, stdin=stdin, stdout=out, stderr=err), timeout, limit
    )


def detach_python(
    module: str, *args: str, cwd: Path, log: Path, env: Mapping[str, str] | None = None
) -> Callable[[], bool]:
    """Starts `python -m module` with `env` over the operator's environment, to outlive this process and its terminal.

    Returns a function that says whether it has ended.
    """
    with log.open("ab") as output, _STARTING:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", module, *args],
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    threading.Thread(target=child.wait, daemon=True).start()
    return lambda: child.returncode is not None


def hand_over_terminal(argv: Sequence[str], *, env: Mapping[str, str]) -> Completed:
    """Runs a trusted program on the operator's terminal, keeping its stderr. It blocks, and leaves Ctrl-C to it."""
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        ended = subprocess.run(argv, env=env, stderr=subprocess.PIPE, check=False)
    finally:
        signal.signal(signal.SIGINT, before)
    return Completed(ended.returncode, stderr=ended.stderr)
