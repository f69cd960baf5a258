"""`plan.json`: all that an engine needs to run, or to resume, a batch."""

from pathlib import Path

from quorum_engine.contracts.base import Shape
from quorum_engine.contracts.journal import Ticket
from quorum_engine.contracts.run import Arm, Conditions, RunSpec
from quorum_engine.contracts.scenario import Scenario
from quorum_engine.contracts.settings import LOCAL
from quorum_engine.contracts.suite import Suite

PLAN_VERSION = 1


class Plan(Shape):
    version: int = PLAN_VERSION
    batch_dir: Path
    suite: Suite
    conditions: Conditions
    scenarios: dict[str, Scenario]
    digests: dict[str, str]
    arms: dict[str, Arm]
    earlier_usd: dict[str, dict[str, float]] = {}
    """By arm and scenario: what a run cost in earlier batches. Only a batch with a budget has them."""

    @property
    def hosts(self) -> tuple[str, ...]:
        return self.suite.hosts or (LOCAL,)

    def spec(self, ticket: Ticket, run_dir: Path) -> RunSpec:
        return RunSpec(
            run_id=run_dir.name,
            run_dir=run_dir,
            batch_id=self.batch_dir.name,
            scenario=self.scenarios[ticket.scenario],
            scenario_digest=self.digests[ticket.scenario],
            arm=self.arms[ticket.arm],
            conditions=self.conditions,
        )
