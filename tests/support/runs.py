"""One real run, in this process."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from quorum_engine.agents.registry import adapter_class
from quorum_engine.contracts.run import Arm, Conditions, Plugin, RunSpec
from quorum_engine.lab.lab import Lab
from quorum_engine.lab.scenario import load_scenario
from quorum_engine.runner.keys import for_rehearsal
from quorum_engine.runner.run import execute
from quorum_engine.runner.workshop import Workshop
from quorum_engine.sandbox import environ, layout
from quorum_engine.sandbox.choose import SandboxUnavailable
from quorum_engine.store.runs import allocate
from quorum_engine.trace.atif_import import from_atif
from tests.support.tools import missing


@dataclass
class Ran:
    """It is also the run's link to its batch: set `stop` to stop it."""

    stop: asyncio.Event = field(default_factory=asyncio.Event)
    budget_usd: float | None = None
    phases: list = field(default_factory=list)
    throttles: list = field(default_factory=list)
    spending: object = None
    spec: object = None
    script: object = None
    verdict: object = None

    @property
    def run_dir(self):
        return self.spec.run_dir

    @property
    def workdir(self):
        return self.run_dir / layout.WORKDIR

    @property
    def trace(self):
        return from_atif(orjson.loads((self.run_dir / layout.TRAJECTORY).read_bytes()))

    @property
    def budget_exhausted(self):
        return bool(self.budget_usd and self.spending and self.spending.usd >= self.budget_usd)

    def entered(self, phase):
        self.phases.append(phase)

    def spent(self, spending):
        self.spending = spending

    def throttled(self, retry_after):
        self.throttles.append(retry_after)


async def run_once(
    tmp_path,
    scenario,
    agent,
    *,
    credential=None,
    plugin=None,
    rehearse=True,
    lab=None,
    env=None,
    agent_env=None,
    on_script=None,
    ran=None,
    **conditions,
):
    """`scenario` is a folder or a Scenario; `agent` and `credential` are names or models; `plugin` is a folder.

    `env` adds to the operator's variables and `agent_env` to the agent file's. `on_script` gets the scripted model's
    Script before the agent starts. Pass your own `Ran()` to watch or stop the run from another task. `conditions`
    are fields of Conditions, such as sandbox, driver and caps.
    """
    ran = ran or Ran()
    (tmp_path / "lab").mkdir(exist_ok=True)
    (tmp_path / "results").mkdir(exist_ok=True)
    lab = Lab(lab or tmp_path / "lab")
    scenario = load_scenario(scenario) if isinstance(scenario, Path) else scenario
    arm = _arm(lab, agent, credential, plugin, rehearse, agent_env or {})
    shared = Conditions(lab=lab.files(), **conditions)
    run_dir = allocate((tmp_path / "results").resolve(), scenario.name)
    ran.spec = RunSpec(
        run_id=run_dir.name, run_dir=run_dir, batch_id="b", scenario=scenario, arm=arm, conditions=shared
    )
    try:
        workshop = await Workshop.open(shared, {**environ.operator(), **(env or {})}, offline=arm.mode == "offline")
    except SandboxUnavailable as error:
        missing(error.problem)
    if arm.mode == "rehearsed":
        _watch_enrolment(workshop.scripted_model, ran, on_script)
    try:
        ran.verdict = await execute(ran.spec, workshop, ran)
    finally:
        await workshop.close()
    return ran


def _arm(lab, agent, credential, plugin, rehearse, agent_env):
    agent = lab.agent(agent) if isinstance(agent, str) else agent
    agent = agent.model_copy(update={"env": {**agent.env, **agent_env}})
    adapter = adapter_class(agent.runtime_family)
    credential = credential or agent.default_credential
    name = credential if isinstance(credential, str) else credential and "test"
    credential = lab.credential(credential) if isinstance(credential, str) else credential
    mode = "offline" if adapter.offline else "rehearsed" if rehearse and adapter.needs_credential else "live"
    if mode == "rehearsed":
        credential = for_rehearsal(agent, credential)
    plugin = Plugin(name="example", label="example", path=plugin) if isinstance(plugin, Path) else plugin
    return Arm(name=agent.name, agent=agent, mode=mode, credential_name=name, credential=credential, plugin=plugin)


def _watch_enrolment(model, ran, on_script):
    enrol = model.enrol

    async def watched(*args, **kwargs):
        ran.script = await enrol(*args, **kwargs)
        if on_script:
            on_script(ran.script)
        return ran.script

    model.enrol = watched
