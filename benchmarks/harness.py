"""What the benchmarks share."""

import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

QUORUM = (sys.executable, "-m", "quorum_tui")


def row(work: str, figure: float, beside: str, floor: float, unit: str, target: float | None = None) -> None:
    """One figure beside its floor or peer. `target` is the highest ratio wanted."""
    ratio = figure / floor
    verdict = "" if target is None else f"  target {target:g}x: {'met' if ratio <= target else 'MISSED'}"
    print(f"{work:48} {figure:9.4g} {unit:4}{ratio:6.2f}x {beside} ({floor:.4g} {unit}){verdict}", flush=True)


def best_seconds(commands: Mapping[str, Sequence[object]], cwd: Path, rounds: int = 7) -> dict[str, float]:
    """The commands take turns, so that a busy moment slows them all alike."""
    best = dict.fromkeys(commands, float("inf"))
    for _ in range(rounds):
        for name, argv in commands.items():
            start = time.perf_counter()
            done = subprocess.run(list(map(str, argv)), cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
            best[name] = min(best[name], time.perf_counter() - start)
            assert done.returncode in (0, 1, 2) and b"Traceback" not in done.stderr, (name, done.stderr)
    return best
