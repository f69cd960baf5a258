"""Time per run on a warm SSH host, and to watch a batch there, each beside the same here. The agent takes no time.

    scripts/isolated python -m benchmarks.ssh [LAB]

The host is an sshd on loopback, so it needs root, and both ends share this machine's cores. LAB has one scenario and
one `command` agent. Without it, a lab of the same kind is made here.
"""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.cockpit import in_turns, time_to
from benchmarks.harness import QUORUM, cost, row, scratch
from benchmarks.overhead import make_lab
from benchmarks.stock import Stock
from quorum_engine.campaign.history import load_state
from quorum_engine.store.targets import batches
from tests.support.boxes import Box, Site, obstacle
from tests.support.on_terminal import OnTerminal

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


def watching(lab: Path, folder: Path, box: Box, runs: int) -> None:
    """The same finished batch, in the host's results and here."""
    stock = Stock(folder / f"stock-{runs}")
    batch_dir = stock.batch(runs)
    shutil.copytree(stock.stubs.results, box.site.depot / "results", dirs_exist_ok=True)
    subprocess.run(["chown", "-R", "--reference", box.site.home, box.site.depot / "results"], check=True)

    def timing(word: str, text: str, address: object) -> Callable[[], float]:
        return lambda: time_to(OnTerminal([*QUORUM, word, address, "--lab", lab]), text)

    addresses = (f"box:{batch_dir.name}", batch_dir)
    for word, text in (("attach", "pass rate"), ("status", "runs settled")):
        there, here = in_turns(*(timing(word, text, address) for address in addresses))
        row(f"{word} over SSH, {runs:,} runs", 1000 * there, "local", 1000 * here, "ms")
    there, here = (open_checks(lab, address) for address in addresses)
    row("from a key to a run's checks over SSH, median", 1000 * there, "local", 1000 * here, "ms")


def open_checks(lab: Path, address: object) -> float:
    with OnTerminal([*QUORUM, "attach", address, "--lab", lab]) as terminal:
        terminal.see("pass rate")
        times = []
        for _ in range(9):
            terminal.send("6")
            terminal.until(lambda: "This run" in terminal.text and "Passed" not in terminal.text)
            pressed = time.perf_counter()
            terminal.send("3")
            times.append(terminal.see("Passed") - pressed)
        return statistics.median(times)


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
    for runs in (50, 10_000):
        watching(lab, folder, box, runs)


if __name__ == "__main__":
    if reason := obstacle():
        sys.exit(reason)
    made = Site()
    try:
        with scratch() as place:
            main(made, place)
    finally:
        made.close()
