"""Looks at hosts: whether each answers, how busy it is, and which agents it has."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from quorum_engine.campaign import places
from quorum_engine.campaign.draft import real_agents
from quorum_engine.contracts.hosts import Survey
from quorum_engine.contracts.run import Arm, Conditions
from quorum_engine.contracts.settings import LOCAL
from quorum_engine.hosts.tether import OnChange
from quorum_engine.hosts.worker import hello
from quorum_engine.lab.lab import Lab
from quorum_engine.store.targets import results_root


@dataclass(frozen=True)
class HostReport:
    name: str
    reachable: bool
    problem: str | None = None
    node: str | None = None
    platform: str | None = None
    version: str | None = None
    cpus: int | None = None
    load: float | None = None
    free_bytes: int | None = None
    running: int | None = None
    slots: int | None = None
    agents: dict[str, str | None] = field(default_factory=dict)
    """Those that are installed, with the version that each gives."""


async def inspect_hosts(lab: Lab, names: Sequence[str], on_host: OnChange | None = None) -> list[HostReport]:
    """With no names, the lab's hosts. quorum is installed on those that lack it."""
    bare = {"required_env": (), "pin_cli_version": None}
    arms = [Arm(name=name, agent=lab.agent(name).model_copy(update=bare)) for name in real_agents(lab)]
    setup = places.Setup(lab.files(), lab.environment, results_root(lab.root, None), on_host)
    survey = Survey(conditions=Conditions(lab=setup.lab), arms=tuple(arms))
    findings = await places.look_at(dict.fromkeys(names or lab.settings.hosts or [LOCAL]), setup, survey)
    if LOCAL in findings:
        findings[LOCAL].hello = hello(lab.root, None)
    return [_report(name, finding) for name, finding in findings.items()]


def _report(name: str, finding: places.Finding) -> HostReport:
    if finding.hello is None:
        return HostReport(name, reachable=False, problem=finding.problem)
    surveyed = finding.surveyed
    return HostReport(
        name,
        reachable=True,
        problem=surveyed.sandbox_problem if surveyed else finding.problem,
        slots=finding.slots,
        agents={agent: ready.cli_version for agent, ready in surveyed.arms.items() if ready.installed}
        if surveyed
        else {},
        **finding.hello.model_dump(exclude={"say", "protocol"}),
    )
