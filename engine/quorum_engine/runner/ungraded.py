"""Runs that were cut short after their agent had finished: whether what is stored is enough to grade them."""

import asyncio
import os
from contextlib import suppress

from quorum_engine.checks.script import outline
from quorum_engine.checks.verbs import install
from quorum_engine.contracts.errors import CUT_SHORT_CAUSES, ConfigError
from quorum_engine.contracts.run import RunSpec
from quorum_engine.contracts.verdict import Verdict
from quorum_engine.drivers.choose import driver_for
from quorum_engine.runner.regrade import Regrade, obstacle
from quorum_engine.runner.undo import runs_commands
from quorum_engine.store.flush import flush_tree
from quorum_engine.store.runs import read_verdict
from quorum_engine.store.work import Work


def is_ungraded(verdict: Verdict) -> bool:
    return verdict.gradable and verdict.error is not None and verdict.error.cause in CUT_SHORT_CAUSES


def what_is_left(spec: RunSpec, verdict: Verdict) -> Regrade:
    checked = verdict.checked and verdict.provenance.scenario_digest == spec.scenario_digest
    judge = driver_for(spec).judges_afterwards and not (checked and verdict.gauntlet)
    return Regrade(spec, verdict, checks=not checked, judge=judge)


def can_finish(spec: RunSpec, *, here: bool) -> Regrade | None:
    """`here` says that this machine would grade it. A regrade that the batch has not heard of leaves nothing to do."""
    with suppress(ConfigError, OSError):
        if (verdict := read_verdict(spec.run_dir)) and verdict.gradable:
            if not is_ungraded(verdict):
                return Regrade(spec, verdict, checks=False, judge=False)
            order = what_is_left(spec, verdict)
            has_moved = here and order.checks and runs_commands(spec) and verdict.provenance.host != os.uname().nodename
            return None if has_moved or _doubt(order) else order
    return None


async def put_by(spec: RunSpec, verdict: Verdict) -> Verdict:
    """Gets an ungraded run safely to the disk, and has its reason say what a resume will do."""
    if not (verdict.error and is_ungraded(verdict)):
        return verdict
    if doubt := _doubt(what_is_left(spec, verdict)):
        remedy = f"but {doubt}, so `quorum resume` runs it again"
    else:
        remedy = "so `quorum resume` only grades its work"
        await asyncio.to_thread(flush_tree, spec.run_dir)
    return verdict.model_copy(update={"final_reason": f"{verdict.error.message}; the agent had finished, {remedy}"})


def _doubt(order: Regrade) -> str | None:
    """It never rests on how the checks were going: giving only failures another run would raise the pass rate."""
    run_dir = order.spec.run_dir
    if why := obstacle(run_dir, order.previous, checks=order.checks):
        return why
    if not order.checks:
        return None
    words = (
        word for call in outline(order.spec.scenario.checks).calls if call.function != "pre" for word in call.words
    )
    if not {verb.name for verb in install.VERBS}.isdisjoint(words):
        return "its post-checks ask how the plugin was installed"
    return Work(run_dir).unrepeatable
