"""Inspect AI on the work of `overhead`, and its `--help`, beside quorum's.

    python -m benchmarks.peer PATH_OF_INSPECT

Install Inspect in an environment of its own. Its `local` sandbox isolates nothing, so quorum runs with none.
"""

import json
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import HELP, best, row, scratch
from benchmarks.overhead import WHAT_CHECKS_START, commands, each_run, make_lab, subject
from quorum_engine.lab.lab import Lab

TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import CORRECT, Score, accuracy, scorer
from inspect_ai.solver import solver
from inspect_ai.util import sandbox

@solver
def agent():
    async def solve(state, generate):
        assert (await sandbox().exec({agent!r}, input="one", env={{"HOME": "."}})).success
        return state
    return solve

@scorer(metrics=[accuracy()])
def checks():
    async def score(state, target):
        for command in {checks!r}:
            assert (await sandbox().exec(command.split())).success
        assert "done" in await sandbox().read_file("a.txt")
        return Score(value=CORRECT)
    return score

@task
def instant(runs):
    samples = [Sample(input="one", setup={setup!r}) for _ in range(runs)]
    return Task(samples, solver=agent(), scorer=checks(), sandbox="local")
"""


def main(inspect: Path) -> None:
    with scratch() as folder:
        lab = Lab(make_lab(folder))
        agent, setup = subject(lab)
        task = TASK.format(agent=list(agent.command), checks=WHAT_CHECKS_START.split("; "), setup=setup.read_text())
        (folder / "instant.py").write_text(task)

        def both(runs: int) -> dict[str, list[str]]:
            theirs = [str(inspect), "eval", "instant.py", "-T", f"runs={runs}", "--model", "none", "--display", "none"]
            return {"ours": commands(lab, folder / "out", runs)["none"], "theirs": [*theirs, "--max-samples", "2"]}

        each = each_run(both, folder)
        one = best(both(1), folder, rounds=5)
        helps = best({"ours": HELP, "theirs": (inspect, "--help")}, rounds=5)
        logs = json.loads(
            subprocess.check_output((inspect, "log", "list", "--json", "--status", "success"), cwd=folder)
        )
        assert len(logs) == len(list(folder.glob("logs/*"))), "Inspect exits 0 even if its task breaks"
    row("CPU per run, --sandbox none", each["ours"], "Inspect AI", each["theirs"], "ms")
    for name, pair in (("one run, with start-up", one), ("--help", helps)):
        row(name, pair["ours"].ms, "Inspect AI", pair["theirs"].ms, "ms")
    row("one run, peak memory", one["ours"].mib, "Inspect AI", one["theirs"].mib, "MiB")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
