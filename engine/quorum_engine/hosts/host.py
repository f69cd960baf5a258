"""Where runs execute."""

from typing import Protocol

from quorum_engine.contracts.journal import Spending
from quorum_engine.contracts.run import RunSpec
from quorum_engine.contracts.verdict import Verdict
from quorum_engine.runner.link import RunLink


class Host(Protocol):
    name: str

    async def execute(self, spec: RunSpec, link: RunLink) -> Verdict:
        """Returns once the run's results are in `spec.run_dir`. Raises OSError if they cannot be written."""

    async def recover(self, spec: RunSpec, started: float, spending: Spending) -> Verdict:
        """Settles a run that was in flight when its engine died, without executing it again."""

    async def close(self) -> None: ...
