"""The cost of one verb beside that of spawning `true` twice, and of linting 100 scenarios beside `bash -n`."""

import asyncio
import shutil
import subprocess
import time
from pathlib import Path

from benchmarks.harness import row, scratch
from quorum_engine.checks.lint import lint, syntax_errors
from quorum_engine.checks.phases import Bench
from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.run import Arm, Conditions, LabFiles, RunSpec
from quorum_engine.contracts.scenario import Scenario
from quorum_engine.contracts.session import MAIN, Call
from quorum_engine.sandbox import environ
from quorum_engine.sandbox.choose import working_sandbox
from quorum_engine.sandbox.enclosure import Enclosure
from quorum_engine.sandbox.view import host_view
from quorum_engine.trace.trace import Trace

CALLS = 500
SCENARIOS = 100
VERBS = ("file-exists notes.txt", "file-contains notes.txt '^line 19$'", "check-transcript tool-called Write")
TRACE = Trace(Call(MAIN, None, str(number), "Read" if number < 49 else "Write", {}) for number in range(50))


async def verb_seconds(root: Path, enclosure: Enclosure, body: str) -> float:
    spec = RunSpec(
        run_id="run",
        run_dir=enclosure.run_dir,
        batch_id="batch",
        scenario=Scenario(name="verbs", path=root, checks=f"post() {{\n{body}\n}}\n"),
        arm=Arm(name="none", agent=AgentConfig(name="none", runtime_family="offline")),
        conditions=Conditions(lab=LabFiles(root=root)),
    )
    times = []
    for _ in range(3):
        bench, started = Bench(spec, enclosure, lambda: None), time.perf_counter()
        await bench.phase("post", TRACE)
        times.append(time.perf_counter() - started)
        assert [record.passed for record in bench.records] == [True] * CALLS
    return min(times) / CALLS


def bash_seconds(script: str, cwd: Path) -> float:
    started = time.perf_counter()
    subprocess.run(["bash", "-c", script], cwd=cwd, check=True)
    return time.perf_counter() - started


async def time_verbs(root: Path) -> None:
    operator, view = environ.operator(), host_view(environ.operator())
    (root / "run").mkdir()
    enclosure = Enclosure(root / "run", await working_sandbox(operator, view), view, operator)
    (enclosure.workdir / "notes.txt").write_text("".join(f"line {number}\n" for number in range(20)))
    enclosure.seal()
    floor = bash_seconds(f"{shutil.which('true')}\n" * 2 * CALLS, root) / CALLS
    for verb in VERBS:
        for route, prefix in (("plain", ""), ("in bash", "true\n")):
            seconds = await verb_seconds(root, enclosure, prefix + f"{verb}\n" * CALLS)
            row(f"{verb.split()[0]}, {route}", seconds * 1e3, "spawning true twice", floor * 1e3, "ms", target=1)
    await enclosure.close()


async def time_lint(root: Path) -> None:
    scenarios = []
    for number in range(SCENARIOS):
        post = "\n".join([*VERBS, f"file-contains a 'x{number}[0-9]+'", "command-succeeds 'make test'"])
        checks = f"pre() {{\ngit-repo\ngit-branch main\n}}\npost() {{\n{post}\n}}\n"
        setup = f"#!/usr/bin/env bash\nset -eu\nsetup-helpers run create_base_repo\necho {number} >seed\n"
        (root / f"{number}-checks.sh").write_text(checks)
        (root / f"{number}-setup.sh").write_text(setup)
        scenarios.append(Scenario(name=str(number), path=root / str(number), checks=checks, setup=setup))
    started = time.perf_counter()
    assert not any(lint(scenario, LabFiles(root=root)) for scenario in scenarios)
    linted = time.perf_counter()
    assert not await syntax_errors(scenarios)
    parsed = time.perf_counter()
    peer = bash_seconds('for file in *.sh; do bash -n "$file"; done', root)
    row(f"linting {SCENARIOS} scenarios", (linted - started) * 1e3, "bash -n on each file", peer * 1e3, "ms")
    row("checking their syntax", (parsed - linted) * 1e3, "bash -n on each file", peer * 1e3, "ms")


if __name__ == "__main__":
    with scratch() as folder:
        asyncio.run(time_verbs(folder))
        asyncio.run(time_lint(folder))
