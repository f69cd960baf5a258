"""Grades stored runs again, and tells their batch."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from quorum_engine.analysis.outcome import outcome_of
from quorum_engine.campaign import preflight
from quorum_engine.campaign.history import batch_of_run, has_journal, load_state
from quorum_engine.campaign.plan_file import read_plan
from quorum_engine.contracts.control import RecordRegrade
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.journal import Phase, Spending
from quorum_engine.contracts.suite import Suite
from quorum_engine.contracts.terms import Final
from quorum_engine.contracts.verdict import Verdict
from quorum_engine.operations.operate import carry_out
from quorum_engine.operations.regrade_orders import Options, Orders
from quorum_engine.runner.regrade import Grade, Regrade, regrade, turn_to_grade
from quorum_engine.runner.workshop import Workshop
from quorum_engine.store.runs import read_verdict, regrades
from quorum_engine.store.targets import PLAN, is_batch, runs_root
from quorum_engine.trace import pricing

__all__ = ["Options", "Regraded", "exit_status", "regrade_run", "regrade_target"]


@dataclass(frozen=True)
class Regraded:
    run_id: str
    before: Verdict
    after: Verdict | None = None
    skipped: str | None = None
    """Why it was not graded again."""
    unjudged: str | None = None
    """Why the judgement before stands, though the judge was asked."""


async def regrade_run(run_dir: Path, options: Options | None = None) -> Regraded:
    """Raises ConfigError."""
    return (await regrade_target(run_dir, options or Options()))[0]


async def regrade_target(
    target: Path,
    options: Options,
    *,
    finals: Sequence[Final] = (),
    scenarios: Sequence[str] = (),
    arms: Sequence[str] = (),
    on_result: Callable[[Regraded], None] = lambda _: None,
) -> list[Regraded]:
    """`target` is a batch's or a run's folder. Raises ConfigError, with nothing spent."""
    root = runs_root(target) if is_batch(target) else target.resolve().parent
    batch_dir = target if is_batch(target) else await asyncio.to_thread(batch_of_run, root, target.name)
    session = await asyncio.to_thread(_Session, root, batch_dir, options)

    def choose() -> list[tuple[str, Verdict, Regrade | str]]:
        return [
            (run_id, verdict, session.orders.order(root / run_id, verdict))
            for run_id, arm in (
                session.runs if is_batch(target) else {target.name: session.runs.get(target.name)}
            ).items()
            if (verdict := read_verdict(root / run_id))
            and (not finals or verdict.final in finals)
            and (not scenarios or verdict.scenario in scenarios)
            and (not arms or (arm or verdict.arm) in arms)
        ]

    if not (chosen := await asyncio.to_thread(choose)):
        raise ConfigError(f"{target.name}: no finished run matches, so there is nothing to regrade")
    await session.open([order for _, _, order in chosen if isinstance(order, Regrade)])

    async def one(run_id: str, before: Verdict, order: Regrade | str) -> Regraded:
        grade = order if isinstance(order, str) else await session.regrade(order)
        if isinstance(grade, str):
            result = Regraded(run_id, before, skipped=grade)
        else:
            result = Regraded(run_id, before, grade.verdict, unjudged=grade.unjudged)
        on_result(result)
        return result

    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(one(*run)) for run in chosen]
    finally:
        await session.close([run_id for run_id, _, _ in chosen])
    return [task.result() for task in tasks]


def exit_status(results: Sequence[Regraded]) -> int:
    """0 if every run was regraded and passed, 1 if one stands failed, else 2."""
    if any((result.after or result.before).final == "fail" for result in results):
        return 1
    return 0 if all(one.after and one.after.final == "pass" and not one.unjudged for one in results) else 2


class _Session:
    _workshop: Workshop | None = None

    def __init__(self, root: Path, batch_dir: Path | None, options: Options) -> None:
        self._root = root
        self._state = state = load_state(batch_dir) if batch_dir else None
        self._batch_dir = batch_dir if batch_dir and has_journal(batch_dir) and (batch_dir / PLAN).is_file() else None
        self.orders = Orders(options, read_plan(self._batch_dir) if self._batch_dir else None, root)
        self.runs = {run.id: run.ticket.arm for run in state.runs.values() if run.outcome} if state else {}
        """The arm of each finished run."""
        self._budget = _Budget(state.budget_usd - state.spent_usd if state and state.budget_usd else None)
        self._turns = asyncio.Semaphore(options.jobs)

    async def open(self, orders: Sequence[Regrade]) -> None:
        checked = [order.spec for order in orders if order.checks]
        conditions = self.orders.conditions
        await preflight.refuse_broken([(spec.scenario, spec.arm) for spec in checked], "qa", conditions.lab)
        grader = next(filter(None, (order.spec.conditions.grader for order in orders)), None)
        if grader and self._state and self._state.budget_usd:
            await pricing.warm_up()
            preflight.refuse_unpriced(Suite(budget_usd=self._state.budget_usd), (), grader)
        offline = all(spec.arm.mode == "offline" for spec in checked)
        self._workshop = await Workshop.open(conditions, self.orders.lab.environment, offline=offline)

    async def regrade(self, order: Regrade) -> Grade | str:
        assert self._workshop
        run_dir = order.spec.run_dir
        async with self._turns:
            if order.judge and self._budget.exhausted:
                return "the batch's budget is spent; raise it with `quorum adjust --budget-usd`"
            try:
                with turn_to_grade(run_dir):
                    if read_verdict(run_dir) != order.previous:
                        raise BlockingIOError
                    return await regrade(order, self._workshop, _Link(self._budget, run_dir.name))
            except BlockingIOError:
                return "another regrade has taken this run"
            except (ConfigError, OSError) as error:
                return str(error)

    async def close(self, run_ids: Sequence[str]) -> None:
        """The batch also learns of regrades whose process died before it could tell."""
        if self._workshop:
            await self._workshop.close()
        if self._batch_dir is None or self._state is None:
            return
        news = []
        for run in filter(None, map(self._state.runs.get, run_ids)):
            verdict = read_verdict(self._root / run.id) if regrades(self._root / run.id) else None
            if verdict and (outcome_of(verdict) != run.outcome or len(regrades(self._root / run.id)) > run.regrades):
                news.append(RecordRegrade(run_id=run.id, outcome=outcome_of(verdict)))
        if news:
            await carry_out(self._batch_dir, news)


@dataclass
class _Budget:
    left_usd: float | None
    spending: dict[str, Spending] = field(default_factory=dict)

    @property
    def exhausted(self) -> bool:
        if self.left_usd is None:
            return False
        spent = self.spending.values()
        return any(one.unpriced for one in spent) or sum(one.usd for one in spent) >= self.left_usd


@dataclass
class _Link:
    budget: _Budget
    run_id: str
    stop: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def budget_exhausted(self) -> bool:
        return self.budget.exhausted

    def spent(self, spending: Spending) -> None:
        self.budget.spending[self.run_id] = spending

    def entered(self, phase: Phase) -> None:
        """The batch hears only of the result."""

    def throttled(self, retry_after: float | None) -> None:
        """No agent runs."""
