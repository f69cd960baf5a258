"""Works out how each stored run would be graded again. Nothing is written and nothing is spent."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from quorum_engine.campaign import preflight
from quorum_engine.campaign.create import digest
from quorum_engine.campaign.grader import choose_grader, refuse_unusable
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.plan import Plan
from quorum_engine.contracts.run import Arm, Conditions, Grader, RunSpec
from quorum_engine.contracts.scenario import Scenario
from quorum_engine.contracts.settings import SandboxChoice
from quorum_engine.contracts.suite import Suite
from quorum_engine.contracts.verdict import Verdict
from quorum_engine.lab.lab import Lab
from quorum_engine.runner.regrade import Regrade
from quorum_engine.runner.soundness import judge_alone, obstacle, unrepeatable


@dataclass(frozen=True)
class Options:
    checks: bool = True
    judge: bool = True
    snapshot: bool = False
    """Use the scenario as the batch ran it, and not as the lab has it."""
    lab: Path | None = None
    """Defaults to the batch's lab, or else the working directory."""
    scenarios_root: Path | None = None
    credentials_file: Path | None = None
    grader_model: str | None = None
    grader_credential: str | None = None
    sandbox: SandboxChoice = "auto"
    jobs: int = 4


class Orders:
    """`plan` is None for runs of TSQ's, and for those whose batch is gone."""

    def __init__(self, options: Options, plan: Plan | None, results: Path) -> None:
        self._options = options
        self._plan = plan
        self._scenarios: dict[str, tuple[Scenario, str]] = {}
        if options.snapshot and plan is None:
            raise ConfigError("--snapshot: only a batch of quorum's own keeps its scenarios")
        home = plan.conditions.lab.root if plan and plan.conditions.lab.root.is_dir() else Path()
        self.lab = Lab(
            options.lab or home, scenarios_root=options.scenarios_root, credentials_file=options.credentials_file
        )
        files = plan.conditions.lab if plan and options.snapshot else self.lab.files()
        private = (*files.private, *(plan.conditions.lab.private if plan else ()), results)
        self.conditions = Conditions(lab=files.model_copy(update={"private": private}), sandbox=options.sandbox)

    def order(self, run_dir: Path, verdict: Verdict) -> Regrade | str:
        """Or why the run cannot be graded again. Raises ConfigError for a mistake in the lab."""
        checks, judge = self._options.checks, self._options.judge and verdict.driver != "script"
        if not (checks or judge):
            return "it is graded by checks alone"
        if why := obstacle(run_dir, verdict, checks=checks):
            return why
        if not (verdict.scenario and verdict.coding_agent):
            return "its verdict does not say which scenario and agent it is of"
        scenario, scenario_digest = self._scenario(verdict.scenario)
        if checks and (why := unrepeatable(run_dir, verdict, scenario)):
            return why + judge_alone(verdict)
        if checks and (missing := preflight.missing_tools([scenario], self.lab.environment)):
            return missing[0]
        grader = (self._scripted_grader if verdict.mode == "rehearsed" else self._grader) if judge else None
        spec = RunSpec(
            run_id=run_dir.name,
            run_dir=run_dir,
            batch_id=verdict.batch or "",
            scenario=scenario,
            scenario_digest=scenario_digest,
            arm=self._arm(verdict, verdict.coding_agent),
            conditions=self.conditions.model_copy(update={"grader": grader}),
        )
        as_run = self._plan.scenarios.get(scenario.name) if self._plan else None
        return Regrade(spec, verdict, checks, judge, _notes(as_run, scenario), as_run)

    def _arm(self, verdict: Verdict, agent: str) -> Arm:
        if self._plan and verdict.arm in self._plan.arms:
            return self._plan.arms[verdict.arm]
        return Arm(name=agent, agent=self.lab.agent(agent), mode=verdict.mode)

    def _scenario(self, name: str) -> tuple[Scenario, str]:
        if self._plan and self._options.snapshot:
            return self._plan.scenarios[name], self._plan.digests[name]
        if name not in self._scenarios:
            scenario = self.lab.scenario(self._origin(name) or name)
            self._scenarios[name] = scenario, digest(scenario.path)
        return self._scenarios[name]

    def _origin(self, name: str) -> Path | None:
        """Where the batch found the scenario. Its first private folder is its scenarios root."""
        if self._plan is None or self._options.lab or self._options.scenarios_root:
            return None
        private = self._plan.conditions.lab.private
        places = (*(path for path in private if path.name == name), *(path / name for path in private[:1]))
        return next((path for path in places if (path / "checks.sh").is_file()), None)

    @cached_property
    def _grader(self) -> Grader:
        return self._choose(rehearse=False)

    @cached_property
    def _scripted_grader(self) -> Grader:
        return self._choose(rehearse=True)

    def _choose(self, *, rehearse: bool) -> Grader:
        """The batch's, unless another is asked for."""
        model, credential, plan = self._options.grader_model, self._options.grader_credential, self._plan
        if plan and plan.conditions.grader and not (model or credential):
            refuse_unusable(plan.conditions.grader, ["qa"], self.lab.environment, rehearse=rehearse)
            return plan.conditions.grader
        credential = credential or (plan.suite.grader_credential if plan else None)
        return choose_grader(
            self.lab, Suite(grader_model=model, grader_credential=credential, rehearse=rehearse), ["qa"]
        )


def _notes(then: Scenario | None, now: Scenario) -> tuple[str, ...]:
    if then is None or (then.brief, then.turns, then.setup) == (now.brief, now.turns, now.setup):
        return ()
    return ("the scenario's brief, task or setup has changed since the agent ran",)
