"""Where runs execute."""

from typing import Protocol

from quorum_engine.contracts.journal import Spending
from quorum_engine.contracts.run import RunSpec
from quorum_engine.contracts.verdict import Verdict
from quorum_engine.hosts.lease import Lease
from quorum_engine.runner.link import RunLink


class HostLink(RunLink, Protocol):
    lease: Lease
    """What binds a remote run in place of `budget_exhausted`."""


class Host(Protocol):
    name: str

    async def execute(self, spec: RunSpec, link: HostLink) -> Verdict:
        """Returns once the run's results are in `spec.run_dir`. Raises OSError if they cannot be written."""

    async def recover(self, spec: RunSpec, link: HostLink, started: float, spending: Spending) -> Verdict:
        """Settles a run that was in flight when its engine died, without executing it again."""

    async def finish(self, spec: RunSpec, link: HostLink, spending: Spending) -> Verdict:
        """Grades a run of its own that was cut short after its agent had finished."""

    async def close(self) -> None: ...
