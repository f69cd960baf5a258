"""CPU per run of an agent that takes no time, beside the same work from a bare bash loop.

    python -m benchmarks.overhead [LAB]

LAB has one scenario and one `command` agent. Without it, a lab of the same kind is made here.
"""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import QUORUM, best, row, scratch
from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.lab.lab import Lab
from tests.support.campaigns import WORKS, StubLab, calls, says

RUNS, FEW, ROUNDS = 210, 10, 3
SETUP = """#!/bin/bash
set -e
git init --quiet --initial-branch main
for name in one two three; do echo $name > $name.md; done
git add .
git -c user.name=b -c user.email=b@example.invalid commit --quiet --message start
"""
PRE = ("git-repo", "git-branch main", "file-exists one.md")
POST = (
    *("file-exists a.txt", "file-contains a.txt done", "git-count commits eq 1", "not file-exists b.txt"),
    *(
        "command-succeeds 'test -e a.txt'",
        "check-transcript tool-called Edit",
        "check-transcript tool-before Read Edit",
    ),
)
WHAT_CHECKS_START = (
    "git rev-parse --is-inside-work-tree; git branch --show-current; git rev-list --count HEAD; bash -c true"
)


def make_lab(folder: Path) -> Path:
    stubs = StubLab(folder)
    (stubs.root / "quorum.yaml").unlink()
    stubs.scenario(pre="\n".join(PRE), post="\n".join(POST), files={"setup.sh": SETUP}).joinpath("setup.sh").chmod(
        0o755
    )
    log = [calls(tool, response=tool, input_tokens=100) for tool in ("Read", "Edit", "Bash")]
    stubs.agent("; ".join([WORKS, *log, says(input_tokens=100)]), logged=True)
    return stubs.root


def subject(lab: Lab) -> tuple[AgentConfig, Path]:
    """The lab's own agent, and its scenario's setup.sh."""
    agent = next(lab.agent(name) for name, path in lab.agent_files.items() if path.is_relative_to(lab.root))
    return agent, lab.scenario(lab.scenario_names()[0]).path / "setup.sh"


def commands(lab: Lab, out: Path, runs: int) -> dict[str, list[str]]:
    agent, script = subject(lab)
    setup = shlex.quote(str(script))
    one = f"mkdir -p $dir/w && cd $dir/w && bash {setup} && HOME=$dir {shlex.join(agent.command)}\n{WHAT_CHECKS_START}"
    ours = [*QUORUM, "run-all", "--lab", str(lab.root), "--coding-agents", agent.name, "--out-root", str(out)]
    ours += ["--repeat", str(runs), "--jobs", "2"]
    return {
        "floor": ["bash", "-c", f"for n in $(seq {runs}); do dir={out}/$$-$n; {one}; done"],
        "none": [*ours, "--sandbox", "none"],
        "sandboxed": ours,
    }


def each_run(commands_for: Callable[[int], dict[str, list[str]]], cwd: Path) -> dict[str, float]:
    """Milliseconds of CPU, net of start-up."""
    many, few = (best(commands_for(runs), cwd, ROUNDS) for runs in (RUNS, FEW))
    return {name: (many[name].ms - few[name].ms) / (RUNS - FEW) for name in many}


def main() -> None:
    with scratch() as folder:
        lab = Lab(Path(sys.argv[1]).resolve() if sys.argv[1:] else make_lab(folder))
        each = each_run(lambda runs: commands(lab, folder / "out", runs), folder)
    row("CPU per run, --sandbox none", each["none"], "a bare bash loop", each["floor"], "ms", target=2)
    row("CPU per run, sandboxed", each["sandboxed"], "a bare bash loop", each["floor"], "ms", target=3.5)


if __name__ == "__main__":
    main()
