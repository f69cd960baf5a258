"""Grades a finished run again, without its agent, and writes the verdict beside the original."""

import asyncio
import hashlib
import os
import shutil
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from quorum_engine.agents.adapter import Seat
from quorum_engine.agents.registry import adapter_class
from quorum_engine.analysis.scope import violations
from quorum_engine.checks.phases import Bench
from quorum_engine.checks.script import runs_commands
from quorum_engine.checks.verbs import install
from quorum_engine.contracts.clock import iso
from quorum_engine.contracts.errors import ConfigError, RunError
from quorum_engine.contracts.run import RunSpec
from quorum_engine.contracts.scenario import Scenario
from quorum_engine.contracts.verdict import CheckRecord, Problem, Verdict
from quorum_engine.runner.compose import Facts, compose
from quorum_engine.runner.link import RunLink
from quorum_engine.runner.meter import Meter
from quorum_engine.runner.qa_line import QaLine
from quorum_engine.runner.replica import Replica, where_it_ran
from quorum_engine.runner.soundness import is_tsq, judge_alone
from quorum_engine.runner.workshop import Workshop
from quorum_engine.sandbox import layout
from quorum_engine.sandbox.enclosure import clean_up
from quorum_engine.store.files import pretty_shape, write_atomic
from quorum_engine.store.locks import locked
from quorum_engine.store.runs import read_json, read_verdict, regrades
from quorum_engine.store.scrub import Scrubber
from quorum_engine.store.work import Work
from quorum_engine.trace.atif_import import from_atif
from quorum_engine.trace.economics import with_qa_charges
from quorum_engine.trace.trace import Trace

_NOTE = "regrade: "
_TSQ_UNSURE = Problem(
    stage="gauntlet", cause="qa-failed", message="TSQ's driver ended unsure, so the agent may have been cut short"
)


@dataclass(frozen=True)
class Regrade:
    spec: RunSpec
    previous: Verdict
    """The newest verdict, from which whatever is not graded again carries over."""
    checks: bool
    judge: bool
    notes: tuple[str, ...] = ()
    as_run: Scenario | None = None
    """The scenario as the run had it, if that is still known."""


@dataclass(frozen=True)
class Grade:
    verdict: Verdict
    unjudged: str | None = None
    """Why the judge gave no report, if the judgement before it stands."""


async def regrade(order: Regrade, workshop: Workshop, link: RunLink) -> Grade:
    """Raises ConfigError or OSError if the run cannot be read or copied. If cancelled, it records what it spent."""
    return await Regrading(order, workshop, Meter(order.spec, link)).run()


def turn_to_grade(run_dir: Path) -> AbstractContextManager[object]:
    """Entering it raises BlockingIOError while another process grades the run."""
    (run_dir / layout.REGRADES).mkdir(exist_ok=True)
    return locked(run_dir / layout.REGRADES / ".lock", wait=False)


def next_folder(run_dir: Path) -> Path:
    number = max((int(one.name[:4]) for one in regrades(run_dir) if one.name[:4].isdecimal()), default=0) + 1
    name = f"{number:04}-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{os.urandom(2).hex()}"
    return run_dir / layout.REGRADES / name


def store_regrade(folder: Path, verdict: Verdict, scrubber: Scrubber) -> Verdict:
    text = scrubber.clean(pretty_shape(verdict.model_copy(update={"regraded_at": iso(time.time())})))
    folder.mkdir(parents=True, exist_ok=True)
    write_atomic(folder / layout.VERDICT, text)
    return Verdict.model_validate_json(text)


async def sweep_copies(run_dir: Path) -> None:
    """Ends the checks of a grading whose process died, and removes the copy that they worked in."""
    for scratch in run_dir.parent.glob(f"{_scratch_prefix(run_dir)}*/"):
        await clean_up(scratch / run_dir.name)
        await asyncio.to_thread(shutil.rmtree, scratch, ignore_errors=True)


def _scratch_prefix(run_dir: Path) -> str:
    return f".regrade-{hashlib.sha256(os.fsencode(run_dir.name)).hexdigest()[:12]}-"


class Regrading:
    def __init__(self, order: Regrade, workshop: Workshop, meter: Meter) -> None:
        self.order, self.spec, self.previous = order, order.spec, order.previous
        self.workshop, self.meter, self.folder = workshop, meter, next_folder(self.spec.run_dir)
        self.ran_in = where_it_ran(self.spec.run_dir, self.previous)
        self.qa = QaLine(self.spec, workshop, meter)
        self.facts = _carried_over(order)
        self.checked = self.previous.checked and not order.checks
        self.unjudged: str | None = None
        self._lapse: str | None = None
        self._output = b""

    async def run(self) -> Grade:
        facts = await self.check(self.facts) if self.order.checks else self.facts
        if self._lapse:
            raise ConfigError(f"{self._lapse}{judge_alone(self.previous)}")
        if self.order.judge and not facts.problem:
            try:
                facts = await self.judge(facts)
            except BaseException:
                if self.meter.qa_charges:
                    self.write(self.previous, "it was cut short, and adds only its cost to the grade before it")
                raise
        return Grade(self.write(self.verdict(facts), *self._remarks(facts)), self.unjudged)

    async def check(self, facts: Facts) -> Facts:
        facts = await self._check(facts, self.spec.scenario)
        if lapsed := await self._lapsed(facts):
            self._lapse = f"a check that passed in the run does not pass on a copy of its work: {lapsed.line[:200]}"
            facts = replace(facts, problem=Problem(stage="checks", cause="check-broken", message=self._lapse))
        self.checked = not (facts.problem or facts.manifest_mismatch)
        return facts

    async def _lapsed(self, facts: Facts) -> CheckRecord | None:
        """A new failure is the agent's only if the run's own checks still pass where they did."""
        first = read_verdict(self.spec.run_dir, original=True) or self.previous
        if not runs_commands(self.spec.scenario.checks) or _failed(facts.records) <= _failed(first.checks):
            return None
        if first.provenance.scenario_digest != self.spec.scenario_digest:
            if self.order.as_run is None:
                return None
            facts = await self._check(facts, self.order.as_run)
        pairs = zip(_post(first.checks), _post(facts.records), strict=False)
        return next((then for then, now in pairs if then.passed and not now.passed), None)

    async def _check(self, facts: Facts, scenario: Scenario) -> Facts:
        run_dir = self.spec.run_dir
        scratch = TemporaryDirectory(prefix=_scratch_prefix(run_dir), dir=run_dir.parent, ignore_cleanup_errors=True)
        copy = Path(scratch.name, run_dir.name)
        making = asyncio.ensure_future(asyncio.to_thread(Replica(run_dir, copy, self.ran_in).make))
        try:
            await asyncio.shield(making)
            return await self._check_copy(facts, scenario, copy)
        finally:
            await asyncio.wait([making])
            await asyncio.to_thread(scratch.cleanup)

    async def _check_copy(self, facts: Facts, scenario: Scenario, copy: Path) -> Facts:
        scenario = scenario.model_copy(update={"setup": None})
        spec = self.spec.model_copy(update={"run_dir": copy, "scenario": scenario})
        enclosure = self.workshop.enclosure(spec)
        enclosure.view = replace(enclosure.view, aliases=(self.ran_in,))
        adapter = adapter_class(spec.arm.agent.runtime_family)(Seat(spec, enclosure, None, enclosure.workdir))
        bench, problem = Bench(spec, enclosure, adapter.plugin_problem), None
        try:
            await bench.setup()
            enclosure.seal()
            await bench.phase("post", await self._trace(copy), facts.trace_gap)
        except RunError as error:
            problem = Problem(stage="checks", cause="check-broken", message=str(error))
        finally:
            await enclosure.close()
        self._output = self._output or bench.output
        records = [*(one for one in facts.records if one.phase == "pre"), *map(self._as_installed, bench.records)]
        return replace(facts, problem=problem, records=records, manifest_mismatch=bench.manifest_mismatch(["post"]))

    def _as_installed(self, record: CheckRecord) -> CheckRecord:
        """How the plugin was installed cannot be seen in a copy, so the run's own record of that stands."""
        if record.check not in {verb.name for verb in install.VERBS}:
            return record
        same = [one for one in self.previous.checks if one.line == record.line]
        found = same[-1].model_dump(include={"passed", "detail", "broken"}) if same else None
        return record.model_copy(
            update=found or {"passed": False, "broken": True, "detail": "the run itself did not check this"}
        )

    async def judge(self, facts: Facts) -> Facts:
        from quorum_engine.drivers.judge import judge
        from quorum_engine.drivers.minutes import Minutes

        trace = await self._trace(self.spec.run_dir)
        minutes = Minutes(self.spec, self.folder, self.workshop.scrubber)
        try:
            judgement = await judge(self.spec, trace, facts.trace_gap, facts.limit_reached, self.qa, minutes)
        except RunError as error:
            judged, why = replace(facts, judgement=None, problem=Problem.of(error)), str(error)
        else:
            judged, why = replace(facts, judgement=judgement), judgement.summary
        has_report = judged.judgement and judged.judgement.criteria
        if has_report or _judged(self.previous) not in ("pass", "fail") or self._criteria_have_changed():
            return judged
        self.unjudged = f"the judge gave no report ({why}), so the judgement is carried over"
        return facts

    def _criteria_have_changed(self) -> bool:
        """Only quorum's own judge keeps their exact words."""
        from quorum_engine.drivers.judge import criteria_of

        then = tuple(one.criterion for one in self.previous.gauntlet.criteria) if self.previous.gauntlet else ()
        return self.previous.driver == "qa" and bool(then) and then != criteria_of(self.spec.scenario)

    async def _trace(self, run_dir: Path) -> Trace:
        path = run_dir / layout.TRAJECTORY

        def read() -> Trace:
            return from_atif(read_json(path), tsq=is_tsq(self.previous)) if path.is_file() else Trace()

        try:
            return await asyncio.to_thread(read)
        except ValueError as error:
            raise ConfigError(f"{self.spec.run_dir / layout.TRAJECTORY}: {error}") from error

    def verdict(self, facts: Facts) -> Verdict:
        ruling = compose(facts)
        provenance = self.previous.provenance.model_copy(update={"scenario_digest": self.spec.scenario_digest})
        return self.previous.model_copy(
            update={
                "final": ruling.final,
                "final_reason": ruling.reason,
                "error": ruling.error,
                "score": ruling.score,
                "gauntlet": facts.judgement,
                "checks": tuple(facts.records),
                "gradable": True,
                "checked": self.checked,
                "delay": facts.delay,
                "provenance": provenance,
            }
        )

    def _remarks(self, facts: Facts) -> list[str]:
        order = self.order
        remarks = (
            *order.notes,
            not order.checks and "the check records are carried over",
            facts.needs_judge
            and (facts.problem or not order.judge)
            and facts.judgement
            and "the judgement is carried over" + ", though the criteria have changed" * self._criteria_have_changed(),
            self.unjudged,
            order.checks and self.workshop.sandbox.name == "none" and "the checks ran with no sandbox",
            is_tsq(self.previous) and "the workdir still holds whatever TSQ's post-checks left there",
            order.checks and Work(self.spec.run_dir).lost and "the first post-checks changed its packages or its home",
        )
        return [remark for remark in remarks if isinstance(remark, str)]

    def write(self, verdict: Verdict, *remarks: str) -> Verdict:
        notes = (*(note for note in verdict.notes if not note.startswith(_NOTE)), *(_NOTE + one for one in remarks))
        economics = with_qa_charges(verdict.economics, self.meter.qa_charges, self.qa.approximations)
        verdict = verdict.model_copy(update={"notes": notes, "economics": economics})
        if self._output:
            self.folder.mkdir(parents=True, exist_ok=True)
            write_atomic(self.folder / layout.CHECK_OUTPUT, self.workshop.scrubber.clean(self._output))
        return store_regrade(self.folder, verdict, self.workshop.scrubber)


def _carried_over(order: Regrade) -> Facts:
    previous, error = order.previous, order.previous.error
    is_unsure = is_tsq(previous) and not previous.gradable and _judged(previous) not in ("pass", "fail")
    return Facts(
        problem=error if error and error.stage == "checks" and error.cause != "no-evidence" else None,
        records=previous.checks,
        trace_gap=previous.trace_gap,
        violations=violations(order.spec.scenario.scope, previous.changes) if previous.changes else (),
        limit_reached=previous.limit_reached,
        delay=_TSQ_UNSURE if is_unsure else previous.delay,
        needs_judge=previous.driver != "script",
        judgement=previous.gauntlet,
    )


def _post(records: Sequence[CheckRecord]) -> list[CheckRecord]:
    return [record for record in records if record.phase == "post"]


def _failed(records: Sequence[CheckRecord]) -> set[str]:
    return {record.line for record in _post(records) if not record.passed}


def _judged(verdict: Verdict) -> str | None:
    return verdict.gauntlet.status if verdict.gauntlet else None
