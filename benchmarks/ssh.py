"""Time per run on a warm SSH host, beside the same runs here, with an agent that takes no time.

    scripts/isolated python -m benchmarks.ssh [LAB]

The host is an sshd on loopback, so it needs root, and both ends share this machine's cores. LAB has one scenario and
one `command` agent. Without it, a lab of the same kind is made here.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.harness import QUORUM, row, scratch
from benchmarks.overhead import make_lab
from quorum_engine.campaign.history import load_state
from quorum_engine.store.targets import batches
from tests.support.boxes import Site, obstacle

RUNS, JOBS, ROUNDS = 100, 2, 5


def ms_per_run(lab: Path, results: Path, host: str) -> float:
    """From the first launch to the last result being here."""
    (agent,) = (path.stem for path in lab.glob("coding_agents/*.yaml"))
    words = ("run-all", "--lab", lab, "--out-root", results, "--coding-agents", agent, "--host", host)
    subprocess.run([*QUORUM, *words, f"--repeat={RUNS}", f"--jobs={JOBS}"], check=True, stdout=subprocess.DEVNULL)
    runs = load_state(batches(results)[-1]).runs.values()
    return 1000 * (max(run.finished for run in runs) - min(run.started for run in runs)) / RUNS


def seconds_to_ask(lab: Path) -> float:
    start = time.perf_counter()
    subprocess.run([*QUORUM, "hosts", "box", "--lab", lab], check=True, capture_output=True)
    return time.perf_counter() - start


def main(site: Site, folder: Path) -> None:
    os.environ["HOME"] = str(folder)
    site.introduce(folder, box=site.box("box").port)
    lab = Path(sys.argv[1]).resolve() if sys.argv[1:] else make_lab(folder)
    row("quorum hosts: first use, which installs", seconds_to_ask(lab), "warm", seconds_to_ask(lab), "s")
    rounds = [{host: ms_per_run(lab, folder / "results", host) for host in ("local", "box")} for _ in range(ROUNDS)]
    there, here = (min(one[host] for one in rounds) for host in ("box", "local"))
    row(f"one of {RUNS} runs on a warm SSH host, {JOBS} at once", there, "local", here, "ms", target=1.5)


if __name__ == "__main__":
    if reason := obstacle():
        sys.exit(reason)
    made = Site()
    try:
        with scratch() as place:
            main(made, place)
    finally:
        made.close()
