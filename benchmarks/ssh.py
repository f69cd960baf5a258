"""Time per run on a warm SSH host, beside the same runs here, with an agent that takes no time.

    scripts/isolated python -m benchmarks.ssh [LAB]

The host is an sshd on loopback, so it needs root, and both ends share this machine's cores. LAB has one scenario and
one `command` agent. Without it, a lab of the same kind is made here.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.harness import QUORUM, cost, row, scratch
from benchmarks.overhead import make_lab
from quorum_engine.campaign.history import load_state
from quorum_engine.store.targets import batches
from tests.support.boxes import Box, Site, obstacle

RUNS, JOBS, ROUNDS = 100, 2, 4


def box_cpu_ms(box: Box) -> float:
    """It includes the processes that have ended there."""
    seconds = 0.0
    for process in box.processes():
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return 1000 * seconds


def ms_per_run(lab: Path, results: Path, host: str, box: Box) -> tuple[float, float]:
    """From the first launch to the last result being here, and the CPU time of both ends with start-up."""
    (agent,) = (path.stem for path in lab.glob("coding_agents/*.yaml"))
    words = ("run-all", "--lab", lab, "--out-root", results, "--coding-agents", agent, "--host", host)
    before = box_cpu_ms(box)
    cpu = cost([*QUORUM, *words, f"--repeat={RUNS}", f"--jobs={JOBS}"]).ms + box_cpu_ms(box) - before
    state = load_state(batches(results)[-1])
    assert state.tally["pass"] == RUNS
    runs = state.runs.values()
    return 1000 * (max(run.finished for run in runs) - min(run.started for run in runs)) / RUNS, cpu / RUNS


def seconds_to_ask(lab: Path) -> float:
    start = time.perf_counter()
    subprocess.run([*QUORUM, "hosts", "box", "--lab", lab], check=True, capture_output=True)
    return time.perf_counter() - start


def main(site: Site, folder: Path) -> None:
    os.environ["HOME"] = str(folder)
    box = site.box("box")
    site.introduce(folder, box=box.port)
    lab = Path(sys.argv[1]).resolve() if sys.argv[1:] else make_lab(folder)
    row("quorum hosts: first use, which installs", seconds_to_ask(lab), "warm", seconds_to_ask(lab), "s")
    rounds = [[ms_per_run(lab, folder / "results", host, box) for host in ("box", "local")] for _ in range(ROUNDS)]
    for index, kind in enumerate(("elapsed", "CPU")):
        there, here = (min(one[index] for one in host) for host in zip(*rounds, strict=True))
        row(f"{kind} per run on a warm SSH host, {JOBS} at once", there, "local", here, "ms", target=1.5)


if __name__ == "__main__":
    if reason := obstacle():
        sys.exit(reason)
    made = Site()
    try:
        with scratch() as place:
            main(made, place)
    finally:
        made.close()
