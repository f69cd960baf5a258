"""Kills a batch's engine at random moments, resumes it each time, and audits what is left."""

import json
import random
import time
from collections import Counter
from dataclasses import dataclass

from quorum_engine.store.runs import read_verdict
from quorum_engine.store.targets import batches
from tests.support.campaigns import WORKS, spends_a_dollar
from tests.support.tools import wait_until


@dataclass
class Report:
    kills: int
    attempts: int
    faults: list


def soak(stubs, *, runs, kills, seed, sandbox="auto"):
    chance = random.Random(seed)
    for number in range(10):
        stubs.scenario(f"s{number}", files={"setup.sh": "#!/bin/bash\nsetsid sleep 1000 &\n"})
    stubs.agent(f'(setsid sleep 1000 &); echo "$PWD" >> "$BOARD/ran"; {spends_a_dollar()}; {WORKS}', logged=True)
    command = ("run-all", "--coding-agents", "stub", "--repeat", runs // 10, "--jobs", 3, "--sandbox", sandbox)
    verdicts, killed = {}, 0
    for target in sorted(chance.sample(range(runs - 25), kills)):
        before = _journal(stubs).count(b'"event":"started"')
        with stubs.background(*command) as engine:
            goal = max(target + 1, before + chance.randrange(2))  # sometimes it dies while it recovers
            wait_until(lambda goal=goal: _journal(stubs).count(b'"event":"started"') >= goal)
            time.sleep(chance.uniform(0, 0.5 if goal == before else 0.03))
            killed += engine.poll() is None
        verdicts = {path: path.read_bytes() for path in stubs.results.glob("*/verdict.json")} | verdicts
        command = ("resume",)
    ended = stubs.quorum("resume", timeout=3600)
    faults = [f"resume exited {ended.returncode}: {ended.stderr}"] if ended.returncode else []
    return Report(killed, len(stubs.state.runs), [*faults, *_audit(stubs, runs, verdicts)])


def _journal(stubs):
    return (stubs.batch / "journal.jsonl").read_bytes() if batches(stubs.results) else b""


def _audit(stubs, runs, earlier_verdicts):
    state = stubs.state
    if +state.tally != {"pass": runs}:
        yield f"not every planned run passed: {state.tally}"
    for slot in state.slots():
        if any(run.outcome.cause != "interrupted" for run in slot.runs[:-1]):
            yield f"{slot.ticket} was run again after it had finished"
    for run in state.runs.values():
        if read_verdict(stubs.results / run.id).final != run.outcome.final:
            yield f"the journal and the verdict of {run.id} disagree"
    for path, content in earlier_verdicts.items():
        if path.read_bytes() != content or not json.loads(content):
            yield f"{path} changed"
    executed = Counter(line.split("/")[-2] for line in (stubs.board / "ran").read_text().splitlines())
    for run_id, times in executed.items():
        if times > 1 or run_id not in state.runs:
            yield f"{run_id} was executed {times} times, and is {'' if run_id in state.runs else 'not '}on record"
    if lost := [run_id for run_id in executed if _logged_usage(stubs, run_id) and not state.runs[run_id].spending.usd]:
        yield f"the spend of {lost} is not on record"
    if strays := stubs.processes():
        yield f"stray processes: {strays}"


def _logged_usage(stubs, run_id):
    log = stubs.results / run_id / "home/log.jsonl"
    return log.exists() and log.read_text().endswith("\n")
