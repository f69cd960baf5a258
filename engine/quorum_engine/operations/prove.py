"""`quorum check --prove`: plays the offline agents, to show that a scenario's checks tell right from wrong."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from quorum_engine.analysis.scope import violations
from quorum_engine.campaign.create import create_batch
from quorum_engine.campaign.draft import draft_batch
from quorum_engine.campaign.matrix import THIS_OS
from quorum_engine.campaign.preflight import PLUGIN_VARIABLE
from quorum_engine.campaign.serve import serve
from quorum_engine.checks.lint import has_post_checks
from quorum_engine.contracts.control import Start
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.scenario import Scenario
from quorum_engine.contracts.suite import Suite
from quorum_engine.contracts.verdict import CheckRecord, Verdict
from quorum_engine.lab.bundled import bundled_root
from quorum_engine.lab.lab import Lab
from quorum_engine.store.runs import read_verdict
from quorum_engine.store.targets import runs_root

AGENTS = ("oracle", "wrong", "noop")
_NOT_IN_RECORDS = re.compile(r"""^\s*weight\s+\S+\s|check-transcript\s|['"\\]""")


@dataclass(frozen=True)
class Trial:
    run_dir: Path
    verdict: Verdict
    exceeded: list[str]
    """The story's limits that the run went beyond."""

    @property
    def checks(self) -> list[CheckRecord]:
        return [record for record in self.verdict.checks if record.phase == "post"]

    @property
    def failed(self) -> list[CheckRecord]:
        return [record for record in self.checks if not record.passed and not record.broken]

    @property
    def faults(self) -> list[str]:
        return [*(record.line for record in self.failed), *self.exceeded]


@dataclass
class Proof:
    scenario: Scenario
    trials: dict[str, Trial] = field(default_factory=dict)
    """By agent."""
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def status(self) -> Literal["proved", "failed", "unproved"]:
        return "failed" if self.problems else "proved" if "oracle" in self.trials else "unproved"


async def prove(lab: Lab, scenarios: Sequence[Scenario], out_root: Path, plugin: str | None = None) -> list[Proof]:
    """A proof for each scenario, in order. They must be free of the mistakes that plain `check` finds."""
    proofs = [Proof(scenario, notes=list(_obstacles(scenario))) for scenario in scenarios]
    playable = [proof for proof in proofs if not proof.notes]
    own = [proof for proof in playable if (lab.scenarios_root / proof.scenario.name).resolve() == proof.scenario.path]
    suite = Suite(
        title="proof",
        hosts=("local",),
        scenarios=tuple(proof.scenario.name for proof in own),
        include_drafts=True,
        coding_agents=AGENTS,
        plugins=(plugin or lab.environment.get(PLUGIN_VARIABLE) or str(bundled_root() / "fixtures/example-plugin"),),
    )
    if own:
        await _play(lab, suite, out_root, own)
    for proof in playable:
        if not proof.trials:
            await _play(lab, suite, out_root, [proof], only=proof.scenario)
        _assess(proof)
    return proofs


def _obstacles(scenario: Scenario) -> Iterator[str]:
    if not has_post_checks(scenario):
        yield "nothing to prove: post() holds no check, so the judge alone grades it"
    elif scenario.oses is not None and THIS_OS not in scenario.oses:
        yield f"cannot be proved here: checks.sh asks for {', '.join(scenario.oses) or 'no system'}"


async def _play(lab: Lab, suite: Suite, out_root: Path, proofs: list[Proof], only: Scenario | None = None) -> None:
    for name in AGENTS:
        if (family := lab.agent(name).runtime_family) != "offline":
            raise ConfigError(f"{lab.agent_files[name]}: proving needs the offline agent {name}, but this is {family}")
    batch_dir = await create_batch(await draft_batch(lab, suite, out_root, only=only))
    ending = await serve(batch_dir, [Start(everything=True)])
    if ending.signals:
        raise KeyboardInterrupt
    if ending.fault:
        raise ConfigError(ending.fault)
    by_name = {proof.scenario.name: proof for proof in proofs}
    for run in sorted(ending.state.runs.values(), key=lambda run: AGENTS.index(run.ticket.arm)):
        if verdict := read_verdict(run_dir := runs_root(batch_dir) / run.id):
            proof = by_name[run.ticket.scenario]
            exceeded = violations(proof.scenario.scope, verdict.changes) if verdict.changes else []
            proof.trials[run.ticket.arm] = Trial(run_dir, verdict, exceeded)


def _assess(proof: Proof) -> None:
    scenario, trials = proof.scenario, proof.trials
    for agent in AGENTS:
        if agent in trials:
            _assess_trial(proof, agent, trials[agent])
        elif agent == "noop" or agent in scenario.solutions:
            proof.problems.append(f"{agent} left no verdict")
    if "oracle" not in scenario.solutions:
        proof.notes.append("nothing to prove with: there is no solutions/oracle.yaml")
    elif "wrong" not in scenario.solutions:
        proof.notes.append("there is no solutions/wrong.yaml, so only an idle agent is shown to fail")
    elif not scenario.solutions["wrong"].fails:
        proof.notes.append("solutions/wrong.yaml has no `fails`, so it may be failing for another reason than meant")
    if proof.status == "proved":
        proof.notes += [f"no solution failed: {record.line}" for record in _never_failed(trials)]


def _assess_trial(proof: Proof, agent: str, trial: Trial) -> None:
    scenario, verdict = proof.scenario, trial.verdict
    wanted = "pass" if agent == "oracle" else "fail"
    if verdict.final == "indeterminate":
        proof.problems.append(f"{agent} must {wanted}, but is indeterminate: {verdict.final_reason}")
    elif agent == "oracle" and (verdict.final == "fail" or verdict.limit_reached):
        proof.problems.append(f"oracle must pass within the scenario's limits: {verdict.final_reason}")
    elif verdict.final != wanted and scenario.driver != "script" and not scenario.solutions:
        proof.notes.append("every check passes when the agent does nothing, so only the judge can fail that")
    elif verdict.final != wanted:
        doing = "does nothing" if agent == "noop" else "plays solutions/wrong.yaml"
        proof.problems.append(f"{agent} must fail, but every check passes when the agent {doing}")
    elif agent == "wrong":
        proof.problems += _uncaught(scenario, trial)


def _uncaught(scenario: Scenario, trial: Trial) -> Iterator[str]:
    """The entries of `fails` that did not catch the wrong solution."""
    caught = [*map(_words, trial.failed), *trial.exceeded]
    for text in scenario.solutions["wrong"].fails:
        if any(_quotes(text, line) for line in caught):
            continue
        if passed := next((record for record in trial.checks if _quotes(text, _words(record))), None):
            yield f"wrong must fail {passed.line}, but passes it"
        else:
            yield f"solutions/wrong.yaml: fails: {text!r} is in no post-check, and in no limit that was exceeded"


def _words(record: CheckRecord) -> str:
    return " ".join(("not",) * record.negated + (record.check, *record.args))


def _quotes(text: str, line: str) -> bool:
    """Whether `text`, copied from checks.sh, is part of a line whose quoting the shell has removed."""
    part, whole = (" ".join(_NOT_IN_RECORDS.sub("", one).split()) for one in (text, line))
    return bool(part) and part in whole


def _never_failed(trials: dict[str, Trial]) -> list[CheckRecord]:
    """A check is known by its place where it can be, since its arguments may name the run's own folder."""
    checks = trials["oracle"].checks
    failed = set()
    for trial in trials.values():
        aligned = [record.check for record in trial.checks] == [record.check for record in checks]
        twins = zip(checks if aligned else trial.checks, trial.checks, strict=True)
        failed |= {twin.line for twin, record in twins if not record.passed}
    return [record for record in checks if record.line not in failed]
