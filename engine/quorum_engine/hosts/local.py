"""Runs on this machine, as tasks of the engine's own process."""

from quorum_engine.contracts.journal import Spending
from quorum_engine.contracts.run import RunSpec
from quorum_engine.contracts.settings import LOCAL
from quorum_engine.contracts.verdict import Verdict
from quorum_engine.runner.finish import finish
from quorum_engine.runner.link import RunLink
from quorum_engine.runner.run import execute
from quorum_engine.runner.salvage import salvage
from quorum_engine.runner.workshop import Workshop


class LocalHost:
    name = LOCAL

    def __init__(self, workshop: Workshop) -> None:
        self._workshop = workshop

    async def execute(self, spec: RunSpec, link: RunLink) -> Verdict:
        return await execute(spec, self._workshop, link)

    async def recover(self, spec: RunSpec, link: RunLink, started: float, spending: Spending) -> Verdict:
        return await salvage(spec, self._workshop, started, spending)

    async def finish(self, spec: RunSpec, link: RunLink, spending: Spending) -> Verdict:
        return await finish(spec, self._workshop, link)

    async def close(self) -> None:
        await self._workshop.close()
