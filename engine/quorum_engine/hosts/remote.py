"""A host on another machine, whichever transport reaches it."""

import asyncio
import os
import time
from collections.abc import Collection, Mapping
from contextlib import suppress

from quorum_engine.contracts import hosts as h
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.journal import Spending
from quorum_engine.contracts.run import Arm, Conditions, RunSpec
from quorum_engine.contracts.verdict import Problem, Verdict
from quorum_engine.hosts.errand import Errand, NoResults, Outfit, supply
from quorum_engine.hosts.host import HostLink
from quorum_engine.hosts.parcels import Parcels
from quorum_engine.hosts.tether import Tether
from quorum_engine.hosts.transport import RunLost
from quorum_engine.hosts.variables import travelling, variable_groups
from quorum_engine.hosts.wire import LinkDown, Refusal
from quorum_engine.runner.finish import abandon, interruption
from quorum_engine.runner.link import STOPPED
from quorum_engine.runner.record import write_verdict
from quorum_engine.runner.salvage import cut_short
from quorum_engine.store.runs import read_verdict
from quorum_engine.store.scrub import Scrubber


class RemoteHost:
    def __init__(self, tether: Tether, parcels: Parcels, operator: Mapping[str, str], credentials: bytes = b"") -> None:
        self.name = tether.name
        self.tether = tether
        self._parcels = parcels
        self._operator = operator
        self._credentials = credentials.decode()

    async def survey(self, survey: h.Survey) -> h.Surveyed:
        """Raises RunLost if the host cannot be reached."""
        self.tether.start()
        variables = self._variables(survey.arms, survey.conditions)
        files = tuple(word for arm in survey.arms for word in arm.words if os.path.isabs(word) and os.path.isfile(word))
        parcels = await self._parcels.of_lab()
        request = survey.model_copy(update={"parcels": parcels, "variables": variables, "files": files})
        while True:
            with suppress(LinkDown), await self.tether.open() as wire:
                await wire.send(request)
                answer, _ = await supply(wire, self._parcels)
                if not isinstance(answer, h.Surveyed):
                    raise Refusal(f"`{answer.say}` was said out of turn")
                return answer
            await asyncio.sleep(0.1)

    async def execute(self, spec: RunSpec, link: HostLink) -> Verdict:
        return await self._see_through(Errand(spec, link, time.time(), Spending(), may_start=True))

    async def recover(self, spec: RunSpec, link: HostLink, started: float, spending: Spending) -> Verdict:
        spec.run_dir.mkdir(mode=0o700, exist_ok=True)
        if stored := _stored(spec):
            return stored
        self.tether.awaited = True
        return await self._see_through(Errand(spec, link, started, spending, may_start=False))

    async def collect(self, spec: RunSpec, link: HostLink, started: float, spending: Spending) -> Verdict | None:
        """The results of a run that was given up, if the host is back and has them. Raises AtWork."""
        if stored := _stored(spec):
            return stored
        errand = Errand(spec, link, started, spending, may_start=False, finished_only=True)
        with suppress(RunLost, ConfigError, NoResults, OSError):
            return await errand.run(self.tether, await self._outfit(spec))
        return None

    async def finish(self, spec: RunSpec, link: HostLink, spending: Spending) -> Verdict:
        """The folder goes back to the host, whose programs the work was made with and whose keys the judge had."""
        errand = Errand(spec, link, time.time(), spending, may_start=True, grading=True)
        try:
            return await errand.try_once(self.tether, await self._outfit(spec))
        except NoResults:
            problem = STOPPED
        except (LinkDown, RunLost, ConfigError) as error:
            problem = interruption(f"{self.name}: {error}")
        return await abandon(spec, problem, errand.spending if errand.was_sent else None)

    async def close(self) -> None:
        await self.tether.close()

    async def _see_through(self, errand: Errand) -> Verdict:
        try:
            return await errand.run(self.tether, await self._outfit(errand.spec))
        except NoResults:
            problem = self._never_began(errand)
        except RunLost as error:
            lost = f"{self.name} was lost while this run was in flight ({error})"
            problem = _host_lost(lost) if errand.may_have_begun else self._never_began(errand)
        except ConfigError as error:
            message = f"{self.name}: {error}"
            setup = Problem(stage="setup", cause="setup-failed", message=message)
            problem = _host_lost(message) if errand.was_seen or not errand.may_start else setup
        verdict = await cut_short(errand.spec, problem, errand.started, errand.spending)
        unknown = {"host": self.name, "host_platform": None, "agent_cli_version": None, "run_dir": None}
        verdict = verdict.model_copy(update={"provenance": verdict.provenance.model_copy(update=unknown)})
        return await write_verdict(errand.spec, verdict, Scrubber())

    def _never_began(self, errand: Errand) -> Problem:
        if errand.was_seen or errand.spending.tokens:
            return _host_lost(f"{self.name} no longer has this run")
        if errand.link.stop.is_set():
            return STOPPED
        return Problem(stage="stopped", cause="interrupted", message=f"the run never began on {self.name}")

    async def _outfit(self, spec: RunSpec) -> Outfit:
        variables = self._variables([spec.arm], spec.conditions)
        return Outfit(self._parcels, await self._parcels.of_run(spec), variables, self._credentials)

    def _variables(self, arms: Collection[Arm], conditions: Conditions) -> dict[str, str]:
        if conditions.lab.settings.host(self.name).keys == "host":
            return {}
        return travelling(variable_groups(arms, conditions, self._operator), self._operator)


def _stored(spec: RunSpec) -> Verdict | None:
    """An engine may have died between storing a run's results and journalling that."""
    with suppress(ConfigError):
        if (stored := read_verdict(spec.run_dir)) and not (stored.error and stored.error.cause == "host-lost"):
            return stored
    return None


def _host_lost(message: str) -> Problem:
    return Problem(stage="stopped", cause="host-lost", message=message)
