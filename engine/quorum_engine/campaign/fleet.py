"""A batch's hosts: which of them can take a run of an arm, and which gets the next one."""

import asyncio
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from quorum_engine.campaign import places
from quorum_engine.campaign.survey import survey_here
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.hosts import Survey
from quorum_engine.contracts.plan import Plan
from quorum_engine.hosts.host import Host
from quorum_engine.hosts.tether import Tether
from quorum_engine.hosts.transport import RunLost

if TYPE_CHECKING:
    from quorum_engine.hosts.remote import RemoteHost


@dataclass
class _Berth:
    host: Host
    stated_slots: int | None
    tether: Tether | None = None
    running: int = 0
    problems: dict[str, str] | None = None
    """Why it cannot run an arm, for each that it cannot. None until it has been asked."""
    asking: asyncio.Task[None] | None = None

    @property
    def slots(self) -> int | None:
        return self.stated_slots or (self.tether.transport.slots if self.tether else None)

    @property
    def has_room(self) -> bool:
        return self.running < (self.slots or math.inf)

    def takes(self, arm: str) -> bool:
        is_up = self.tether is None or self.tether.state.status == "up"
        return is_up and self.has_room and self.problems is not None and arm not in self.problems

    def obstacle(self, arm: str) -> str | None:
        """What it is no use waiting for."""
        if self.tether and self.tether.state.status == "lost":
            return f"{self.host.name} is lost ({self.tether.state.detail})"
        return (self.problems or {}).get(arm)


class Fleet:
    def __init__(
        self, plan: Plan, operator: Mapping[str, str], local: Host | None, remote: Sequence["RemoteHost"] = ()
    ) -> None:
        self.remote = {host.name: host for host in remote}
        self._plan = plan
        self._operator = operator
        settings = plan.conditions.lab.settings
        self._berths = {host.name: _Berth(host, settings.host(host.name).slots, host.tether) for host in remote}
        if local:
            self._berths[local.name] = _Berth(local, settings.host(local.name).slots, problems=None if remote else {})

    def host(self, name: str) -> Host:
        return self._berths[name].host

    def muster(self, on_answer: Callable[[], None]) -> None:
        """Connects to the hosts, and asks each what it can run."""
        for berth in self._berths.values():
            is_lost = berth.tether and berth.tether.state.status == "lost"
            if berth.problems is None and not is_lost and (berth.asking is None or berth.asking.done()):
                berth.asking = asyncio.create_task(self._ask(berth))
                berth.asking.add_done_callback(lambda _: on_answer())

    def has_room(self, arm: str) -> bool:
        return any(berth.takes(arm) for berth in self._berths.values())

    def has_room_on(self, name: str) -> bool:
        return self._berths[name].has_room

    def choose(self, arm: str) -> Host:
        """The emptiest of those that have room."""
        able = (berth for berth in self._berths.values() if berth.takes(arm))
        return min(able, key=lambda berth: (berth.running + 1) / (berth.slots or places.USUAL_SLOTS)).host

    def occupy(self, name: str, runs: int) -> None:
        self._berths[name].running += runs

    def stranded(self) -> Iterator[tuple[str, str]]:
        """Each arm that no host will take, and why."""
        for arm in self._plan.arms if self.remote else ():
            obstacles = [berth.obstacle(arm) for berth in self._berths.values()]
            if all(obstacles):
                yield arm, "; ".join(filter(None, obstacles))

    def give_up(self) -> None:
        """Waits no longer for any host."""
        for host in self.remote.values():
            host.tether.give_up()

    def close(self) -> None:
        for berth in self._berths.values():
            if berth.asking:
                berth.asking.cancel()

    async def _ask(self, berth: _Berth) -> None:
        name, plan, arms = berth.host.name, self._plan, self._plan.arms
        drivers = {arm.driver(one, plan.conditions.driver) for arm in arms.values() for one in plan.scenarios.values()}
        survey = Survey(
            conditions=plan.conditions, arms=tuple(arms.values()), drivers=tuple(drivers), rehearse=plan.suite.rehearse
        )
        try:
            host = self.remote.get(name)
            surveyed = await (host.survey(survey) if host else survey_here(survey, self._operator))
        except RunLost:
            return
        except (ConfigError, OSError) as error:
            berth.problems = dict.fromkeys(arms, f"{places.on(name)}{error}")
            return
        unfit = surveyed.sandbox_problem or surveyed.grader_problem
        problems = {arm: surveyed.arms[arm].problem or (arms[arm].mode != "offline" and unfit) for arm in arms}
        berth.problems = {arm: f"{places.on(name)}{problem}" for arm, problem in problems.items() if problem}
