"""What is installed, signed in and working on this machine, and how to mend what is not."""

import asyncio
from dataclasses import dataclass, field, replace
from pathlib import Path

from quorum_engine.campaign import matrix, preflight
from quorum_engine.campaign.create import create_batch
from quorum_engine.campaign.draft import draft_batch, real_agents
from quorum_engine.campaign.plugins import NONE
from quorum_engine.campaign.preflight import Gap
from quorum_engine.campaign.serve import serve
from quorum_engine.campaign.versions import cli_version
from quorum_engine.contracts.control import Start
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.run import Arm
from quorum_engine.contracts.suite import ArmChoice, Suite
from quorum_engine.contracts.verdict import Verdict
from quorum_engine.lab.bundled import bundled_root
from quorum_engine.lab.lab import Lab
from quorum_engine.runner.meter import LOG_IS_WRONG
from quorum_engine.runner.workshop import lab_view
from quorum_engine.sandbox.choose import SandboxUnavailable, working_sandbox
from quorum_engine.store.runs import read_verdict

SMOKE = "00-quorum-smoke-hello-world"
_REHEARSALS_AT_ONCE = 2


@dataclass(frozen=True)
class Rehearsal:
    run_id: str
    problem: str | None


@dataclass(frozen=True)
class AgentHealth:
    name: str
    installed: bool
    version: str | None
    credential: str | None
    signed_in: bool
    ready_credentials: list[str]
    """All that it could use here, the default included."""
    gaps: list[Gap]
    can_rehearse: bool
    rehearsal: Rehearsal | None = None


@dataclass
class Health:
    sandbox: str | None = None
    sandbox_gap: Gap | None = None
    agents: list[AgentHealth] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        """An agent that is merely unavailable is no fault."""
        return not self.sandbox_gap and not any(one.rehearsal and one.rehearsal.problem for one in self.agents)


async def examine(lab: Lab, names: list[str] | None) -> Health:
    health = Health(agents=await asyncio.gather(*(_agent(lab, name) for name in names or real_agents(lab))))
    try:
        health.sandbox = (await working_sandbox(lab.environment, lab_view(lab.files(), lab.environment))).name
    except SandboxUnavailable as error:
        health.sandbox_gap = Gap(error.problem, f"run `{error.remedy}`")
    return health


async def rehearse(lab: Lab, health: Health, out_root: Path) -> None:
    """Takes each installed CLI through the smoke scenario, against the scripted model."""
    names = tuple(agent.name for agent in health.agents if agent.can_rehearse)
    if not names or health.sandbox_gap:
        return
    suite = Suite(
        title="doctor", hosts=("local",), coding_agents=names, plugins=(NONE,), rehearse=True, jobs=_REHEARSALS_AT_ONCE
    )
    smoke = lab.scenario(bundled_root() / "scenarios" / SMOKE)
    ending = await serve(
        await create_batch(await draft_batch(lab, suite, out_root, only=smoke)), [Start(everything=True)]
    )
    if ending.fault:
        raise ConfigError(ending.fault)
    runs = {ending.state.arms[run.ticket.arm].agent: run.id for run in ending.state.runs.values()}
    for index, agent in enumerate(health.agents):
        if run_id := runs.get(agent.name):
            health.agents[index] = replace(agent, rehearsal=Rehearsal(run_id, _flaw(read_verdict(out_root / run_id))))


def _flaw(verdict: Verdict | None) -> str | None:
    """A pass is not enough: the log must also agree with what the gateway saw."""
    if verdict is None or verdict.final != "pass":
        return verdict.final_reason if verdict else "it left no verdict"
    side = verdict.economics.coding_agent if verdict.economics else None
    doubts = side.obol.approximations if side and side.obol else ()
    return verdict.trace_gap or next((doubt.detail for doubt in doubts if doubt.kind in LOG_IS_WRONG), None)


async def _agent(lab: Lab, name: str) -> AgentHealth:
    operator = lab.environment
    arm = _arm(lab, name, None)
    missing = preflight.install_gap(arm, operator)
    arm = arm.model_copy(update={"cli_version": None if missing else await cli_version(arm.agent, operator)})
    unusable, access = missing or preflight.version_gap(arm), preflight.access_gap(arm, operator)
    return AgentHealth(
        name=name,
        installed=not missing,
        version=arm.cli_version,
        credential=arm.credential_name,
        signed_in=not access,
        ready_credentials=[credential for credential in lab.credentials if _is_ready(lab, name, credential)],
        gaps=[gap for gap in (unusable, access) if gap],
        can_rehearse=not (unusable or preflight.access_gap(arm.model_copy(update={"mode": "rehearsed"}), operator)),
    )


def _is_ready(lab: Lab, agent: str, credential: str) -> bool:
    arm = _arm(lab, agent, credential)
    try:
        return not (matrix.arm_exclusion(arm) or preflight.access_gap(arm, lab.environment))
    except ConfigError:
        return False


def _arm(lab: Lab, agent: str, credential: str | None) -> Arm:
    return matrix.build_arm(lab, ArmChoice(name=agent, agent=agent, credential=credential), None, rehearse=False)
