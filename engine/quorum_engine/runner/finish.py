"""Does what is left of an ungraded run's grading. Its verdict is written beside the original, as a regrade's is."""

from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from quorum_engine.analysis.outcome import spending_of
from quorum_engine.contracts.economics import Economics
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.journal import Spending
from quorum_engine.contracts.run import RunSpec
from quorum_engine.contracts.verdict import Problem, Verdict
from quorum_engine.runner.link import STOPPED, RunLink, unless_stopped
from quorum_engine.runner.meter import Meter
from quorum_engine.runner.regrade import Regrade, Regrading, next_folder, store_regrade, sweep_copies, turn_to_grade
from quorum_engine.runner.salvage import with_unseen_judge
from quorum_engine.runner.ungraded import is_ungraded, put_by, what_is_left
from quorum_engine.runner.workshop import Workshop
from quorum_engine.store.runs import read_verdict
from quorum_engine.store.scrub import Scrubber
from quorum_engine.trace.economics import with_qa_charges


async def finish(spec: RunSpec, workshop: Workshop, link: RunLink) -> Verdict:
    """What is not the run's own doing leaves it ungraded, for the next try. Raises OSError."""
    return await _Finishing(what_is_left(spec, _newest(spec.run_dir)), workshop, link).see_through()


async def unless_regraded(run_dir: Path, finishing: Callable[[], Awaitable[Verdict]]) -> Verdict:
    """Leaves the run to a `quorum regrade` that has it, or has had it."""
    with ExitStack() as stack:
        try:
            stack.enter_context(turn_to_grade(run_dir))
        except BlockingIOError:
            return _newest(run_dir)
        await sweep_copies(run_dir)
        return await finishing() if is_ungraded(verdict := _newest(run_dir)) else verdict


async def abandon(spec: RunSpec, problem: Problem, spending: Spending | None) -> Verdict:
    """Closes a grading that could not give its own verdict, with what it was seen to spend if it had begun."""
    previous = _newest(spec.run_dir)
    verdict = previous if spending is None else with_unseen_judge(spec, previous, spending)
    verdict = verdict.model_copy(update={"error": problem})
    return store_regrade(next_folder(spec.run_dir), await put_by(spec, verdict), Scrubber())


def interruption(why: object) -> Problem:
    return Problem(stage="stopped", cause="interrupted", message=f"its grading broke off ({why})")


def _newest(run_dir: Path) -> Verdict:
    if (verdict := read_verdict(run_dir)) is None:
        raise ConfigError(f"{run_dir} has no verdict")
    return verdict


class _Totals(Meter):
    """Tells the batch what the run has cost in all."""

    earlier: Economics | None = None

    @property
    def spending(self) -> Spending:
        return spending_of(with_qa_charges(self.earlier, self.qa_charges, ()))


class _Finishing(Regrading):
    def __init__(self, order: Regrade, workshop: Workshop, link: RunLink) -> None:
        meter = _Totals(order.spec, link)
        meter.earlier = order.previous.economics
        super().__init__(order, workshop, meter)
        self.link = link

    async def see_through(self) -> Verdict:
        try:
            problem = self.facts.problem if await unless_stopped(self._grade(), self.link) else STOPPED
        except (ConfigError, OSError) as error:
            problem = interruption(error)
        if problem and problem.cause == "qa-failed":  # the judge has no key
            problem = interruption(problem.message)
        verdict = await put_by(self.spec, self.verdict(replace(self.facts, problem=problem)))
        return self.write(verdict, "it finishes a grading that was cut short")

    async def _grade(self) -> None:
        if self.order.checks:
            self.link.entered("checks")
            self.facts = await self.check(self.facts)
        if self.order.judge and not self.facts.problem:
            self.link.entered("judge")
            self.facts = await self.judge(self.facts)
