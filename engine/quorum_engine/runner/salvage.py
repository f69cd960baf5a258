"""Closes a run whose engine died: its processes, its logins, and a verdict that holds what it spent."""

import asyncio
from contextlib import suppress
from pathlib import Path

from quorum_engine.agents.registry import log_place
from quorum_engine.analysis.outcome import spending_of
from quorum_engine.contracts.economics import CUT_SHORT, Approximation, Economics
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.journal import Spending
from quorum_engine.contracts.run import RunSpec
from quorum_engine.contracts.tokens import Charge, Tokens
from quorum_engine.contracts.verdict import Problem, Verdict
from quorum_engine.drivers.choose import driver_for
from quorum_engine.runner.compose import Facts, compose
from quorum_engine.runner.keys import NotSignedIn, find_keys
from quorum_engine.runner.logins import reclaim
from quorum_engine.runner.meter import price_logged
from quorum_engine.runner.record import INTERRUPTED, verdict_of, write_verdict
from quorum_engine.runner.undo import keep_differences
from quorum_engine.runner.ungraded import put_by
from quorum_engine.runner.workshop import Workshop
from quorum_engine.sandbox import layout
from quorum_engine.sandbox.enclosure import clean_up
from quorum_engine.store.runs import read_verdict
from quorum_engine.trace.economics import economics, token_usage, with_qa_charges
from quorum_engine.trace.reader import LogReader
from quorum_engine.trace.trace import Trace

_FLOOR = Approximation(kind=CUT_SHORT, detail="the run was not seen to its end, so more may have been spent")


async def salvage(spec: RunSpec, workshop: Workshop, started: float, spending: Spending) -> Verdict:
    spec.run_dir.mkdir(mode=0o700, exist_ok=True)
    await clean_up(spec.run_dir)
    with suppress(ConfigError):
        if finished := read_verdict(spec.run_dir):
            return finished
    ungraded = await asyncio.to_thread(_ungraded, spec.run_dir)
    with suppress(NotSignedIn):
        keys = find_keys(spec.arm, workshop.operator)
        workshop.scrubber.add([keys.key] if keys.key else [])
        reclaim(keys.logins, spec.run_dir / layout.HOME, workshop.scrubber)
    await asyncio.to_thread(workshop.scrubber.tree, spec.run_dir)
    if ungraded:
        verdict = await put_by(spec, with_unseen_judge(spec, ungraded, spending))
    else:
        verdict = await cut_short(spec, INTERRUPTED, started, spending)
    return await write_verdict(spec, verdict, workshop.scrubber)


def with_unseen_judge(spec: RunSpec, verdict: Verdict, spending: Spending) -> Verdict:
    """Adds what the journal shows that a judge has spent since the verdict was written."""
    grader, known = spec.conditions.grader, spending_of(verdict.economics)
    if grader is None or verdict.gauntlet or not driver_for(spec).judges_afterwards:
        return verdict
    tokens = (spending.qa_tokens or Tokens()) - (known.qa_tokens or Tokens())
    usd = None if spending.qa_usd is None else max(spending.qa_usd - (known.qa_usd or 0), 0)
    charges = [Charge(grader.credential.model, tokens, usd)] if tokens.total > 0 else []
    if not (charges or verdict.checked):  # once the checks have ended, its first request may be under way
        return verdict
    return verdict.model_copy(update={"economics": with_qa_charges(verdict.economics, charges, [_FLOOR])})


def _ungraded(run_dir: Path) -> Verdict | None:
    """The verdict left by a run whose agent had finished, unless a power cut may since have truncated its files."""
    import psutil

    note, held = run_dir / layout.UNGRADED, run_dir / layout.HELD
    with suppress(OSError, ValueError):
        if note.stat().st_mtime >= psutil.boot_time():
            verdict = Verdict.model_validate_json(note.read_bytes().rpartition(b"\n")[0].rpartition(b"\n")[2])
            if held.exists():
                keep_differences(run_dir)
            return verdict
    held.unlink(missing_ok=True)
    return None


async def cut_short(spec: RunSpec, problem: Problem, started: float, spending: Spending) -> Verdict:
    """The verdict of a run that could not give its own."""
    spent = await asyncio.to_thread(_spent, spec, spending)
    return verdict_of(spec, compose(Facts(problem=problem)), started, None, economics=spent)


def _spent(spec: RunSpec, spending: Spending) -> Economics | None:
    """The log can be ahead of the journal, and the journal ahead of the log: whichever shows more stands."""
    grader = spec.conditions.grader
    agent = _journalled(spec.arm.model, spending.tokens, spending.agent_usd)
    agent = max(_logged(spec), agent, key=lambda charges: sum(charge.tokens.total for charge in charges))
    qa = _journalled(grader.credential.model if grader else None, spending.qa_tokens, spending.qa_usd)
    sides = (
        token_usage(side, duration_ms=None, metered_by="log", approximations=(_FLOOR,)) if side or cut else None
        for side, cut in ((agent, spending.uncounted), (qa, spending.qa_uncounted))
    )
    return economics(*sides, qa_expected=spec.driver != "script")


def _journalled(model: str | None, tokens: Tokens | None, usd: float | None) -> list[Charge]:
    return [Charge(model or "unknown", tokens, usd)] if tokens else []


def _logged(spec: RunSpec) -> list[Charge]:
    dialect, place = log_place(spec.arm.agent, spec.run_dir / layout.HOME, None, None)
    trace = Trace(LogReader(dialect, place).stream(final=True) if dialect else ())
    return [price_logged(spec.arm, usage) for usage in trace.usage.values()]
