"""Turns host names into hosts, and asks them what they can run."""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from quorum_engine.campaign.preflight import Gap
from quorum_engine.campaign.survey import survey_here
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.hosts import Hello, Survey, Surveyed
from quorum_engine.contracts.run import LabFiles
from quorum_engine.contracts.settings import LOCAL, RAY, HostSettings
from quorum_engine.hosts.tether import OnChange, Tether
from quorum_engine.hosts.transport import RunLost, Transport

if TYPE_CHECKING:
    from quorum_engine.hosts.remote import RemoteHost

OUTPOST = "quorum_engine.campaign.outpost"
USUAL_SLOTS = 8


def tether(name: str, settings: HostSettings, on_change: OnChange | None = None) -> Tether:
    return Tether(name, _transport(name, settings), settings, on_change or (lambda _: None))


def _transport(name: str, settings: HostSettings) -> Transport:
    if name != RAY:
        from quorum_engine.hosts.ssh import Ssh

        return Ssh(name, settings, OUTPOST)
    if find_spec("ray") is None:
        raise ConfigError("host ray: Ray is not installed here; install quorum with its extra, as `quorum[ray]`")
    from quorum_engine.hosts.ray_cluster import Cluster

    return Cluster(survey_here)


@dataclass
class Setup:
    lab: LabFiles
    operator: Mapping[str, str] = field(repr=False)
    results: Path
    on_change: OnChange | None = None


@asynccontextmanager
async def remote_hosts(
    names: Iterable[str], setup: Setup, credentials: bytes = b""
) -> AsyncIterator[list["RemoteHost"]]:
    """None of them connects before it is used."""
    if not (remote := [name for name in names if name != LOCAL]):
        yield []
        return
    from quorum_engine.hosts.parcels import Parcels
    from quorum_engine.hosts.remote import RemoteHost

    parcels = Parcels(setup.lab, setup.results)
    tethers = [tether(name, setup.lab.settings.host(name), setup.on_change) for name in remote]
    try:
        yield [RemoteHost(one, parcels, setup.operator, credentials) for one in tethers]
    finally:
        await asyncio.gather(*(one.close() for one in tethers), return_exceptions=True)
        parcels.close()


@dataclass
class Finding:
    """What one host said of itself, or why it said nothing."""

    surveyed: Surveyed | None = None
    hello: Hello | None = None
    slots: int = USUAL_SLOTS
    problem: str = ""
    refused: bool = False
    """Somebody has to mend the problem."""


async def look_at(names: Collection[str], setup: Setup, survey: Survey) -> dict[str, Finding]:
    async def remote(host: "RemoteHost") -> Finding:
        try:
            surveyed = await host.survey(survey)
        except RunLost as error:
            return Finding(problem=str(error), refused=host.tether.refusal is not None)
        except ConfigError as error:
            return Finding(hello=host.tether.hello, problem=str(error), refused=True)
        return Finding(surveyed, host.tether.hello, host.tether.transport.slots or USUAL_SLOTS)

    found = {}
    if LOCAL in names:
        found[LOCAL] = Finding(await survey_here(survey, setup.operator))
    async with remote_hosts(names, setup) as hosts:
        found |= zip((host.name for host in hosts), await asyncio.gather(*map(remote, hosts)), strict=True)
    for name, finding in found.items():
        finding.slots = setup.lab.settings.host(name).slots or finding.slots
    return {name: found[name] for name in names}


def answered(findings: Mapping[str, Finding]) -> dict[str, Surveyed]:
    """Raises ConfigError if a host refused, or none answered."""
    surveys = {name: finding.surveyed for name, finding in findings.items() if finding.surveyed}
    for name, finding in sorted(findings.items(), key=lambda item: not item[1].refused):
        if finding.refused or not surveys:
            raise ConfigError(f"host {name}: {finding.problem}")
    return surveys


def gap_everywhere(arm: str, surveys: Mapping[str, Surveyed]) -> Gap | None:
    """Why no host can run the arm."""
    if any(not surveyed.arms[arm].problem for surveyed in surveys.values()):
        return None
    host, ready = next((host, surveyed.arms[arm]) for host, surveyed in surveys.items())
    return Gap(f"{on(host)}{ready.problem}", ready.remedy)


def refuse_unfit(surveys: Mapping[str, Surveyed], *, offline: bool) -> None:
    """Raises ConfigError for a host that lacks a sandbox, or what the grader needs."""
    for host, surveyed in surveys.items():
        if problem := surveyed.grader_problem or (None if offline else surveyed.sandbox_problem):
            raise ConfigError(f"{on(host)}{problem}")


def on(host: str) -> str:
    """The start of a sentence about a host."""
    return "" if host == LOCAL else f"on {host}, "
