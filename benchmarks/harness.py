"""What the benchmarks share."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

QUORUM = (sys.executable, "-m", "quorum_tui")
HELP = (*QUORUM, "--help")
_MEASURE = (sys.executable, "-I", "-S", str(Path(__file__).with_name("measure.py")))


class Cost(NamedTuple):
    ms: float
    """CPU time of the whole process tree."""
    mib: float
    """The peak of its largest process."""


def row(work: str, figure: float, beside: str, floor: float, unit: str, target: float | None = None) -> None:
    """One figure beside its floor or peer. `target` is the highest ratio wanted."""
    ratio = figure / floor
    verdict = "" if target is None else f"  target {target:g}x: {'met' if ratio <= target else 'MISSED'}"
    print(f"{work:58} {_short(figure):>7} {unit:4}{ratio:6.2f}x {beside} ({_short(floor)} {unit}){verdict}", flush=True)


def growth(size: str, large: Mapping[str, Cost], small: Mapping[str, Cost]) -> None:
    for name, one in large.items():
        memory = f"{one.mib:.0f} MiB from {small[name].mib:.0f}"
        row(f"{size}: {name} ({memory})", one.ms, "a tenth", small[name].ms, "ms", target=12)


def cost(argv: Sequence[object], cwd: Path | None = None, worst_status: int = 0) -> Cost:
    done = subprocess.run([*_MEASURE, *map(str, argv)], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr, (argv, done.stderr)
    status, seconds, kib = done.stdout.split()
    assert 0 <= int(status) <= worst_status and "quorum: " not in done.stderr, (argv, status, done.stderr)
    return Cost(1000 * float(seconds), int(kib) / 1024)


def best(commands: Mapping[str, Sequence[object]], cwd: Path | None = None, rounds: int = 9) -> dict[str, Cost]:
    """The commands take turns, so that a busy moment slows them all alike."""
    turns = [{name: cost(argv, cwd) for name, argv in commands.items()} for _ in range(rounds)]
    return {name: min(turn[name] for turn in turns) for name in commands}


def best_ms(work: Callable[[], object], rounds: int = 3) -> float:
    """CPU time in this process."""

    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return 1000 * min(once() for _ in range(rounds))


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder).resolve()


def _short(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"
