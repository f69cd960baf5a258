"""One run: provision, setup, pre-checks, drive, capture, post-checks, judge, verdict."""

import asyncio
import logging
import os
import shutil
import time
from collections.abc import Coroutine
from dataclasses import replace
from pathlib import Path

from quorum_engine.agents.adapter import Seat
from quorum_engine.agents.registry import adapter_class, log_place
from quorum_engine.analysis.scope import violations
from quorum_engine.checks.phases import Bench
from quorum_engine.checks.script import runs_commands
from quorum_engine.contracts.errors import ConfigError, RunError
from quorum_engine.contracts.journal import Phase
from quorum_engine.contracts.run import RunSpec
from quorum_engine.contracts.verdict import Problem, Transient, Verdict
from quorum_engine.drivers.choose import driver_for
from quorum_engine.drivers.driver import AgentClock, Sitting
from quorum_engine.lab.durations import seconds
from quorum_engine.runner import evidence
from quorum_engine.runner.changes import Baseline
from quorum_engine.runner.compose import Facts, Ruling, compose
from quorum_engine.runner.line import Line
from quorum_engine.runner.link import STOPPED, RunLink, unless_stopped
from quorum_engine.runner.meter import Meter
from quorum_engine.runner.qa_line import QaLine
from quorum_engine.runner.record import INTERRUPTED, verdict_of, write_phase, write_ungraded, write_verdict
from quorum_engine.runner.soundness import transients
from quorum_engine.runner.supervise import supervise
from quorum_engine.runner.undo import hold_work, keep_differences
from quorum_engine.runner.ungraded import put_by
from quorum_engine.runner.workshop import Workshop, passed_secrets
from quorum_engine.sandbox import layout
from quorum_engine.sandbox.beneath import read_beneath
from quorum_engine.store.files import write_atomic
from quorum_engine.trace.capture import Capture
from quorum_engine.trace.economics import economics, token_usage

LAUNCH_CWD = ".quorum-launch-cwd"
FULL_DISK_BYTES = 1 << 20
_log = logging.getLogger(__name__)


async def execute(spec: RunSpec, workshop: Workshop, link: RunLink) -> Verdict:
    """Whatever goes wrong in the run becomes its verdict. Raises OSError only if that cannot be written."""
    started = time.time()
    try:
        run = _Run(spec, workshop, link, started)
    except Exception as error:
        verdict = verdict_of(spec, compose(Facts(problem=_problem(error))), started, workshop.sandbox.name)
    else:
        verdict = await put_by(spec, await run.play())
    return await write_verdict(spec, verdict, workshop.scrubber)


class _Run:
    def __init__(self, spec: RunSpec, workshop: Workshop, link: RunLink, started: float) -> None:
        self.spec, self.workshop, self.link, self.started = spec, workshop, link, started
        write_atomic(spec.run_dir / layout.CREDENTIALS, workshop.credentials)
        self.enclosure = enclosure = workshop.enclosure(spec)
        self.adapter = adapter_class(spec.arm.agent.runtime_family)(Seat(spec, enclosure, None, enclosure.workdir))
        dialect, place = log_place(
            spec.arm.agent, enclosure.home, spec.run_dir / layout.RAW_SESSIONS, workshop.scrubber
        )
        self.capture = Capture(dialect, place, spec.run_dir / layout.SESSION)
        self.meter = Meter(spec, link)
        self.line = Line(spec, workshop, link, self.meter)
        self.bench = Bench(spec, enclosure, self.adapter.plugin_problem)
        self.output = evidence.OutputLog(spec, workshop.scrubber)
        self.qa = QaLine(spec, workshop, self.meter)
        self.driver = driver_for(spec)
        self.limit_seconds = spec.scenario.max_seconds or seconds(spec.arm.agent.max_time)
        self.sitting = Sitting(
            spec,
            self.adapter,
            self.capture,
            bool(dialect),
            self.line,
            AgentClock(),
            self.output,
            self.limit_seconds,
            self.qa,
            workshop.scrubber,
            workshop.operator,
        )
        self.gradable = self.checked = self.holding = False
        self.transients: tuple[Transient, ...] | None = None
        self.baseline: Baseline | None = None
        self.evidence = evidence.Evidence()
        self.facts = Facts(needs_judge=spec.driver != "script")

    async def play(self) -> Verdict:
        grading = [(self._admit, True), (self._secure, False), (self._check, True), (self._checked, False)]
        if self.driver.judges_afterwards:
            grading.append((self._judge, True))
        try:
            await self._attempt(self._work(), stoppable=True)
            await self._attempt(self._collect(), stoppable=False)
            for step, stoppable in grading:
                if self.baseline and not self.facts.problem:
                    await self._attempt(step(), stoppable=stoppable)
        finally:
            await self._attempt(self._tidy(), stoppable=False)
        return self._verdict(self.facts)

    async def _attempt(self, step: Coroutine[None, None, None], *, stoppable: bool) -> None:
        """Runs one step, and keeps the first thing that goes wrong."""
        try:
            if not stoppable:
                return await step
            problem = None if await unless_stopped(step, self.link) else STOPPED
        except Exception as error:
            problem = _problem(error)
        self.facts = replace(self.facts, problem=self.facts.problem or problem)
        return None

    async def _work(self) -> None:
        self._enter("setup")
        if not self.spec.arm.is_admitted_by(self.spec.scenario):
            raise RunError("setup", "excluded", "the `# coding-agents:` line of checks.sh leaves this agent out")
        await self.line.connect(self.adapter)
        await self._provision()
        await self.bench.setup()
        self.enclosure.seal()
        await self.bench.phase("pre")
        if not all(record.passed for record in self.bench.records):
            return
        self.adapter.seat.cwd = self._launch_cwd()
        self.adapter.prepare()
        self.baseline = await asyncio.to_thread(Baseline, self.enclosure.workdir)
        self._enter("agent")
        limit = await supervise(self.driver, self.sitting, self.line, self.meter, self.limit_seconds)
        self.facts = replace(self.facts, limit_reached=limit)

    async def _provision(self) -> None:
        limit = self.spec.conditions.lab.settings.time_limits.setup
        try:
            async with asyncio.timeout(limit):
                await self.adapter.provision()
        except TimeoutError:
            raise RunError("setup", "setup-failed", f"provisioning took more than {limit:g} s") from None

    def _launch_cwd(self) -> Path:
        workdir = self.enclosure.workdir
        text = (read_beneath(workdir, LAUNCH_CWD) or b"").decode("utf-8-sig", "replace").strip()
        if not text:
            return workdir
        cwd = Path(os.path.normpath(workdir / text))
        found = self.enclosure.locate(cwd)
        if not (found and found.is_dir() and self.enclosure.shows(cwd)):
            raise RunError(
                "setup", "setup-failed", f"{LAUNCH_CWD} names {text}, which is no folder that the agent sees"
            )
        return cwd

    async def _collect(self) -> None:
        """Ends the agent's access and stores what it did and spent, however its work ended."""
        trace, found, scrubber = self.capture.trace, self.evidence, self.workshop.scrubber
        try:
            await self.line.disconnect()
            await self.capture.finish()
            await self.meter.read(trace)
        finally:
            self.output.close()
            found.usage = evidence.usage_of(trace, self.line, self.meter)
            if self.line.holds_secrets or passed_secrets(self.enclosure):
                await asyncio.to_thread(scrubber.tree, self.spec.run_dir)
        if self.baseline:
            calls_seen = self.line.tap.tool_calls_seen if self.line.tap else 0
            found.trace_gap = evidence.trace_gap(self.capture, self.sitting.logged, calls_seen)
            await evidence.write_evidence(self.spec, found, trace, self.meter, self.baseline, scrubber)

    async def _admit(self) -> None:
        """Raises RunError unless the agent had its fair attempt."""
        trace, found = self.capture.trace, self.evidence
        limit = self.facts.limit_reached or self.line.limit_reached
        delay = self.line.delay(trace, self.limit_seconds) if limit == "time" else None
        self.facts = replace(self.facts, limit_reached=limit, delay=Problem.of(delay) if delay else None)
        if error := self.line.fatal or self.line.wrong_model(trace):
            raise error
        if self.adapter.needs_credential and self.sitting.logged and not trace.is_evidence:
            raise delay or RunError("capture", "no-trace", str(found.trace_gap))
        await evidence.attest(self.spec, found, self.line, self.meter)

    async def _secure(self) -> None:
        """From here on, neither a stop nor a crash loses the agent's work."""
        if self.facts.needs_judge and not self.driver.judges_afterwards:
            await self._ask_judge()
        self.transients = transients(self.spec.run_dir)
        if runs_commands(self.spec.scenario.checks):
            await asyncio.to_thread(hold_work, self.spec.run_dir)
            self.holding = True
        self.gradable = True
        self._note_progress()

    async def _check(self) -> None:
        self._enter("checks")
        await self.bench.phase("post", self.capture.trace, self.evidence.trace_gap)

    async def _checked(self) -> None:
        self.facts = replace(self.facts, manifest_mismatch=self.bench.manifest_mismatch())
        self.checked = not self.facts.manifest_mismatch
        if self.holding or self.driver.judges_afterwards:
            self._note_progress()
        await self._keep_differences()

    async def _judge(self) -> None:
        self._enter("judge")
        await self._ask_judge()
        self._note_progress()

    async def _ask_judge(self) -> None:
        judgement = await self.driver.judge(self.sitting, self.evidence.trace_gap, self.facts.limit_reached)
        self.facts = replace(self.facts, judgement=judgement)

    async def _keep_differences(self) -> None:
        if self.holding:
            self.holding = self.gradable = False  # until it is known what the checks changed
            await asyncio.to_thread(keep_differences, self.spec.run_dir)
            self.gradable = True

    def _note_progress(self) -> None:
        if self.spec.arm.mode != "offline":  # an offline run costs nothing to repeat
            write_ungraded(self.spec, self._verdict(replace(self.facts, problem=INTERRUPTED)), self.workshop.scrubber)

    async def _tidy(self) -> None:
        try:
            await self.enclosure.close()
        finally:
            await self._keep_differences()
        if self.baseline:
            self.baseline.close()
        if self.bench.output:
            write_atomic(self.spec.run_dir / layout.CHECK_OUTPUT, self.workshop.scrubber.clean(self.bench.output))
        if shutil.disk_usage(self.spec.run_dir).free < FULL_DISK_BYTES:
            raise RunError("unknown", "internal", "the disk filled up during the run")

    def _enter(self, phase: Phase) -> None:
        write_phase(self.spec, phase)
        self.link.entered(phase)

    def _verdict(self, facts: Facts) -> Verdict:
        found, trace = self.evidence, self.capture.trace
        strayed = violations(self.spec.scenario.scope, found.changes) if found.changes else []
        facts = replace(facts, records=self.bench.records, trace_gap=found.trace_gap, violations=strayed)
        qa = token_usage(
            self.meter.qa_charges, duration_ms=None, metered_by="gateway", approximations=self.qa.approximations
        )
        return verdict_of(
            self.spec,
            _with_remedy(compose(facts)) if self.gradable else compose(facts),
            self.started,
            self.workshop.sandbox.name,
            answered_by=self.line.answered_by(trace),
            driver_version=self.driver.version,
            gauntlet=facts.judgement,
            checks=tuple(facts.records),
            economics=economics(found.usage, qa, qa_expected=facts.needs_judge, openrouter=found.openrouter),
            changes=found.changes,
            turns=len(trace.usage) or len(self.meter.agent_charges) or None,
            agent_seconds=round(self.sitting.clock.seconds, 3) if self.baseline else None,
            limit_reached=facts.limit_reached,
            trace_gap=found.trace_gap,
            gradable=self.gradable,
            checked=self.checked,
            transients=self.transients,
            delay=facts.delay,
        )


def _with_remedy(ruling: Ruling) -> Ruling:
    """A rerun would pay for the agent's finished work a second time."""
    if ruling.error is None or ruling.error.cause != "judge-errored":
        return ruling
    return replace(ruling, reason=f"{ruling.reason}; the agent had finished, so `quorum regrade --judge` can judge it")


def _problem(error: Exception) -> Problem:
    if isinstance(error, RunError):
        return Problem.of(error)
    if isinstance(error, ConfigError):
        return Problem(stage="setup", cause="setup-failed", message=str(error))
    _log.error("a run broke", exc_info=error)
    return Problem(stage="unknown", cause="internal", message=f"{type(error).__name__}: {error}")
