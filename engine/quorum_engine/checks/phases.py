"""Runs a scenario's setup.sh, pre() and post() for one run, and keeps their records."""

import asyncio
import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal

from quorum_engine.checks import manifest, script
from quorum_engine.checks.bash_phase import BashPhase
from quorum_engine.checks.catalog import TRANSCRIPT, parse
from quorum_engine.checks.setup import Setup
from quorum_engine.checks.site import Site
from quorum_engine.checks.verb import Broken, Misuse
from quorum_engine.contracts.errors import RunError
from quorum_engine.contracts.run import RunSpec
from quorum_engine.contracts.verdict import CheckRecord
from quorum_engine.sandbox.enclosure import Enclosure
from quorum_engine.sandbox.spawn import Output
from quorum_engine.sandbox.vigil import Vigil
from quorum_engine.trace.trace import Trace

_NO_TRACE = "there is no transcript"
_OVERTIME = 30
"""Seconds for the checks that start no process, once hung commands have used up the phase."""


class Bench:
    def __init__(self, spec: RunSpec, enclosure: Enclosure, plugin_problem: Callable[[], str | None]) -> None:
        self.records: list[CheckRecord] = []
        self._spec = spec
        self._enclosure = enclosure
        self._plugin_problem = plugin_problem
        self._output = Output()
        self._expected: Counter[manifest.Key] | None = None
        self._complete = True

    @property
    def output(self) -> bytes:
        """The start and the end of what the scripts and their commands printed."""
        return bytes(self._output)

    async def setup(self) -> None:
        try:
            self._expected = manifest.read_manifest(self._spec.scenario.path)
        except ValueError as error:
            raise RunError("setup", "setup-failed", f"{manifest.FILE}: {error}") from None
        if self._spec.scenario.setup is not None:
            site = self._site("setup")
            try:
                await Setup(site).run(self._spec.scenario.setup)
            finally:
                await site.close()

    async def phase(
        self, name: Literal["pre", "post"], trace: Trace | None = None, trace_gap: str | None = None
    ) -> None:
        site = self._site(name)
        site.trace, site.trace_gap = trace or Trace(), trace_gap or (None if trace else _NO_TRACE)
        phase = _Phase(name, site, self.records)
        try:
            self._complete &= await phase.run()
        except Broken as error:
            raise RunError("checks", "check-broken", f"{name}() crashed: {error}") from None
        finally:
            await site.close()

    def manifest_mismatch(self, phases: Sequence[str] = ("pre", "post")) -> str | None:
        """How the records depart from the scenario's manifest, if it has one."""
        if self._expected is None:
            return None
        expected = Counter({key: count for key, count in self._expected.items() if key.phase in phases})
        return manifest.mismatch(expected, self.records, complete=self._complete)

    def _site(self, phase: Literal["setup", "pre", "post"]) -> Site:
        return Site(self._spec, self._enclosure, phase, self._plugin_problem, self._output, self._enclosure.workdir)


class _Phase:
    def __init__(self, name: Literal["pre", "post"], site: Site, records: list[CheckRecord]) -> None:
        self._name = name
        self._site = site
        self._records = records
        self._seconds = site.spec.conditions.lab.settings.time_limits.checks
        self._vigil = Vigil(self._seconds)
        self._clock = self._vigil.limit
        self._failed = False

    async def run(self) -> bool:
        """False if it was cut short when a failed check had already decided the run. Raises Broken."""
        checks = script.literal_checks(self._site.spec.scenario.checks, self._name)
        try:
            async with self._vigil:
                if checks is None:
                    await BashPhase(self._site, self._check).run()
                for words in checks or ():
                    await self._check(words)
        except (TimeoutError, Broken) as error:
            if not self._failed:
                raise Broken(str(error) or f"it did not end in {self._seconds:g} s") from None
            return False
        return True

    async def _check(self, words: Sequence[str]) -> bool:
        """The phase's clock does not interrupt a verb: each has a limit of its own, which says whose fault it is."""
        site, deadline, now = self._site, self._clock.when() or 0, asyncio.get_running_loop().time
        if now() >= deadline:
            raise TimeoutError
        self._clock.reschedule(None)
        given_back = self._vigil.given_back
        passed = await self._evaluate(words)
        deadline += self._vigil.given_back - given_back
        if now() + 1 >= deadline and self._failed and site.hung and not site.out_of_time:
            site.out_of_time, deadline = True, now() + _OVERTIME
        self._clock.reschedule(deadline)
        return passed

    async def _evaluate(self, words: Sequence[str]) -> bool:
        try:
            check = parse(words)
        except Misuse as error:
            name, *args = words[1:] if words[0] == TRANSCRIPT and words[1:] else words
            self._record(name, args, str(error), broken=True)
            if name == "not":
                return False
            raise Broken(f"{_printable(shlex.join(words))[:200]}: {_printable(str(error))}") from None
        broken = False
        try:
            passed, detail, _ = await check.passes(self._site)
        except Broken as error:
            passed, detail, broken = False, str(error), True
        self._record(*check.recorded_as, None if passed else detail, broken, check.negated, check.weight)
        return passed

    def _record(
        self,
        name: str,
        args: Sequence[str],
        failure: str | None,
        broken: bool,
        negated: bool = False,
        weight: float = 1,
    ) -> None:
        self._failed |= failure is not None and not broken
        record = CheckRecord(
            check=_printable(name),
            args=tuple(map(_printable, args)),
            negated=negated,
            passed=failure is None,
            detail=failure and _printable(failure),
            phase=self._name,
            weight=weight,
            broken=broken,
        )
        self._records.append(record)


def _printable(text: str) -> str:
    """File names need not be UTF-8, but JSON must."""
    return text.encode(errors="replace").decode()
